package main

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"math"
	"slices"
)

// With 32-bit words, the compiler refuses a type of 2 GB, as in (*[1 << 30]uint64)(p). Anywhere, it refuses a channel
// whose element has 64 kB. go/types lets both pass.

const largeElement = 1 << 16

var mayNameChannel = [][]byte{[]byte("chan "), []byte("chan<"), []byte("chan(")}

// mayHaveLargeChannel tells whether it is worth recording the types, by evaluating the elements alone.
func (r *request) mayHaveLargeChannel(u unit, files []*ast.File, positions *token.FileSet, checked *types.Package) (found bool) {
	namesChannel := func(text []byte) bool {
		return slices.ContainsFunc(mayNameChannel, func(start []byte) bool { return bytes.Contains(text, start) })
	}
	// With a syntax error, the files are fewer than their texts.
	if len(files) != len(u.texts) {
		return false
	}
	for index, file := range files {
		if !namesChannel(u.texts[index]) {
			continue
		}
		ast.Inspect(file, func(node ast.Node) bool {
			if channel, isChannel := node.(*ast.ChanType); isChannel {
				info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
				err := types.CheckExpr(positions, checked, channel.Pos(), channel.Value, info)
				found = found || (err == nil && r.isLargeElement(info.TypeOf(channel.Value)))
			}
			return !found
		})
	}
	return found
}

func (r *request) isLargeElement(t types.Type) bool {
	return t != nil && hasKnownSize(t) && types.SizesFor("gc", r.Arch).Sizeof(t) >= largeElement
}

// mayHaveLargeArray tells from the syntax whether it is worth recording the types.
func (r *request) mayHaveLargeArray(files []*ast.File) (found bool) {
	if r.Arch != "386" {
		return false
	}
	for _, file := range files {
		ast.Inspect(file, func(node ast.Node) bool {
			if array, isArray := node.(*ast.ArrayType); isArray && array.Len != nil {
				found = found || !isSurelySmall(array)
			}
			return !found
		})
	}
	return found
}

// isSurelySmall recognises the likes of [16]byte.
func isSurelySmall(array *ast.ArrayType) bool {
	length, isLiteral := array.Len.(*ast.BasicLit)
	element, isName := array.Elt.(*ast.Ident)
	return isLiteral && len(length.Value) <= 3 && isName && types.Universe.Lookup(element.Name) != nil
}

// largeTypes has an error for each array or channel type that is too large, in code that is surely compiled.
func (r *request) largeTypes(files []*ast.File, info *types.Info) (found []types.Error) {
	sizes := types.SizesFor("gc", r.Arch)
	for _, file := range files {
		ast.Inspect(file, func(node ast.Node) bool {
			if mayBeLeftOut(node, info) {
				return false
			}
			if channel, isChannel := node.(*ast.ChanType); isChannel && r.isLargeElement(info.TypeOf(channel.Value)) {
				found = append(found, types.Error{Pos: channel.Value.Pos(), Msg: "channel element type too large (>64kB)"})
			}
			written, isArray := node.(*ast.ArrayType)
			if !isArray || r.Arch != "386" {
				return true
			}
			array, isArray := info.TypeOf(written).(*types.Array)
			if !isArray || !hasKnownSize(array) {
				return true
			}
			if size := sizes.Sizeof(array); size < 0 || size > math.MaxInt32 {
				text := fmt.Sprintf("type %s too large", types.TypeString(array, (*types.Package).Name))
				found = append(found, types.Error{Pos: written.Pos(), Msg: text})
				return false
			}
			return true
		})
	}
	return found
}

// mayBeLeftOut recognises what the compiler may never give a size: a constant expression, generic code, and a
// function that is blank or has dead code.
func mayBeLeftOut(node ast.Node, info *types.Info) bool {
	switch node := node.(type) {
	case *ast.TypeSpec:
		return node.TypeParams != nil
	case *ast.FuncDecl:
		function, isFunction := info.Defs[node.Name].(*types.Func)
		if !isFunction || node.Name.Name == "_" {
			return true
		}
		signature := function.Type().(*types.Signature)
		return signature.TypeParams() != nil || signature.RecvTypeParams() != nil || hasConstantBranch(node, info)
	case *ast.FuncLit:
		return hasConstantBranch(node, info)
	case ast.Expr:
		return info.Types[node].Value != nil
	}
	return false
}

func hasConstantBranch(function ast.Node, info *types.Info) (found bool) {
	isConstant := func(e ast.Expr) bool { return info.Types[e].Value != nil }
	ast.Inspect(function, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.IfStmt:
			found = found || isConstant(node.Cond)
		case *ast.ForStmt:
			found = found || isConstant(node.Cond)
		case *ast.SwitchStmt:
			found = found || isConstant(node.Tag)
			for _, clause := range node.Body.List {
				for _, value := range clause.(*ast.CaseClause).List {
					found = found || (node.Tag == nil && isConstant(value))
				}
			}
		case *ast.BinaryExpr:
			isLogical := node.Op == token.LAND || node.Op == token.LOR
			found = found || (isLogical && (isConstant(node.X) || isConstant(node.Y)))
		}
		return !found
	})
	return found
}

// hasKnownSize is false where a C type, an absent declaration or a type parameter has a part in the size.
func hasKnownSize(t types.Type) bool {
	if _, isParameter := t.(*types.TypeParam); isParameter {
		return false
	}
	switch shape := t.Underlying().(type) {
	case *types.Basic:
		return shape.Kind() != types.Invalid
	case *types.Array:
		return shape.Len() >= 0 && hasKnownSize(shape.Elem())
	case *types.Struct:
		for index := 0; index < shape.NumFields(); index++ {
			if !hasKnownSize(shape.Field(index).Type()) {
				return false
			}
		}
	}
	return true
}
