// Old parameters that are now options.

package main

import (
	"errors"
	"go/types"
	"slices"
	"strings"
)

// options gives the arguments for the new variadic parameter.
func (f *fitting) options(index int) ([]piece, error) {
	option, from := elementOf(f.pairs.new[index]), f.pairs.from[index]
	var pieces []piece
	for _, gone := range f.pairs.gone() {
		if slices.Contains(f.placed, gone) || len(f.argumentsOf(gone)) == 0 {
			continue
		}
		if !f.isOldVariadic(gone) && f.run.isSame(f.pairs.old[gone].Type(), option) && from < 0 {
			f.placed, pieces = append(f.placed, gone), append(pieces, f.asWritten(gone)...)
			continue
		}
		maker := f.optionFor(gone, option)
		if maker == nil {
			continue
		}
		f.likely("the parameter " + describe(f.pairs.old[gone]) + " is now the option " + maker.Name())
		closing := ")"
		if signatureOf(maker.Type()).Variadic() && f.isSlicePassed(gone, maker) {
			closing = "...)"
		}
		f.placed = append(f.placed, gone)
		pieces = append(pieces, wrapped(f.qualified(maker)+"(", f.asWritten(gone), closing)...)
	}
	if from < 0 {
		return pieces, nil
	}
	if len(pieces) > 0 && (f.call.Ellipsis.IsValid() || !f.isOldVariadic(from)) {
		return nil, errors.New("a new option would have to join those of a slice")
	}
	if !f.isOldVariadic(from) {
		f.likely("the slice is now variadic")
		return wrapped("", f.asWritten(from), "..."), nil
	}
	return append(pieces, f.asWritten(from)...), nil
}

func (f *fitting) isSlicePassed(gone int, maker types.Object) bool {
	return !f.isOldVariadic(gone) && f.run.isSame(f.pairs.old[gone].Type(), signatureOf(maker.Type()).Params().At(0).Type())
}

// optionFor gives the function that makes an option of an old parameter: the one of its name, or else the only
// one of its type. It gives nil if there is none.
func (f *fitting) optionFor(gone int, option types.Type) types.Object {
	parameter := f.pairs.old[gone]
	var ofItsType []types.Object
	for _, maker := range f.optionMakers(option) {
		signature := signatureOf(maker.Type())
		taken := signature.Params().At(0)
		isElement := signature.Variadic() && !f.isOldVariadic(gone) && f.run.isSame(parameter.Type(), elementOf(taken))
		if !isElement && !f.run.isSame(parameter.Type(), taken.Type()) || (f.isOldVariadic(gone) && !signature.Variadic()) {
			continue
		}
		if isOptionCalled(maker, parameter) {
			return maker
		}
		ofItsType = append(ofItsType, maker)
	}
	hasName := func(other *types.Var) bool {
		return slices.ContainsFunc(f.optionMakers(option), func(maker types.Object) bool { return isOptionCalled(maker, other) })
	}
	ofItsType = slices.DeleteFunc(ofItsType, func(maker types.Object) bool {
		return slices.ContainsFunc(f.pairs.old, func(other *types.Var) bool { return isOptionCalled(maker, other) })
	})
	if len(ofItsType) != 1 || !f.isOnlyOfItsType(gone, hasName) || !mayStandFor(parameter, ofItsType[0].Name()) {
		return nil
	}
	// An option that was there beside the parameter is about something else.
	if f.old.Variadic() && !f.isOldVariadic(gone) && f.run.old.lookup(f.symbol.Package, ofItsType[0].Name()) != nil {
		return nil
	}
	return ofItsType[0]
}

func isOptionCalled(maker types.Object, parameter *types.Var) bool {
	_, name, hasWith := strings.Cut(maker.Name(), "With")
	if !hasWith {
		name = strings.TrimPrefix(maker.Name(), "Set")
	}
	return parameter.Name() != "" && strings.EqualFold(name, parameter.Name())
}

// optionMakers gives the functions of one parameter that make an option, in its package and in the callee's.
func (f *fitting) optionMakers(option types.Type) []types.Object {
	named := namedOf(option)
	if basic, isAny := option.Underlying().(*types.Interface); isAny && basic.Empty() {
		return nil
	}
	candidates := exported(f.found.object.Pkg())
	if named != nil && named.Obj().Pkg() != f.found.object.Pkg() {
		candidates = append(candidates, exported(named.Obj().Pkg())...)
	}
	return slices.DeleteFunc(candidates, func(maker types.Object) bool {
		function, isFunction := maker.(*types.Func)
		if !isFunction || isInternal(maker.Pkg().Path()) {
			return true
		}
		signature := signatureOf(function.Type())
		return signature.Params().Len() != 1 || signature.Results().Len() != 1 ||
			!types.AssignableTo(signature.Results().At(0).Type(), option)
	})
}
