package main

import (
	"go/ast"
	"go/types"
	"regexp"
)

// A C type, and a declaration of a package that is absent, are both unknown here. Most errors of a package
// that reaches one have nothing to do with it, and this file tells those from the others.

// aboutSize matches the errors that a wrong unsafe.Sizeof or an unknown constant can cause.
var aboutSize = regexp.MustCompile(`constant|array|out of (bounds|range)|division by zero|duplicate|\[-?\d`)

func (e *compileError) isCertain(info *types.Info, path []ast.Node) bool {
	if e.Doubtful || e.Kind == local {
		return false
	}
	// An absent package may have another name than its path suggests, or be imported with a dot.
	if e.Kind == missing && e.Involved[0].Member == "" {
		return false
	}
	if aboutSize.MatchString(e.Text) && namesSize(info, statementOf(path)) {
		return false
	}
	return !namesUnknown(info, statementOf(path))
}

// statementOf gives the innermost statement or declaration on a path.
func statementOf(path []ast.Node) ast.Node {
	for _, node := range path {
		switch node.(type) {
		case ast.Stmt, ast.Spec, ast.Decl:
			return node
		}
	}
	return path[len(path)-1]
}

// namesSize tells whether the statement has an array or a named constant, whose length or value
// may come from the size of a type with unknown parts.
func namesSize(info *types.Info, statement ast.Node) bool {
	return namesAny(info, statement, func(object types.Object) bool {
		switch object.(type) {
		case *types.Const:
			return object.Pkg() != nil
		case *types.Builtin:
			return object.Pkg() == types.Unsafe
		}
		return leadsTo(object.Type(), isArray, map[types.Type]bool{})
	})
}

func namesUnknown(info *types.Info, statement ast.Node) bool {
	return namesAny(info, statement, func(object types.Object) bool {
		switch object := object.(type) {
		case *types.PkgName:
			return object.Imported().Scope().Len() == 0
		case *types.Builtin, *types.Label:
			return false
		}
		return leadsTo(object.Type(), isInvalid, map[types.Type]bool{})
	})
}

// namesAny looks at what a statement names outside its blocks.
func namesAny(info *types.Info, statement ast.Node, matches func(types.Object) bool) (found bool) {
	ast.Inspect(statement, func(node ast.Node) bool {
		if name, isName := node.(*ast.Ident); isName && info.Uses[name] != nil && matches(info.Uses[name]) {
			found = true
		}
		_, isBlock := node.(*ast.BlockStmt)
		return !found && !isBlock
	})
	return found
}

func isInvalid(t types.Type) bool {
	return t == types.Typ[types.Invalid]
}

func isArray(t types.Type) bool {
	_, found := t.(*types.Array)
	return found
}

// leadsTo follows what decides how a value can be used. A named field does not, unless it is selected.
func leadsTo(t types.Type, matches func(types.Type) bool, seen map[types.Type]bool) bool {
	if t == nil || seen[t] {
		return false
	}
	seen[t] = true
	if matches(t.Underlying()) {
		return true
	}
	for _, part := range partsOf(t.Underlying()) {
		if leadsTo(part, matches, seen) {
			return true
		}
	}
	return false
}

func partsOf(t types.Type) (parts []types.Type) {
	switch t := t.(type) {
	case *types.Map:
		parts = append(parts, t.Key(), t.Elem())
	case *types.Signature:
		parts = append(parts, t.Params(), t.Results())
		for index := 0; index < t.TypeParams().Len(); index++ {
			parts = append(parts, t.TypeParams().At(index))
		}
	case *types.Tuple:
		for index := 0; index < t.Len(); index++ {
			parts = append(parts, t.At(index).Type())
		}
	case *types.Struct:
		for index := 0; index < t.NumFields(); index++ {
			if field := t.Field(index); field.Embedded() {
				parts = append(parts, field.Type())
			}
		}
	case *types.Interface:
		for index := 0; index < t.NumEmbeddeds(); index++ {
			parts = append(parts, t.EmbeddedType(index))
		}
	case *types.Union:
		for index := 0; index < t.Len(); index++ {
			parts = append(parts, t.Term(index).Type())
		}
	case interface{ Elem() types.Type }:
		parts = append(parts, t.Elem())
	}
	return parts
}
