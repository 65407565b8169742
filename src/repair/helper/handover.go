package main

import (
	"go/ast"
	"go/token"
	"go/types"
)

// visitHandovers finds the values that this node hands to a place of some type, where a function or a type of
// the project has to fit what a dependency wants.
func (s site) visitHandovers() {
	switch node := s.node().(type) {
	case *ast.CallExpr:
		s.visitArguments(node)
	case *ast.AssignStmt:
		for index, value := range node.Rhs {
			if node.Tok == token.ASSIGN && len(node.Lhs) == len(node.Rhs) {
				s.down(value).handOver(s.typeOf(node.Lhs[index]))
			}
		}
	case *ast.ValueSpec:
		for _, value := range node.Values {
			if node.Type != nil {
				s.down(value).handOver(s.typeOf(node.Type))
			}
		}
	case *ast.ReturnStmt:
		if results := s.resultTypes(); len(results) == len(node.Results) {
			for index, value := range node.Results {
				s.down(value).handOver(s.typeOf(results[index]))
			}
		}
	case *ast.SendStmt:
		if channel, isChannel := s.typeOf(node.Chan).Underlying().(*types.Chan); isChannel {
			s.down(node.Value).handOver(channel.Elem())
		}
	case *ast.CompositeLit:
		s.visitElements(node)
	}
}

func (s site) visitArguments(call *ast.CallExpr) {
	callee := s.typeOf(call.Fun)
	for index, value := range call.Args {
		if s.info.Types[call.Fun].IsType() {
			s.down(value).handOver(callee)
		} else if signature := signatureOf(callee); signature != nil {
			s.down(value).handOver(parameterType(signature, index, call.Ellipsis.IsValid()))
		}
	}
}

func (s site) visitElements(literal *ast.CompositeLit) {
	for index, element := range literal.Elts {
		value := s.down(element)
		pair, hasKey := element.(*ast.KeyValueExpr)
		if hasKey {
			value = value.down(pair.Value)
		}
		switch whole := withoutPointer(s.typeOf(literal)).Underlying().(type) {
		case *types.Struct:
			if hasKey {
				value.handOver(s.typeOf(pair.Key))
			} else if index < whole.NumFields() {
				value.handOver(whole.Field(index).Type())
			}
		case interface{ Elem() types.Type }:
			value.handOver(whole.Elem())
		}
	}
}

// resultTypes gives the type of each result of the function around the site.
func (s site) resultTypes() []ast.Expr {
	signature, _ := s.function()
	if signature == nil || signature.Results == nil {
		return nil
	}
	var results []ast.Expr
	for _, field := range signature.Results.List {
		for index := 0; index < max(len(field.Names), 1); index++ {
			results = append(results, field.Type)
		}
	}
	return results
}

// handOver deals with named types. A function type without a name is dealt with by what declares it.
func (s site) handOver(wanted types.Type) {
	named, _ := unalias(wanted).(*types.Named)
	if named == nil || named.Obj().Pkg() == nil {
		return
	}
	if types.IsInterface(named) {
		s.implement(named)
		return
	}
	if old := signatureOf(named); old != nil && s.run.mayHaveChanged(named.Obj()) && !s.hadError() {
		new := signatureOf(s.run.translate(named))
		if new != nil && !s.run.isSame(old, new) {
			e := s.begin(cause{symbolOf(named.Obj()), named.Obj(), s.run.successorOf(named.Obj())})
			e.end(e.acceptIn(s, old, new))
		}
	}
}
