// A field that became a pointer, and that the project only sets.

package main

import (
	"errors"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// pointee gives what a pointer type points to, with or without a name of its own, or nil.
func pointee(t types.Type) types.Type {
	if pointer := asPointer(t.Underlying()); pointer != nil {
		return pointer.Elem()
	}
	return nil
}

func (r *run) hasBecomePointer(old, new types.Type) bool {
	return pointee(old) == nil && pointee(new) != nil && !r.isSame(old, new) && r.isSame(old, pointee(new))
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
	if maker := e.pointerMaker(pointer); maker != nil {
		e.likely("it is now a pointer to the same type, which " + nameOf(maker) + " makes")
		e.replace(value.node(), e.qualified(maker)+"("+quote(value.node())+")")
		return nil
	}
	statement, err := value.statementFor()
	if err != nil {
		return err
	}
	text, name := quote(value.node()), e.freshName(variableFor(e.old.Name()))
	if !types.Identical(types.Default(e.naturalType(value.expression())), e.old.Type()) {
		text = e.conversion(pointee(pointer), text)
	}
	e.likely("it is now a pointer to the same type")
	e.patches = append(e.patches, &patch{start: value.node().Pos(), end: value.node().End(), text: "&" + name, within: statement})
	e.surround(statement, name+" := "+text+"\n", "")
	return nil
}

// pointerMaker gives a function of the field's package that only returns the address of its parameter, or nil.
func (e *repair) pointerMaker(pointer types.Type) types.Object {
	for _, candidate := range exported(e.found.object.Pkg()) {
		signature := signatureOf(candidate.Type())
		if kindOf(candidate) != token.FUNC || signature.Params().Len() != 1 || signature.Results().Len() != 1 {
			continue
		}
		fits := types.Identical(signature.Params().At(0).Type(), pointee(pointer)) &&
			types.AssignableTo(signature.Results().At(0).Type(), pointer)
		if !fits || e.run.isDeprecated(newSide, symbolOf(candidate)) {
			continue
		}
		if source := e.run.declarationOf(newSide, symbolOf(candidate)); source != nil {
			address, isUnary := forwardedExpression(source).(*ast.UnaryExpr)
			if isUnary && address.Op == token.AND && isName(address.X, signature.Params().At(0).Name()) {
				return candidate
			}
		}
	}
	return nil
}

// aboutZero matches the comment or the tag of a field whose zero has a meaning.
var aboutZero = regexp.MustCompile(`(?i)omitempty|omitzero|\b(zero|0|empty|defaults?|unset|optional|no limit|unlimited)\b`)

// hasMeaningAtZero goes by the old field's comment and tag, and by whether its package has tested it for zero.
func (r *run) hasMeaningAtZero(field symbol) bool {
	old := r.declarationOf(oldSide, field)
	if old == nil || aboutZero.MatchString(old.doc+old.textBetween(old.node.Pos(), old.node.End())) {
		return true
	}
	test := regexp.MustCompile(`\.` + field.word() + `\)? *[=!<>]=? *(0|"")`)
	return slices.ContainsFunc(old.source.texts, func(file sourceText) bool { return test.MatchString(file.Text) })
}

// mayMeanUnset tells whether a number or a string may be a zero that stood for no value. A library makes
// such a field a pointer to tell the two apart, and only a person knows which was meant.
func (e *repair) mayMeanUnset(value ast.Expr) bool {
	if isStruct(e.old.Type()) || isBool(e.old.Type()) {
		return false
	}
	known := e.info.Types[value].Value
	switch {
	case known == nil:
		return e.run.hasMeaningAtZero(e.symbol)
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
