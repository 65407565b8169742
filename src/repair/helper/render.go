package main

import (
	"fmt"
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"sort"
	"strings"
)

// A renderer applies patches, of which one may lie inside the quote of another.
type renderer struct {
	*draft
	// patches are in the order of the source, with an outer one before those inside it.
	patches []*patch
	// open has those whose text is being written.
	open map[*patch]bool
	// isApplied has those that the new text has.
	isApplied map[patch]bool
	// isKept tells for each byte of the source whether it has been copied.
	isKept []bool
	// needed has the packages that the new text names, each with the places where it does.
	needed map[string][]naming
	// qualifiers has the name for each of those, with its dot.
	qualifiers map[string]string
	newline    string
}

// A naming is a place at which the new text has a name of another package.
type naming struct {
	at   token.Pos
	name string
}

var leadingName = regexp.MustCompile(`^[\pL\pN_]*`)

func (d *draft) render() editedFile {
	r := &renderer{draft: d, open: map[*patch]bool{}, newline: "\n"}
	if first, _, _ := strings.Cut(d.text, "\n"); strings.HasSuffix(first, "\r") {
		r.newline = "\r\n"
	}
	for _, made := range d.repairs {
		r.add(made.patches)
	}
	// Each step has to know what the earlier ones have left of the source.
	r.whole()
	r.add(r.unusedVariables())
	r.whole()
	r.add(r.importPatches())
	edited := editedFile{Path: d.path, Old: d.text, New: formatted(d.text, r.whole(), r.newline)}
	// A repair may have removed the code around another use.
	d.left = slices.DeleteFunc(d.left, func(use leftUse) bool { return !r.survives(use.node) })
	d.repairs = slices.DeleteFunc(d.repairs, func(made *repair) bool {
		return !slices.ContainsFunc(made.patches, func(own *patch) bool { return r.isApplied[*own] })
	})
	for _, made := range d.repairs {
		before, after := differingLines(d.text[d.offset(made.focus.Pos()):d.offset(made.focus.End())], r.shown(made))
		edited.Repairs = append(edited.Repairs,
			madeRepair{made.place(), made.isCertain, strings.Join(made.evidence, "; "), before, after})
	}
	return edited
}

// add passes over a patch that is there already, as when two calls name the same blank parameter.
func (r *renderer) add(patches []*patch) {
	for _, next := range patches {
		if !slices.ContainsFunc(r.patches, func(known *patch) bool { return *known == *next }) {
			r.patches = append(r.patches, next)
		}
	}
	sort.SliceStable(r.patches, func(i, j int) bool {
		a, b := r.patches[i], r.patches[j]
		if a.start != b.start {
			return a.start < b.start
		}
		if (a.start == a.end) != (b.start == b.end) {
			return a.start == a.end
		}
		if a.end != b.end {
			return a.end > b.end
		}
		return a.isOutermost && !b.isOutermost
	})
}

func (r *renderer) whole() string {
	r.isKept, r.needed = make([]bool, len(r.text)+1), map[string][]naming{}
	r.isApplied = map[patch]bool{}
	return r.between(r.lines.Pos(0), r.lines.Pos(len(r.text)))
}

// shown gives the new text of a repair's focus, with what the repair has done just around it.
func (r *renderer) shown(made *repair) string {
	start, end := made.focus.Pos(), made.focus.End()
	for _, own := range made.patches {
		if own.start <= start && end <= own.end {
			start, end = own.start, own.end
		}
	}
	return r.between(start, end)
}

func (r *renderer) between(start, end token.Pos) string {
	var out strings.Builder
	from := start
	first := sort.Search(len(r.patches), func(index int) bool { return r.patches[index].start >= start })
	for _, next := range r.patches[first:] {
		if next.start > end {
			break
		}
		if next.start < start || next.end > end || r.open[next] || (next.within != nil && next.within.Pos() < from) {
			continue
		}
		out.WriteString(r.copy(start, next.start))
		r.open[next], r.isApplied[*next] = true, true
		out.WriteString(r.expand(next.text))
		r.open[next] = false
		start = next.end
	}
	return out.String() + r.copy(start, end)
}

func (r *renderer) copy(start, end token.Pos) string {
	for at := r.offset(start); at < r.offset(end); at++ {
		r.isKept[at] = true
	}
	return r.text[r.offset(start):r.offset(end)]
}

func (r *renderer) survives(node ast.Node) bool {
	return r.isKept[r.offset(node.Pos())]
}

// expand replaces the marks in a patch's text.
func (r *renderer) expand(text string) string {
	var out strings.Builder
	pieces := strings.Split(text, mark)
	for index, piece := range pieces {
		var start, end token.Pos
		var path string
		if index%2 == 0 {
			out.WriteString(strings.ReplaceAll(piece, "\n", r.newline))
		} else if _, err := fmt.Sscanf(piece, "s%d %d", &start, &end); err == nil {
			out.WriteString(r.between(start, end))
		} else if _, err := fmt.Sscanf(piece, "q%d %s", &start, &path); err == nil {
			r.needed[path] = append(r.needed[path], naming{start, leadingName.FindString(pieces[index+1])})
			out.WriteString(r.qualifiers[path])
		}
	}
	return out.String()
}

// differingLines leaves out the lines at both ends that two texts share, and the indentation.
func differingLines(before, after string) (string, string) {
	old, new := trimmedLines(before), trimmedLines(after)
	for len(old) > 1 && len(new) > 1 && old[0] == new[0] {
		old, new = old[1:], new[1:]
	}
	for len(old) > 1 && len(new) > 1 && old[len(old)-1] == new[len(new)-1] {
		old, new = old[:len(old)-1], new[:len(new)-1]
	}
	return strings.Join(old, "\n"), strings.Join(new, "\n")
}

func trimmedLines(text string) []string {
	lines := strings.Split(text, "\n")
	for index, line := range lines {
		lines[index] = strings.TrimSpace(line)
	}
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" })
}

// wholeLines widens a range to its lines, if nothing else stands in them.
func (f *file) wholeLines(start, end token.Pos) (token.Pos, token.Pos) {
	before := strings.TrimRight(f.text[:f.offset(start)], " \t")
	after := strings.TrimLeft(f.text[f.offset(end):], " \t\r")
	if !strings.HasSuffix(before, "\n") || !strings.HasPrefix(after, "\n") {
		return start, end
	}
	return f.lines.Pos(len(before)), f.lines.Pos(len(f.text) - len(after) + 1)
}

func (f *file) deletion(start, end token.Pos) *patch {
	if strings.HasPrefix(f.text[f.offset(end):], ";") {
		end++
	}
	start, end = f.wholeLines(start, end)
	return &patch{start: start, end: end}
}
