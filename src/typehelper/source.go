package main

import (
	"bytes"
	"crypto/sha256"
	"go/build"
	"go/parser"
	"go/token"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// A fileSet says which files of a folder make up a unit.
type fileSet string

const (
	libraryFiles      fileSet = "library"
	withTestFiles     fileSet = "with-tests"
	externalTestFiles fileSet = "external-tests"
)

// An importLine has a name only where the file gives one.
type importLine struct{ name, path string }

// A source is what the platform sees of one folder.
type source struct {
	name     string
	files    []string
	outlines [][]byte
	// digest is the same for two versions of a package that differ only inside functions.
	digest     [sha256.Size]byte
	imports    []importLine
	qualifiers map[string]bool
	usesCgo    bool
	// leftOut lists the files that build constraints exclude.
	leftOut []string
	err     error
}

func readSource(context build.Context, dir string, wanted fileSet) *source {
	found := &source{qualifiers: map[string]bool{}}
	entries, err := os.ReadDir(dir)
	found.err = err
	digest := sha256.New()
	seen := map[importLine]bool{}
	for _, entry := range entries {
		name := entry.Name()
		isTest := strings.HasSuffix(name, "_test.go")
		isOtherKind := (isTest && wanted == libraryFiles) || (!isTest && wanted == externalTestFiles)
		if entry.IsDir() || !strings.HasSuffix(name, ".go") || isOtherKind {
			continue
		}
		path := filepath.Join(dir, name)
		text, builds, err := readIfBuilt(context, dir, name)
		if err != nil {
			found.err = err
		}
		packageName, imports, usesCgo := readHeader(text)
		if !builds || (usesCgo && !context.CgoEnabled) {
			found.leftOut = append(found.leftOut, path)
			continue
		}
		isExternal := isTest && strings.HasSuffix(packageName, "_test")
		if isExternal != (wanted == externalTestFiles) || packageName == "documentation" {
			continue
		}
		for _, line := range imports {
			if !seen[line] {
				seen[line] = true
				found.imports = append(found.imports, line)
			}
		}
		shape := outline(text, found.qualifiers)
		digest.Write(shape)
		found.name, found.usesCgo = packageName, found.usesCgo || usesCgo
		found.files, found.outlines = append(found.files, path), append(found.outlines, shape)
	}
	digest.Sum(found.digest[:0])
	return found
}

// readIfBuilt does not open a file that its name already rules out.
func readIfBuilt(context build.Context, dir, name string) (text []byte, builds bool, err error) {
	context.OpenFile = func(path string) (io.ReadCloser, error) {
		text, err = os.ReadFile(path)
		return io.NopCloser(bytes.NewReader(text)), err
	}
	// A file with a broken header counts as built, so that its syntax error is reported.
	builds, malformed := context.MatchFile(dir, name)
	return text, err == nil && (builds || malformed != nil), err
}

func readHeader(text []byte) (name string, imports []importLine, usesCgo bool) {
	if text == nil {
		return "", nil, false
	}
	file, _ := parser.ParseFile(token.NewFileSet(), "", text, parser.ImportsOnly|parser.SkipObjectResolution)
	for _, spec := range file.Imports {
		line := importLine{}
		line.path, _ = strconv.Unquote(spec.Path.Value)
		if spec.Name != nil {
			line.name = spec.Name.Name
		}
		if line.path == "C" {
			usesCgo = true
		} else if line.path != "unsafe" {
			imports = append(imports, line)
		}
	}
	return file.Name.Name, imports, usesCgo
}

// leavesOut tells whether a file that build constraints exclude seems to declare the name.
func (s *source) leavesOut(name string) bool {
	declaration := regexp.MustCompile(`(?m)^(func( \([^)]*\))?|type|var|const|\t)\s*` + regexp.QuoteMeta(name) + `\b`)
	for _, path := range s.leftOut {
		text, _ := os.ReadFile(path)
		if !bytes.Contains(text, []byte("build ignore")) && declaration.Match(outline(text, map[string]bool{})) {
			return true
		}
	}
	return false
}
