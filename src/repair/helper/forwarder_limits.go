// Where a forwarder is not quite its target.

package main

import (
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

var errTiming = errors.New("the call runs later, and its successor would read or copy values before that")

// isSameEverywhere tells whether the files of other builds lack the declaration, or have it as it is.
func (d *declaration) isSameEverywhere() bool {
	for _, other := range d.source.leftOut {
		other.readFilesWith(d.symbol.word())
		if variant := other.declared[d.symbol]; variant != nil && !slices.Equal(variant.code(), d.code()) {
			return false
		}
	}
	return true
}

// isReassigned tells whether the library sets a variable after its declaration. A copy would not follow that.
func (r *run) isReassigned(at release, variable symbol) bool {
	declared := r.declarationOf(at, variable)
	if declared == nil {
		return false
	}
	isTarget := func(target ast.Expr) bool { return firstName(target) == variable.Name }
	for _, tree := range declared.source.trees {
		isSet := contains(tree, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.AssignStmt:
				return node.Tok != token.DEFINE && slices.ContainsFunc(node.Lhs, isTarget)
			case *ast.IncDecStmt:
				return isTarget(node.X)
			case *ast.UnaryExpr:
				return node.Op == token.AND && isTarget(node.X)
			}
			return false
		})
		if isSet {
			return true
		}
	}
	return false
}

// isDetachedCopy tells whether `var Old = New` may come to differ from New, as far as the library goes.
func (r *run) isDetachedCopy(forwarder *declaration, target symbol, new types.Object) bool {
	if _, isValue := forwarder.node.(*ast.ValueSpec); !isValue {
		return false
	}
	return r.isReassigned(forwarder.release, forwarder.symbol) ||
		(kindOf(new) == token.VAR && (r.isReassigned(forwarder.release, target) || r.isReassigned(newSide, symbolOf(new))))
}

// compareTarget tells how a function has changed since a forwarder called it. Parameters of one type that have
// changed places show only in their names.
func (r *run) compareTarget(forwarder *declaration, new types.Object) (isReordered, isReshaped bool) {
	now := signatureOf(new.Type())
	if now == nil || new.Pkg() == nil || forwarder.release == newSide {
		return false, false
	}
	then := r.declarationOf(forwarder.release, symbolOf(new)).function()
	if then == nil {
		return false, false
	}
	before := parameterNames(then.Type.Params)
	var after []string
	for _, parameter := range variables(now.Params()) {
		after = append(after, parameter.Name())
	}
	isReordered = !slices.Equal(without(before, without(before, after)), without(after, without(after, before)))
	return isReordered, len(before) != len(after) || isVariadic(then.Type) != now.Variadic()
}

// worksOnCopy tells whether the template may change a parameter, which was a copy and would be the caller's variable.
func (t *template) worksOnCopy() bool {
	isCopy := func(value ast.Expr) bool {
		return contains(value, func(node ast.Node) bool { return t.parameterAt(node) >= 0 }) && firstName(value) != ""
	}
	return contains(t.expression, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.UnaryExpr:
			return node.Op == token.AND && isCopy(node.X)
		case *ast.SliceExpr:
			_, isArray := t.info.TypeOf(node.X).Underlying().(*types.Array)
			return isArray && isCopy(node.X)
		case *ast.SelectorExpr:
			selection := t.info.Selections[node]
			return selection != nil && hasPointerReceiver(selection.Obj()) && asPointer(selection.Recv()) == nil && isCopy(node.X)
		}
		return false
	})
}

func hasPointerReceiver(method types.Object) bool {
	return receiverOf(method) != nil && asPointer(signatureOf(method.Type()).Recv().Type()) != nil
}

// isCalledAtOnce is false for a function that is deferred, started or used as a value.
func (s site) isCalledAtOnce() bool {
	if s.asCallee() == nil {
		return false
	}
	switch s.up().parent().(type) {
	case *ast.DeferStmt, *ast.GoStmt:
		return false
	}
	return true
}

// checkForwarded refuses a use at which a forwarder and its target differ.
func (e *repair) checkForwarded() error {
	found := e.found
	if kindOf(e.old) == token.VAR && isTopLevel(e.old) && found.object != nil {
		e.run.watch(mention{found.object.Name(), found.object.Pkg().Path()})
		if e.isWritten() || e.run.assigned[symbolOf(found.object)] {
			return errors.New("the variable was only a copy of its successor, and the project sets one of them")
		}
	}
	if kindOf(e.old) != token.FUNC || e.isCalledAtOnce() {
		return nil
	}
	if found.template != nil && !found.template.canBePutOff() {
		return errTiming
	}
	for _, target := range found.targets() {
		if kindOf(target) == token.VAR || (receiverOf(target) != nil && hasPointerReceiver(target) != hasPointerReceiver(e.old)) {
			return errTiming
		}
		if source := e.run.declarationOf(newSide, symbolOf(target)).function(); source != nil && contains(source.Body, isRecover) {
			return errors.New("its successor would recover from a panic here, which the forwarder could not")
		}
	}
	return nil
}

func isRecover(node ast.Node) bool {
	call, isCall := node.(*ast.CallExpr)
	return isCall && isName(call.Fun, "recover")
}

// canBePutOff tells whether the template is one call of parameters and constants.
func (t *template) canBePutOff() bool {
	call, isCall := t.expression.(*ast.CallExpr)
	if !isCall {
		return false
	}
	method, isMethod := call.Fun.(*ast.SelectorExpr)
	if isMethod && t.info.Selections[method] != nil && t.parameterAt(method.X) < 0 {
		return false
	}
	return !slices.ContainsFunc(call.Args, func(argument ast.Expr) bool {
		return t.parameterAt(argument) < 0 && t.info.Types[argument].Value == nil && !t.info.Types[argument].IsNil()
	})
}
