package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// helperDepth is how many calls deep the code behind a declaration is read.
const helperDepth = 3

// marks are what tells two pieces of code of one shape apart.
type marks struct {
	// words are those of its strings, and packages those that it uses.
	words, packages []string
}

// doOtherThings tells whether two declarations, with their methods and helpers, have nothing particular in common.
// A JSON codec and an XML codec can have the very same declaration.
func (r *run) doOtherThings(old, new *declaration) bool {
	if old == nil || new == nil {
		return false
	}
	before, after := r.marksOf(old), r.marksOf(new)
	return areApart(before.words, after.words) || areApart(before.packages, after.packages)
}

// areApart tells whether two lists share less than half of the shorter one.
func areApart(first, second []string) bool {
	shared := len(first) - len(without(first, second))
	return 2*shared < min(len(first), len(second))
}

func (r *run) marksOf(start *declaration) marks {
	var found marks
	seen := map[symbol]bool{start.symbol: true}
	level := append([]*declaration{start}, start.methods()...)
	for depth := 0; depth < helperDepth; depth++ {
		var next []*declaration
		for _, d := range level {
			for _, name := range r.addMarks(d, &found) {
				if helper := (symbol{Package: d.symbol.Package, Name: name}); !seen[helper] {
					seen[helper] = true
					next = append(next, r.declarationOf(start.release, helper))
				}
			}
		}
		level = slices.DeleteFunc(next, func(d *declaration) bool { return d == nil })
	}
	slices.Sort(found.words)
	slices.Sort(found.packages)
	return marks{slices.Compact(found.words), slices.Compact(found.packages)}
}

// methods gives those of a type.
func (d *declaration) methods() []*declaration {
	var found []*declaration
	for declared, method := range d.source.declared {
		if d.symbol.Member == "" && declared.Name == d.symbol.Name && method.function() != nil && declared.Member != "" {
			found = append(found, method)
		}
	}
	return found
}

// addMarks gives the names in the body of a function.
func (r *run) addMarks(d *declaration, found *marks) (used []string) {
	walk(d.node, func(nodes []ast.Node) {
		switch node := nodes[len(nodes)-1].(type) {
		case *ast.BasicLit:
			if _, isTag := nodes[len(nodes)-2].(*ast.Field); node.Kind == token.STRING && !isTag {
				found.words = append(found.words, wordsOf(node.Value)...)
			} else if node == d.value {
				found.words = append(found.words, node.Value)
			}
		case *ast.Ident:
			isInBody := d.function() != nil && node.Pos() > d.function().Body.Pos()
			if isInBody && !isMemberName(nodes) && types.Universe.Lookup(node.Name) == nil {
				used = append(used, node.Name)
			}
		case *ast.CallExpr:
			named, isSymbol := r.symbolNamedBy(d, node.Fun)
			if isSymbol && isTellingPackage(named.Package) && named.Package != d.symbol.Package {
				found.packages = append(found.packages, named.Package)
			}
		}
	})
	return used
}

// isTellingPackage leaves out what all code uses, and what may have moved too.
func isTellingPackage(path string) bool {
	return looksStandard(path) && !slices.Contains(strings.Fields("fmt errors context strings"), path)
}
