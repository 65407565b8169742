// A field that became a pointer, and that the project only sets.

package main

import (
	"errors"
	"go/ast"
	"go/constant"
	"go/types"
	"strings"
)

func (r *run) hasBecomePointer(old, new types.Type) bool {
	return asPointer(old) == nil && asPointer(new) != nil && !r.isSame(old, new) && r.isSame(old, asPointer(new).Elem())
}

// refuseRead objects to any use but a setting. `x.Field.Name` still compiles, and panics where the field is nil.
func (e *repair) refuseRead() error {
	// In a test, that panic is a failure like any other.
	e.isSilent = !strings.HasSuffix(e.path, "_test.go")
	e.run.watch(mention{Word: "." + e.old.Name()})
	return errors.New("it is now a pointer that can be nil, and the project reads it")
}

func (e *repair) addressOfLiteral(value site) (string, error) {
	if _, isLiteral := value.node().(*ast.CompositeLit); !isLiteral {
		return "", errors.New("it is now a pointer, through which the library would share the project's value")
	}
	e.likely("it is now a pointer to the same type")
	return "&" + quote(value.node()), nil
}

func (e *repair) setThroughPointer(value site, pointer types.Type) error {
	e.run.watch(mention{Word: "." + e.old.Name()})
	e.focus = e.parent()
	if text, err := e.addressOfLiteral(value); err == nil {
		e.replace(value.node(), text)
		return nil
	}
	if e.mayMeanUnset(value.expression()) {
		return errors.New("it is now a pointer, and a zero value may have meant that it is not set")
	}
	// The library gets a copy, as it did before.
	statement, err := value.statementFor()
	if err != nil {
		return err
	}
	text, name := quote(value.node()), e.freshName(variableFor(e.old.Name()))
	if !types.Identical(types.Default(e.naturalType(value.expression())), e.old.Type()) {
		text = e.conversion(asPointer(pointer).Elem(), text)
	}
	e.likely("it is now a pointer to the same type")
	e.patches = append(e.patches, &patch{start: value.node().Pos(), end: value.node().End(), text: "&" + name, within: statement})
	e.surround(statement, name+" := "+text+"\n", "")
	return nil
}

// mayMeanUnset tells whether a number, a string or a flag may be zero. A library makes such a field a pointer
// to tell that from no value at all, and only a person knows which was meant.
func (e *repair) mayMeanUnset(value ast.Expr) bool {
	if isStruct(e.old.Type()) {
		return false
	}
	known := e.info.Types[value].Value
	switch {
	case known == nil:
		return true
	case known.Kind() == constant.Bool:
		return !constant.BoolVal(known)
	case known.Kind() == constant.String:
		return constant.StringVal(known) == ""
	}
	return constant.Sign(known) == 0
}

// variableFor turns TLSConfig into tlsConfig.
func variableFor(field string) string {
	words := wordsOf(field)
	if len(words) == 0 || !strings.HasPrefix(strings.ToLower(field), words[0]) {
		return "value"
	}
	return words[0] + field[len(words[0]):]
}
