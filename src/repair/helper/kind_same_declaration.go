// The same declaration under one other name, or in one other package.

package main

import (
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strconv"
	"strings"
)

func (r *run) sameUnderOtherName(lost loss) *successor {
	var found []types.Object
	for _, arrival := range r.arrivals(lost) {
		if kindOf(arrival) != kindOf(lost.old) || !hasSameCode(lost.last, r.newDeclaration(lost, arrival)) {
			continue
		}
		// Two variables that were there side by side are two variables, however alike.
		isOther := kindOf(arrival) == token.VAR && r.stoodBeside(lost, arrival)
		isOther = isOther || r.doOtherThings(lost.last, r.newDeclaration(lost, arrival))
		if !isOther && r.hasSameType(lost.old, arrival) && !r.hasTwin(lost, arrival) {
			found = append(found, arrival)
		}
	}
	return theOnly(found, successor{isCertain: true, evidence: "the same declaration under another name"})
}

// stoodBeside tells whether the last release with the lost declaration had the new one already.
func (r *run) stoodBeside(lost loss, arrival types.Object) bool {
	return lost.last != nil && r.declarationOf(lost.last.release, lost.symbol.sibling(arrival.Name())) != nil
}

// hasTwin tells whether another lost declaration has the same code, and so the same claim to the new one.
func (r *run) hasTwin(lost loss, arrival types.Object) bool {
	if mayMeanOtherwise(lost.symbol.word(), arrival.Name()) && kindOf(arrival) != token.FUNC {
		return true
	}
	for _, other := range r.otherLosses(lost) {
		twin := r.declarationOf(oldSide, lost.symbol.sibling(other.Name()))
		if kindOf(other) != token.FUNC && hasSameCode(twin, lost.last) {
			return true
		}
	}
	return false
}

// otherLosses gives the old siblings that the new side lacks too.
func (r *run) otherLosses(lost loss) []types.Object {
	var gone []types.Object
	for _, sibling := range r.oldSiblings(lost) {
		isSelf := sibling.Name() == lost.old.Name() || sibling.Name() == lost.symbol.word()
		if !isSelf && r.lookup(lost, lost.symbol.sibling(sibling.Name())) == nil {
			gone = append(gone, sibling)
		}
	}
	return gone
}

func (r *run) inOtherPackage(lost loss) *successor {
	if lost.symbol.Member != "" {
		return nil
	}
	var same, alike, named []types.Object
	for _, home := range r.host.packagesDeclaring(lost.symbol.Package, lost.symbol.Name) {
		candidate := r.new.lookup(home, lost.symbol.Name)
		if candidate == nil || !isOfLikeKind(lost.old, candidate) {
			continue
		}
		isSame, isAlike := true, true
		if !r.isAtHome(lost, candidate) {
			isSame, isAlike = r.hasItsCode(lost, candidate)
		}
		if isAlike {
			named = append(named, candidate)
		}
		if !isAlike || r.isNamesake(lost, candidate) || r.doOtherThings(lost.last, r.newDeclaration(lost, candidate)) {
			continue
		}
		if isSame && r.hasSameType(lost.old, candidate) {
			same = append(same, candidate)
		} else if r.resembles(lost.old, candidate) {
			alike = append(alike, candidate)
		}
	}
	if found := theOnly(nearest(lost, same), successor{isCertain: true}); found != nil {
		return withHome(found, "the same declaration is now in ")
	}
	if found := theOnly(nearest(lost, alike), successor{}); found != nil {
		return withHome(found, "a like declaration of that name is now in ")
	}
	return &successor{candidates: named}
}

func withHome(found *successor, words string) *successor {
	if found.object != nil {
		found.evidence = words + found.object.Pkg().Path()
	}
	return found
}

// isNamesake tells whether the candidate was there all along, as a declaration of its own.
func (r *run) isNamesake(lost loss, candidate types.Object) bool {
	for _, home := range r.formerPaths(lost, candidate.Pkg().Path()) {
		then := r.declarationOf(oldSide, symbol{Package: home, Name: candidate.Name()})
		if then == nil {
			continue
		}
		if target, isPlain := r.plainTarget(then); isPlain && target == lost.symbol {
			return false
		}
		return !hasSameCode(lost.last, then) || hasState(then)
	}
	return false
}

// formerPaths gives the paths that a new package may have had on the old side.
func (r *run) formerPaths(lost loss, home string) []string {
	before, after := r.old.describe(lost.old.Pkg().Path()).Module, r.new.describe(home).Module
	if moved := before + home[len(after):]; moved != lost.symbol.Package && r.newPath(moved) == home {
		return []string{moved, home}
	}
	return []string{home}
}

// hasState tells whether a declaration is a variable, or may use one of its package. Its twin has another.
func hasState(d *declaration) bool {
	function := d.function()
	if function == nil {
		_, isValue := d.node.(*ast.ValueSpec)
		return isValue && (d.value == nil || !isString(d.value))
	}
	return contains(function.Body, func(node ast.Node) bool {
		name, isName := node.(*ast.Ident)
		if isName {
			d.source.readFilesWith(name.Name)
		}
		return isName && d.source.declared[symbol{Package: d.symbol.Package, Name: name.Name}] != nil
	})
}

// isAtHome tells whether the candidate is in the module of the lost declaration, or in one that it has moved to.
func (r *run) isAtHome(lost loss, candidate types.Object) bool {
	module := r.new.describe(candidate.Pkg().Path()).Module
	return module == r.old.describe(lost.old.Pkg().Path()).Module || slices.Contains(r.NewModules, module)
}

// hasItsCode tells whether a declaration of another module, which may have had the name all along, is the lost one.
func (r *run) hasItsCode(lost loss, candidate types.Object) (isSame, isAlike bool) {
	source := r.declarationOf(newSide, symbolOf(candidate))
	isLargeType := kindOf(candidate) == token.TYPE && len(membersOf(lost.old.Type())) > 1
	isSame = hasSameCode(lost.last, source)
	return isSame, isSame || isLargeType || haveLikeBodies(lost.last, source)
}

// resembles tells whether the uses of the old declaration could be fitted to the new one.
func (r *run) resembles(old, new types.Object) bool {
	if kindOf(old) == token.TYPE {
		return isMuchTheSame(old.Type(), new.Type())
	}
	before, after := signatureOf(old.Type()), signatureOf(new.Type())
	if before == nil || after == nil {
		return r.hasSameType(old, new)
	}
	return r.differsAtMostInContext(before, after)
}

// nearest prefers the one package that is called like the old one.
func nearest(lost loss, candidates []types.Object) []types.Object {
	alike := slices.DeleteFunc(slices.Clone(candidates), func(candidate types.Object) bool {
		return path.Base(candidate.Pkg().Path()) != path.Base(lost.symbol.Package)
	})
	if len(alike) == 1 {
		return alike
	}
	return candidates
}

// checkMovedVariable refuses to set a variable in another package, where the old one is still there and cannot see it.
func (e *repair) checkMovedVariable() error {
	if kindOf(e.old) != token.VAR || !isTopLevel(e.old) || e.found.object == nil || !e.isWritten() {
		return nil
	}
	former, home := e.run.newPath(e.symbol.Package), e.found.object.Pkg().Path()
	texts := e.run.sourceOf(newSide, former).texts
	importsHome := slices.ContainsFunc(texts, func(file sourceText) bool { return strings.Contains(file.Text, strconv.Quote(home)) })
	if former != home && len(texts) > 0 && !importsHome {
		return errors.New("the project sets the variable, and its old package does not read the new one")
	}
	return nil
}
