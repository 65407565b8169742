package main

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// An importLine is an import that the file has.
type importLine struct {
	spec  *ast.ImportSpec
	group *ast.GenDecl
	// path is the one that it has after a move, or "" for a package that is gone.
	path, oldPath string
	name          string
	object        types.Object
	// isFree says that the repairs have removed its last use.
	isFree bool
}

// importPatches chooses the name of each package that the new text needs, and adds and removes imports.
func (r *renderer) importPatches() []*patch {
	lines := r.importLines()
	var missing []string
	r.qualifiers = map[string]string{}
	for path, places := range r.needed {
		index := slices.IndexFunc(lines, func(line *importLine) bool { return line.path == path && r.serves(line, places) })
		if index < 0 {
			missing = append(missing, path)
			continue
		}
		lines[index].isFree = false
		if lines[index].name != "." {
			r.qualifiers[path] = lines[index].name + "."
		}
	}
	sort.Strings(missing)
	var patches []*patch
	for _, line := range lines {
		if line.isFree && r.hasStartupCode(line.path) {
			line.isFree, line.name = false, "_"
			patches = append(patches, &patch{start: line.spec.Pos(), end: line.spec.End(), text: "_ " + strconv.Quote(line.path)})
		} else if !line.isFree && line.path != "" && line.path != line.oldPath {
			patches = append(patches, r.moved(line))
		}
	}
	var added []string
	for _, path := range missing {
		free := freeLineFor(path, lines)
		spec := r.newSpec(path, free, lines)
		if free == nil {
			added = append(added, spec)
			continue
		}
		free.isFree, free.path, free.oldPath, free.name = false, path, path, ""
		patches = append(patches, &patch{start: free.spec.Pos(), end: free.spec.End(), text: spec})
	}
	return append(patches, r.addAndRemove(added, lines)...)
}

// moved gives an import the path that it has after a move. If the package's name changes, the old one stays.
func (r *renderer) moved(line *importLine) *patch {
	text := strconv.Quote(line.path)
	if line.spec.Name == nil && line.name != "" && line.name != r.run.packageName(line.path) {
		text = line.name + " " + text
	}
	return &patch{start: line.spec.Path.Pos(), end: line.spec.Path.End(), text: text}
}

func (r *renderer) importLines() []*importLine {
	var lines []*importLine
	for _, declared := range r.syntax.Decls {
		group, isGroup := declared.(*ast.GenDecl)
		if !isGroup || group.Tok != token.IMPORT {
			continue
		}
		for _, spec := range group.Specs {
			lines = append(lines, r.importLine(spec.(*ast.ImportSpec), group))
		}
	}
	return lines
}

func (r *renderer) importLine(spec *ast.ImportSpec, group *ast.GenDecl) *importLine {
	line := &importLine{spec: spec, group: group, object: r.info.Implicits[spec]}
	line.oldPath, _ = strconv.Unquote(spec.Path.Value)
	line.path = r.run.newPath(line.oldPath)
	if spec.Name != nil {
		line.name, line.object = spec.Name.Name, r.info.Defs[spec.Name]
	} else if line.object != nil {
		line.name = line.object.Name()
	}
	wasUsed, isUsed := false, false
	walk(r.syntax, func(nodes []ast.Node) {
		if name, isName := nodes[len(nodes)-1].(*ast.Ident); isName && line.provides(r.info.Uses[name], nodes) {
			wasUsed, isUsed = true, isUsed || r.survives(name)
		}
	})
	line.isFree = wasUsed && !isUsed && line.oldPath != "C"
	return line
}

func (l *importLine) provides(used types.Object, nodes []ast.Node) bool {
	if used == nil || l.name != "." {
		return used != nil && used == l.object
	}
	selector, isSelected := nodes[len(nodes)-2].(*ast.SelectorExpr)
	return isTopLevel(used) && used.Pkg().Path() == l.oldPath && !(isSelected && selector.Sel == nodes[len(nodes)-1])
}

