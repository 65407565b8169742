package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A run is the work on one request.
type run struct {
	request
	host     *host
	library  *library
	old, new *side

	newPaths       map[string]string
	between        map[string][]release
	successors     map[symbol]*successor
	typeParameters map[*types.TypeParam]*types.TypeParam
	shown          map[string]shownTypes

	// What follows is learned at one place of the project and changes the edits at others.
	hasLearned bool
	// ownChanges has the project's functions whose signatures have to change, by their full names.
	ownChanges map[string]*ownChange
	// gainsContext has the functions that get a context parameter, and usedContexts those that pass it on.
	gainsContext, usedContexts map[*ast.FuncType]bool
	// assigned has the variables of dependencies that the project sets.
	assigned map[symbol]bool
	// asserted has the names of the methods that its type assertions look for.
	asserted map[string]bool
	// withheld has the modules of which a use is left that would compile, and mean something else. Their other
	// uses then stay broken, so that no one takes the change for done.
	withheld map[string]bool
	// mentions are the words whose packages are looked at although they compile.
	mentions []mention
}

func newRun(modclash *host, known *library, asked request) *run {
	sizes := types.SizesFor("gc", asked.Arch)
	return &run{
		request: asked, host: modclash, library: known,
		old:      &side{oldSide, modclash, known, sizes, map[string]listedPackage{}},
		new:      &side{newSide, modclash, known, sizes, map[string]listedPackage{}},
		newPaths: map[string]string{}, between: map[string][]release{}, successors: map[symbol]*successor{},
		typeParameters: map[*types.TypeParam]*types.TypeParam{}, shown: map[string]shownTypes{},
		ownChanges: map[string]*ownChange{}, assigned: map[symbol]bool{}, withheld: map[string]bool{}, asserted: map[string]bool{},
		gainsContext: map[*ast.FuncType]bool{}, usedContexts: map[*ast.FuncType]bool{},
	}
}

// repair goes through the project again and again, until a pass learns nothing new.
func (r *run) repair() result {
	isChosen := make([]bool, len(r.Units))
	for position, listed := range r.Units {
		isChosen[position] = listed.IsBroken
	}
	r.watchDeprecations()
	for {
		if len(r.mentions) > 0 {
			for _, position := range r.host.unitsWith(r.mentions) {
				isChosen[position] = true
			}
		}
		r.hasLearned = false
		drafts := r.pass(isChosen)
		if !r.hasLearned {
			return resultOf(drafts)
		}
	}
}

func (r *run) pass(isChosen []bool) []*draft {
	var drafts []*draft
	for position := range r.Units {
		if !isChosen[position] {
			continue
		}
		for _, source := range r.unitAt(position).files {
			drafts = append(drafts, r.visitFile(source))
		}
	}
	return drafts
}

func resultOf(drafts []*draft) result {
	made := result{Files: []editedFile{}, Left: []leftUse{}}
	for _, d := range drafts {
		if len(d.repairs) > 0 {
			made.Files = append(made.Files, d.render())
		}
		made.Left = append(made.Left, d.left...)
	}
	return made
}

// watch has the next pass cover every package with this word.
func (r *run) watch(word mention) {
	if !slices.Contains(r.mentions, word) {
		r.mentions = append(r.mentions, word)
		r.hasLearned = true
	}
}

func (r *run) newPath(old string) string {
	path, isKnown := r.newPaths[old]
	if !isKnown {
		path = r.host.newPath(old)
		r.newPaths[old] = path
	}
	return path
}

// isOwn also knows an external test, which no side lists.
func (r *run) isOwn(object types.Object) bool {
	if object.Pkg() == nil || object.Pkg() == types.Unsafe {
		return false
	}
	listed := r.old.describe(object.Pkg().Path())
	return listed.IsOwn || listed.Key == ""
}

// mayHaveChanged tells whether the object is of a dependency's package that differs between the sides.
func (r *run) mayHaveChanged(object types.Object) bool {
	if object.Pkg() == nil || object.Pkg() == types.Unsafe || r.isOwn(object) {
		return false
	}
	path := object.Pkg().Path()
	before := r.old.describe(path)
	return before.Module != "" && before.Key != r.new.describe(r.newPath(path)).Key
}

// A symbol is a top-level declaration, or with a member one of its fields or methods.
type symbol struct{ Package, Name, Member string }

func symbolOf(object types.Object) symbol {
	if receiver := receiverOf(object); receiver != nil {
		return symbol{object.Pkg().Path(), receiver.Obj().Name(), object.Name()}
	}
	return symbol{Package: object.Pkg().Path(), Name: object.Name()}
}

func memberSymbol(owner *types.Named, member string) symbol {
	return symbol{owner.Obj().Pkg().Path(), owner.Obj().Name(), member}
}

// word is the last name of the symbol.
func (s symbol) word() string {
	if s.Member != "" {
		return s.Member
	}
	return s.Name
}

// sibling gives the symbol of this name in the same type or package.
func (s symbol) sibling(name string) symbol {
	if s.Member != "" {
		return symbol{s.Package, s.Name, name}
	}
	return symbol{Package: s.Package, Name: name}
}

func (s symbol) isPublic() bool {
	return token.IsExported(s.word()) && (s.Member != "" || !isInternal(s.Package))
}
