package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// An archive is a txtar file: a script, and the files that it works on.
type archive struct {
	script string
	files  map[string]string
}

var (
	fileMarker    = regexp.MustCompile(`(?m)^-- +(.+?) +--(\n|\z)`)
	pseudoVersion = regexp.MustCompile(`\d{14}-[0-9a-f]+(\+incompatible)?$`)
	capital       = regexp.MustCompile(`[A-Z]`)
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func readArchive(path string) archive {
	text := string(must(os.ReadFile(path)))
	parts := fileMarker.Split(text, -1)
	read := archive{parts[0], map[string]string{}}
	for index, marker := range fileMarker.FindAllStringSubmatch(text, -1) {
		read.files[marker[1]] = parts[index+1]
	}
	return read
}

func write(path, text string) {
	must(0, os.MkdirAll(filepath.Dir(path), 0o777))
	must(0, os.WriteFile(path, []byte(text), 0o666))
}

func unescape(name string) string {
	return regexp.MustCompile(`![a-z]`).ReplaceAllStringFunc(name, func(pair string) string { return strings.ToUpper(pair[1:]) })
}

func escape(name string) string {
	return capital.ReplaceAllStringFunc(name, func(letter string) string { return "!" + strings.ToLower(letter) })
}

// publish makes a file:// proxy of go's test modules, each of which is an archive named PATH_VERSION.txt.
func publish(modules, proxy string) {
	lists := map[string]string{}
	for _, file := range must(filepath.Glob(filepath.Join(modules, "*.txt"))) {
		name := unescape(strings.TrimSuffix(filepath.Base(file), ".txt"))
		split := strings.LastIndex(name, "_v")
		path, version := strings.ReplaceAll(name[:split], "_", "/"), name[split+1:]
		folder, files := filepath.Join(proxy, escape(path), "@v"), readArchive(file).files
		base := filepath.Join(folder, escape(version))
		write(base+".mod", files[".mod"])
		write(base+".info", files[".info"])
		write(base+".zip", zipOf(path+"@"+version, files))
		var info struct{ Short string }
		if json.Unmarshal([]byte(files[".info"]), &info) == nil {
			for length := 7; length <= len(info.Short); length++ {
				write(filepath.Join(folder, info.Short[:length]+".info"), files[".info"])
			}
		}
		if pseudoVersion.MatchString(version) {
			write(filepath.Join(folder, "../@latest"), files[".info"])
			version = ""
		} else if major := strings.Split(version, ".")[0]; major > "v1" && !strings.HasSuffix(path, major) && !strings.Contains(version, "+") {
			// go's own server does not list a version that belongs to another path.
			version = ""
		}
		lists[folder] += version + "\n"
	}
	for folder, list := range lists {
		write(filepath.Join(folder, "list"), list)
	}
}

// zipOf leaves out the names that start with a dot, and takes those that start with a slash as they are.
func zipOf(release string, files map[string]string) string {
	var packed bytes.Buffer
	writer := zip.NewWriter(&packed)
	for name, text := range files {
		if strings.HasPrefix(name, ".") {
			continue
		}
		entry, isRooted := strings.CutPrefix(name, "/")
		if !isRooted {
			entry = release + "/" + name
		}
		must(must(writer.Create(entry)).Write([]byte(text)))
	}
	must(0, writer.Close())
	return packed.String()
}
