package main

import "go/types"

// translate gives the type that an old one is on the new side. One without a successor stays as it is,
// and so fits nothing there.
func (r *run) translate(old types.Type) types.Type {
	switch old := unalias(old).(type) {
	case *types.Named:
		return r.translateNamed(old)
	case *types.TypeParam:
		if paired := r.typeParameters[old]; paired != nil {
			return paired
		}
	case *types.Pointer:
		return types.NewPointer(r.translate(old.Elem()))
	case *types.Slice:
		return types.NewSlice(r.translate(old.Elem()))
	case *types.Array:
		return types.NewArray(r.translate(old.Elem()), old.Len())
	case *types.Map:
		return types.NewMap(r.translate(old.Key()), r.translate(old.Elem()))
	case *types.Chan:
		return types.NewChan(old.Dir(), r.translate(old.Elem()))
	case *types.Signature:
		parameters, results := r.translateAll(old.Params()), r.translateAll(old.Results())
		return types.NewSignatureType(nil, nil, nil, parameters, results, old.Variadic())
	}
	return old
}

func (r *run) translateAll(old *types.Tuple) *types.Tuple {
	list := variables(old)
	for index, variable := range list {
		list[index] = types.NewParam(variable.Pos(), variable.Pkg(), variable.Name(), r.translate(variable.Type()))
	}
	return types.NewTuple(list...)
}

func (r *run) translateNamed(old *types.Named) types.Type {
	found := types.Type(old.Origin())
	if r.mayHaveChanged(old.Obj()) {
		if next := r.successorOfType(old.Obj()); next != nil {
			found = next
		}
	}
	generic, isNamed := unalias(found).(*types.Named)
	if old.TypeArgs().Len() == 0 || !isNamed {
		return found
	}
	if generic.TypeParams().Len() != old.TypeArgs().Len() {
		return old
	}
	arguments := make([]types.Type, old.TypeArgs().Len())
	for index := range arguments {
		arguments[index] = r.translate(old.TypeArgs().At(index))
	}
	instance, err := types.Instantiate(nil, generic.Origin(), arguments, false)
	if err != nil {
		return old
	}
	return instance
}

// successorOfType also knows the unexported types that the project gets from a function.
func (r *run) successorOfType(old *types.TypeName) types.Type {
	if loaded := r.new.load(r.newPath(old.Pkg().Path())); loaded != nil && !old.Exported() {
		if same, isType := loaded.Scope().Lookup(old.Name()).(*types.TypeName); isType {
			return same.Type()
		}
	}
	return r.successorOf(old).asType()
}

// pairTypeParameters makes the type parameters of two generic functions count as the same.
func (r *run) pairTypeParameters(old, new *types.Signature) {
	if old.TypeParams().Len() != new.TypeParams().Len() {
		return
	}
	for index := 0; index < old.TypeParams().Len(); index++ {
		r.typeParameters[old.TypeParams().At(index)] = new.TypeParams().At(index)
	}
}

// isSame tells whether an old type is this new one.
func (r *run) isSame(old, new types.Type) bool {
	before, _ := old.(*types.Signature)
	after, _ := new.(*types.Signature)
	if before != nil && after != nil {
		r.pairTypeParameters(before, after)
		new = types.NewSignatureType(nil, nil, nil, after.Params(), after.Results(), after.Variadic())
	}
	return types.Identical(r.translate(old), new)
}

// fits tells whether a value of an old type can be given where the new type is wanted.
func (r *run) fits(old, new types.Type) bool {
	translated := r.translate(old)
	if isInvalid(translated) || isInvalid(new) {
		return false
	}
	return types.AssignableTo(translated, new)
}

func isInvalid(t types.Type) bool {
	return withoutPointer(t).Underlying() == types.Typ[types.Invalid]
}
