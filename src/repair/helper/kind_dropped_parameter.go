// A parameter that is gone.

package main

import (
	"errors"
	"go/constant"
	"go/types"
	"slices"
	"strings"
)

// dropParameter checks that nothing else wants the value. The argument itself goes by having no piece.
func (f *fitting) dropParameter(gone int) error {
	parameter := f.pairs.old[gone]
	if len(f.argumentsOf(gone)) == 0 {
		return nil
	}
	switch {
	case f.pairs.isUnclear:
		return errors.New("nothing shows which of its parameters is gone")
	case len(f.placed) > 0 || f.hasNewOptions():
		return errors.New("nothing shows where " + describe(parameter) + " goes now")
	case f.hasNewHome(parameter):
		return errors.New(describe(parameter) + " seems to be set in another way now")
	case isBool(parameter.Type()) && !f.isFalse(gone) && f.wasRead(parameter):
		return errors.New("the function no longer has the choice that " + describe(parameter) + " made")
	}
	f.likely("the parameter " + describe(parameter) + " is gone")
	return nil
}

func (f *fitting) hasNewOptions() bool {
	return f.new.Variadic() && f.pairs.from[len(f.pairs.from)-1] < 0
}

func (f *fitting) isFalse(argument int) bool {
	value := f.info.Types[f.call.Args[argument]].Value
	return value != nil && value.Kind() == constant.Bool && !constant.BoolVal(value)
}

// wasRead is true too where the old function has no body that could tell.
func (f *fitting) wasRead(parameter *types.Var) bool {
	old := f.run.declarationOf(oldSide, f.symbol)
	if old.function() == nil {
		return true
	}
	return parameter.Name() != "_" && slices.Contains(old.tokens(old.function().Body), parameter.Name())
}

// hasNewHome tells whether something has come that is named after the parameter, or that still takes it:
// a sibling of the function, or a member of a type in its signature.
func (f *fitting) hasNewHome(parameter *types.Var) bool {
	var before, after []types.Object
	if receiver := f.old.Recv(); receiver != nil {
		before, after = membersOf(receiver.Type()), membersOf(f.run.translate(receiver.Type()))
	} else if isTopLevel(f.cause.old) {
		before, after = exported(f.cause.old.Pkg()), exported(f.found.object.Pkg())
	}
	for _, variable := range append(variables(f.old.Params()), variables(f.old.Results())...) {
		before = append(before, membersOf(variable.Type())...)
		after = append(after, membersOf(f.run.translate(variable.Type()))...)
	}
	name := strings.ToLower(parameter.Name())
	for _, come := range after {
		if slices.ContainsFunc(before, func(old types.Object) bool { return old.Name() == come.Name() }) {
			continue
		}
		isNamedAfter := len(name) > 2 && strings.Contains(strings.ToLower(come.Name()), name)
		isOldForm := strings.Contains(come.Name(), f.symbol.word()) && f.run.isSame(f.old, come.Type())
		if isNamedAfter || isOldForm {
			return true
		}
	}
	return false
}
