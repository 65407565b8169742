// Command helper works out the edits that a Go project needs after its dependencies have changed.
//
// It type-checks the project with the old releases, where every use still has a meaning, and looks each
// used declaration up in the new ones. It opens no file: it asks modclash for what it needs, one line of
// JSON at a time, and modclash judges the result.
//
// Start at run.go and visit.go. successor.go finds what has taken the place of a declaration, call.go fits
// a call to a new signature, and render.go makes the new text. Each file whose name starts with kind_ is
// one kind of evidence or of edit.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"io"
	"os"
	"runtime"
)

// What earlier requests have read is let go at a size of the heap. That grows with the builds, which take turns
// and share no types, so that each would else drive out the others.
const (
	heapPerBuild = 250 << 20
	largestHeap  = 1000 << 20
)

// A request is about one build of one project.
type request struct {
	// Build tells the builds apart.
	Build, Arch string
	Units       []listedUnit
	// Imported are the packages of dependencies that the project imports.
	Imported []string
	// NewModules are those that the project is moving to.
	NewModules []string
	// OnlyCertain leaves the likely edits to a person.
	OnlyCertain bool
	// IsPartial lets a module's uses be repaired although one is left that compiles, and means something else.
	IsPartial bool
	// Only, unless it is empty, has the modules whose uses are repaired.
	Only []string
	// Deprecating are the modules whose newly deprecated declarations are replaced too.
	Deprecating []string
}

// A listedUnit is a package of the project, with or without its tests.
type listedUnit struct {
	Path, Key, Language string
	IsExternalTest      bool
	IsBroken            bool
}

type result struct {
	Files []editedFile
	Left  []leftUse
}

type editedFile struct {
	Path, Old, New string
	Repairs        []madeRepair
}

// A place is a use of a changed declaration.
type place struct {
	File          string
	Line, EndLine int
	Module        string
	Symbol        symbol
	// Declaration is the symbol as code spells it.
	Declaration string
	Successors  []string
	// Note is the `Deprecated:` note of the last release that has the old declaration.
	OldDeclaration, NewDeclaration, Note string
	// IsSure says that the use has to change, whatever the compiler says.
	IsSure bool
}

type madeRepair struct {
	place
	IsCertain               bool
	Evidence, Before, After string
}

// A leftUse has what a person needs to make the edit.
type leftUse struct {
	place
	Why string

	node ast.Node
}

func main() {
	if err := serve(os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func serve(input io.Reader, output io.Writer) error {
	modclash := &host{json.NewDecoder(bufio.NewReaderSize(input, 64<<10)), json.NewEncoder(output)}
	known := newLibrary()
	builds := map[string]bool{}
	for {
		var asked request
		if err := modclash.input.Decode(&asked); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		modclash.say("Done", newRun(modclash, known, asked).repair())
		builds[asked.Build] = true
		if hasLiveHeapAbove(uint64(min(len(builds)*heapPerBuild, largestHeap))) {
			known = newLibrary()
		}
	}
}

func hasLiveHeapAbove(limit uint64) bool {
	var memory runtime.MemStats
	if runtime.ReadMemStats(&memory); memory.HeapAlloc > limit {
		runtime.GC()
		runtime.ReadMemStats(&memory)
	}
	return memory.HeapAlloc > limit
}
