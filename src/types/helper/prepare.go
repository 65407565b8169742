package main

import (
	"bytes"
	"go/ast"
	"go/token"
	"strings"
)

// go/types keeps quiet about some errors once it has reported another, even one that modclash passes over. This file
// changes a parsed file so that no error is lost in that way.

// An error with "invalid type" or "invalid operand" in its message is taken to follow from another. A message can
// quote a string with those words, so strings are disguised for the check.
var (
	disguise = strings.NewReplacer("invalid type", "invalid\x1ftype", "invalid operand", "invalid\x1foperand")
	reveal   = strings.NewReplacer("invalid\x1f", "invalid ", `invalid\x1f`, "invalid ")
)

// disguiseStrings keeps the length of each string, and which of them are equal.
func disguiseStrings(file *ast.File, text []byte) {
	if !bytes.Contains(text, []byte("invalid type")) && !bytes.Contains(text, []byte("invalid operand")) {
		return
	}
	ast.Inspect(file, func(node ast.Node) bool {
		if literal, isLiteral := node.(*ast.BasicLit); isLiteral && literal.Kind == token.STRING {
			literal.Value = disguise.Replace(literal.Value)
		}
		return true
	})
}

// fillAbsentBodies is for functions that are written in assembly or linked by name. modclash judges those itself.
func fillAbsentBodies(file *ast.File) {
	for _, declaration := range file.Decls {
		if function, isFunction := declaration.(*ast.FuncDecl); isFunction && function.Body == nil {
			end := function.End() - 1
			function.Body = &ast.BlockStmt{Lbrace: end, Rbrace: end}
			fillIfEmpty(function.Body)
		}
	}
}

// fillEmptiedBodies is for a part of a package, where most functions and function literals would miss a return.
func fillEmptiedBodies(file *ast.File) {
	ast.Inspect(file, func(node ast.Node) bool {
		body, isBody := node.(*ast.BlockStmt)
		if isBody {
			fillIfEmpty(body)
		}
		return !isBody
	})
}

// fillIfEmpty adds a loop without an end, which suits any result.
func fillIfEmpty(body *ast.BlockStmt) {
	if len(body.List) == 0 {
		body.List = []ast.Stmt{&ast.ForStmt{For: body.Lbrace, Body: &ast.BlockStmt{Lbrace: body.Lbrace, Rbrace: body.Rbrace}}}
	}
}
