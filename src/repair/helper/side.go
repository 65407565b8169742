package main

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
)

// The library keeps what has been read, by key, for the next request.
type library struct {
	apis    map[string]*types.Package
	units   map[string]*unit
	sources map[string]*packageSource
}

func newLibrary() *library {
	return &library{map[string]*types.Package{}, map[string]*unit{}, map[string]*packageSource{}}
}

// A side is the build before the change, or after it. A package that is the same on both has the same types.
type side struct {
	name    release
	host    *host
	library *library
	sizes   types.Sizes
	listed  map[string]listedPackage
}

func (s *side) describe(path string) listedPackage {
	listed, isKnown := s.listed[path]
	if !isKnown && path != "" {
		listed = s.host.listedPackage(s.name, path, false)
		s.listed[path] = listed
	}
	return listed
}

// load gives nil for a package that the side lacks.
func (s *side) load(path string) *types.Package {
	return s.check(path, s.describe(path), false)
}

func (s *side) loadWithTests(path string) *types.Package {
	return s.check(path, s.host.listedPackage(s.name, path, true), true)
}

func (s *side) check(path string, listed listedPackage, withTests bool) *types.Package {
	if listed.Key == "" {
		return nil
	}
	if known, isKnown := s.library.apis[listed.Key]; isKnown {
		return known
	}
	// An import cycle then ends at a missing package.
	s.library.apis[listed.Key] = nil
	positions := token.NewFileSet()
	var files []*ast.File
	for _, text := range s.host.api(s.name, path, withTests) {
		file, _ := parser.ParseFile(positions, "", text, parser.SkipObjectResolution)
		files = append(files, file)
	}
	config := s.config(importer{side: s, isStandard: listed.Module == ""}, func(error) {})
	config.IgnoreFuncBodies = true
	checked := types.NewPackage(path, listed.Name)
	_ = types.NewChecker(config, positions, checked, nil).Files(files)
	s.library.apis[listed.Key] = checked
	return checked
}

func (s *side) config(imports importer, report func(error)) *types.Config {
	return &types.Config{Importer: imports, Sizes: s.sizes, FakeImportC: true, Error: report}
}

// lookup gives the exported object of this name, or nil.
func (s *side) lookup(path, name string) types.Object {
	loaded := s.load(path)
	if loaded == nil || !token.IsExported(name) {
		return nil
	}
	return loaded.Scope().Lookup(name)
}

// exported gives a package's exported objects, in the order of their names.
func exported(of *types.Package) []types.Object {
	if of == nil {
		return nil
	}
	var objects []types.Object
	for _, name := range of.Scope().Names() {
		if token.IsExported(name) {
			objects = append(objects, of.Scope().Lookup(name))
		}
	}
	return objects
}

type importer struct {
	side       *side
	isStandard bool
	// tested is the package of an external test, which sees it with its inner tests.
	tested string
}

func (i importer) Import(path string) (*types.Package, error) {
	var loaded *types.Package
	switch {
	case path == "unsafe":
		loaded = types.Unsafe
	case path == i.tested:
		loaded = i.side.loadWithTests(path)
	case i.isStandard && !looksStandard(path):
		loaded = i.side.load("vendor/" + path)
	default:
		loaded = i.side.load(path)
	}
	if loaded == nil {
		return nil, errors.New("not available")
	}
	return loaded, nil
}

func looksStandard(path string) bool {
	first, _, _ := strings.Cut(path, "/")
	return !strings.Contains(first, ".")
}

func isInternal(path string) bool {
	return strings.Contains("/"+path+"/", "/internal/")
}
