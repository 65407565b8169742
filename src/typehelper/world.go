package main

import (
	"encoding/binary"
	"errors"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"strings"
	"sync/atomic"
)

// An api is a package as its importers see it. Units that declare the same things in terms of the
// same other apis share one, which is what keeps a change from spreading through the whole build.
type api struct {
	serial uint64
	types  *types.Package
	// nearCgo means that C types, which are not checked, may be part of it.
	nearCgo bool
	// damaged means that its declarations, or some that they use, have errors.
	damaged bool
}

type sourceKey struct {
	dir   string
	files fileSet
}

type world struct {
	context  build.Context
	sizes    types.Sizes
	units    map[int]*unit
	serial   atomic.Uint64
	standard memo[string, *unit]
	*kept
}

type kept struct {
	sources    memo[sourceKey, *source]
	apisByUnit memo[*unit, *api]
	apis       memo[string, *api]
	verdicts   memo[string, *verdict]
}

func newWorld(tags []string) *world {
	context := build.Default
	context.BuildTags = tags
	return &world{context: context, sizes: types.SizesFor("gc", context.GOARCH), units: map[int]*unit{}, kept: &kept{}}
}

func (w *world) forget() {
	w.kept = &kept{}
}

func (w *world) sourceOf(u *unit) *source {
	return w.sources.get(sourceKey{u.Dir, u.Files}, func() *source {
		context := w.context
		// The standard library has the same API without cgo.
		context.CgoEnabled = context.CgoEnabled && !u.standard
		return readSource(context, u.Dir, u.Files)
	})
}

// imported returns nil for a package that cannot be had.
func (w *world) imported(from *unit, path string) *unit {
	found, isListed := from.Imports[path]
	target := w.units[found]
	if !isListed {
		if first, _, _ := strings.Cut(path, "/"); from.standard && strings.Contains(first, ".") {
			path = "vendor/" + path
		}
		target = w.standard.get(path, func() *unit {
			return &unit{Path: path, Dir: filepath.Join(w.context.GOROOT, "src", path), Files: libraryFiles, standard: true}
		})
	}
	if target == nil || len(w.sourceOf(target).files) == 0 {
		return nil
	}
	return target
}

// An importSet is what a check is given for its imports.
type importSet struct {
	packages         map[string]*types.Package
	identity         []byte
	nearCgo, damaged bool
}

func (s *importSet) Import(path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	if found := s.packages[path]; found != nil {
		return found, nil
	}
	return nil, errors.New("not available")
}

// importsOf leaves an import empty if only function bodies use it and those are not wanted.
func (w *world) importsOf(u *unit, withBodies bool) *importSet {
	own := w.sourceOf(u)
	set := &importSet{packages: map[string]*types.Package{}, nearCgo: own.usesCgo}
	for _, line := range own.imports {
		target := w.imported(u, line.path)
		name := line.name
		if name == "" && target != nil {
			name = w.sourceOf(target).name
		}
		switch isUsed := name != "_" && (withBodies || name == "." || name == "" || own.qualifiers[name]); {
		case isUsed && target == nil:
			set.damaged = true
			set.identity = append(set.identity, 0)
		case isUsed:
			used := w.apiOf(target)
			set.packages[line.path] = used.types
			set.identity = binary.AppendUvarint(set.identity, used.serial)
			set.nearCgo, set.damaged = set.nearCgo || used.nearCgo, set.damaged || used.damaged
		case set.packages[line.path] == nil:
			set.packages[line.path] = emptyPackage(line.path, w.nameOf(target))
		}
	}
	return set
}

func (w *world) nameOf(u *unit) string {
	if u == nil {
		return "unavailable"
	}
	return w.sourceOf(u).name
}

func emptyPackage(path, name string) *types.Package {
	empty := types.NewPackage(path, name)
	empty.MarkComplete()
	return empty
}

func (w *world) apiOf(u *unit) *api {
	return w.apisByUnit.get(u, func() *api {
		own, imports := w.sourceOf(u), w.importsOf(u, false)
		return w.apis.get(u.Path+"\x00"+string(own.digest[:])+string(imports.identity), func() *api {
			result := &api{serial: w.serial.Add(1), nearCgo: imports.nearCgo, damaged: imports.damaged}
			positions := token.NewFileSet()
			files := make([]*ast.File, len(own.outlines))
			for index, text := range own.outlines {
				var err error
				files[index], err = parser.ParseFile(positions, "", text, parser.SkipObjectResolution)
				result.damaged = result.damaged || err != nil
			}
			config := types.Config{Importer: imports, Sizes: w.sizes, FakeImportC: true, IgnoreFuncBodies: true}
			config.Error = func(err error) {
				result.damaged = result.damaged || !(u.standard || result.nearCgo || isHarmless(err))
			}
			result.types, _ = config.Check(u.Path, positions, files, nil)
			return result
		})
	})
}
