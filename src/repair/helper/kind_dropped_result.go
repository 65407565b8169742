// A result that is gone. An error that is gone is one that is always nil.

package main

import (
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

func (r *receiving) dropResults(gone []int) error {
	for _, result := range gone {
		r.likely("its result " + describe(r.pairs.old[result]) + " is gone")
		if isError(r.pairs.old[result].Type()) && r.reportsErrorsOtherwise() {
			return errors.New("its error is now reported in another way")
		}
	}
	if statement, isReturned := r.at.parent().(*ast.ReturnStmt); isReturned && len(statement.Results) == 1 {
		return r.returnNil(statement, gone)
	}
	if r.statement == nil {
		return errors.New("a result that the project uses is gone")
	}
	var kept []ast.Expr
	var lostError *ast.Ident
	for index, target := range r.statement.Lhs {
		name, isIdentifier := target.(*ast.Ident)
		switch {
		case !slices.Contains(gone, index):
			kept = append(kept, target)
		case isName(target, "_"):
		case isIdentifier && isError(r.pairs.old[index].Type()) && lostError == nil:
			lostError = name
		default:
			return errors.New("a result that the project uses is gone")
		}
	}
	r.focus = r.statement
	if lostError == nil {
		r.assignOnly(kept)
		return nil
	}
	return r.dropError(lostError, kept)
}

// reportsErrorsOtherwise tells whether the package, or a type in the signature, has gained something like Err.
func (r *receiving) reportsErrorsOtherwise() bool {
	owners := slices.Clone(r.pairs.old)
	if receiver := signatureOf(r.old.Type()).Recv(); receiver != nil {
		owners = append(owners, receiver)
	}
	home := r.symbol.Package
	for _, name := range []string{"Err", "Error", "Errors", "LastError"} {
		come := r.run.new.lookup(r.run.newPath(home), name)
		if come != nil && kindOf(come) != token.TYPE && r.run.old.lookup(home, name) == nil {
			return true
		}
		for _, owner := range owners {
			if memberOf(owner.Type(), name) == nil && memberOf(r.run.translate(owner.Type()), name) != nil {
				return true
			}
		}
	}
	return false
}

func (r *receiving) returnNil(statement *ast.ReturnStmt, gone []int) error {
	last := len(r.pairs.old) - 1
	if !slices.Equal(gone, []int{last}) || !isError(r.pairs.old[last].Type()) || last > 1 || r.at.up().siblings() == nil {
		return errors.New("a result that the project returns is gone")
	}
	r.focus = statement
	if last == 0 {
		r.replace(statement, quote(r.at.node())+r.indented(statement, "\nreturn nil"))
	} else {
		r.replace(statement, quote(statement)+", nil")
	}
	return nil
}

// assignOnly leaves these targets in the assignment.
func (r *receiving) assignOnly(kept []ast.Expr) {
	text := ""
	if slices.ContainsFunc(kept, func(target ast.Expr) bool { return !isName(target, "_") }) {
		var quotes []string
		for _, target := range kept {
			quotes = append(quotes, quote(target))
		}
		text = strings.Join(quotes, ", ") + " = "
		if slices.ContainsFunc(kept, r.isDeclared) {
			text = strings.Join(quotes, ", ") + " := "
		}
	}
	r.replaceRange(r.statement.Pos(), r.statement.Rhs[0].Pos(), text)
}

func (r *receiving) dropError(name *ast.Ident, kept []ast.Expr) error {
	variable, statement := r.info.ObjectOf(name), r.at.up()
	end := r.statement.End()
	if branch, isHead := statement.parent().(*ast.IfStmt); isHead {
		statement, end = statement.up(), branch.End()
		if !r.isCheckOf(variable, branch) || statement.siblings() == nil || slices.ContainsFunc(kept, r.isDeclared) {
			return errors.New("its error is gone, and the code that checks it does more")
		}
		r.replace(branch, quote(r.statement)+r.commentsIn(branch, r.statement.End()))
		r.focus = branch
	} else if check := r.checkAfter(statement, variable); check != nil {
		end = check.End()
		r.remove(check)
		r.focus = &ast.BadStmt{From: r.statement.Pos(), To: end}
	}
	if statement.siblings() == nil {
		return errOrder
	}
	r.assignOnly(kept)
	r.keepErrorNil(name, statement, end)
	return nil
}

// remove takes a statement out, and leaves its comments.
func (r *receiving) remove(statement ast.Stmt) {
	if comments := r.commentsIn(statement, statement.Pos()); comments != "" {
		r.replace(statement, strings.TrimLeft(comments, "\n\t "))
	} else {
		r.patches = append(r.patches, r.deletion(statement.Pos(), statement.End()))
	}
}

// commentsIn gives those of a statement from this position on, each after a line break.
func (r *receiving) commentsIn(statement ast.Stmt, start token.Pos) string {
	text := ""
	for _, group := range r.syntax.Comments {
		for _, comment := range group.List {
			if start <= comment.Pos() && comment.Pos() < statement.End() {
				text += r.indented(statement, "\n") + quote(comment)
			}
		}
	}
	return text
}

// addAfter puts a line right after a statement.
func (r *receiving) addAfter(statement ast.Node, line string) {
	end := r.endOfComment(statement.End())
	r.replaceRange(end, end, r.indented(statement, "\n"+line))
}

// isCheckOf tells whether the statement is `if err != nil { … }` and no more.
func (r *receiving) isCheckOf(variable types.Object, branch *ast.IfStmt) bool {
	test, isTest := branch.Cond.(*ast.BinaryExpr)
	if !isTest || test.Op != token.NEQ || branch.Else != nil || !r.info.Types[test.Y].IsNil() {
		return false
	}
	name, isIdentifier := test.X.(*ast.Ident)
	return isIdentifier && r.info.Uses[name] == variable
}

func (r *receiving) checkAfter(statement site, variable types.Object) *ast.IfStmt {
	list := statement.siblings()
	next := slices.Index(list, ast.Stmt(r.statement)) + 1
	if next == 0 || next == len(list) {
		return nil
	}
	if branch, isIf := list[next].(*ast.IfStmt); isIf && branch.Init == nil && r.isCheckOf(variable, branch) {
		return branch
	}
	return nil
}

// keepErrorNil gives the code after this position the variable that it had, with the value nil.
func (r *receiving) keepErrorNil(name *ast.Ident, statement site, end token.Pos) {
	variable := r.info.ObjectOf(name)
	later := r.usesAfter(variable, end)
	if !r.isDeclared(name) {
		isLocal := statement.statementScope() == variable.Parent()
		isNeedless := r.isOverwrittenNext(variable, end, statement.siblings()) && (isLocal || len(later) > 0)
		if !isNeedless && r.holdsValue(variable, r.statement.Pos()) {
			r.addAfter(statement.node(), name.Name+" = nil")
		}
		return
	}
	if len(later) > 0 && !r.declareLater(later, statement.siblings()) {
		r.addAfter(statement.node(), "var "+name.Name+" error")
	}
}

// declareLater has the next assignments declare the variable, and tells whether that covers all its uses.
func (r *receiving) declareLater(uses []*ast.Ident, statements []ast.Stmt) bool {
	var assignments []*ast.AssignStmt
	for len(uses) > 0 {
		assignment := r.written[uses[0]]
		if assignment == nil || (len(uses) > 1 && uses[1].Pos() < assignment.End()) || !r.canDeclare(assignment, uses[0]) {
			return false
		}
		assignments = append(assignments, assignment)
		if slices.Contains(statements, ast.Stmt(assignment)) {
			break
		}
		head := slices.IndexFunc(statements, func(statement ast.Stmt) bool {
			branch, isIf := statement.(*ast.IfStmt)
			return isIf && branch.Init == assignment
		})
		if head < 0 {
			return false
		}
		uses = r.usesAfter(r.info.Uses[uses[0]], statements[head].End())
	}
	for _, assignment := range assignments {
		r.replaceRange(assignment.TokPos, assignment.TokPos+token.Pos(len(assignment.Tok.String())), ":=")
	}
	return true
}

// canDeclare tells whether the assignment would declare just this error with `:=`, or does so already.
func (r *receiving) canDeclare(assignment *ast.AssignStmt, name *ast.Ident) bool {
	assigned := r.typeOf(assignment.Rhs[0])
	index := slices.Index(assignment.Lhs, ast.Expr(name))
	if tuple, isTuple := assigned.(*types.Tuple); isTuple {
		assigned = tuple.At(index).Type()
	} else {
		assigned = r.naturalType(assignment.Rhs[min(index, len(assignment.Rhs)-1)])
	}
	isAlone := !slices.ContainsFunc(assignment.Lhs, func(target ast.Expr) bool { return target != name && !isName(target, "_") })
	return isError(assigned) && (isAlone || assignment.Tok == token.DEFINE)
}
