package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A site is a node of the project's source, with all the nodes around it.
type site struct {
	*draft
	// nodes lead from the file down to the node.
	nodes []ast.Node
}

func (s site) node() ast.Node {
	return s.nodes[len(s.nodes)-1]
}

func (s site) expression() ast.Expr {
	return s.node().(ast.Expr)
}

// up gives the site around this one, past any parentheses.
func (s site) up() site {
	for {
		s.nodes = s.nodes[:len(s.nodes)-1]
		if _, isParen := s.node().(*ast.ParenExpr); !isParen {
			return s
		}
	}
}

func (s site) parent() ast.Node {
	return s.up().node()
}

func (s site) down(child ast.Node) site {
	return site{s.draft, append(slices.Clip(s.nodes), child)}
}

// asCallee gives the call of the expression, or nil.
func (s site) asCallee() *ast.CallExpr {
	if call, isCall := s.parent().(*ast.CallExpr); isCall && unparen(call.Fun) == s.node() {
		return call
	}
	return nil
}

// function gives the innermost function around the site. Outside one, both results are nil.
func (s site) function() (*ast.FuncType, *ast.BlockStmt) {
	for index := len(s.nodes) - 1; index >= 0; index-- {
		if signature, body := asFunction(s.nodes[index]); body != nil {
			return signature, body
		}
	}
	return nil, nil
}

func asFunction(node ast.Node) (*ast.FuncType, *ast.BlockStmt) {
	switch node := node.(type) {
	case *ast.FuncLit:
		return node.Type, node.Body
	case *ast.FuncDecl:
		return node.Type, node.Body
	}
	return nil, nil
}

func (f *file) scopeAt(position token.Pos) *types.Scope {
	whole := f.info.Scopes[f.syntax]
	if inner := whole.Innermost(position); inner != nil {
		return inner
	}
	return whole
}

// visible gives what a name means at a position, or nil.
func (f *file) visible(name string, position token.Pos) types.Object {
	_, object := f.scopeAt(position).LookupParent(name, position)
	return object
}

// statementScope gives the scope in which a statement of a block declares its variables.
func (s site) statementScope() *types.Scope {
	for index := len(s.nodes) - 2; ; index-- {
		node := s.nodes[index]
		if signature, _ := asFunction(node); signature != nil {
			node = signature
		}
		if scope := s.info.Scopes[node]; scope != nil {
			return scope
		}
	}
}

// isWritten tells whether the expression, or a field of its own value, is assigned to or has its address taken.
func (s site) isWritten() bool {
	switch parent := s.parent().(type) {
	case *ast.AssignStmt:
		return slices.ContainsFunc(parent.Lhs, func(target ast.Expr) bool { return unparen(target) == s.node() })
	case *ast.IncDecStmt:
		return true
	case *ast.UnaryExpr:
		return parent.Op == token.AND
	case *ast.RangeStmt:
		return unparen(parent.X) != s.node()
	case *ast.SelectorExpr:
		return isStruct(s.typeOf(parent.X)) && s.up().isWritten()
	}
	return false
}

// assignedValue gives the value that a field or a variable is set to here, if it has one of its own.
func (s site) assignedValue() (site, bool) {
	switch parent := s.parent().(type) {
	case *ast.KeyValueExpr:
		_, isSelector := s.node().(*ast.SelectorExpr)
		return s.up().down(parent.Value), parent.Key == s.node() && !isSelector
	case *ast.AssignStmt:
		index := slices.Index(parent.Lhs, s.expression())
		if index >= 0 && parent.Tok == token.ASSIGN && len(parent.Lhs) == len(parent.Rhs) {
			return s.up().down(parent.Rhs[index]), true
		}
	}
	return site{}, false
}

// simpleStatement gives the statement around the site, or the part of its head that the site is in.
func (s site) simpleStatement() ast.Node {
	index := len(s.nodes) - 1
	for index > 1 && !endsExpressions(s.nodes[index]) && !hasBlock(s.nodes[index-1]) {
		index--
	}
	return s.nodes[index]
}

// hadError tells whether the statement around the site does not fit the old releases either.
func (s site) hadError() bool {
	around := s.simpleStatement()
	return slices.ContainsFunc(s.errors, func(at token.Pos) bool { return around.Pos() <= at && at < around.End() })
}

func endsExpressions(node ast.Node) bool {
	switch node.(type) {
	case ast.Stmt, ast.Spec:
		return true
	}
	return false
}

func hasBlock(node ast.Node) bool {
	switch node.(type) {
	case *ast.IfStmt, *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.CaseClause, *ast.FuncDecl:
		return true
	}
	return false
}

// siblings gives the list that a statement is in, or nil for one in the head of another.
func (s site) siblings() []ast.Stmt {
	var list []ast.Stmt
	switch parent := s.parent().(type) {
	case *ast.BlockStmt:
		list = parent.List
	case *ast.CaseClause:
		list = parent.Body
	case *ast.CommClause:
		list = parent.Body
	}
	switch statement := s.node().(type) {
	case *ast.CaseClause, *ast.CommClause:
	case ast.Stmt:
		if slices.Contains(list, statement) {
			return list
		}
	}
	return nil
}

func unparen(expression ast.Expr) ast.Expr {
	for {
		paren, isParen := expression.(*ast.ParenExpr)
		if !isParen {
			return expression
		}
		expression = paren.X
	}
}

func isName(expression ast.Expr, name string) bool {
	identifier, isIdentifier := expression.(*ast.Ident)
	return isIdentifier && identifier.Name == name
}

// lastName gives the `y` of `y` or `x.y`, or nil.
func lastName(expression ast.Expr) *ast.Ident {
	switch expression := unparen(expression).(type) {
	case *ast.Ident:
		return expression
	case *ast.SelectorExpr:
		return expression.Sel
	}
	return nil
}

// walk calls visit for each node below the root, with the nodes that lead to it. A parent comes first.
func walk(root ast.Node, visit func(nodes []ast.Node)) {
	var nodes []ast.Node
	ast.Inspect(root, func(node ast.Node) bool {
		if node == nil {
			nodes = nodes[:len(nodes)-1]
		} else {
			nodes = append(nodes, node)
			visit(nodes)
		}
		return true
	})
}

// contains tells whether the node, or one below it, passes the test.
func contains(root ast.Node, test func(ast.Node) bool) bool {
	found := false
	ast.Inspect(root, func(node ast.Node) bool {
		found = found || (node != nil && test(node))
		return !found
	})
	return found
}
