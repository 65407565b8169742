package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// mendedByTidy matches what the warning out-of-sync stands for in a workspace, which is not tidied here.
var mendedByTidy = regexp.MustCompile(`go work use|import lookup disabled`)

type module struct{ Path, Version string }

type finding struct{ Rule, Severity, Status, Message string }

type report struct {
	Findings []finding
	Modules  []module
	Assumed  []struct{ Packages []string } `json:"assumed_imports"`
}

type result struct {
	status         int
	output, errors string
}

func run(folder, program string, arguments ...string) result {
	limit, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	command := exec.CommandContext(limit, program, arguments...)
	var output, errors bytes.Buffer
	command.Dir, command.Stdout, command.Stderr = folder, &output, &errors
	command.Env = append(command.Environ(), "GOPROXY=file://"+filepath.Join(*work, "proxy"),
		"GOMODCACHE="+filepath.Join(*work, "modules"), "MODCLASH_CACHE="+filepath.Join(*work, "cache"),
		"GOFLAGS=-buildvcs=false -modcacherw", "GOSUMDB=off", "GOTOOLCHAIN=local", "GOVCS=*:off", "GOENV=off")
	_ = command.Run()
	return result{command.ProcessState.ExitCode(), output.String(), errors.String()}
}

func brief(text string) string {
	lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool {
		return strings.HasPrefix(line, "go: downloading") || strings.HasPrefix(line, "go: finding")
	})
	text = strings.Join(strings.Fields(strings.Join(lines, " ")), " ")
	return text[:min(len(text), 300)]
}

// complaint is what modclash expects go to stop at. An older error stops go too.
func (r report) complaint() string {
	for _, finding := range r.Findings {
		stopsTidy := strings.Contains(finding.Message, "Go 1.16 would")
		if finding.Status != "resolved" && (finding.Severity == "error" || stopsTidy) {
			return finding.Message
		}
	}
	return ""
}

func (r report) isOutOfSync() bool {
	return slices.ContainsFunc(r.Findings, func(found finding) bool { return found.Rule == "out-of-sync" })
}

// tidyAndBuild returns go's first complaint. A workspace is built as it is, since tidy does not know it.
func tidyAndBuild(folder string, t trial) string {
	_, isWorkspace := t.files["go.work"]
	for round := 0; round < 3 && !isWorkspace; round++ {
		if done := run(folder, "go", "mod", "tidy"); done.status != 0 {
			return "go mod tidy: " + brief(done.errors)
		}
	}
	list := []string{"list", "-mod=readonly", "-e", "-deps", "-test", "-export", "-json=ImportPath,Module,Error,DepOnly"}
	members := run(folder, "go", "list", "-mod=readonly", "-m", "-f", "{{.Dir}}/...")
	done := run(folder, "go", append(append(list, "tool"), strings.Fields(members.output)...)...)
	if members.status != 0 || (done.status != 0 && done.output == "") {
		return "go list: " + brief(members.errors+done.errors)
	}
	for packages := json.NewDecoder(strings.NewReader(done.output)); packages.More(); {
		var listed struct {
			ImportPath string
			Module     struct{ Main bool }
			Error      struct{ Err string }
		}
		must(0, packages.Decode(&listed))
		if listed.Error.Err != "" && listed.Module.Main {
			return "own code: " + brief(listed.Error.Err)
		} else if listed.Error.Err != "" {
			return "go build: " + brief(listed.Error.Err)
		}
	}
	return ""
}

func buildList(folder string) []module {
	var modules []module
	listing := run(folder, "go", "list", "-mod=readonly", "-m", "-e", "-f", "{{if not .Main}}{{.Path}}@{{.Version}}{{end}}", "all")
	for _, word := range strings.Fields(listing.output) {
		path, version, _ := strings.Cut(word, "@")
		modules = append(modules, module{path, version})
	}
	return modules
}

// compare says how modclash and go differ, or nothing.
func compare(t trial, folder string) string {
	for name, text := range t.files {
		if !strings.Contains(name, "$") && filepath.IsLocal(name) {
			write(filepath.Join(folder, name), text)
		}
	}
	defer os.RemoveAll(folder)
	arguments := []string{"check", "--no-fixes", "--format", "json"}
	if t.isAudit {
		arguments = append(append([]string{"audit"}, arguments[1:]...), t.get...)
	}
	done := run(folder, *modclash, arguments...)
	var predicted report
	_ = json.Unmarshal([]byte(done.output), &predicted)
	ours, theirs := predicted.complaint(), ""
	if ours == "" && done.status != 0 {
		ours = fmt.Sprintf("exit %d: %s%v", done.status, brief(done.errors), predicted.Findings)
	}
	if t.isAudit {
		if got := run(folder, "go", append([]string{"get"}, t.get...)...); got.status != 0 {
			theirs = "go get: " + brief(got.errors)
		}
	}
	for index, assumed := range predicted.Assumed {
		imports := `import _ "` + strings.Join(assumed.Packages, "\"\nimport _ \"") + "\"\n"
		write(filepath.Join(folder, "assumed", fmt.Sprint(index, ".go")), "package assumed\n"+imports)
	}
	if theirs == "" {
		theirs = tidyAndBuild(folder, t)
	}
	switch {
	case done.status > 2 || done.status < 0:
		return "modclash crashes: " + ours
	case ours == "" && theirs != "" && !(predicted.isOutOfSync() && mendedByTidy.MatchString(theirs)):
		return "falsely clean, " + theirs
	case ours != "" && theirs == "":
		return "go passes, and modclash says " + ours
	case ours == "" && t.isAudit && !slices.Equal(buildList(folder), predicted.Modules):
		return fmt.Sprintf("go selects %v, not %v", buildList(folder), predicted.Modules)
	}
	return ""
}
