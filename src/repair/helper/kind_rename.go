// A name that differs in case, and the one new declaration of the same type.

package main

import (
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// commonWords say nothing about what a declaration is for.
var commonWords = strings.Fields("new get set with is has to of for from err error default")

func (r *run) renamedByCase(lost loss) *successor {
	plain := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }
	var found []types.Object
	for _, sibling := range r.newSiblings(lost) {
		if plain(sibling.Name()) == plain(lost.symbol.word()) && isOfLikeKind(lost.old, sibling) {
			found = append(found, sibling)
		}
	}
	if len(found) == 1 && hasGuard(lost.last, found[0].Name()) {
		return refusedForGuard(found)
	}
	return theOnly(found, successor{evidence: "the names differ only in case"})
}

func (r *run) onlyNewOfItsType(lost loss) *successor {
	var found []types.Object
	for _, arrival := range r.arrivals(lost) {
		if r.hasItsType(lost.old, arrival) {
			found = append(found, arrival)
		}
	}
	if len(found) != 1 {
		return theOnly(found, successor{})
	}
	arrival := found[0]
	if r.stoodBeside(lost, arrival) || r.hasRival(lost, arrival) || !r.seemsRelated(lost, arrival) {
		return &successor{candidates: found}
	}
	return &successor{object: arrival, evidence: "the one new declaration of the same type"}
}

// hasItsType lets a type that keeps a word of its name lose some members, which are often renamed along with it.
func (r *run) hasItsType(old, arrival types.Object) bool {
	if kindOf(old) != kindOf(arrival) {
		return false
	}
	isRenamedType := kindOf(old) == token.TYPE && sharesWord(old.Name(), arrival.Name()) && isMuchTheSame(old.Type(), arrival.Type())
	return isRenamedType || r.hasSameType(old, arrival)
}

// hasRival tells whether another lost declaration has the type of the new one too.
func (r *run) hasRival(lost loss, arrival types.Object) bool {
	for _, other := range r.otherLosses(lost) {
		if r.hasItsType(other, arrival) {
			return true
		}
	}
	return false
}

// seemsRelated asks for more than a type, since one thing often goes while another comes.
func (r *run) seemsRelated(lost loss, arrival types.Object) bool {
	if mayMeanOtherwise(lost.symbol.word(), arrival.Name()) {
		return false
	}
	before, after := lost.last, r.newDeclaration(lost, arrival)
	if r.doOtherThings(before, after) {
		return false
	}
	if haveLikeBodies(before, after) {
		return true
	}
	if before != nil && after != nil && overlap(docWords(before), docWords(after)) >= leastOverlap {
		return true
	}
	if sharesWord(lost.symbol.word(), arrival.Name()) {
		return true
	}
	if kindOf(arrival) == token.TYPE {
		return len(membersOf(arrival.Type())) > 1
	}
	return lost.symbol.Member != "" && hasSamePlace(lost, arrival)
}

func docWords(d *declaration) []string {
	return strings.Fields(strings.ReplaceAll(d.doc, d.symbol.word(), ""))
}

func sharesWord(first, second string) bool {
	return hasAnyOf(without(wordsOf(first), commonWords), wordsOf(second))
}

// hasSamePlace tells whether a field has its old neighbours, or a method is the only change of an interface.
func hasSamePlace(lost loss, arrival types.Object) bool {
	if kindOf(arrival) == token.FUNC {
		return types.IsInterface(lost.oldOwner) && len(membersOf(lost.oldOwner)) == len(membersOf(lost.newOwner))
	}
	before, after := fieldsOf(lost.oldOwner), fieldsOf(lost.newOwner)
	was := slices.IndexFunc(before, func(field *types.Var) bool { return field.Name() == lost.old.Name() })
	is := slices.IndexFunc(after, func(field *types.Var) bool { return field.Name() == arrival.Name() })
	// Flags are too many and too alike for their place to tell.
	if was < 0 || is < 0 || isBool(arrival.Type()) {
		return false
	}
	return fieldName(before, was-1) == fieldName(after, is-1) && fieldName(before, was+1) == fieldName(after, is+1)
}

func fieldName(list []*types.Var, index int) string {
	if index < 0 || index >= len(list) {
		return ""
	}
	return list[index].Name()
}

// renamedWithItsType gives the successor of an embedded field's type, if that has another name.
func (r *run) renamedWithItsType(member types.Object) *successor {
	field, isField := member.(*types.Var)
	if !isField || !field.Embedded() {
		return nil
	}
	embedded := r.embeddedTypeName(field)
	if embedded == nil || !r.mayHaveChanged(embedded) {
		return nil
	}
	found := r.successorOf(embedded)
	if found.object == nil || found.object.Name() == field.Name() {
		return nil
	}
	return found
}

// embeddedTypeName gives the type, or the alias, after which an embedded field is called.
func (r *run) embeddedTypeName(field *types.Var) *types.TypeName {
	embedded := field.Type()
	if pointer, isPointer := embedded.(*types.Pointer); isPointer {
		embedded = pointer.Elem()
	}
	named, hasName := embedded.(interface{ Obj() *types.TypeName })
	if hasName && named.Obj().Name() == field.Name() {
		return named.Obj()
	}
	return nil
}
