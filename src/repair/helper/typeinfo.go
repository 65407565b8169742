package main

import (
	"go/token"
	"go/types"
)

var errorType = types.Universe.Lookup("error").Type()

// unalias does without types.Unalias, which Go 1.21 lacks.
func unalias(t types.Type) types.Type {
	for {
		alias, isAlias := t.(interface{ Rhs() types.Type })
		if !isAlias {
			return t
		}
		t = alias.Rhs()
	}
}

func asPointer(t types.Type) *types.Pointer {
	pointer, _ := unalias(t).(*types.Pointer)
	return pointer
}

func withoutPointer(t types.Type) types.Type {
	if pointer := asPointer(t); pointer != nil {
		return pointer.Elem()
	}
	return t
}

// namedOf gives the named type of T or *T, or nil.
func namedOf(t types.Type) *types.Named {
	named, _ := unalias(withoutPointer(t)).(*types.Named)
	return named
}

// structOf gives the struct of T or *T, or nil.
func structOf(t types.Type) *types.Struct {
	found, _ := withoutPointer(t).Underlying().(*types.Struct)
	return found
}

func signatureOf(t types.Type) *types.Signature {
	found, _ := t.Underlying().(*types.Signature)
	return found
}

func isStruct(t types.Type) bool {
	return asPointer(t) == nil && structOf(t) != nil
}

func isError(t types.Type) bool {
	return types.Identical(t, errorType)
}

// holdsErrors tells whether the type is an error, or a list, a map or a channel of errors.
func holdsErrors(t types.Type) bool {
	if container, isContainer := t.Underlying().(interface{ Elem() types.Type }); isContainer && asPointer(t) == nil {
		return types.AssignableTo(t, errorType) || types.AssignableTo(container.Elem(), errorType)
	}
	return types.AssignableTo(t, errorType)
}

func isBool(t types.Type) bool {
	basic, isBasic := t.Underlying().(*types.Basic)
	return isBasic && basic.Info()&types.IsBoolean != 0
}

// isNamed tells whether the type is T or *T for the type T of this package and name.
func isNamed(t types.Type, path, name string) bool {
	named := namedOf(t)
	return named != nil && named.Obj().Name() == name && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == path
}

func elementOf(variadic *types.Var) types.Type {
	if slice, isSlice := variadic.Type().Underlying().(*types.Slice); isSlice {
		return slice.Elem()
	}
	return variadic.Type()
}

func variables(tuple *types.Tuple) []*types.Var {
	list := make([]*types.Var, tuple.Len())
	for index := range list {
		list[index] = tuple.At(index)
	}
	return list
}

// fieldsOf gives the exported fields that a struct declares itself.
func fieldsOf(t types.Type) []*types.Var {
	var list []*types.Var
	if found := structOf(t); found != nil {
		for index := 0; index < found.NumFields(); index++ {
			if found.Field(index).Exported() {
				list = append(list, found.Field(index))
			}
		}
	}
	return list
}

// membersOf gives the exported fields of a type, and all its exported methods.
func membersOf(t types.Type) []types.Object {
	var members []types.Object
	for _, field := range fieldsOf(t) {
		members = append(members, field)
	}
	receiver := withoutPointer(t)
	if !types.IsInterface(receiver) {
		receiver = types.NewPointer(receiver)
	}
	methods := types.NewMethodSet(receiver)
	for index := 0; index < methods.Len(); index++ {
		if methods.At(index).Obj().Exported() {
			members = append(members, methods.At(index).Obj())
		}
	}
	return members
}

// memberOf gives the exported field or method of this name, or nil.
func memberOf(t types.Type, name string) types.Object {
	if !token.IsExported(name) {
		return nil
	}
	member, _, _ := types.LookupFieldOrMethod(withoutPointer(t), true, nil, name)
	return member
}

// receiverOf gives the type that declares a method, or nil for anything else.
func receiverOf(object types.Object) *types.Named {
	if method, isFunction := object.(*types.Func); isFunction {
		if receiver := signatureOf(method.Type()).Recv(); receiver != nil {
			return namedOf(receiver.Type())
		}
	}
	return nil
}

func isTopLevel(object types.Object) bool {
	return object.Pkg() != nil && object.Parent() == object.Pkg().Scope()
}

// kindOf tells types, functions, constants and variables apart.
func kindOf(object types.Object) token.Token {
	switch object.(type) {
	case *types.TypeName:
		return token.TYPE
	case *types.Func:
		return token.FUNC
	case *types.Const:
		return token.CONST
	}
	return token.VAR
}

func byName(of *types.Package) string {
	return of.Name()
}

// shortType spells a type for a message.
func shortType(t types.Type) string {
	return types.TypeString(t, byName)
}

// isSpellable tells whether the project can write the type down.
func isSpellable(t types.Type) bool {
	switch t := t.(type) {
	case *types.Basic:
		return t.Kind() != types.Invalid
	case interface{ Obj() *types.TypeName }:
		name := t.Obj()
		return name.Pkg() == nil || (name.Exported() && !isInternal(name.Pkg().Path()))
	case *types.Map:
		return isSpellable(t.Key()) && isSpellable(t.Elem())
	case interface{ Elem() types.Type }:
		return isSpellable(t.Elem())
	}
	return true
}
