// A new result. An error is returned where the caller can do that, and any other result is discarded.

package main

import (
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

func (r *receiving) takeNewResults(come []int) error {
	hasError := false
	for _, result := range come {
		wanted := r.pairs.new[result]
		switch {
		case isError(wanted.Type()) && !hasError:
			hasError = true
		case r.isNewError(result) || signatureOf(wanted.Type()) != nil || memberOf(wanted.Type(), "Close") != nil:
			return errors.New("its new result " + describe(wanted) + " has to be dealt with")
		case isBool(wanted.Type()) && r.couldPanic():
			return errors.New("its new result " + describe(wanted) + " may tell of what was a panic")
		default:
			r.likely("its new result " + describe(wanted) + " is discarded")
		}
	}
	if r.isIgnored() {
		return r.checkStatement()
	}
	if !hasError {
		return r.receive("", "")
	}
	r.likely("it returns an error now, which the caller hands on")
	if r.returnDirectly() {
		return nil
	}
	name := r.errorName()
	handling, err := r.handling(name)
	if err != nil {
		return err
	}
	return r.receive(name, "\nif "+name+" != nil {\n\t"+handling+"\n}")
}

func (r *receiving) couldPanic() bool {
	old := r.run.declarationOf(oldSide, r.symbol)
	return old.function() != nil && slices.Contains(old.tokens(old.function().Body), "panic")
}

// checkStatement deals with a call that compiles as it is. Once a repair touches it, it must not drop an error.
func (r *receiving) checkStatement() error {
	statement, isPlain := r.at.parent().(*ast.ExprStmt)
	if len(r.patches) == 0 || !isPlain {
		return nil
	}
	handling, err := r.handling("err")
	if err != nil {
		return err
	}
	if r.at.up().siblings() == nil {
		return errOrder
	}
	r.likely("it returns an error now, which the caller hands on")
	blanks := make([]string, len(r.pairs.old))
	for index := range blanks {
		blanks[index] = "_"
	}
	r.surround(statement, "if "+r.list(blanks, "err")+" := ", "; err != nil {\n\t"+handling+"\n}")
	return nil
}

// list gives the targets of all new results, from those of the old ones.
func (r *receiving) list(old []string, errorName string) string {
	var targets []string
	for index, from := range r.pairs.from {
		switch {
		case from >= 0:
			targets = append(targets, old[from])
		case r.isNewError(index):
			targets = append(targets, errorName)
		default:
			targets = append(targets, "_")
		}
	}
	return strings.Join(targets, ", ")
}

// receive adds the new results to the assignment, or else gives the call a statement of its own.
func (r *receiving) receive(errorName, check string) error {
	targets := r.targets()
	if len(targets) > 0 && (check == "" || (r.declares() && r.at.up().siblings() != nil)) {
		var quotes []string
		for _, target := range targets {
			quotes = append(quotes, quote(target))
		}
		r.replaceRange(targets[0].Pos(), targets[len(targets)-1].End(), r.list(quotes, errorName))
		r.focus = r.at.parent()
		if check != "" {
			end := r.endOfComment(r.statement.End())
			r.surround(&ast.BadStmt{From: r.statement.Pos(), To: end}, "", check)
		}
		return nil
	}
	statement, err := r.at.statementFor()
	if err != nil {
		return err
	}
	var names []string
	for _, result := range r.pairs.old {
		names = append(names, r.freshName(nameForValue(result)))
	}
	call := r.at.node()
	// The call is quoted before the statement, and replaced only inside that.
	r.patches = append(r.patches, &patch{start: call.Pos(), end: call.End(), text: strings.Join(names, ", "), within: statement})
	r.surround(statement, r.list(names, errorName)+" := "+quote(call)+check+"\n", "")
	return nil
}

// nameForValue takes the name of a result, or else the last word of its type.
func nameForValue(result *types.Var) string {
	if result.Name() != "" && result.Name() != "_" {
		return result.Name()
	}
	if isError(result.Type()) {
		return "err"
	}
	if named := namedOf(result.Type()); named != nil {
		if words := wordsOf(named.Obj().Name()); len(words) > 0 && token.IsIdentifier(words[len(words)-1]) {
			return words[len(words)-1]
		}
	}
	return "value"
}

// returnDirectly turns `return f(), nil` into `return f()`, and tells whether it could.
func (r *receiving) returnDirectly() bool {
	statement, isReturned := r.at.parent().(*ast.ReturnStmt)
	if !isReturned || len(statement.Results) != 2 || !slices.Equal(r.pairs.from, []int{0, -1}) {
		return false
	}
	call, last := statement.Results[0], statement.Results[1]
	results := r.at.resultTypes()
	// A nil pointer that is returned as an interface would not be nil there.
	if !r.info.Types[last].IsNil() || !isError(r.typeOf(results[1])) || r.hasComment(call.End(), last.End()) ||
		!r.run.isSame(r.typeOf(results[0]), r.pairs.new[0].Type()) {
		return false
	}
	r.replaceRange(call.End(), last.End(), "")
	r.focus = statement
	return true
}

// handling gives the statement that ends the function with an error.
func (r *receiving) handling(errorName string) (string, error) {
	signature, body := r.at.function()
	if body != nil && contains(body, r.isLaterRelease) {
		return "", errors.New("it returns an error now, and a return here would skip an unlock or a close")
	}
	if results := r.at.resultTypes(); len(results) > 0 && isError(r.typeOf(results[len(results)-1])) {
		var values []string
		for _, result := range results[:len(results)-1] {
			values = append(values, r.zeroValue(result))
		}
		return "return " + strings.Join(append(values, errorName), ", "), nil
	}
	if test := r.testOf(signature); test != "" {
		return test + ".Fatal(" + errorName + ")", nil
	}
	return "", errors.New("it returns an error now, which the caller cannot hand on")
}

// isLaterRelease tells whether the node frees something after the call that was there before it.
func (r *receiving) isLaterRelease(node ast.Node) bool {
	statement, isStatement := node.(*ast.ExprStmt)
	if !isStatement || statement.Pos() < r.at.node().End() {
		return false
	}
	call, isCall := statement.X.(*ast.CallExpr)
	if !isCall || lastName(call.Fun) == nil {
		return false
	}
	releases := strings.Fields("unlock runlock close done stop release cancel")
	held := firstName(call.Fun)
	if isName(call.Fun, "close") && len(call.Args) == 1 {
		held = firstName(call.Args[0])
	}
	return slices.Contains(releases, strings.ToLower(lastName(call.Fun).Name)) && r.visible(held, r.at.node().Pos()) != nil
}

// testOf gives the name of a function's *testing.T or the like, or "". A test hands an error on by failing.
func (r *receiving) testOf(signature *ast.FuncType) string {
	if signature == nil {
		return ""
	}
	for _, field := range signature.Params.List {
		t := r.typeOf(field.Type)
		isTest := isNamed(t, "testing", "T") || isNamed(t, "testing", "B") || isNamed(t, "testing", "TB")
		if isTest && len(field.Names) > 0 && r.visible(field.Names[0].Name, r.at.node().Pos()) == r.info.Defs[field.Names[0]] {
			return field.Names[0].Name
		}
	}
	return ""
}

func (r *receiving) zeroValue(of ast.Expr) string {
	t := r.typeOf(of)
	if _, isParameter := unalias(t).(*types.TypeParam); isParameter {
		return "*new(" + quote(of) + ")"
	}
	switch underlying := t.Underlying().(type) {
	case *types.Struct, *types.Array:
		return quote(of) + "{}"
	case *types.Basic:
		switch {
		case underlying.Info()&types.IsString != 0:
			return `""`
		case underlying.Info()&types.IsBoolean != 0:
			return "false"
		case underlying.Info()&types.IsNumeric != 0:
			return "0"
		}
	}
	return "nil"
}