// serves tells whether no local name hides the import at these places.
func (r *renderer) serves(line *importLine, places []naming) bool {
	if line.name == "_" || line.name == "" {
		return false
	}
	return !slices.ContainsFunc(places, func(place naming) bool {
		if line.name != "." {
			return r.visible(line.name, place.at) != line.object
		}
		found := r.visible(place.name, place.at)
		return found != nil && found.Pkg() == r.checked
	})
}

// hasStartupCode tells whether a program would lose something with the import of a dependency's package.
func (r *renderer) hasStartupCode(imported string) bool {
	if r.run.new.describe(imported).Module == "" {
		return false
	}
	source := r.run.sourceOf(newSide, imported)
	source.readFilesWith("func init()")
	source.readFilesWith("_ ")
	for _, tree := range source.trees {
		if slices.ContainsFunc(tree.Decls, runsAtStartup) {
			return true
		}
	}
	return false
}

// runsAtStartup knows an init function, a blank import, and `var _ = register()`.
func runsAtStartup(declared ast.Decl) bool {
	if function, isFunction := declared.(*ast.FuncDecl); isFunction {
		return function.Name.Name == "init" && function.Recv == nil
	}
	return contains(declared, func(node ast.Node) bool {
		switch spec := node.(type) {
		case *ast.ImportSpec:
			return spec.Name != nil && spec.Name.Name == "_" && spec.Path.Value != `"embed"` && spec.Path.Value != `"unsafe"`
		case *ast.ValueSpec:
			return spec.Names[0].Name == "_" && spec.Type == nil && slices.ContainsFunc(spec.Values, isComputed)
		}
		return false
	})
}

// freeLineFor gives the line that a new import can take over with its comments, or nil.
func freeLineFor(wanted string, lines []*importLine) *importLine {
	var best *importLine
	for _, line := range lines {
		isFit := line.isFree && looksStandard(line.oldPath) == looksStandard(wanted)
		if isFit && (best == nil || sharedStart(line.oldPath, wanted) > sharedStart(best.oldPath, wanted)) {
			best = line
		}
	}
	return best
}

func sharedStart(first, second string) int {
	length := 0
	for length < min(len(first), len(second)) && first[length] == second[length] {
		length++
	}
	return length
}

var versionName = regexp.MustCompile(`^v\d`)
var notInName = regexp.MustCompile(`[^a-z0-9]`)

// newSpec names a package, and gives its import. free is the line whose place it takes, or nil.
func (r *renderer) newSpec(imported string, free *importLine, lines []*importLine) string {
	own := r.run.packageName(imported)
	parent := notInName.ReplaceAllString(strings.ToLower(path.Base(path.Dir(imported))), "")
	names := []string{own, own + parent}
	if versionName.MatchString(own) {
		names = []string{parent + own}
	} else if strings.Contains(path.Base(path.Dir(imported)), ".") || parent == "" {
		names = []string{own, own + "pkg"}
	}
	if free != nil && free.spec.Name != nil && r.run.packageName(free.oldPath) == own {
		names = append([]string{free.name}, names...)
	}
	for attempt := 0; ; attempt++ {
		name := fmt.Sprint(own, attempt)
		if attempt < len(names) {
			name = names[attempt]
		}
		if !r.isAvailable(name, r.needed[imported], lines) {
			continue
		}
		r.qualifiers[imported] = name + "."
		if name == own {
			return strconv.Quote(imported)
		}
		return name + " " + strconv.Quote(imported)
	}
}

// isAvailable tells whether a new import can have this name.
func (r *renderer) isAvailable(name string, places []naming, lines []*importLine) bool {
	if !token.IsIdentifier(name) || types.Universe.Lookup(name) != nil || r.checked.Scope().Lookup(name) != nil {
		return false
	}
	for _, chosen := range r.qualifiers {
		if chosen == name+"." {
			return false
		}
	}
	for _, declared := range r.newNames {
		if slices.Contains(declared, name) {
			return false
		}
	}
	if slices.ContainsFunc(lines, func(line *importLine) bool { return !line.isFree && line.name == name }) {
		return false
	}
	return !slices.ContainsFunc(places, func(place naming) bool {
		found := r.visible(name, place.at)
		_, isImport := found.(*types.PkgName)
		return found != nil && !isImport
	})
}
