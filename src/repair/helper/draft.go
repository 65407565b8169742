package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// A draft is a file with the repairs that one pass has found for it.
type draft struct {
	*file
	run     *run
	repairs []*repair
	left    []leftUse
	// accepted has the function literals that have their new parameters.
	accepted map[*ast.FuncLit]bool
	// newNames has the variables that repairs declare, by top-level declaration.
	newNames map[ast.Node][]string
}

// A cause is the changed declaration behind a repair.
type cause struct {
	symbol symbol
	old    types.Object
	found  *successor
}

// A repair is all that one use needs. It is made whole or not at all.
type repair struct {
	site
	cause
	// focus is the code that a report shows.
	focus     ast.Node
	patches   []*patch
	evidence  []string
	isCertain bool
	// reads are the variables that the new text reads without quoting them.
	reads []*types.Var
	// isOptional says that the use compiles as it is, so that no one need hear of a failure.
	isOptional bool
	// isSilent says that without the repair the use may compile, and mean something else.
	isSilent bool
}

// A patch puts a text in the place of a range. The text may have the marks of quote and qualifier.
type patch struct {
	start, end token.Pos
	text       string
	// isOutermost puts it around the other patches of the same range.
	isOutermost bool
	// within, if it is set, has to be written as a whole for the patch to apply. An argument that is also
	// quoted before its call is then quoted as it was.
	within ast.Node
}

const mark = "\x00"

// quote stands for the source of a node, with the edits inside it.
func quote(node ast.Node) string {
	return quoteRange(node.Pos(), node.End())
}

func quoteRange(start, end token.Pos) string {
	return fmt.Sprintf("%ss%d %d%s", mark, start, end, mark)
}

// qualifier stands for the name of a package and a dot. That name is chosen once all uses are known.
func (s site) qualifier(path string) string {
	if path == s.checked.Path() {
		return ""
	}
	return fmt.Sprintf("%sq%d %s%s", mark, s.node().Pos(), path, mark)
}

func (s site) qualified(object types.Object) string {
	return s.qualifier(object.Pkg().Path()) + object.Name()
}

// spell writes a type of the new side.
func (s site) spell(t types.Type) string {
	text := types.TypeString(t, func(of *types.Package) string { return s.qualifier(of.Path()) })
	return strings.ReplaceAll(text, mark+".", mark)
}

func (s site) begin(why cause) *repair {
	// The walk goes on to use the list for other nodes.
	s.nodes = slices.Clone(s.nodes)
	return &repair{site: s, cause: why, focus: s.node(), isCertain: true}
}

func (e *repair) replace(node ast.Node, text string) {
	e.replaceRange(node.Pos(), node.End(), text)
}

func (e *repair) replaceRange(start, end token.Pos, text string) {
	e.patches = append(e.patches, &patch{start: start, end: end, text: text})
}

// surround puts lines around a statement, and has the report show all of them.
func (e *repair) surround(statement ast.Node, before, after string) {
	text := e.indented(statement, before) + quote(statement) + e.indented(statement, after)
	e.patches = append(e.patches, &patch{start: statement.Pos(), end: statement.End(), text: text, isOutermost: true})
	e.focus = statement
}

// indented gives each further line of a text the indentation of a node's line.
func (f *file) indented(node ast.Node, text string) string {
	line := f.text[f.offset(f.lines.LineStart(f.line(node.Pos()))):]
	return strings.ReplaceAll(text, "\n", "\n"+line[:len(line)-len(strings.TrimLeft(line, " \t"))])
}

// likely notes a step that rests on a likeness.
func (e *repair) likely(evidence string) {
	e.isCertain = false
	e.restsOn(evidence)
}

func (e *repair) restsOn(evidence string) {
	if evidence != "" && !slices.Contains(e.evidence, evidence) {
		e.evidence = append(e.evidence, evidence)
	}
}

// follows notes that the repair takes a successor.
func (e *repair) follows(found *successor) {
	e.isCertain = e.isCertain && found.isCertain
	e.restsOn(found.evidence)
}

// end keeps the repair, or with an objection leaves the use to a person.
func (e *repair) end(objection error) {
	if objection == nil && len(e.patches) > 0 {
		objection = e.objection()
	}
	if objection == nil {
		if len(e.patches) > 0 {
			e.repairs = append(e.repairs, e)
		}
		return
	}
	if e.isOptional {
		return
	}
	e.left = append(e.left, leftUse{e.place(), objection.Error(), e.node()})
	if module := e.module(); e.isSilent && !e.run.IsPartial && !e.run.withheld[module] {
		e.run.withheld[module], e.run.hasLearned = true, true
	}
}

func (e *repair) objection() error {
	if ast.IsGenerated(e.syntax) {
		return errors.New("the file is generated, so run its generator again")
	}
	if e.run.OnlyCertain && !e.isCertain {
		return errors.New("the repair is only likely: " + strings.Join(e.evidence, "; "))
	}
	if e.run.withheld[e.module()] || (len(e.run.Only) > 0 && !slices.Contains(e.run.Only, e.module())) {
		return errors.New("the module's uses are left as they are")
	}
	return nil
}

func (e *repair) module() string {
	return e.run.old.describe(e.symbol.Package).Module
}

func (e *repair) place() place {
	declared := e.run.packageName(e.symbol.Package) + "." + e.symbol.Name
	if e.symbol.Member != "" {
		declared += "." + e.symbol.Member
	}
	around := e.node()
	if call := e.asCalleeOrNil(); call != nil {
		around = call
	}
	successors := []string{}
	for _, candidate := range e.found.candidates {
		successors = append(successors, fullName(candidate, e.symbol))
	}
	if e.found.template != nil {
		successors = append(successors, e.found.template.summary())
	} else if e.found.object != nil && !e.found.isUnchanged {
		successors = append(successors, fullName(e.found.object, e.symbol))
	}
	isGone := e.old != nil && isTopLevel(e.old) && !e.found.isUnchanged
	named := e.symbol
	if moved := e.run.newPath(named.Package); moved != "" {
		named.Package = moved
	}
	return place{File: e.path, Line: e.line(around.Pos()), EndLine: e.line(around.End()), Symbol: named,
		Module: e.module(), Declaration: declared, Successors: slices.Compact(successors),
		OldDeclaration: declarationText(e.old), NewDeclaration: declarationText(e.found.object), Note: e.found.last.note(),
		IsSure: e.isSilent || (isGone && !e.isOptional)}
}

func (s site) asCalleeOrNil() *ast.CallExpr {
	if len(s.nodes) < 2 {
		return nil
	}
	return s.asCallee()
}

// fullName gives the path of a successor's package, where that is another one.
func fullName(object types.Object, lost symbol) string {
	if isTopLevel(object) && object.Pkg().Path() != lost.Package {
		return object.Pkg().Path() + "." + object.Name()
	}
	return nameOf(object)
}

func declarationText(object types.Object) string {
	if object == nil {
		return ""
	}
	text := types.ObjectString(object, func(of *types.Package) string {
		if of == object.Pkg() {
			return ""
		}
		return of.Name()
	})
	return strings.TrimPrefix(text, "field ")
}
