package main

import "encoding/json"

// The host is modclash, which answers the helper's questions.
type host struct {
	input  *json.Decoder
	output *json.Encoder
}

// A release says where source is read: oldSide, newSide, or "module@version" for one between them.
type release string

const (
	oldSide release = "old"
	newSide release = "new"
)

// A listedPackage is what one side has under an import path. Its key is empty if there is nothing.
type listedPackage struct {
	// Key is the same for two packages with the same source and imports.
	Key, Name string
	// Module is empty for the standard library. Version tells its copies apart.
	Module, Version string
	IsOwn           bool
}

type sourceText struct {
	Path, Text string
	// IsLeftOut says that the file is for other builds.
	IsLeftOut bool
}

// A mention is a word in a package that imports Importing, or without that in any package.
type mention struct{ Word, Importing string }

type fields = map[string]any

func (h *host) say(kind string, content any) {
	if err := h.output.Encode(fields{kind: content}); err != nil {
		panic(err)
	}
}

func ask[T any](h *host, kind string, question fields) (answer T) {
	h.say(kind, question)
	if err := h.input.Decode(&answer); err != nil {
		panic(err)
	}
	return answer
}

func (h *host) listedPackage(side release, path string, withTests bool) listedPackage {
	return ask[listedPackage](h, "Package", fields{"Side": side, "Path": path, "WithTests": withTests})
}

// api gives the source of what a package exports, without function bodies.
func (h *host) api(side release, path string, withTests bool) []string {
	return ask[[]string](h, "Api", fields{"Side": side, "Path": path, "WithTests": withTests})
}

// source gives nil if the release cannot be had, and an empty list if it lacks the package.
func (h *host) source(at release, path string) []sourceText {
	return ask[[]sourceText](h, "Source", fields{"Release": at, "Path": path})
}

func (h *host) filesOfUnit(position int) []sourceText {
	return ask[[]sourceText](h, "Unit", fields{"Position": position})
}

// unitsWith gives the positions of the project's packages that have one of the mentions.
func (h *host) unitsWith(mentions []mention) []int {
	return ask[[]int](h, "Mentioning", fields{"Mentions": mentions})
}

// newPath gives the path that a package has after a move to another module, or "" if that is unknown.
func (h *host) newPath(path string) string {
	return ask[string](h, "NewPath", fields{"Path": path})
}

// releasesBetween gives the releases of a package's module between the two sides, ascending.
func (h *host) releasesBetween(path string) []release {
	return ask[[]release](h, "Between", fields{"Path": path})
}

// packagesDeclaring gives the new packages to which a name of an old package may have moved.
func (h *host) packagesDeclaring(path, name string) []string {
	return ask[[]string](h, "Declaring", fields{"Path": path, "Name": name})
}
