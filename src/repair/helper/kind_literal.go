// A literal of a type that still exists, where the signature now has another one of the same build.

package main

import (
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// isOfSameBuild tells whether a literal of the old type could be one of the new type, with only that name changed.
func (r *run) isOfSameBuild(old, new types.Type) bool {
	if (asPointer(old) == nil) != (asPointer(new) == nil) || !isSpellable(new) {
		return false
	}
	before, wasSlice := unalias(old).(*types.Slice)
	after, isSlice := unalias(new).(*types.Slice)
	if wasSlice && isSlice {
		return types.IsInterface(before.Elem()) && types.IsInterface(after.Elem()) && isMuchTheSame(before.Elem(), after.Elem())
	}
	if structOf(old) == nil || structOf(new) == nil || len(fieldsOf(old)) == 0 {
		return false
	}
	// A struct that has the old one in it is a wrapper.
	wraps := func(field *types.Var) bool { return r.isSame(withoutPointer(old), withoutPointer(field.Type())) }
	return !slices.ContainsFunc(fieldsOf(new), wraps) && isMuchTheSame(withoutPointer(old), withoutPointer(new))
}

// retypeLiteral gives the text of a literal with the new type.
func (e *repair) retypeLiteral(value site, old, new types.Type) (string, error) {
	changed := errors.New(shortType(old) + " has become " + shortType(new))
	written, address := value.expression(), ""
	if unary, isUnary := written.(*ast.UnaryExpr); isUnary && unary.Op == token.AND {
		written, address = unary.X, "&"
	}
	literal, isLiteral := written.(*ast.CompositeLit)
	if !isLiteral || literal.Type == nil {
		return "", changed
	}
	losesField := func(element ast.Expr) bool { return !e.keepsItsField(element, new) }
	if structOf(old) != nil && slices.ContainsFunc(literal.Elts, losesField) {
		return "", changed
	}
	e.likely("the signature now has " + shortType(new) + ", which is built like " + shortType(old))
	return address + e.spell(withoutPointer(new)) + quoteRange(literal.Lbrace, literal.End()), nil
}

// keepsItsField tells whether an element of a struct literal sets a field that the new struct has too, as it was.
func (e *repair) keepsItsField(element ast.Expr, new types.Type) bool {
	pair, hasKey := element.(*ast.KeyValueExpr)
	if !hasKey {
		return false
	}
	field := memberOf(new, lastName(pair.Key).Name)
	return field != nil && e.run.isSame(e.typeOf(pair.Key), field.Type())
}
