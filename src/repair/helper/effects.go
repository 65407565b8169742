package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

var errOrder = errors.New("the edit would change the order in which the code runs")

func (u *unit) isConstant(expression ast.Expr) bool {
	found := u.info.Types[expression]
	return found.Value != nil || found.IsNil()
}

// hasEffect tells whether evaluating the node may do something: it calls a function, or receives.
func (u *unit) hasEffect(root ast.Node) bool {
	found := false
	ast.Inspect(root, func(node ast.Node) bool {
		found = found || u.isEffect(node)
		return !found && !isFunctionLiteral(node)
	})
	return found
}

func (u *unit) isEffect(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.CallExpr:
		callee := u.info.Types[node.Fun]
		return !callee.IsType() && !(callee.IsBuiltin() && slices.Contains(pureBuiltins, firstName(node.Fun)))
	case *ast.UnaryExpr:
		return node.Op == token.ARROW
	}
	return false
}

var pureBuiltins = []string{"len", "cap", "min", "max", "make", "new"}

// canRepeat tells whether evaluating the expression twice gives the very same value.
func (u *unit) canRepeat(expression ast.Expr) bool {
	return u.isConstant(expression) || firstName(expression) != ""
}

// statementFor gives the statement before which the expression can be evaluated just as well as in its place.
// moved are the expressions that go there too.
func (s site) statementFor(moved ...ast.Expr) (ast.Stmt, error) {
	expression := s.node()
	at := s
	for at.siblings() == nil {
		if len(at.nodes) < 3 || !runsAtOnce(at.node(), at.parent()) {
			return nil, errOrder
		}
		at = at.up()
	}
	if s.isConstant(s.expression()) {
		return at.node().(ast.Stmt), nil
	}
	isInOrder := true
	ast.Inspect(at.node(), func(node ast.Node) bool {
		if node == nil || node.Pos() >= expression.Pos() || isFunctionLiteral(node) {
			return false
		}
		if slices.ContainsFunc(moved, func(other ast.Expr) bool { return other == node }) {
			return false
		}
		isInOrder = isInOrder && !(node.End() <= expression.Pos() && s.isEffect(node))
		return true
	})
	if !isInOrder {
		return nil, errOrder
	}
	return at.node().(ast.Stmt), nil
}

// runsAtOnce tells whether the child is evaluated once whenever its parent is, and sees the same variables.
func runsAtOnce(child, parent ast.Node) bool {
	is := func(part ast.Expr) bool { return part != nil && unparen(part) == child }
	switch parent := parent.(type) {
	case *ast.BinaryExpr:
		return is(parent.X) || (parent.Op != token.LAND && parent.Op != token.LOR)
	case *ast.IfStmt:
		return parent.Init == child || (parent.Init == nil && is(parent.Cond))
	case *ast.SwitchStmt:
		return parent.Init == child || (parent.Init == nil && is(parent.Tag))
	case *ast.ForStmt:
		return parent.Init == child
	case *ast.RangeStmt:
		return is(parent.X)
	case *ast.GoStmt, *ast.DeferStmt:
		// Their arguments are evaluated at once. Whoever moves the call itself has to look out for them.
		return true
	case *ast.GenDecl:
		return len(parent.Specs) == 1
	case *ast.CaseClause, *ast.CommClause, *ast.LabeledStmt, *ast.BlockStmt, *ast.FuncLit, *ast.FuncDecl, *ast.File:
		return false
	}
	return true
}

// evaluateFirst moves arguments into statements before that of the call, in their order. It gives the name of
// each that is wanted.
func (e *repair) evaluateFirst(call site, arguments []ast.Expr, isWanted func(ast.Expr) bool) (map[ast.Expr]string, error) {
	names := map[ast.Expr]string{}
	if len(arguments) == 0 {
		return names, nil
	}
	statement, err := call.down(arguments[len(arguments)-1]).statementFor(arguments...)
	if err != nil {
		return nil, err
	}
	lines := ""
	for _, argument := range arguments {
		if isWanted(argument) {
			names[argument] = e.freshName("arg")
			lines += names[argument] + " := " + quote(argument) + "\n"
		} else {
			lines += "_ = " + quote(argument) + "\n"
		}
	}
	e.surround(statement, lines, "")
	return names, nil
}

// freshName gives a name for a new variable that hides nothing, and that nothing hides.
func (s site) freshName(wanted string) string {
	for attempt := 1; ; attempt++ {
		name := wanted
		if attempt > 1 {
			name = fmt.Sprint(wanted, attempt)
		}
		if s.isFresh(name) {
			s.newNames[s.nodes[1]] = append(s.newNames[s.nodes[1]], name)
			return name
		}
	}
}

func (s site) isFresh(name string) bool {
	declaration := s.nodes[1]
	if !token.IsIdentifier(name) || name == "_" || slices.Contains(s.newNames[declaration], name) {
		return false
	}
	return s.visible(name, s.node().Pos()) == nil && !contains(declaration, func(node ast.Node) bool {
		other, isIdentifier := node.(*ast.Ident)
		if !isIdentifier || other.Name != name {
			return false
		}
		object := s.info.ObjectOf(other)
		// Fields and methods are in no scope.
		return object == nil || object.Parent() != nil
	})
}

// naturalType gives the type that an expression has by itself. go/types records an untyped one as converted.
func (u *unit) naturalType(expression ast.Expr) types.Type {
	switch expression := unparen(expression).(type) {
	case *ast.BasicLit:
		kinds := map[token.Token]types.BasicKind{token.INT: types.UntypedInt, token.FLOAT: types.UntypedFloat,
			token.IMAG: types.UntypedComplex, token.CHAR: types.UntypedRune, token.STRING: types.UntypedString}
		return types.Typ[kinds[expression.Kind]]
	case *ast.Ident, *ast.SelectorExpr:
		switch object := u.info.Uses[lastName(expression)].(type) {
		case *types.Const, *types.Nil:
			return object.Type()
		}
	case *ast.UnaryExpr:
		if expression.Op != token.AND && expression.Op != token.ARROW {
			return u.naturalType(expression.X)
		}
	case *ast.BinaryExpr:
		return u.naturalTypeOfOperation(expression)
	}
	return u.typeOf(expression)
}

func (u *unit) naturalTypeOfOperation(operation *ast.BinaryExpr) types.Type {
	if operation.Op.Precedence() == token.EQL.Precedence() {
		return types.Typ[types.UntypedBool]
	}
	left, right := u.naturalType(operation.X), u.naturalType(operation.Y)
	if operation.Op == token.SHL || operation.Op == token.SHR || !isUntyped(left) {
		return left
	}
	if !isUntyped(right) || right.(*types.Basic).Kind() > left.(*types.Basic).Kind() {
		return right
	}
	return left
}

func isUntyped(t types.Type) bool {
	basic, isBasic := t.(*types.Basic)
	return isBasic && basic.Info()&types.IsUntyped != 0
}
