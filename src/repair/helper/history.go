package main

import "slices"

// lastDeclaration gives a symbol as the last release before the new side has it, or nil if none does.
// Libraries deprecate first and remove later, so that is where a forwarder or a note is.
//
// It halves the releases, which takes few downloads, and so it takes for granted that a symbol stays
// until it is removed. known is a release that has the symbol.
func (r *run) lastDeclaration(wanted symbol, known release) *declaration {
	last := r.declarationOf(known, wanted)
	if last == nil {
		return nil
	}
	releases, isListed := r.between[wanted.Package]
	if !isListed {
		releases = r.host.releasesBetween(wanted.Package)
		r.between[wanted.Package] = releases
	}
	open := slices.Clone(releases[slices.Index(releases, known)+1:])
	for len(open) > 0 {
		middle := len(open) / 2
		if r.sourceOf(open[middle], wanted.Package).isUnread {
			open = slices.Delete(open, middle, middle+1)
		} else if found := r.declarationOf(open[middle], wanted); found != nil {
			last, open = found, open[middle+1:]
		} else {
			open = open[:middle]
		}
	}
	return last
}

// whereText says in which release a piece of evidence is.
func (r *run) whereText(d *declaration) string {
	switch d.release {
	case oldSide:
		return r.old.describe(d.symbol.Package).Version
	case newSide:
		return r.new.describe(d.symbol.Package).Version
	}
	return string(d.release[slices.Index([]byte(d.release), '@')+1:])
}
