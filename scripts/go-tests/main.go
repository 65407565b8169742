// Command go-tests runs modclash and go on the projects of go's own module tests, and lists where they differ.
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
)

var (
	modclash = flag.String("modclash", "modclash", "the program to judge")
	work     = flag.String("work", "", "an empty folder")
	getLine  = regexp.MustCompile(`(?m)^(?:! )?go get\b(.*)$`)
)

// A trial is `check` of a project, or `audit` of one `go get` line.
type trial struct {
	script  string
	files   map[string]string
	isAudit bool
	get     []string
}

func (t trial) String() string {
	if t.isAudit {
		return t.script + ": audit " + strings.Join(t.get, " ")
	}
	return t.script + ": check"
}

func trialsOf(path string) []trial {
	read, name := readArchive(path), strings.TrimSuffix(filepath.Base(path), ".txt")
	_, hasModule := read.files["go.mod"]
	if _, hasWorkspace := read.files["go.work"]; !hasModule && !hasWorkspace {
		return nil
	}
	trials, seen := []trial{{script: name, files: read.files}}, map[string]bool{}
	for _, line := range getLine.FindAllStringSubmatch(read.script, -1) {
		words, _, _ := strings.Cut(line[1], "#")
		// These flags do not change what go selects.
		arguments := slices.DeleteFunc(strings.Fields(strings.ReplaceAll(words, "'", "")), func(word string) bool {
			return slices.Contains([]string{"-d", "-v", "-x", "-modcacherw"}, word)
		})
		if len(arguments) == 0 {
			arguments = []string{"."}
		}
		if key := strings.Join(arguments, " "); hasModule && !seen[key] && !strings.Contains(key, "$") {
			seen[key] = true
			trials = append(trials, trial{name, read.files, true, arguments})
		}
	}
	return trials
}

func main() {
	flag.Parse()
	root := strings.TrimSpace(string(must(exec.Command("go", "env", "GOROOT").Output())))
	testdata := filepath.Join(root, "src/cmd/go/testdata")
	publish(filepath.Join(testdata, "mod"), filepath.Join(*work, "proxy"))
	names := flag.Args()
	if len(names) == 0 {
		names = []string{"mod_*", "work_*"}
	}
	var trials []trial
	for _, name := range names {
		for _, path := range must(filepath.Glob(filepath.Join(testdata, "script", name+".txt"))) {
			trials = append(trials, trialsOf(path)...)
		}
	}
	differences := make([]string, len(trials))
	var running sync.WaitGroup
	slots := make(chan bool, runtime.NumCPU())
	for index := range trials {
		slots <- true
		running.Add(1)
		go func(index int) {
			defer func() { <-slots; running.Done() }()
			differences[index] = compare(trials[index], filepath.Join(*work, fmt.Sprint(index)))
		}(index)
	}
	running.Wait()
	os.Exit(summarize(trials, differences))
}

func summarize(trials []trial, differences []string) (status int) {
	agreed, excused := 0, 0
	for index, difference := range differences {
		reason := reasonFor(difference)
		switch {
		case difference == "":
			agreed++
		case reason != "":
			excused++
			fmt.Printf("%s: on purpose, %s (%s)\n", trials[index], reason, difference)
		default:
			status = 1
			fmt.Printf("%s: %s\n", trials[index], difference)
		}
	}
	fmt.Printf("%d of %d agree, and %d more differ on purpose\n", agreed, len(trials), excused)
	if len(trials) == 0 {
		return 1
	}
	return status
}
