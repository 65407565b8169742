// A use that the change makes deprecated, where the declaration only forwards.

package main

import (
	"go/token"
	"go/types"
	"slices"
)

// watchDeprecations has the passes cover the packages that may use a newly deprecated declaration.
func (r *run) watchDeprecations() {
	for _, path := range r.Imported {
		before, after := r.old.describe(path), r.new.describe(r.newPath(path))
		if !slices.Contains(r.Deprecating, before.Module) || before.Version == after.Version {
			continue
		}
		source := r.sourceOf(newSide, r.newPath(path))
		source.readFilesWith("eprecated:")
		if r.isPackageDeprecated(newSide, r.newPath(path)) {
			source.readFilesWith("package")
		}
		var forwarders []symbol
		for declared, found := range source.declared {
			if declared.isPublic() && forwardedExpression(found) != nil {
				forwarders = append(forwarders, declared)
			}
		}
		for _, declared := range forwarders {
			if !r.isDeprecated(newSide, declared) || r.isDeprecated(oldSide, symbol{path, declared.Name, declared.Member}) {
				continue
			}
			if declared.Member == "" {
				r.watch(mention{declared.Name, path})
			} else {
				r.watch(mention{Word: "." + declared.Member})
			}
		}
	}
}

func (r *run) isPackageDeprecated(at release, path string) bool {
	source := r.sourceOf(at, path)
	source.readFilesWith("eprecated:")
	for _, tree := range source.trees {
		if _, isDeprecated := noteIn(tree.Doc.Text()); isDeprecated {
			return true
		}
	}
	return false
}

func (r *run) isDeprecated(at release, declared symbol) bool {
	found := r.declarationOf(at, declared)
	if found == nil {
		return false
	}
	_, isDeprecated := noteIn(found.doc)
	return isDeprecated || (declared.Member == "" && r.isPackageDeprecated(at, declared.Package))
}

// replaceDeprecated tells whether it has made a repair.
func (s site) replaceDeprecated(why cause) bool {
	r, new := s.run, why.found.object
	isWatched := slices.Contains(r.mentions, mention{why.symbol.Name, why.symbol.Package})
	if why.symbol.Member != "" {
		isWatched = kindOf(new) == token.FUNC && slices.Contains(r.mentions, mention{Word: "." + why.symbol.Member})
	}
	if !isWatched || !r.isDeprecated(newSide, symbolOf(new)) || r.isDeprecated(oldSide, symbolOf(why.old)) {
		return false
	}
	found := r.undeprecated(why)
	if found == nil || r.assigned[why.symbol] || s.isEmbeddedAs(found) {
		return false
	}
	e := s.begin(cause{why.symbol, why.old, found})
	e.isOptional = true
	e.restsOn("it is now deprecated")
	made := len(s.repairs)
	e.end(e.useSuccessor())
	return len(s.repairs) > made
}

// undeprecated gives what a deprecated declaration forwards to, unless that is deprecated too.
func (r *run) undeprecated(why cause) *successor {
	declared := symbolOf(why.found.object)
	return r.remembered(symbol{declared.Package + " deprecated", declared.Name, declared.Member}, func() *successor {
		lost := loss{symbol: declared, old: why.old}
		if owner := receiverOf(why.found.object); owner != nil {
			lost.newOwner = owner
		}
		found := r.forwardedBy(lost, r.declarationOf(newSide, declared))
		if found == nil || !found.isFound() || slices.ContainsFunc(found.targets(), r.isNoBetter) {
			return &successor{}
		}
		return found
	}).orNil()
}

func (s *successor) orNil() *successor {
	if !s.isFound() {
		return nil
	}
	return s
}

// targets gives the declarations that a repair with this successor would name.
func (s *successor) targets() []types.Object {
	if s.template == nil {
		return []types.Object{s.object}
	}
	var named []types.Object
	for name, used := range s.template.info.Uses {
		isShown := name.Pos() >= s.template.expression.Pos()
		if isShown && used.Exported() && (isTopLevel(used) || receiverOf(used) != nil) {
			named = append(named, used)
		}
	}
	return named
}

func (r *run) isNoBetter(target types.Object) bool {
	return target.Pkg() != nil && r.isDeprecated(newSide, symbolOf(target))
}

// isEmbeddedAs tells whether the use is an embedded field that would get another name. Its users compile today.
func (s site) isEmbeddedAs(found *successor) bool {
	field, isField := s.parentField()
	if !isField || len(field.Names) > 0 || s.info.Defs[lastName(s.expression())] == nil {
		return false
	}
	return found.object == nil || found.object.Name() != lastName(s.expression()).Name
}
