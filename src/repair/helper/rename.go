package main

import (
	"errors"
	"go/ast"
	"go/types"
	"strings"
)

// rename writes the name of the successor in the place of a use.
func (e *repair) rename() error {
	new := e.found.object
	if !isTopLevel(e.old) {
		return e.renameMember(new.Name())
	}
	text := e.qualified(new)
	if e.found.isPointer {
		text = "*" + text
		if _, isSelected := e.parent().(*ast.SelectorExpr); isSelected || e.asCallee() != nil {
			text = "(" + text + ")"
		}
	}
	e.replace(e.node(), text)
	if field, isField := e.parentField(); isField && len(field.Names) == 0 && new.Name() != e.old.Name() {
		e.run.watch(mention{Word: e.old.Name()})
		isEmbedded := e.info.Defs[lastName(e.expression())] != nil
		if isEmbedded && field.Tag == nil && structOf(e.old.Type()) == nil && !types.IsInterface(e.old.Type()) {
			return errors.New("the type is embedded, and encoders would write the field under its new name")
		}
	}
	return nil
}

// parentField gives the field whose type is T or *T, where the site is T.
func (s site) parentField() (*ast.Field, bool) {
	if _, isPointer := s.parent().(*ast.StarExpr); isPointer {
		s = s.up()
	}
	field, isField := s.parent().(*ast.Field)
	return field, isField
}

func (e *repair) renameMember(name string) error {
	selector, isSelector := e.node().(*ast.SelectorExpr)
	if !isSelector {
		e.replace(e.node(), name)
		return nil
	}
	e.replace(selector.Sel, e.routeTo(selector, name)+name)
	return nil
}

// routeTo spells the embedded fields out where the project's own type has a member of the new name,
// which would else be taken.
func (s site) routeTo(selector *ast.SelectorExpr, name string) string {
	selection := s.info.Selections[selector]
	if selection == nil {
		return ""
	}
	rival, route, _ := types.LookupFieldOrMethod(selection.Recv(), true, s.checked, name)
	own := selection.Index()
	if route == nil || len(own) == 1 || (rival != nil && !s.run.isOwn(rival) && route[0] == own[0]) {
		return ""
	}
	fields, _ := s.embeddedRoute(selection)
	if len(fields) == 0 {
		return ""
	}
	return strings.Join(fields, ".") + "."
}

// embeddedRoute gives the project's embedded fields that a selection passes, and the type at their end.
func (s site) embeddedRoute(selection *types.Selection) (fields []string, reached types.Type) {
	reached = selection.Recv()
	for _, index := range selection.Index()[:len(selection.Index())-1] {
		if named := namedOf(reached); named != nil && !s.run.isOwn(named.Obj()) {
			break
		}
		field := structOf(reached).Field(index)
		name := field.Name()
		if renamed := s.run.renamedWithItsType(field); renamed != nil {
			name = renamed.object.Name()
		}
		fields, reached = append(fields, name), field.Type()
	}
	return fields, reached
}

// checkLiteral refuses a literal without keys whose values would go to other fields.
func (e *repair) checkLiteral() error {
	literal, isLiteral := e.parent().(*ast.CompositeLit)
	if !isLiteral || e.found.isUnchanged || len(literal.Elts) == 0 || literal.Type != e.node() {
		return nil
	}
	if _, hasKeys := literal.Elts[0].(*ast.KeyValueExpr); hasKeys {
		return nil
	}
	after := fieldsOf(e.found.object.Type())
	for index, field := range fieldsOf(e.old.Type()) {
		if !strings.EqualFold(field.Name(), fieldName(after, index)) {
			return errors.New("the literal has no keys, and the fields have changed")
		}
	}
	return nil
}

func (e *repair) renameEmbedded(name string) error {
	if selector, isSelector := e.node().(*ast.SelectorExpr); isSelector {
		if _, route, _ := types.LookupFieldOrMethod(e.typeOf(selector.X), true, e.checked, name); route != nil {
			if len(route) <= len(e.info.Selections[selector].Index()) {
				e.isSilent = true
				return errors.New("the project has another field or method called " + name)
			}
		}
	}
	e.replace(lastName(e.expression()), name)
	return nil
}
