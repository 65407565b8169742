package main

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
)

// A unit is a package of the project, checked in full with the old releases.
type unit struct {
	checked   *types.Package
	info      *types.Info
	positions *token.FileSet
	files     []*file
	// errors are those that it has with the old releases, as where a person has begun to adapt it.
	errors []token.Pos
	// uses has the identifiers that refer to each variable, in the order of the source.
	uses map[types.Object][]*ast.Ident
	// written has the identifiers that are assigned to with = or :=.
	written map[*ast.Ident]*ast.AssignStmt
}

type file struct {
	*unit
	path, text string
	syntax     *ast.File
	lines      *token.File
}

func (r *run) unitAt(position int) *unit {
	listed := r.Units[position]
	if known := r.library.units[listed.Key]; known != nil {
		return known
	}
	u := &unit{positions: token.NewFileSet(), info: newInfo()}
	var trees []*ast.File
	for _, source := range r.host.filesOfUnit(position) {
		mode := parser.ParseComments | parser.SkipObjectResolution
		if tree, err := parser.ParseFile(u.positions, source.Path, source.Text, mode); err == nil {
			trees = append(trees, tree)
			u.files = append(u.files, &file{u, source.Path, source.Text, tree, u.positions.File(tree.Package)})
		}
	}
	path, imports := listed.Path, importer{side: r.old}
	if listed.IsExternalTest {
		path, imports.tested = path+"_test", path
	}
	config := r.old.config(imports, func(err error) {
		if typed := (types.Error{}); errors.As(err, &typed) {
			u.errors = append(u.errors, typed.Pos)
		}
	})
	config.GoVersion = listed.Language
	u.checked, _ = config.Check(path, u.positions, trees, u.info)
	u.indexVariables(trees)
	r.library.units[listed.Key] = u
	return u
}

func newInfo() *types.Info {
	return &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Instances: map[*ast.Ident]types.Instance{},
		Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Implicits: map[ast.Node]types.Object{}, Selections: map[*ast.SelectorExpr]*types.Selection{},
		Scopes: map[ast.Node]*types.Scope{},
	}
}

func (u *unit) indexVariables(trees []*ast.File) {
	u.uses, u.written = map[types.Object][]*ast.Ident{}, map[*ast.Ident]*ast.AssignStmt{}
	visit := func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.Ident:
			if variable, isVariable := u.info.Uses[node].(*types.Var); isVariable && !variable.IsField() {
				u.uses[variable] = append(u.uses[variable], node)
			}
		case *ast.AssignStmt:
			for _, target := range node.Lhs {
				if name, isName := target.(*ast.Ident); isName && isPlainAssignment(node) {
					u.written[name] = node
				}
			}
		}
		return true
	}
	for _, tree := range trees {
		ast.Inspect(tree, visit)
	}
}

func isPlainAssignment(assignment *ast.AssignStmt) bool {
	return assignment.Tok == token.ASSIGN || assignment.Tok == token.DEFINE
}

// usesAfter gives the uses of a variable from this position on.
func (u *unit) usesAfter(variable types.Object, position token.Pos) []*ast.Ident {
	uses := u.uses[variable]
	first := slices.IndexFunc(uses, func(use *ast.Ident) bool { return use.Pos() >= position })
	if first < 0 {
		return nil
	}
	return uses[first:]
}

// typeOf never gives nil.
func (u *unit) typeOf(expression ast.Expr) types.Type {
	if found := u.info.TypeOf(expression); found != nil {
		return found
	}
	return types.Typ[types.Invalid]
}

func (f *file) offset(position token.Pos) int {
	return f.lines.Offset(position)
}

func (f *file) line(position token.Pos) int {
	return f.lines.PositionFor(position, false).Line
}

func (f *file) hasComment(start, end token.Pos) bool {
	return slices.ContainsFunc(f.syntax.Comments, func(group *ast.CommentGroup) bool {
		return start <= group.Pos() && group.Pos() < end
	})
}
