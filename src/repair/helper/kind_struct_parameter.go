// Old parameters that are now the fields of a struct.

package main

import (
	"errors"
	"go/types"
	"slices"
	"strings"
)

func (f *fitting) wrapInStruct(wanted *types.Var) ([]piece, error) {
	if !isSpellable(wanted.Type()) {
		return nil, errNoValue(wanted)
	}
	fields := fieldsOf(wanted.Type())
	var pieces []piece
	var taken []*types.Var
	for _, gone := range f.pairs.gone() {
		field := f.fieldFor(gone, fields)
		if field == nil || slices.Contains(f.placed, gone) || slices.Contains(taken, field) {
			continue
		}
		value, err := f.valueOfField(gone, field)
		if err != nil {
			return nil, err
		}
		f.placed, taken = append(f.placed, gone), append(taken, field)
		if len(value) > 0 {
			pieces = append(pieces, wrapped(field.Name()+": ", value, "")...)
		}
	}
	if len(taken) == 0 {
		return nil, errNoValue(wanted)
	}
	f.likely("the old parameters are now fields of " + shortType(withoutPointer(wanted.Type())))
	opening := f.spell(withoutPointer(wanted.Type())) + "{"
	if asPointer(wanted.Type()) != nil {
		opening = "&" + opening
	}
	if len(pieces) == 0 {
		pieces = []piece{{argument: -1}}
	}
	return wrapped(opening, pieces, "}"), nil
}

// fieldFor gives the field of an old parameter's name, or else the only one of its type, or nil.
func (f *fitting) fieldFor(gone int, fields []*types.Var) *types.Var {
	parameter := f.pairs.old[gone]
	var ofItsType []*types.Var
	for _, field := range fields {
		if haveSameName(parameter, field) {
			return field
		}
		isTaken := slices.ContainsFunc(f.pairs.old, func(other *types.Var) bool { return haveSameName(other, field) })
		if f.run.isSame(parameter.Type(), field.Type()) && !isTaken {
			ofItsType = append(ofItsType, field)
		}
	}
	// The field may do without a word that the function has, as Name does for containerName.
	shortened := slices.DeleteFunc(slices.Clone(ofItsType), func(field *types.Var) bool {
		more := without(wordsOf(parameter.Name()), wordsOf(field.Name()))
		return len(without(wordsOf(field.Name()), wordsOf(parameter.Name()))) > 0 || len(without(more, wordsOf(f.symbol.word()))) > 0
	})
	if len(shortened) == 1 {
		return shortened[0]
	}
	if len(ofItsType) != 1 || !f.isOnlyOfItsType(gone, func(other *types.Var) bool {
		return slices.ContainsFunc(fields, func(field *types.Var) bool { return haveSameName(other, field) })
	}) {
		return nil
	}
	// Where the others have kept their names, a mere number or string of another name is something else.
	_, isPlain := unalias(parameter.Type()).(*types.Basic)
	hasKeptNames := slices.ContainsFunc(f.pairs.old, func(other *types.Var) bool {
		return slices.ContainsFunc(fields, func(field *types.Var) bool { return haveSameName(other, field) })
	})
	if !mayStandFor(parameter, ofItsType[0].Name()) || (isPlain && hasKeptNames && !areAkin(parameter.Name(), ofItsType[0].Name())) {
		return nil
	}
	return ofItsType[0]
}

// isOnlyOfItsType tells whether no other parameter of that type is gone, apart from those that have a name to go by.
func (f *fitting) isOnlyOfItsType(gone int, hasName func(*types.Var) bool) bool {
	return !slices.ContainsFunc(f.pairs.gone(), func(other int) bool {
		return other != gone && types.Identical(f.pairs.old[other].Type(), f.pairs.old[gone].Type()) && !hasName(f.pairs.old[other])
	})
}

// mayStandFor tells whether the one field or option of a parameter's type can be taken for it. Any flag is a bool.
func mayStandFor(parameter *types.Var, name string) bool {
	if mayMeanOtherwise(parameter.Name(), name) {
		return false
	}
	return !isBool(parameter.Type()) || areAkin(parameter.Name(), name)
}

// areAkin tells whether two names share a word, or one is short for the other.
func areAkin(first, second string) bool {
	one, other := strings.ToLower(first), strings.ToLower(second)
	return sharesWord(first, second) || (one != "" && strings.HasPrefix(other, one)) || strings.HasPrefix(one, other)
}

// valueOfField gives no piece for variadic arguments that the call does not have.
func (f *fitting) valueOfField(gone int, field *types.Var) ([]piece, error) {
	old := f.pairs.old[gone].Type()
	if !f.isOldVariadic(gone) {
		text, err := f.convert(f.at.down(f.call.Args[gone]), old, field.Type())
		return []piece{{gone, text}}, err
	}
	if !f.run.fits(old, field.Type()) {
		return nil, errors.New(shortType(old) + " has become " + shortType(field.Type()))
	}
	if len(f.argumentsOf(gone)) == 0 {
		return nil, nil
	}
	return f.asSlice(gone, field.Type())
}
