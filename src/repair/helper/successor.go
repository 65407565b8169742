package main

import (
	"go/ast"
	"go/token"
	"go/types"
)

// longestChain limits how many forwarders are followed, since they could form a circle across releases.
const longestChain = 8

// A successor is what the new side has for an old declaration.
type successor struct {
	// object is nil if nothing was found, or if a template stands for the declaration.
	object types.Object
	// isPointer says that a type has become a pointer to the object.
	isPointer bool
	template  *template
	// isUnchanged says that the object is the old declaration, under its name and in its place.
	isUnchanged bool
	// isForwarded says that the old declaration only handed on to it.
	isForwarded bool
	isCertain   bool
	evidence    string

	// Without a successor: what may be one, and why none was taken.
	candidates []types.Object
	why        string
	// last is the declaration in the last release that has it.
	last *declaration
}

// A loss is a declaration that the new side lacks.
type loss struct {
	// symbol is its latest name, which a forwarder may have given it.
	symbol symbol
	old    types.Object
	last   *declaration
	// For a member, the type that had it and the one that should.
	oldOwner, newOwner types.Type
}

// Each kind of evidence gives nil if it has nothing to say. The first that does decides.
func (r *run) kindsOfEvidence() []func(loss) *successor {
	return []func(loss) *successor{
		r.forwardedBack, r.sameUnderOtherName, r.inOtherPackage,
		r.renamedByCase, r.namedByNote, r.shownBySignatures, r.onlyNewOfItsType, r.grownUnderNewName,
	}
}

func (s *successor) isFound() bool {
	return s.object != nil || s.template != nil
}

func (s *successor) asType() types.Type {
	if s.template != nil {
		return s.template.aliased
	}
	if _, isType := s.object.(*types.TypeName); !isType {
		return nil
	}
	if s.isPointer {
		return types.NewPointer(s.object.Type())
	}
	return s.object.Type()
}

func (r *run) successorOf(old types.Object) *successor {
	return r.remembered(symbolOf(old), func() *successor {
		lost := loss{symbol: symbolOf(old), old: old}
		if same := r.lookup(lost, lost.symbol); same != nil {
			return r.withPointer(old, &successor{object: same, isUnchanged: true, isCertain: true})
		}
		return r.withPointer(old, r.search(lost))
	})
}

// successorOfMember takes the type in which the project has selected the member.
func (r *run) successorOfMember(owner *types.Named, old types.Object) *successor {
	newOwner := r.translate(owner)
	if same := memberOf(newOwner, old.Name()); same != nil {
		return &successor{object: same, isUnchanged: true, isCertain: true}
	}
	found := *r.remembered(memberSymbol(owner, old.Name()), func() *successor {
		if renamed := r.renamedWithItsType(old); renamed != nil && memberOf(newOwner, renamed.object.Name()) != nil {
			return renamed
		}
		lost := loss{symbol: memberSymbol(declaringType(owner, old), old.Name()), old: old}
		lost.oldOwner, lost.newOwner = owner, newOwner
		return r.search(lost)
	})
	// Each instance of a generic type has members of its own.
	if found.object != nil {
		found.object = memberOf(newOwner, found.object.Name())
	}
	return &found
}

// declaringType differs from the owner for a member that is promoted.
func declaringType(owner *types.Named, member types.Object) *types.Named {
	if receiver := receiverOf(member); receiver != nil && receiver.Obj().Pkg() != nil {
		return receiver
	}
	_, route, _ := types.LookupFieldOrMethod(owner, true, nil, member.Name())
	for step := 0; step < len(route)-1 && structOf(owner) != nil; step++ {
		inner := namedOf(structOf(owner).Field(route[step]).Type())
		if inner == nil || inner.Obj().Pkg() == nil {
			break
		}
		owner = inner
	}
	return owner
}

func (r *run) remembered(key symbol, find func() *successor) *successor {
	if r.successors[key] == nil {
		// A type may refer to itself, and has no successor while that is looked for.
		r.successors[key] = &successor{}
		found := find()
		r.successors[key] = found
	}
	return r.successors[key]
}

// lookup gives what the new side has under a name of the old releases, or nil.
func (r *run) lookup(lost loss, name symbol) types.Object {
	if name.Member != "" {
		return memberOf(lost.newOwner, name.Member)
	}
	return r.new.lookup(r.newPath(name.Package), name.Name)
}

