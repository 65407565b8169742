// An alias, or a function, constant or variable that only forwards. The body counts, whatever a note says.

package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// forwardedBy gives the successor that a declaration hands on to, or nil.
func (r *run) forwardedBy(lost loss, forwarder *declaration) *successor {
	if forwarder == nil || forwardedExpression(forwarder) == nil || !forwarder.isSameEverywhere() {
		return nil
	}
	found := r.targetOf(lost, forwarder)
	if found == nil {
		return nil
	}
	found.isForwarded, found.isCertain, found.last = true, true, forwarder
	for _, target := range found.targets() {
		isReordered, isReshaped := r.compareTarget(forwarder, target)
		if isReordered {
			why := "the function that it forwarded to has its parameters in another order now"
			return &successor{candidates: []types.Object{target}, last: forwarder, why: why}
		}
		found.isCertain = found.isCertain && !isReshaped
	}
	return found
}

func (r *run) targetOf(lost loss, forwarder *declaration) *successor {
	var plain *successor
	if target, isPlain := r.plainTarget(forwarder); isPlain && target.isPublic() {
		if new := r.lookup(lost, target); new != nil {
			// A method with a value receiver has handed a copy on.
			changesCaller := hasPointerReceiver(new) && !hasPointerReceiver(lost.old)
			if !isOfLikeKind(lost.old, new) || changesCaller || r.isDetachedCopy(forwarder, target, new) {
				return nil
			}
			plain = &successor{object: new, evidence: r.forwardingText(forwarder, fullName(new, forwarder.symbol))}
			if kindOf(lost.old) == token.TYPE || r.isSame(lost.old.Type(), new.Type()) {
				return plain
			}
		}
	}
	if made := r.templateOf(lost, forwarder); made != nil {
		return &successor{template: made, evidence: r.forwardingText(forwarder, made.summary())}
	}
	if forwarder.release == newSide {
		return nil
	}
	// The target has changed since, and each use is fitted to it.
	return plain
}

func (r *run) forwardingText(forwarder *declaration, target string) string {
	verb := "only forwards to"
	if _, isType := forwarder.node.(*ast.TypeSpec); isType {
		verb = "is an alias of"
	}
	return "in " + r.whereText(forwarder) + " it " + verb + " " + target
}

// forwardedBack finds a new name that began as a forwarder to the old one.
func (r *run) forwardedBack(lost loss) *successor {
	if lost.last == nil || lost.last.release == oldSide {
		return nil
	}
	var found []types.Object
	for _, arrival := range r.arrivals(lost) {
		if then := r.declarationOf(lost.last.release, lost.symbol.sibling(arrival.Name())); then != nil {
			target, isPlain := r.plainTarget(then)
			if isPlain && target == lost.symbol && r.hasSameType(lost.old, arrival) {
				found = append(found, arrival)
			}
		}
	}
	evidence := "in " + r.whereText(lost.last) + " the new name only forwards to it"
	return theOnly(found, successor{isCertain: true, evidence: evidence})
}

// forwardedExpression gives the one expression that a declaration consists of, or nil.
func forwardedExpression(d *declaration) ast.Expr {
	function := d.function()
	if function == nil {
		return d.value
	}
	if len(function.Body.List) != 1 {
		return nil
	}
	switch statement := function.Body.List[0].(type) {
	case *ast.ReturnStmt:
		if len(statement.Results) == 1 {
			return unparen(statement.Results[0])
		}
	case *ast.ExprStmt:
		return unparen(statement.X)
	}
	return nil
}

// plainTarget gives the symbol for which a declaration is only another name.
func (r *run) plainTarget(d *declaration) (target symbol, isPlain bool) {
	named := forwardedExpression(d)
	function := d.function()
	if function == nil {
		return r.symbolNamedBy(d, named)
	}
	call, isCall := named.(*ast.CallExpr)
	if !isCall || !passesAllOn(function.Type, call) {
		return symbol{}, false
	}
	if function.Recv == nil {
		if slices.Contains(parameterNames(function.Type.Params), firstName(call.Fun)) {
			return symbol{}, false
		}
		return r.symbolNamedBy(d, call.Fun)
	}
	method, isSelector := call.Fun.(*ast.SelectorExpr)
	if !isSelector || !isName(method.X, parameterNames(function.Recv)[0]) {
		return symbol{}, false
	}
	return d.symbol.sibling(method.Sel.Name), true
}

// symbolNamedBy reads `Name` or `pkg.Name` in the file of a declaration.
func (r *run) symbolNamedBy(in *declaration, expression ast.Expr) (symbol, bool) {
	switch expression := expression.(type) {
	case *ast.Ident:
		return symbol{Package: in.symbol.Package, Name: expression.Name}, types.Universe.Lookup(expression.Name) == nil
	case *ast.SelectorExpr:
		if qualifier, isName := expression.X.(*ast.Ident); isName {
			path := r.importedAs(in, qualifier.Name)
			return symbol{Package: path, Name: expression.Sel.Name}, path != ""
		}
	}
	return symbol{}, false
}

// passesAllOn tells whether the arguments of a call are just the function's parameters.
func passesAllOn(function *ast.FuncType, call *ast.CallExpr) bool {
	names := parameterNames(function.Params)
	if len(names) != len(call.Args) || isVariadic(function) != call.Ellipsis.IsValid() {
		return false
	}
	for index, name := range names {
		if !isName(call.Args[index], name) {
			return false
		}
	}
	return true
}

// parameterNames has "_" for a parameter without a name.
func parameterNames(list *ast.FieldList) []string {
	var names []string
	for _, field := range list.List {
		if len(field.Names) == 0 {
			names = append(names, "_")
		}
		for _, name := range field.Names {
			names = append(names, name.Name)
		}
	}
	return names
}

func isVariadic(function *ast.FuncType) bool {
	list := function.Params.List
	if len(list) == 0 {
		return false
	}
	_, isEllipsis := list[len(list)-1].Type.(*ast.Ellipsis)
	return isEllipsis
}

// firstName gives the `x` of `x` or `x.y.z`, or "".
func firstName(expression ast.Expr) string {
	switch expression := unparen(expression).(type) {
	case *ast.Ident:
		return expression.Name
	case *ast.SelectorExpr:
		return firstName(expression.X)
	}
	return ""
}
