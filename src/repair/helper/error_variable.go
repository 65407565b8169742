package main

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// errorName gives `err`, unless that would hide or overwrite an error which the function still needs.
func (r *receiving) errorName() string {
	statement := r.at
	for len(statement.nodes) > 2 && statement.siblings() == nil {
		statement = statement.up()
	}
	for attempt := 1; ; attempt++ {
		name := "err"
		if attempt > 1 {
			name = fmt.Sprint("err", attempt)
		}
		if statement.siblings() == nil || r.canDeclareError(name, statement) {
			return name
		}
	}
}

func (r *receiving) canDeclareError(name string, statement site) bool {
	scope, start := statement.statementScope(), statement.node().Pos()
	own, visible := scope.Lookup(name), r.visible(name, start)
	isTarget := slices.ContainsFunc(r.targets(), func(target ast.Expr) bool { return isName(target, name) })
	if isTarget || (own != nil && !isError(own.Type())) {
		return false
	}
	if own != nil && own == visible {
		return !r.holdsValue(own, start) || r.isOverwrittenNext(own, start, statement.siblings())
	}
	if visible != nil {
		later := r.usesAfter(visible, r.at.node().End())
		_, isVariable := visible.(*types.Var)
		if !isVariable || r.isNamedResult(visible) || (len(later) > 0 && later[0].Pos() < scope.End()) {
			return false
		}
	}
	return own == nil || r.joinLaterDeclaration(own, statement.siblings())
}

func (s site) isNamedResult(variable types.Object) bool {
	return slices.ContainsFunc(s.nodes, func(node ast.Node) bool {
		signature, _ := asFunction(node)
		return signature != nil && signature.Results != nil &&
			signature.Results.Pos() <= variable.Pos() && variable.Pos() < signature.Results.End()
	})
}

// holdsValue tells whether a variable may have been set before this position.
func (s site) holdsValue(variable types.Object, at token.Pos) bool {
	return !s.isNamedResult(variable) || len(s.usesAfter(variable, at)) < len(s.uses[variable])
}

// isOverwrittenNext tells whether the value that a variable has at this position is never read.
func (s site) isOverwrittenNext(variable types.Object, at token.Pos, statements []ast.Stmt) bool {
	if s.isShared(variable) {
		return false
	}
	later := s.usesAfter(variable, at)
	if len(later) == 0 {
		return !s.isNamedResult(variable)
	}
	assignment := s.written[later[0]]
	if assignment == nil || (len(later) > 1 && later[1].Pos() < assignment.End()) {
		return false
	}
	return slices.ContainsFunc(statements, func(statement ast.Stmt) bool {
		branch, isIf := statement.(*ast.IfStmt)
		return statement == assignment || (isIf && branch.Init == assignment)
	})
}

// isShared tells whether a function literal uses the variable, or its address is taken.
func (s site) isShared(variable types.Object) bool {
	isUse := func(node ast.Node) bool {
		name, _ := node.(*ast.Ident)
		return name != nil && s.info.Uses[name] == variable
	}
	return contains(s.nodes[1], func(node ast.Node) bool {
		unary, isUnary := node.(*ast.UnaryExpr)
		isOutside := variable.Pos() < node.Pos()
		return isOutside && (isFunctionLiteral(node) || (isUnary && unary.Op == token.AND)) && contains(node, isUse)
	})
}

// joinLaterDeclaration lets a later `err := …` of the same block assign to the new variable, if it can.
func (r *receiving) joinLaterDeclaration(later types.Object, statements []ast.Stmt) bool {
	for _, statement := range statements {
		assignment, isAssignment := statement.(*ast.AssignStmt)
		if !isAssignment || later.Pos() < assignment.Pos() || assignment.TokPos < later.Pos() {
			continue
		}
		isOtherNew := func(target ast.Expr) bool { return r.isDeclared(target) && !isName(target, later.Name()) }
		if !slices.ContainsFunc(assignment.Lhs, isOtherNew) {
			r.replaceRange(assignment.TokPos, assignment.TokPos+2, "=")
		}
		return true
	}
	return false
}

// isDeclared tells whether a target of `:=` is a new variable.
func (u *unit) isDeclared(target ast.Expr) bool {
	name, isIdentifier := target.(*ast.Ident)
	return isIdentifier && name.Name != "_" && u.info.Defs[name] != nil
}
