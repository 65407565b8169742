// The type that surviving signatures now have, and an interface that became a pointer to a struct.

package main

import (
	"go/token"
	"go/types"
	"slices"
)

// shownTypes has, for each old named type, the new types that stand where it stood.
type shownTypes map[symbol][]types.Type

func (r *run) shownBySignatures(lost loss) *successor {
	if kindOf(lost.old) != token.TYPE {
		return nil
	}
	var found []types.Object
	for _, shown := range r.typesInPlaceOf(lost.old) {
		name := namedOf(shown).Obj()
		if !slices.Contains(found, types.Object(name)) && isSpellable(name.Type()) {
			found = append(found, name)
		}
	}
	if len(found) == 1 && !isMuchTheSame(lost.old.Type(), found[0].Type()) {
		return &successor{candidates: found}
	}
	return theOnly(found, successor{evidence: "the signatures that had it now have this type"})
}

// withPointer notices where an interface has become a struct that is handed around by its pointer.
func (r *run) withPointer(old types.Object, found *successor) *successor {
	if kindOf(old) != token.TYPE || found.object == nil || !types.IsInterface(old.Type()) || !isStruct(found.object.Type()) {
		return found
	}
	pointers, values := 0, 0
	for _, shown := range r.typesInPlaceOf(old) {
		if asPointer(shown) != nil {
			pointers++
		} else {
			values++
		}
	}
	if pointers == 0 || values > 0 {
		if found.isUnchanged {
			return found
		}
		return &successor{candidates: []types.Object{found.object}, last: found.last,
			why: "the interface is now a struct, and nothing shows that a pointer to it takes its place"}
	}
	found.isPointer, found.isUnchanged, found.isCertain = true, false, false
	found.evidence = "the signatures that had the interface now have a pointer to a struct"
	return found
}

// typesInPlaceOf looks at the type's own package, and at those of its module that the project imports.
func (r *run) typesInPlaceOf(old types.Object) []types.Type {
	named := namedOf(old.Type())
	if named == nil || named.Obj().Pkg() == nil {
		return nil
	}
	home := old.Pkg().Path()
	found := slices.Clone(r.shownIn(home)[symbolOf(named.Obj())])
	for _, path := range r.Imported {
		if path != home && r.old.describe(path).Module == r.old.describe(home).Module {
			found = append(found, r.shownIn(path)[symbolOf(named.Obj())]...)
		}
	}
	return found
}

func (r *run) shownIn(path string) shownTypes {
	if r.shown[path] != nil {
		return r.shown[path]
	}
	shown := shownTypes{}
	r.shown[path] = shown
	for _, old := range exported(r.old.load(path)) {
		new := r.new.lookup(r.newPath(path), old.Name())
		switch {
		case new == nil || kindOf(old) != kindOf(new):
		case kindOf(old) == token.TYPE:
			shown.compareMembers(old.Type(), new.Type())
			shown.compare(old.Type().Underlying(), new.Type().Underlying())
		default:
			shown.compare(old.Type(), new.Type())
		}
	}
	return shown
}

func (s shownTypes) compareMembers(old, new types.Type) {
	for _, member := range membersOf(old) {
		if same := memberOf(new, member.Name()); same != nil {
			s.compare(member.Type(), same.Type())
		}
	}
}

func (s shownTypes) compare(old, new types.Type) {
	old, new = unalias(old), unalias(new)
	switch old := old.(type) {
	case *types.Named:
		s.add(old, new)
	case *types.Signature:
		if new, isSignature := new.(*types.Signature); isSignature {
			s.compareLists(variables(old.Params()), variables(new.Params()))
			s.compareLists(variables(old.Results()), variables(new.Results()))
		}
	case *types.Pointer:
		s.compare(old.Elem(), withoutPointer(new))
	case interface{ Elem() types.Type }:
		if new, hasElements := new.(interface{ Elem() types.Type }); hasElements {
			s.compare(old.Elem(), new.Elem())
		}
	}
}

// add also compares the members of a type that has got another name, since they show further types.
func (s shownTypes) add(old *types.Named, new types.Type) {
	if old.Obj().Pkg() == nil || namedOf(new) == nil || namedOf(new).Obj().Pkg() == nil {
		return
	}
	key := symbolOf(old.Obj())
	isKnown := slices.ContainsFunc(s[key], func(known types.Type) bool { return shortType(known) == shortType(new) })
	if isKnown {
		return
	}
	s[key] = append(s[key], new)
	if namedOf(new).Obj().Name() != old.Obj().Name() {
		s.compareMembers(old, new)
	}
}

// compareLists pairs variables by their names, or where the lists are as long, by their places.
func (s shownTypes) compareLists(old, new []*types.Var) {
	for index, before := range old {
		same := slices.IndexFunc(new, func(after *types.Var) bool { return haveSameName(before, after) })
		if same < 0 && len(old) == len(new) {
			same = index
		}
		if same >= 0 {
			s.compare(before.Type(), new[same].Type())
		}
	}
}
