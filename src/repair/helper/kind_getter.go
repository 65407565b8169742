// A field that went behind a plain getter.

package main

import (
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// getterFor gives the method that has the name of a lost field, with or without Get, or nil.
func (r *run) getterFor(e *repair) types.Object {
	if e.found.object != nil && kindOf(e.found.object) != token.FUNC && (e.found.isUnchanged || e.found.isCertain) {
		return nil
	}
	owner := r.translate(e.ownerOf(e.old))
	for _, name := range []string{e.old.Name(), "Get" + e.old.Name()} {
		method, isMethod := memberOf(owner, name).(*types.Func)
		// A field that holds a function is called just as a method is.
		if isMethod && !r.isSame(e.old.Type(), method.Type()) && (name == e.old.Name() || e.found.object == nil) {
			return method
		}
	}
	return nil
}

func (e *repair) callGetter() error {
	getter := e.run.getterFor(e)
	e.found = &successor{object: getter, last: e.found.last}
	if e.hadError() {
		return nil
	}
	// Without its parentheses the method is a value, and one that Sprint takes.
	e.isSilent = getter.Name() == e.old.Name()
	e.run.watch(mention{Word: "." + e.old.Name()})
	selector, isSelector := e.node().(*ast.SelectorExpr)
	if !isSelector || e.isWritten() || e.hasPartChanged() {
		return errors.New("the project changes the field, which is now behind a method")
	}
	signature := signatureOf(getter.Type())
	isOfItsType := signature.Params().Len() == 0 && signature.Results().Len() == 1 &&
		e.run.isSame(e.old.Type(), signature.Results().At(0).Type())
	if !isOfItsType || !e.run.isPlainGetter(getter, e.old.Name()) {
		return errors.New("the method of that name does more than return the field")
	}
	if e.mayBeChangedMeanwhile(selector) {
		return errOrder
	}
	e.likely("the field is now behind a getter that only returns it")
	e.replace(selector.Sel, e.routeTo(selector, getter.Name())+getter.Name()+"()")
	return nil
}

// mayBeChangedMeanwhile tells whether a later call in the same statement gets the field's owner. go reads a field
// after such a call, and would call a getter before it.
func (e *repair) mayBeChangedMeanwhile(field *ast.SelectorExpr) bool {
	owner := firstName(field.X)
	isOwner := func(operand ast.Expr) bool {
		if address, isUnary := operand.(*ast.UnaryExpr); isUnary {
			operand = address.X
		}
		return isName(operand, owner)
	}
	return contains(e.simpleStatement(), func(node ast.Node) bool {
		call, isCall := node.(*ast.CallExpr)
		if !isCall || call.Pos() < field.End() {
			return false
		}
		method, isMethod := call.Fun.(*ast.SelectorExpr)
		mayChangeIt := isMethod && isOwner(method.X) && hasPointerReceiver(e.info.ObjectOf(method.Sel))
		return mayChangeIt || slices.ContainsFunc(call.Args, isOwner)
	})
}

// hasPartChanged tells whether a method is called that may change the value, of which a getter gives a copy.
func (e *repair) hasPartChanged() bool {
	selector, isSelected := e.parent().(*ast.SelectorExpr)
	if !isSelected || asPointer(e.old.Type()) != nil || e.info.Selections[selector] == nil {
		return false
	}
	method := signatureOf(e.info.Selections[selector].Obj().Type())
	return method != nil && method.Recv() != nil && asPointer(method.Recv().Type()) != nil
}

// A getterBody is a method that is being read for whether it only returns what its receiver holds.
type getterBody struct {
	receiver, field string
	// held has the variables that stand for something of the receiver.
	held []string
	// returnsHeld says that one of its returns gives such a thing.
	returnsHeld bool
}

func (r *run) isPlainGetter(method types.Object, field string) bool {
	function := r.declarationOf(newSide, symbolOf(method)).function()
	if function == nil {
		return false
	}
	body := &getterBody{receiver: parameterNames(function.Recv)[0], field: field}
	return !slices.ContainsFunc(function.Body.List, body.doesMore) && body.returnsHeld
}

func (g *getterBody) doesMore(statement ast.Stmt) bool {
	switch statement := statement.(type) {
	case *ast.ExprStmt:
		return !isLocking(statement.X)
	case *ast.DeferStmt:
		return !isLocking(statement.Call)
	case *ast.AssignStmt:
		g.held = append(g.held, firstName(statement.Lhs[0]))
		return statement.Tok != token.DEFINE || len(statement.Rhs) != 1 || !g.isHeld(statement.Rhs[0])
	case *ast.IfStmt:
		return !g.isNilCheck(statement) || slices.ContainsFunc(statement.Body.List, g.doesMore)
	case *ast.ReturnStmt:
		if len(statement.Results) != 1 {
			return true
		}
		isHeld := g.isHeld(statement.Results[0])
		g.returnsHeld = g.returnsHeld || isHeld
		return !isHeld && !isZero(statement.Results[0])
	}
	return true
}

func isLocking(expression ast.Expr) bool {
	call, isCall := expression.(*ast.CallExpr)
	return isCall && lastName(call.Fun) != nil && strings.HasSuffix(strings.ToLower(lastName(call.Fun).Name), "lock")
}

func (g *getterBody) isNilCheck(branch *ast.IfStmt) bool {
	test, isTest := branch.Cond.(*ast.BinaryExpr)
	return isTest && branch.Init == nil && branch.Else == nil && isName(test.X, g.receiver) && isName(test.Y, "nil")
}

func isZero(expression ast.Expr) bool {
	switch expression := expression.(type) {
	case *ast.BasicLit:
		return expression.Value == "0" || expression.Value == `""`
	case *ast.CompositeLit:
		return len(expression.Elts) == 0
	}
	return isName(expression, "nil") || isName(expression, "false")
}

// isHeld tells whether the expression reads what the receiver keeps under the field's name, as it is.
func (g *getterBody) isHeld(expression ast.Expr) bool {
	switch expression := unparen(expression).(type) {
	case *ast.Ident:
		return slices.Contains(g.held, expression.Name)
	case *ast.TypeAssertExpr:
		return g.isHeld(expression.X)
	case *ast.SelectorExpr:
		return firstName(expression) == g.receiver && g.namesField(expression.Sel)
	case *ast.CallExpr:
		// The value may be kept in an atomic variable, or under a key.
		method, isMethod := expression.Fun.(*ast.SelectorExpr)
		if !isMethod || !slices.Contains([]string{"Load", "Get", "Value"}, method.Sel.Name) || firstName(method.X) != g.receiver {
			return false
		}
		return contains(expression, g.namesField) && !slices.ContainsFunc(expression.Args, isComputed)
	}
	return false
}

func (g *getterBody) namesField(node ast.Node) bool {
	name, isName := node.(*ast.Ident)
	if !isName || name.Name == g.receiver || mayMeanOtherwise(g.field, name.Name) {
		return false
	}
	own, field := strings.ToLower(name.Name), strings.ToLower(g.field)
	return strings.Contains(own, field) || strings.HasPrefix(field, own) || strings.HasSuffix(field, own)
}

func isComputed(argument ast.Expr) bool {
	return contains(argument, func(node ast.Node) bool {
		_, isCall := node.(*ast.CallExpr)
		return isCall
	})
}