func (r *run) search(lost loss) *successor {
	// Where the old release has the evidence, no other has to be read.
	first := r.declarationOf(oldSide, lost.symbol)
	if found := r.forwardedBy(lost, first); found != nil {
		return found
	}
	lost.last = r.lastDeclaration(lost.symbol, oldSide)
	noted := lost.last
	for step := 0; step < longestChain && lost.last != nil; step++ {
		if found := r.forwardedBy(lost, lost.last); found != nil {
			return found
		}
		target, isPlain := r.plainTarget(lost.last)
		if !isPlain || !target.isPublic() || r.lookup(lost, target) != nil {
			break
		}
		// The target is gone too.
		next := r.lastDeclaration(target, lost.last.release)
		if next == nil {
			break
		}
		lost.symbol, lost.last = target, next
	}
	undecided := &successor{last: noted}
	for _, evidence := range r.kindsOfEvidence() {
		found := evidence(lost)
		if found == nil {
			continue
		}
		found.last = noted
		if found.isFound() || found.why != "" {
			return found
		}
		undecided.candidates = append(undecided.candidates, found.candidates...)
	}
	if noted.function() != nil && forwardedExpression(noted) != nil && len(undecided.candidates) == 0 {
		body := forwardedExpression(noted)
		if _, isCall := body.(*ast.CallExpr); isCall && !contains(body, isFunctionLiteral) {
			undecided.why = "it was `" + oneLine(noted.textBetween(body.Pos(), body.End())) + "`, which cannot simply take its place"
		}
	}
	if len(undecided.candidates) == 0 {
		undecided.candidates = r.successorsOfResult(lost.old)
	}
	return undecided
}

// successorsOfResult gives a person somewhere to start, where a constructor has gone with its type.
func (r *run) successorsOfResult(old types.Object) []types.Object {
	signature := signatureOf(old.Type())
	if kindOf(old) != token.FUNC || !isTopLevel(old) || signature.Results().Len() == 0 {
		return nil
	}
	made := namedOf(signature.Results().At(0).Type())
	if made == nil || !r.mayHaveChanged(made.Obj()) {
		return nil
	}
	found := r.successorOf(made.Obj())
	if found.object != nil && !found.isUnchanged {
		return []types.Object{found.object}
	}
	return found.candidates
}

// theOnly takes the candidate if there is just one. It gives nil if there is none.
func theOnly(candidates []types.Object, found successor) *successor {
	switch len(candidates) {
	case 0:
		return nil
	case 1:
		found.object = candidates[0]
		return &found
	}
	return &successor{candidates: candidates, why: "several successors fit alike"}
}

// oldSiblings gives the declarations beside the lost one on the old side.
func (r *run) oldSiblings(lost loss) []types.Object {
	if lost.symbol.Member != "" {
		return membersOf(lost.oldOwner)
	}
	return exported(r.old.load(lost.symbol.Package))
}

func (r *run) newSiblings(lost loss) []types.Object {
	if lost.symbol.Member != "" {
		return membersOf(lost.newOwner)
	}
	return exported(r.new.load(r.newPath(lost.symbol.Package)))
}

// arrivals gives the new siblings of the lost declaration's kind whose names the old side lacks.
func (r *run) arrivals(lost loss) []types.Object {
	old := map[string]bool{}
	for _, sibling := range r.oldSiblings(lost) {
		old[sibling.Name()] = true
	}
	var found []types.Object
	for _, sibling := range r.newSiblings(lost) {
		if !old[sibling.Name()] && isOfLikeKind(lost.old, sibling) {
			found = append(found, sibling)
		}
	}
	return found
}

// isOfLikeKind lets a variable stand for a constant or a function, since most uses cannot tell them apart.
func isOfLikeKind(old, new types.Object) bool {
	if !isTopLevel(new) || kindOf(old) == token.TYPE || kindOf(new) == token.TYPE {
		return kindOf(old) == kindOf(new)
	}
	return kindOf(old) == kindOf(new) || kindOf(old) == token.VAR || kindOf(new) == token.VAR
}

// newDeclaration gives the source of a sibling on the new side, or nil.
func (r *run) newDeclaration(lost loss, sibling types.Object) *declaration {
	if sibling.Pkg() == nil {
		return nil
	}
	if owner := namedOf(orInvalid(lost.newOwner)); owner != nil && !isTopLevel(sibling) {
		return r.declarationOf(newSide, memberSymbol(declaringType(owner, sibling), sibling.Name()))
	}
	return r.declarationOf(newSide, symbolOf(sibling))
}

func orInvalid(t types.Type) types.Type {
	if t == nil {
		return types.Typ[types.Invalid]
	}
	return t
}

// nameOf spells an object for a message.
func nameOf(object types.Object) string {
	if isTopLevel(object) {
		return object.Pkg().Name() + "." + object.Name()
	}
	return object.Name()
}
