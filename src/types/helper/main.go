// Command helper type-checks Go packages for modclash.
//
// It reads one request from its input and writes the errors of each package. modclash has chosen the
// files, and has cut each import down to the declarations that the checked packages can reach.
package main

import (
	"encoding/json"
	"fmt"
	"go/types"
	"io"
	"os"
	"runtime"
	"sync"
)

// ballastSize makes the collector start late in a small heap, and costs no memory since it is never touched.
const ballastSize = 96 << 20

// An api is a package as its importers see it: source without function bodies.
type api struct {
	Path, Name string
	Files      []string
	Imports    imports

	once    sync.Once
	checked *types.Package
}

// imports gives the position of each import among the apis. One that cannot be had is absent.
type imports map[string]int

// A unit is a package to check in full.
type unit struct {
	Path, Language string
	// Files are paths.
	Files   []string
	Imports imports
}

type request struct {
	Arch  string
	APIs  []*api
	Units []unit
}

func main() {
	ballast := make([]byte, ballastSize)
	if err := serve(os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	runtime.KeepAlive(ballast)
}

func serve(input io.Reader, output io.Writer) error {
	var asked request
	if err := json.NewDecoder(input).Decode(&asked); err != nil {
		return err
	}
	return json.NewEncoder(output).Encode(asked.answer())
}

func (r *request) answer() []verdict {
	verdicts := make([]verdict, len(r.Units))
	pending := make(chan int, len(r.Units))
	for index := range r.Units {
		pending <- index
	}
	close(pending)
	var workers sync.WaitGroup
	// One more than the processors, because a worker may wait for an import that another one is on.
	for worker := 0; worker <= runtime.GOMAXPROCS(0); worker++ {
		workers.Add(1)
		go func() {
			defer workers.Done()
			for index := range pending {
				verdicts[index] = r.check(r.Units[index])
			}
		}()
	}
	workers.Wait()
	return verdicts
}
