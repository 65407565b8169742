package main

import (
	"errors"
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// An ownChange is what a function or a method of the project has to become.
type ownChange struct {
	cause
	name     string
	old, new *types.Signature
}

func (r *run) changeOwn(function *types.Func, change *ownChange) {
	if key := function.Origin().FullName(); r.ownChanges[key] == nil {
		r.ownChanges[key], r.hasLearned = change, true
		r.watch(mention{Word: function.Name()})
	}
}

// changeDeclaration edits a function of the project that has to become something else.
func (s site) changeDeclaration(declared *ast.FuncDecl) {
	function, isFunction := s.info.Defs[declared.Name].(*types.Func)
	if !isFunction || s.run.ownChanges[function.FullName()] == nil {
		return
	}
	change := s.run.ownChanges[function.FullName()]
	e := s.down(declared.Name).begin(change.cause)
	e.focus = declared.Type
	if declared.Recv != nil && (s.run.asserted[function.Name()] || isFoundByName(function.Name())) {
		e.end(errors.New("other code may look for the method as it is, and would no longer find it"))
		return
	}
	if change.name != function.Name() {
		e.follows(change.found)
		e.replace(declared.Name, change.name)
	}
	e.end(e.addParameters(s, declared.Type, change.old, change.new))
}

// isFoundByName knows the methods for which the standard library looks at run time.
func isFoundByName(method string) bool {
	return slices.Contains(strings.Fields("String GoString Error Format Unwrap Is As Scan Value LogValue"), method) ||
		strings.HasPrefix(method, "Marshal") || strings.HasPrefix(method, "Unmarshal")
}

// noteAssertion remembers the methods that the project looks for at run time, in interfaces that stay as they are.
func (s site) noteAssertion(asserted ...ast.Expr) {
	for _, written := range asserted {
		if written == nil || !s.info.Types[written].IsType() || !types.IsInterface(s.typeOf(written)) {
			continue
		}
		for _, method := range membersOf(s.typeOf(written)) {
			if !s.run.asserted[method.Name()] && !s.run.mayHaveChanged(method) {
				s.run.asserted[method.Name()], s.run.hasLearned = true, true
			}
		}
	}
}

// followOwnChange fits a use of the project's function to what that has become.
func (s site) followOwnChange(change *ownChange) {
	e := s.begin(change.cause)
	if name := lastName(s.expression()); name.Name != change.name {
		e.follows(change.found)
		e.replace(name, change.name)
	}
	if s.asCallee() == nil {
		e.end(nil)
		return
	}
	e.end(e.fitCall(s.up(), change.old, change.new))
}
