package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"path/filepath"
	"regexp"
	"sort"
	"strings"
)

// Enough to compare a package before and after a change, even one that lacks its generated code.
const maxMessages = 2000

type message struct {
	File         string
	Line, Column int
	Text         string
	// LeftOut means that the missing name is in a file which build constraints exclude.
	LeftOut bool
}

type verdict struct {
	Messages []message
	NearCgo  bool
	// Downstream means that something which the package imports is itself broken or absent.
	Downstream bool
	// Failure says why the package could not be checked.
	Failure string
}

func (w *world) verdictOf(u *unit) *verdict {
	imports := w.importsOf(u, true)
	key := strings.Join([]string{u.Path, u.Dir, string(u.Files), u.Language, string(imports.identity)}, "\x00")
	return w.verdicts.get(key, func() *verdict { return w.check(u, imports) })
}

func (w *world) check(u *unit, imports *importSet) *verdict {
	own := w.sourceOf(u)
	result := &verdict{Messages: []message{}, NearCgo: imports.nearCgo, Downstream: imports.damaged}
	if own.err != nil {
		result.Failure = own.err.Error()
		return result
	}
	report := func(at token.Position, text string) {
		if len(result.Messages) < maxMessages {
			result.Messages = append(result.Messages, message{filepath.Base(at.Filename), at.Line, at.Column, text, false})
		}
	}
	positions := token.NewFileSet()
	var files []*ast.File
	for _, path := range own.files {
		file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
		var syntax scanner.ErrorList
		if errors.As(err, &syntax) {
			report(syntax[0].Pos, "syntax error: "+syntax[0].Msg)
		} else if err != nil {
			result.Failure = err.Error()
		} else {
			files = append(files, file)
		}
	}
	if result.Failure != "" {
		return result
	}
	config := types.Config{Importer: imports, Sizes: w.sizes, FakeImportC: true, GoVersion: u.Language}
	config.Error = func(err error) {
		var found types.Error
		if errors.As(err, &found) && !isHarmless(err) {
			report(positions.PositionFor(found.Pos, false), found.Msg)
		}
	}
	_, _ = config.Check(u.Path, positions, files, nil)
	w.markLeftOut(u, result.Messages)
	sort.SliceStable(result.Messages, func(a, b int) bool { return result.Messages[a].order() < result.Messages[b].order() })
	return result
}

func (m message) order() string {
	return fmt.Sprintf("%s\x00%09d%09d", m.File, m.Line, m.Column)
}

// isHarmless recognises assembly and linkname stubs, imports that modclash reports by other means,
// and the second line of an error.
func isHarmless(err error) bool {
	var found types.Error
	if !errors.As(err, &found) {
		return false
	}
	return strings.HasPrefix(found.Msg, "\t") || strings.HasPrefix(found.Msg, "could not import") ||
		strings.Contains(found.Msg, "missing function body") || strings.HasSuffix(found.Msg, "must have a body")
}

var undefinedName = regexp.MustCompile(`^undefined: (?:(\w+)\.)?(\w+)|has no field or method (\w+)\)|\(missing method (\w+)\)`)

func (w *world) markLeftOut(u *unit, messages []message) {
	own := w.sourceOf(u)
	known := map[string]bool{}
	for index := range messages {
		parts := undefinedName.FindStringSubmatch(messages[index].Text)
		if parts == nil {
			continue
		}
		leftOut, isKnown := known[parts[0]]
		if !isKnown {
			leftOut = parts[1] == "" && own.leavesOut(parts[2]+parts[3]+parts[4])
			for _, line := range own.imports {
				target := w.imported(u, line.path)
				if target != nil && (line.name == parts[1] || line.name == "") && parts[1] != "" {
					isMeant := line.name != "" || w.nameOf(target) == parts[1]
					leftOut = leftOut || (isMeant && w.sourceOf(target).leavesOut(parts[2]))
				}
			}
			known[parts[0]] = leftOut
		}
		messages[index].LeftOut = leftOut
	}
}
