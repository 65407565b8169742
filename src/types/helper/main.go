// Command helper type-checks Go packages for modclash.
//
// It reads one request from its input and writes the errors of each package. modclash has chosen the
// files and sends their text, so that edits need not be on the disk. It has cut each import down to the
// declarations that the checked packages can reach.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"go/types"
	"io"
	"os"
	"runtime"
	"sync"
)

// ballastSize makes the collector start late in a small heap, and costs no memory since it is never touched.
const ballastSize = 192 << 20

// readAhead is how many units may wait for a worker with their texts in memory.
const readAhead = 8

// An api is a package as its importers see it: source without function bodies.
type api struct {
	Path, Name string
	// FileCount says how many of the texts that follow the request are its own.
	FileCount int
	Imports   imports

	texts   [][]byte
	once    sync.Once
	checked *types.Package
}

// imports gives the position of each import among the apis. One that cannot be had is absent.
type imports map[string]int

// A unit is a package to check, function bodies included.
type unit struct {
	Path, Language string
	// IsPart says that some declarations are left out, and that others have empty bodies.
	IsPart bool
	// Files are names. Their texts follow the request.
	Files   []string
	Imports imports

	texts [][]byte
	// failure says why a file could not be read.
	failure string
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
	reader := bufio.NewReaderSize(input, 64<<10)
	line, err := reader.ReadBytes('\n')
	if err != nil {
		return err
	}
	var asked request
	if err := json.Unmarshal(line, &asked); err != nil {
		return err
	}
	verdicts, err := asked.answer(reader)
	if err != nil {
		return err
	}
	return json.NewEncoder(output).Encode(verdicts)
}

// readTexts reads files: for each a line with its kind and its length, and that many bytes.
// failure says why one of them could not be sent.
func readTexts(input *bufio.Reader, count int) (texts [][]byte, failure string, err error) {
	for len(texts) < count {
		var kind string
		var length int
		if _, err := fmt.Fscanf(input, "%s %d\n", &kind, &length); err != nil {
			return nil, "", err
		}
		text := make([]byte, length)
		if _, err := io.ReadFull(input, text); err != nil {
			return nil, "", err
		}
		if kind == "error" {
			failure = string(text)
		}
		texts = append(texts, text)
	}
	return texts, failure, nil
}

func (r *request) answer(input *bufio.Reader) ([]verdict, error) {
	var err error
	for _, a := range r.APIs {
		if a.texts, _, err = readTexts(input, a.FileCount); err != nil {
			return nil, err
		}
	}
	// With few units, most of the time goes into their imports, which one worker would take in turn.
	if len(r.Units) <= runtime.GOMAXPROCS(0) {
		for _, a := range r.APIs {
			go r.declarationsOf(a)
		}
	}
	verdicts := make([]verdict, len(r.Units))
	pending := make(chan int, readAhead)
	var workers sync.WaitGroup
	// One more than the processors, because a worker may wait for an import that another one is on.
	for worker := 0; worker <= runtime.GOMAXPROCS(0); worker++ {
		workers.Add(1)
		go func() {
			defer workers.Done()
			for index := range pending {
				verdicts[index] = r.check(r.Units[index])
				r.Units[index].texts = nil
			}
		}()
	}
	for index := range r.Units {
		u := &r.Units[index]
		if u.texts, u.failure, err = readTexts(input, len(u.Files)); err != nil {
			return nil, err
		}
		pending <- index
	}
	close(pending)
	workers.Wait()
	return verdicts, nil
}
