// The successor that a `Deprecated:` note names.

package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// nameInNote matches `Name`, `pkg.Name`, `Type.Member` and `example.com/pkg.Name`.
var nameInNote = regexp.MustCompile(`(?:[\w.~-]+/)*(?:[\w-]+\.)*[A-Z]\w*`)

// pointsAway matches the words after which a note names what to use.
var pointsAway = regexp.MustCompile(`(?i)\b(use|using|prefer|call|see|to|by|with|favou?r of)\b`)

// hedges matches a note that asks for more than another name.
var hedges = regexp.MustCompile(`(?i)\b(if|unless|but|except|however|differ\w*|inver\w*|opposite|negat\w*|note that)\b|!\w`)

// warnsOff matches a note whose names are no successors.
var warnsOff = regexp.MustCompile(`(?i)\bno (direct )?(replacement|alternative)|\b(not|never|n't) +(use|call) +\S*(?-i:[A-Z])`)

func (r *run) namedByNote(lost loss) *successor {
	note := lost.last.note()
	start := pointsAway.FindStringIndex(note)
	if start == nil || warnsOff.MatchString(note) {
		return nil
	}
	var named []types.Object
	for _, name := range nameInNote.FindAllString(note[start[1]:], -1) {
		if found := r.readName(lost, name); found != nil && !slices.Contains(named, found) {
			named = append(named, found)
		}
	}
	if len(named) != 1 {
		return theOnly(named, successor{})
	}
	only := named[0]
	if hasGuard(lost.last, only.Name()) {
		return refusedForGuard(named)
	}
	isAtHand := isTopLevel(only) == (lost.symbol.Member == "") && isOfLikeKind(lost.old, only)
	if !isAtHand || !r.resembles(lost.old, only) {
		return &successor{candidates: named}
	}
	if hedges.MatchString(note) || mayMeanOtherwise(lost.symbol.word(), only.Name()) {
		return &successor{candidates: named, why: "the successor in the note may mean something else"}
	}
	return &successor{object: only, evidence: "the note in " + r.whereText(lost.last) + " names it"}
}

// readName gives what a name in a note stands for on the new side, or nil.
func (r *run) readName(lost loss, text string) types.Object {
	dot := strings.LastIndex(text, ".")
	if dot < 0 {
		if found := r.lookup(lost, lost.symbol.sibling(text)); found != nil || lost.symbol.Member == "" {
			return found
		}
		if text == lost.symbol.Name {
			return nil
		}
		return r.new.lookup(r.newPath(lost.symbol.Package), text)
	}
	qualifier, name := text[:dot], text[dot+1:]
	if typeName := qualifier[strings.LastIndex(qualifier, ".")+1:]; token.IsExported(typeName) {
		if typeName == lost.symbol.Name && lost.symbol.Member != "" {
			return memberOf(lost.newOwner, name)
		}
		if owner := r.readName(loss{symbol: symbol{Package: lost.symbol.Package}, last: lost.last}, qualifier); owner != nil {
			return memberOf(owner.Type(), name)
		}
		return nil
	}
	return r.inPackageCalled(lost, qualifier, name)
}

func (r *run) inPackageCalled(lost loss, qualifier, name string) types.Object {
	if qualifier == r.packageName(lost.symbol.Package) {
		return r.new.lookup(r.newPath(lost.symbol.Package), name)
	}
	if imported := r.importedAs(lost.last, qualifier); imported != "" && !isInternal(imported) {
		return r.new.lookup(r.newPath(imported), name)
	}
	for _, home := range r.host.packagesDeclaring(lost.symbol.Package, name) {
		if r.packageName(home) == qualifier || strings.HasSuffix(home, qualifier) {
			return r.new.lookup(home, name)
		}
	}
	if isInternal(qualifier) {
		return nil
	}
	return r.new.lookup(r.newPath(qualifier), name)
}

// hasGuard tells whether a function uses its successor and does more, which a rename would lose.
func hasGuard(last *declaration, successorName string) bool {
	function := last.function()
	return function != nil && contains(function.Body, func(node ast.Node) bool {
		name, isName := node.(*ast.Ident)
		return isName && name.Name == successorName
	})
}

func refusedForGuard(candidates []types.Object) *successor {
	return &successor{candidates: candidates, why: "the old function did more than call its successor"}
}
