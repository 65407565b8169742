// Command typehelper type-checks Go packages for modclash.
//
// It reads one JSON request a line and writes one JSON answer a line. modclash decides which folder
// each import is. The helper stays alive, so a later request pays only for what differs.
// The environment gives the platform, and the arguments are build tags.
package main

import (
	"encoding/json"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
)

const (
	// The collector may be lazy up to this size, which saves about a third of the time.
	softMemoryLimit = 1000 << 20
	// Above this much live data, what was kept for earlier requests is dropped.
	keptMemoryLimit = 750 << 20
)

// A unit is one package with a fixed choice for each of its imports.
type unit struct {
	ID       int
	Path     string
	Dir      string
	Language string
	Files    fileSet
	// Imports leaves out the standard library. A negative ID stands for a package that cannot be had.
	Imports map[string]int

	standard bool
}

type request struct {
	Define []*unit
	Check  []int
}

func main() {
	debug.SetGCPercent(400)
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softMemoryLimit)
	}
	world := newWorld(os.Args[1:])
	answers := json.NewEncoder(os.Stdout)
	for next := range readRequests() {
		if liveBytes() > keptMemoryLimit {
			world.forget()
		}
		for _, defined := range next.Define {
			world.units[defined.ID] = defined
		}
		if answers.Encode(checkAll(world, next.Check)) != nil {
			os.Exit(1)
		}
	}
}

// readRequests ends the process as soon as the input closes, so that it never outlives modclash.
func readRequests() <-chan request {
	requests := make(chan request, 1)
	go func() {
		input := json.NewDecoder(os.Stdin)
		for {
			var next request
			if input.Decode(&next) != nil {
				os.Exit(0)
			}
			requests <- next
		}
	}()
	return requests
}

func checkAll(world *world, ids []int) []*verdict {
	verdicts := make([]*verdict, len(ids))
	pending := make(chan int, len(ids))
	for index := range ids {
		pending <- index
	}
	close(pending)
	var workers sync.WaitGroup
	// Twice the processors, because a worker often waits for an import that another one is on.
	for worker := 0; worker < 2*runtime.GOMAXPROCS(0); worker++ {
		workers.Add(1)
		go func() {
			defer workers.Done()
			for index := range pending {
				verdicts[index] = world.verdictOf(world.units[ids[index]])
			}
		}()
	}
	workers.Wait()
	return verdicts
}
