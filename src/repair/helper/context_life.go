// Whether a context is still good at a call. The call had none before, and so ran to its end.

package main

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

func (e *repair) isComparedWithNil(variable *types.Var) bool {
	return contains(e.nodes[1], func(node ast.Node) bool {
		test, isTest := node.(*ast.BinaryExpr)
		return isTest && e.info.Uses[lastName(test.X)] == variable && e.info.Types[test.Y].IsNil()
	})
}

// isKnownToBeOver tells whether the site is in a branch for the end of a context, or after a wait for that.
func (e *repair) isKnownToBeOver(variable *types.Var) bool {
	asksForEnd := func(node ast.Node) bool {
		method, isSelector := node.(*ast.SelectorExpr)
		return isSelector && e.info.Uses[lastName(method.X)] == variable && (method.Sel.Name == "Done" || method.Sel.Name == "Err")
	}
	at := e.node().Pos()
	return contains(e.nodes[1], func(node ast.Node) bool {
		isAround := node.Pos() <= at && at < node.End()
		switch node := node.(type) {
		case *ast.CommClause:
			// Unless the branch ends the function, the code after the select may follow it too.
			return node.Comm != nil && node.Pos() <= at && contains(node.Comm, asksForEnd) && (isAround || !endsInReturn(node.Body))
		case *ast.IfStmt:
			return isAround && (contains(node.Cond, asksForEnd) || (node.Init != nil && contains(node.Init, asksForEnd)))
		case *ast.AssignStmt:
			call, isCall := node.Rhs[0].(*ast.CallExpr)
			return isCall && node.End() <= at && asksForEnd(call.Fun) && lastName(call.Fun).Name == "Done"
		case *ast.ExprStmt:
			_, isWait := node.X.(*ast.UnaryExpr)
			return isWait && node.End() <= at && contains(node, asksForEnd) && e.isInBlockOf(node)
		}
		return false
	})
}

// cleansUpAfter tells whether the call shuts something down after another that got the context, and that may well
// have run until the context was over.
func (e *repair) cleansUpAfter(variable *types.Var) bool {
	isCleanup := hasAnyOf(wordsOf(e.symbol.word()), strings.Fields("shutdown close stop flush disconnect cleanup"))
	return isCleanup && len(e.usesAfter(variable, e.node().Pos())) < len(e.uses[variable])
}

// isInBlockOf tells whether a statement stands in one of the blocks around the site.
func (s site) isInBlockOf(statement ast.Stmt) bool {
	return slices.ContainsFunc(s.nodes, func(node ast.Node) bool {
		block, isBlock := node.(*ast.BlockStmt)
		return isBlock && slices.Contains(block.List, statement)
	})
}

func endsInReturn(statements []ast.Stmt) bool {
	if len(statements) == 0 {
		return false
	}
	_, isReturn := statements[len(statements)-1].(*ast.ReturnStmt)
	return isReturn
}

// isLive is false for a context that may have no value yet, or be cancelled by now.
func (e *repair) isLive(variable *types.Var) bool {
	if e.isNamedResult(variable) || e.isComparedWithNil(variable) || e.isKnownToBeOver(variable) || e.cleansUpAfter(variable) {
		return false
	}
	return !contains(e.nodes[1], func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.ValueSpec:
			return len(node.Values) == 0 && node.Pos() <= variable.Pos() && variable.Pos() < node.End()
		case *ast.AssignStmt:
			return len(node.Lhs) == 2 && e.info.ObjectOf(lastName(node.Lhs[0])) == variable && e.isCalledBefore(node.Lhs[1])
		}
		return false
	})
}

// isCalledBefore tells whether a statement before the site calls the function, other than by defer.
func (e *repair) isCalledBefore(function ast.Expr) bool {
	cancel := e.info.ObjectOf(lastName(function))
	return cancel != nil && contains(e.nodes[1], func(node ast.Node) bool {
		statement, isStatement := node.(*ast.ExprStmt)
		if !isStatement || statement.End() > e.node().Pos() {
			return false
		}
		call, isCall := statement.X.(*ast.CallExpr)
		return isCall && e.info.Uses[lastName(call.Fun)] == cancel
	})
}

// isPutOff tells whether the first node is a go or defer statement, and the last one part of what that puts off.
func isPutOff(nodes []ast.Node) bool {
	switch nodes[0].(type) {
	case *ast.GoStmt, *ast.DeferStmt:
		return len(nodes) == 2 || slices.ContainsFunc(nodes, isFunctionLiteral)
	}
	return false
}

// runsWithin tells whether a function literal is likely to run while the function around it does. One that is
// returned, stored or started, such as a handler, must not get that function's context.
func runsWithin(literal site) bool {
	signature, body := asFunction(literal.node())
	switch parent := literal.parent().(type) {
	case *ast.CallExpr:
		// A function that waits for a literal's result calls it at once, as a retry does.
		isAwaited := signature.Results != nil && !literal.info.Types[parent.Fun].IsType()
		return literal.asCallee() != nil || isAwaited || contains(body, literal.isOuterContext)
	case *ast.AssignStmt:
		name := lastName(parent.Lhs[0])
		return len(parent.Lhs) == 1 && literal.isDeclared(parent.Lhs[0]) && literal.isOnlyCalled(literal.info.Defs[name])
	}
	return false
}

// isOuterContext tells whether the node names a context from outside the site.
func (s site) isOuterContext(node ast.Node) bool {
	name, isName := node.(*ast.Ident)
	variable, isVariable := s.info.Uses[name].(*types.Var)
	return isName && isVariable && isContext(variable.Type()) && variable.Pos() < s.node().Pos()
}

// isOnlyCalled tells whether each use of a variable is a call that runs at once, outside any function literal.
func (s site) isOnlyCalled(variable types.Object) bool {
	isPlain := true
	walk(s.nodes[1], func(nodes []ast.Node) {
		if name, isName := nodes[len(nodes)-1].(*ast.Ident); isName && s.info.Uses[name] == variable {
			isPlain = isPlain && site{s.draft, nodes}.isCalledAtOnce() && !slices.ContainsFunc(nodes, isFunctionLiteral)
		}
	})
	return isPlain
}
