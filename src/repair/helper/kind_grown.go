// A function that got a longer name along with a context or a result, as Save became SaveWithVersion.

package main

import (
	"go/types"
	"slices"
	"strings"
)

func (r *run) grownUnderNewName(lost loss) *successor {
	old := signatureOf(lost.old.Type())
	if lost.last.function() == nil || old == nil {
		return nil
	}
	var found []types.Object
	for _, arrival := range r.arrivals(lost) {
		source, new := r.newDeclaration(lost, arrival), signatureOf(arrival.Type())
		isNamedAfter := strings.HasPrefix(arrival.Name(), lost.symbol.word()) && !mayMeanOtherwise(lost.symbol.word(), arrival.Name())
		if isNamedAfter && source.function() != nil && r.hasOnlyGrown(old, new) && hasCodeOf(lost.last, source) {
			found = append(found, arrival)
		}
	}
	return theOnly(found, successor{evidence: "the one new function that has its name, its parameters and most of its code"})
}

// hasCodeOf tells whether a new function has most of an old one's code, and at most as much again.
func hasCodeOf(old, new *declaration) bool {
	before, after := bodyWords(old), bodyWords(new)
	kept := len(before) - len(without(before, after))
	return isTelling(old) && float64(kept) >= leastOverlap*float64(len(before)) && len(after) <= 2*len(before)
}

// hasOnlyGrown tells whether the new signature is the old one with a context, options or results more.
func (r *run) hasOnlyGrown(old, new *types.Signature) bool {
	hasOldResult := func(before *types.Var) bool {
		isIt := func(after *types.Var) bool { return r.isSame(before.Type(), after.Type()) }
		return slices.ContainsFunc(variables(new.Results()), isIt)
	}
	for _, result := range variables(old.Results()) {
		if !hasOldResult(result) {
			return false
		}
	}
	withOldResults := types.NewSignatureType(nil, nil, nil, new.Params(), r.translateAll(old.Results()), new.Variadic())
	return new.TypeParams().Len() == 0 && r.differsAtMostInContext(old, withOldResults)
}
