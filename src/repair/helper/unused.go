package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// unusedVariables deals with the local variables whose last reader a repair has removed, which go refuses.
func (r *renderer) unusedVariables() []*patch {
	var patches []*patch
	walk(r.syntax, func(nodes []ast.Node) {
		statement := site{r.draft, nodes}
		if len(nodes) < 3 || statement.siblings() == nil {
			return
		}
		names, values := declaredBy(statement.node())
		for _, name := range names {
			variable, _ := r.info.Defs[name].(*types.Var)
			if variable == nil || !r.survives(name) || !r.hasLostItsReaders(variable) {
				continue
			}
			isNeedless := len(names) == 1 && !slices.ContainsFunc(r.uses[variable], r.nameSurvives) &&
				!slices.ContainsFunc(values, func(value ast.Expr) bool { return !r.isConstant(value) })
			if node := statement.node(); isNeedless {
				patches = append(patches, r.deletion(node.Pos(), node.End()))
			} else {
				end := r.endOfComment(node.End())
				patches = append(patches, &patch{start: end, end: end, text: r.indented(node, "\n_ = "+name.Name)})
			}
		}
	})
	return patches
}

func (r *renderer) nameSurvives(name *ast.Ident) bool {
	return r.survives(name)
}

func (r *renderer) hasLostItsReaders(variable *types.Var) bool {
	readers := slices.DeleteFunc(slices.Clone(r.uses[variable]), func(use *ast.Ident) bool { return r.written[use] != nil })
	return len(readers) > 0 && !slices.ContainsFunc(readers, r.nameSurvives) && !r.isPassedOn(variable)
}

// isPassedOn tells whether a repair has given the variable a new reader.
func (d *draft) isPassedOn(variable *types.Var) bool {
	return slices.ContainsFunc(d.repairs, func(made *repair) bool { return slices.Contains(made.reads, variable) })
}

// declaredBy gives the names and the values of `a, b := …` or of a lone `var a, b = …`.
func declaredBy(statement ast.Node) (names []*ast.Ident, values []ast.Expr) {
	switch statement := statement.(type) {
	case *ast.AssignStmt:
		if statement.Tok != token.DEFINE {
			return nil, nil
		}
		for _, target := range statement.Lhs {
			names = append(names, lastName(target))
		}
		return names, statement.Rhs
	case *ast.DeclStmt:
		if specs := statement.Decl.(*ast.GenDecl).Specs; len(specs) == 1 {
			if spec, isValue := specs[0].(*ast.ValueSpec); isValue {
				return spec.Names, spec.Values
			}
		}
	}
	return nil, nil
}

// endOfComment moves a position past a comment that follows it in its line.
func (f *file) endOfComment(end token.Pos) token.Pos {
	for _, group := range f.syntax.Comments {
		comment := group.List[0]
		if comment.Pos() >= end && f.line(comment.Pos()) == f.line(end) && isBlank(f.text[f.offset(end):f.offset(comment.Pos())]) {
			return comment.End()
		}
	}
	return end
}

func isBlank(text string) bool {
	return len(trimmedLines(text)) == 0
}
