package main

import (
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"slices"
	"strings"
)

const byteOrderMark = "\uFEFF"

// formatted runs gofmt only on what was in its form, so that nothing else changes: on the whole file, or else
// on each declaration that has edits.
func formatted(old, new, newline string) string {
	if same, err := gofmt(old, newline); err == nil && same == old {
		tidy, _ := gofmt(new, newline)
		return tidy
	}
	oldImports, oldOthers := declarationsIn(old)
	newImports, newOthers := declarationsIn(new)
	if len(oldOthers) != len(newOthers) {
		return new
	}
	isInForm := func(at span) bool { return formatDeclaration(at.in(old), newline) == at.in(old) }
	var edited []span
	if !slices.ContainsFunc(oldImports, func(at span) bool { return !isInForm(at) }) {
		edited = newImports
	}
	for index, at := range newOthers {
		if at.in(new) != oldOthers[index].in(old) && isInForm(oldOthers[index]) {
			edited = append(edited, at)
		}
	}
	// The last goes first, so that the places of the others stay valid.
	slices.Reverse(edited)
	for _, at := range edited {
		new = new[:at.start] + formatDeclaration(at.in(new), newline) + new[at.end:]
	}
	return new
}

// gofmt keeps a byte order mark and the line endings. It gives a text that it cannot read as it is.
func gofmt(text, newline string) (string, error) {
	code := strings.TrimPrefix(text, byteOrderMark)
	tidy, err := format.Source([]byte(strings.ReplaceAll(code, newline, "\n")))
	if err != nil {
		return text, err
	}
	return strings.TrimSuffix(text, code) + strings.ReplaceAll(string(tidy), "\n", newline), nil
}

// formatDeclaration makes a file of it, since gofmt sorts imports only there.
func formatDeclaration(text, newline string) string {
	head := "package p" + newline + newline
	tidy, _ := gofmt(head+text+newline, newline)
	return strings.TrimSuffix(strings.TrimPrefix(tidy, head), newline)
}

type span struct{ start, end int }

func (s span) in(text string) string {
	return text[s.start:s.end]
}

func declarationsIn(text string) (imports, others []span) {
	positions := token.NewFileSet()
	tree, err := parser.ParseFile(positions, "", text, parser.SkipObjectResolution)
	if err != nil {
		return nil, nil
	}
	for _, declared := range tree.Decls {
		at := span{positions.Position(declared.Pos()).Offset, positions.Position(declared.End()).Offset}
		if group, isGroup := declared.(*ast.GenDecl); isGroup && group.Tok == token.IMPORT {
			imports = append(imports, at)
		} else {
			others = append(others, at)
		}
	}
	return imports, others
}
