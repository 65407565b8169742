package main

import (
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A receiving is a call whose results have changed, with what takes them.
type receiving struct {
	*repair
	at    site
	pairs *pairing
	// statement is the assignment that takes all results, if there is one.
	statement *ast.AssignStmt
}

func (e *repair) fitResults(at site, old, new *types.Tuple) error {
	// Whether a use copes with another type is for the compiler to say.
	isKept := func(old, new types.Type) bool { return isError(old) == isError(new) }
	before, after := variables(old), variables(new)
	if slices.EqualFunc(before, after, func(old, new *types.Var) bool { return isKept(old.Type(), new.Type()) }) {
		return e.fitResultTypes(at, before, after)
	}
	canBecome := func(old, new types.Type) bool {
		translated := e.run.translate(old)
		return isKept(old, new) && (types.AssignableTo(new, translated) || types.AssignableTo(translated, new))
	}
	r := &receiving{repair: e, at: at, pairs: e.run.pair(before, after, canBecome)}
	assignment, isAssigned := at.parent().(*ast.AssignStmt)
	if isAssigned && len(assignment.Rhs) == 1 && isPlainAssignment(assignment) {
		r.statement = assignment
	}
	gone, come := r.pairs.gone(), r.pairs.come()
	switch {
	case r.isIgnored() && !slices.ContainsFunc(come, r.isNewError):
		return nil
	case r.pairs.isUnclear || !r.pairs.isInOrder() || (len(gone) > 0 && len(come) > 0):
		return errors.New("nothing shows which new result is which old one")
	case len(gone) > 0:
		return r.dropResults(gone)
	}
	return r.takeNewResults(come)
}

func (e *repair) fitResultTypes(at site, before, after []*types.Var) error {
	if len(before) == 1 && isNarrower(after[0].Type(), before[0].Type()) {
		e.widenRead(at, before[0].Type())
		return nil
	}
	for index, old := range before {
		new := after[index].Type()
		if e.run.isSame(old.Type(), new) {
			continue
		}
		reason := errors.New("it returns " + shortType(new) + " in the place of " + shortType(old.Type()))
		// A successor that returns something else may well mean something else.
		if !e.found.isUnchanged && !types.AssignableTo(new, e.run.translate(old.Type())) {
			return reason
		}
		return e.unlessItCompiles(reason)
	}
	return nil
}

// isIgnored tells whether the call is a statement of its own.
func (r *receiving) isIgnored() bool {
	switch r.at.parent().(type) {
	case *ast.ExprStmt, *ast.GoStmt, *ast.DeferStmt:
		return true
	}
	return false
}

func (r *receiving) isNewError(result int) bool {
	return holdsErrors(r.pairs.new[result].Type())
}

// targets gives the names to which the results go, and the place of the whole list.
func (r *receiving) targets() []ast.Expr {
	if r.statement != nil {
		return r.statement.Lhs
	}
	spec, isSpec := r.at.parent().(*ast.ValueSpec)
	if !isSpec || len(spec.Values) != 1 || spec.Type != nil {
		return nil
	}
	var names []ast.Expr
	for _, name := range spec.Names {
		names = append(names, name)
	}
	return names
}

func (r *receiving) declares() bool {
	return r.statement != nil && r.statement.Tok == token.DEFINE
}
