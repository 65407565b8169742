package main

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"regexp"
	"strings"
)

// Enough to compare a package before and after a change, even one that lacks its generated code.
const maxErrors = 2000

type verdict struct {
	Errors []compileError
	// Failure says why the package could not be checked.
	Failure string
}

type importer struct {
	request *request
	imports imports
}

func (i importer) Import(path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	if position, found := i.imports[path]; found {
		return i.request.declarationsOf(i.request.APIs[position]), nil
	}
	return nil, errors.New("not available")
}

func (r *request) config(imports imports, report func(error)) *types.Config {
	sizes := types.SizesFor("gc", r.Arch)
	return &types.Config{Importer: importer{r, imports}, Sizes: sizes, FakeImportC: true, Error: report}
}

var aboutInference = regexp.MustCompile(`cannot infer|does not match`)

// declarationsOf passes over errors, since they are reported where the package itself is checked.
func (r *request) declarationsOf(a *api) *types.Package {
	a.once.Do(func() {
		positions := token.NewFileSet()
		files := make([]*ast.File, len(a.texts))
		for index, text := range a.texts {
			files[index], _ = parser.ParseFile(positions, "", text, parser.SkipObjectResolution)
			disguiseStrings(files[index], text)
		}
		a.texts = nil
		failsToInfer := false
		config := r.config(a.Imports, func(err error) { failsToInfer = failsToInfer || aboutInference.MatchString(err.Error()) })
		config.IgnoreFuncBodies = true
		check := func() {
			a.checked = types.NewPackage(a.Path, a.Name)
			_ = types.NewChecker(config, positions, a.checked, nil).Files(files)
		}
		check()
		// Fingerprints leave the language version out, and before Go 1.21 some other calls could be inferred.
		if failsToInfer {
			config.GoVersion = "go1.20"
			check()
		}
		// go/types words its messages by all the packages that it can reach, which depends on the request.
		a.checked.SetImports(nil)
	})
	return a.checked
}

// incidental matches the parts of a message that depend on how much of an import was sent.
var incidental = regexp.MustCompile(` \(but have [^)]*\)| \((declared at )?[^() ]*:\d+:\d+\)| \((declared at )?(-|\d+:\d+)\)`)

func (r *request) check(u unit) verdict {
	result := verdict{Errors: []compileError{}, Failure: u.failure}
	if u.failure != "" {
		return result
	}
	positions := token.NewFileSet()
	var files []*ast.File
	for index, name := range u.Files {
		file, err := parser.ParseFile(positions, name, u.texts[index], parser.SkipObjectResolution)
		if syntax := (scanner.ErrorList{}); errors.As(err, &syntax) {
			at := syntax[0].Pos
			result.Errors = append(result.Errors, compileError{Kind: syntaxError, File: name,
				Line: at.Line, Column: at.Column, Text: "syntax error: " + syntax[0].Msg, Involved: []symbol{}})
			continue
		}
		disguiseStrings(file, u.texts[index])
		fillAbsentBodies(file)
		if u.IsPart {
			fillEmptiedBodies(file)
		}
		files = append(files, file)
	}
	run := func(info *types.Info) (checked *types.Package, found []types.Error) {
		config := r.config(u.Imports, func(err error) {
			if typed := (types.Error{}); errors.As(err, &typed) && !isReportedElsewhere(typed.Msg) {
				found = append(found, typed)
			}
		})
		config.GoVersion = u.Language
		checked, _ = config.Check(u.Path, positions, files, info)
		return checked, found[:min(len(found), maxErrors)]
	}
	// Recording types costs time, and only errors and the sizes of types need them.
	checksSizes := r.mayHaveLargeArray(files)
	if !checksSizes {
		checked, found := run(nil)
		checksSizes = len(found) == 0 && r.mayHaveLargeChannel(u, files, positions, checked)
		if len(found) == 0 && !checksSizes {
			return result
		}
	}
	info := &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{}, Defs: map[*ast.Ident]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{},
	}
	checked, found := run(info)
	// Like the compiler, this sizes only what has passed the type check.
	if checksSizes && len(found) == 0 {
		found = r.largeTypes(files, info)
	}
	for _, err := range found {
		at := positions.PositionFor(err.Pos, false)
		described := compileError{File: at.Filename, Line: at.Line, Column: at.Column, Text: incidental.ReplaceAllString(err.Msg, "")}
		described.explain(checked, info, pathTo(files, err.Pos))
		described.Text = reveal.Replace(described.Text)
		result.Errors = append(result.Errors, described)
	}
	return result
}

// isReportedElsewhere recognises what modclash judges by other means, and the second line of an error.
func isReportedElsewhere(text string) bool {
	return strings.HasPrefix(text, "\t") || strings.HasPrefix(text, "could not import")
}
