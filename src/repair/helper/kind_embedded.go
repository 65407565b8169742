// A field that went into an embedded struct. Selectors reach it as before, and a literal has to nest it.

package main

import (
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

func (e *repair) literalAround() *ast.CompositeLit {
	if _, isKey := e.node().(*ast.Ident); !isKey || isTopLevel(e.old) {
		return nil
	}
	literal, _ := e.up().parent().(*ast.CompositeLit)
	return literal
}

// embeddedFor gives the embedded fields through which the literal's new type reaches the field of a key.
func (e *repair) embeddedFor(literal *ast.CompositeLit, key ast.Expr) []*types.Var {
	owner := withoutPointer(e.run.translate(e.typeOf(literal)))
	_, route, _ := types.LookupFieldOrMethod(owner, true, nil, lastName(key).Name)
	var fields []*types.Var
	for index := 0; index < len(route)-1 && structOf(owner) != nil; index++ {
		fields = append(fields, structOf(owner).Field(route[index]))
		owner = fields[index].Type()
	}
	return fields
}

func (e *repair) hasGoneIntoEmbedded() bool {
	literal := e.literalAround()
	return literal != nil && e.found.isUnchanged && len(e.embeddedFor(literal, e.expression())) > 0
}

// nestInEmbedded gathers all keys of one embedded struct, at the first of them.
func (e *repair) nestInEmbedded() error {
	literal := e.literalAround()
	route := e.embeddedFor(literal, e.expression())
	var nested []*ast.KeyValueExpr
	for _, element := range literal.Elts {
		pair := element.(*ast.KeyValueExpr)
		if isName(pair.Key, route[0].Name()) {
			return errors.New("the literal sets " + route[0].Name() + " already")
		}
		if slices.Equal(e.embeddedFor(literal, pair.Key), route) {
			nested = append(nested, pair)
		}
	}
	if !e.run.isSame(e.old.Type(), e.found.object.Type()) {
		return errors.New("the field has gone into " + route[0].Name() + ", and has another type there")
	}
	if nested[0] != e.parent() {
		return nil
	}
	var quotes []string
	for _, pair := range nested {
		quotes = append(quotes, quote(pair))
	}
	text := strings.Join(quotes, ", ")
	for index := len(route) - 1; index >= 0; index-- {
		// A selector would panic where the pointer is nil.
		if asPointer(route[index].Type()) != nil || !route[index].Exported() || !isSpellable(route[index].Type()) {
			return errors.New("the field has gone into " + route[index].Name() + ", which a literal cannot simply set")
		}
		text = route[index].Name() + ": " + e.spell(route[index].Type()) + "{" + text + "}"
	}
	if e.changesOrder(literal, nested) {
		return errOrder
	}
	e.likely("the field went into the embedded " + route[0].Name())
	e.focus = literal
	e.replace(nested[0], text)
	for _, pair := range nested[1:] {
		e.removeElement(literal, pair)
	}
	return nil
}

// changesOrder tells whether a value with an effect would pass another.
func (e *repair) changesOrder(literal *ast.CompositeLit, nested []*ast.KeyValueExpr) bool {
	hasPassed := false
	for _, element := range literal.Elts {
		if element.Pos() < nested[0].Pos() || !e.hasEffect(element) {
			continue
		}
		if !slices.Contains(nested, element.(*ast.KeyValueExpr)) {
			hasPassed = true
		} else if hasPassed {
			return true
		}
	}
	return false
}

func (e *repair) removeElement(literal *ast.CompositeLit, element ast.Expr) {
	end := element.End()
	rest := e.text[e.offset(end):]
	if strings.HasPrefix(rest, ",") {
		end += token.Pos(len(rest) - len(strings.TrimLeft(rest[1:], " \t")))
	}
	removal := e.deletion(element.Pos(), end)
	removal.within = literal
	e.patches = append(e.patches, removal)
}
