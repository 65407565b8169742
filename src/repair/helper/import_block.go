package main

import (
	"go/ast"
	"go/token"
	"slices"
	"strconv"
	"strings"
)

// addAndRemove takes the free imports out, and puts each new one beside those that are most like it.
func (r *renderer) addAndRemove(specs []string, lines []*importLine) []*patch {
	var patches []*patch
	var kept []*importLine
	for _, line := range lines {
		if line.isFree {
			patches = append(patches, r.removal(line, lines))
		} else if line.oldPath != "C" {
			kept = append(kept, line)
		}
	}
	if len(specs) == 0 {
		return patches
	}
	if len(kept) == 0 {
		return append(patches, r.firstImports(specs))
	}
	if !slices.ContainsFunc(kept, func(line *importLine) bool { return line.group.Lparen.IsValid() }) {
		lone := kept[0].spec
		end := r.endOfComment(lone.End())
		block := importBlock(specs, quoteRange(lone.Pos(), end), kept[0].oldPath)
		return append(patches, &patch{start: lone.Pos(), end: end, text: block, isOutermost: true})
	}
	kept = slices.DeleteFunc(kept, func(line *importLine) bool { return !line.group.Lparen.IsValid() })
	return append(patches, r.insertions(specs, kept)...)
}

func (r *renderer) removal(line *importLine, lines []*importLine) *patch {
	if !slices.ContainsFunc(lines, func(other *importLine) bool { return other.group == line.group && !other.isFree }) {
		return r.deletion(line.group.Pos(), r.endOfComment(line.group.End()))
	}
	return r.deletion(startWithDoc(line.spec, line.spec.Doc), r.endOfComment(line.spec.End()))
}

func startWithDoc(node ast.Node, doc *ast.CommentGroup) token.Pos {
	if doc != nil {
		return doc.Pos()
	}
	return node.Pos()
}

func (r *renderer) firstImports(specs []string) *patch {
	end := r.endOfComment(r.syntax.Name.End())
	if len(specs) == 1 {
		return &patch{start: end, end: end, text: "\n\nimport " + specs[0]}
	}
	return &patch{start: end, end: end, text: "\n\nimport " + importBlock(specs, "", "")}
}

func pathIn(spec string) string {
	path, _ := strconv.Unquote(spec[strings.Index(spec, `"`):])
	return path
}

// importBlock has the standard library first. old is the text of an import that was there, if any.
func importBlock(specs []string, old, oldPath string) string {
	paths := map[string]string{}
	for _, spec := range specs {
		paths[spec] = pathIn(spec)
	}
	if old != "" {
		specs, paths[old] = append(slices.Clone(specs), old), oldPath
	}
	slices.SortFunc(specs, func(a, b string) int { return strings.Compare(paths[a], paths[b]) })
	var standard, others string
	for _, spec := range specs {
		if looksStandard(paths[spec]) {
			standard += "\t" + spec + "\n"
		} else {
			others += "\t" + spec + "\n"
		}
	}
	if standard != "" && others != "" {
		standard += "\n"
	}
	return "(\n" + standard + others + ")"
}

// insertions adds to imports in parentheses. A kind of import that the file lacks gets a group of its own.
func (r *renderer) insertions(specs []string, kept []*importLine) []*patch {
	var patches []*patch
	var standard, others string
	before := func(line *importLine, text string) {
		at := startWithDoc(line.spec, line.spec.Doc)
		patches = append(patches, &patch{start: at, end: at, text: text})
	}
	after := func(line *importLine, text string) {
		at := r.endOfComment(line.spec.End())
		patches = append(patches, &patch{start: at, end: at, text: text})
	}
	for _, spec := range specs {
		switch path, beside := pathIn(spec), neighbour(pathIn(spec), kept); {
		case beside == nil && looksStandard(path):
			standard += spec + "\n\t"
		case beside == nil:
			others += "\n\t" + spec
		case beside.oldPath > path:
			before(beside, spec+"\n\t")
		default:
			after(beside, "\n\t"+spec)
		}
	}
	if standard != "" {
		before(kept[0], strings.TrimSuffix(standard, "\t")+"\n\t")
	}
	if others != "" {
		after(kept[len(kept)-1], "\n"+others)
	}
	return patches
}

// neighbour gives the import beside which a path belongs, or nil.
func neighbour(path string, kept []*importLine) *importLine {
	var best *importLine
	for _, line := range kept {
		if looksStandard(line.oldPath) != looksStandard(path) {
			continue
		}
		if best == nil || sharedStart(line.oldPath, path) > sharedStart(best.oldPath, path) ||
			(sharedStart(line.oldPath, path) == sharedStart(best.oldPath, path) && line.oldPath < path) {
			best = line
		}
	}
	return best
}
