package main

import (
	"go/types"
	"slices"
	"strings"
)

// A pairing says which old parameters, or results, are which new ones.
type pairing struct {
	old, new []*types.Var
	// from has, for each new one, the position of its old one or -1.
	from []int
	// isUnclear says that one of several alike has come or gone, and that no name tells which.
	isUnclear bool
}

func haveSameName(old, new *types.Var) bool {
	return old.Name() != "" && old.Name() != "_" && strings.EqualFold(old.Name(), new.Name())
}

// pair goes by names, then by types, and last by places. canBecome says which changes of type an edit can follow.
func (r *run) pair(old, new []*types.Var, canBecome func(old, new types.Type) bool) *pairing {
	p := &pairing{old: old, new: new, from: make([]int, len(new))}
	isAsBefore := len(old) == len(new)
	for index := range new {
		p.from[index] = -1
		isAsBefore = isAsBefore && r.isSame(old[index].Type(), new[index].Type())
	}
	if isAsBefore {
		for index := range new {
			p.from[index] = index
		}
		return p
	}
	p.pairWhere(func(old, new *types.Var) bool {
		return haveSameName(old, new) && (r.isSame(old.Type(), new.Type()) || canBecome(old.Type(), new.Type()))
	})
	p.pairWhere(func(old, new *types.Var) bool {
		return r.isSame(old.Type(), new.Type()) && !mayMeanOtherwise(old.Name(), new.Name())
	})
	p.pairWhere(func(old, new *types.Var) bool {
		return canBecome(old.Type(), new.Type()) && !mayMeanOtherwise(old.Name(), new.Name())
	})
	return p
}

// pairWhere pairs the open ones that match, in their order, where there are as many on both sides.
func (p *pairing) pairWhere(matches func(old, new *types.Var) bool) {
	for _, index := range p.come() {
		if p.from[index] >= 0 {
			continue
		}
		olds := slices.DeleteFunc(p.gone(), func(old int) bool { return !matches(p.old[old], p.new[index]) })
		if len(olds) == 0 {
			continue
		}
		news := slices.DeleteFunc(p.come(), func(new int) bool { return !matches(p.old[olds[0]], p.new[new]) })
		if len(olds) != len(news) {
			p.isUnclear = true
			continue
		}
		for position, new := range news {
			p.from[new] = olds[position]
		}
	}
}

// gone gives the positions of the old ones without a partner.
func (p *pairing) gone() []int {
	var positions []int
	for index := range p.old {
		if !slices.Contains(p.from, index) {
			positions = append(positions, index)
		}
	}
	return positions
}

// come gives the positions of the new ones without a partner.
func (p *pairing) come() []int {
	var positions []int
	for index, old := range p.from {
		if old < 0 {
			positions = append(positions, index)
		}
	}
	return positions
}

func (p *pairing) isInOrder() bool {
	return slices.IsSorted(slices.DeleteFunc(slices.Clone(p.from), func(old int) bool { return old < 0 }))
}

// describe names a parameter or a result for a message.
func describe(variable *types.Var) string {
	return strings.TrimSpace(strings.TrimPrefix(variable.Name(), "_") + " " + shortType(variable.Type()))
}
