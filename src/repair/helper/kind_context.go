// A new context.Context.

package main

import (
	"errors"
	"go/ast"
	"go/types"
	"slices"
)

func isContext(t types.Type) bool {
	return asPointer(t) == nil && isNamed(t, "context", "Context")
}

// differsAtMostInContext tells whether a signature is the old one, or that with a context or options more.
func (r *run) differsAtMostInContext(old, new *types.Signature) bool {
	r.pairTypeParameters(old, new)
	before, after := variables(old.Params()), variables(new.Params())
	if len(after) > len(before) && isContext(after[0].Type()) {
		after = after[1:]
	}
	if len(after) > len(before) && new.Variadic() && !old.Variadic() {
		after = after[:len(after)-1]
	}
	fits := func(old, new *types.Var) bool { return r.fits(old.Type(), new.Type()) }
	return slices.EqualFunc(before, after, fits) && types.Identical(r.translateAll(old.Results()), new.Results())
}

// contextAt gives the context to pass in a call.
func (e *repair) contextAt(call site) (string, error) {
	for index := len(call.nodes) - 1; index > 0; index-- {
		// What runs later may outlive the context, and ran to its end before.
		if isPutOff(call.nodes[index:]) {
			break
		}
		signature, _ := asFunction(call.nodes[index])
		if signature == nil {
			continue
		}
		inScope := call.variablesOf(call.nodes[index])
		if text, err := e.contextOf(signature, inScope); text != "" || err != nil {
			e.likely("it takes a context now, and one is in scope")
			return text, err
		}
		if !runsWithin(site{call.draft, call.nodes[:index+1]}) {
			break
		}
	}
	e.likely("it takes a context now, and none is at hand")
	return call.qualifier("context") + "TODO()", nil
}

// variablesOf gives those of a function's variables that are visible at the site, the innermost first.
func (s site) variablesOf(function ast.Node) []*types.Var {
	var found []*types.Var
	at := s.node().Pos()
	for scope := s.scopeAt(at); scope != nil; scope = scope.Parent() {
		for _, name := range scope.Names() {
			variable, isVariable := scope.Lookup(name).(*types.Var)
			isInside := isVariable && function.Pos() <= variable.Pos() && variable.Pos() < function.End()
			if isInside && s.visible(name, at) == variable {
				found = append(found, variable)
			}
		}
	}
	return found
}

// contextOf gives the context that one function has, or "".
func (e *repair) contextOf(signature *ast.FuncType, inScope []*types.Var) (string, error) {
	contexts := slices.DeleteFunc(slices.Clone(inScope), func(variable *types.Var) bool {
		return !isContext(variable.Type()) || !e.isLive(variable)
	})
	if usual := slices.IndexFunc(contexts, func(variable *types.Var) bool { return variable.Name() == "ctx" }); usual >= 0 {
		contexts = contexts[usual : usual+1]
	}
	if len(contexts) > 1 {
		return "", errors.New("it takes a context now, and several are in scope")
	}
	if len(contexts) == 1 {
		e.reads = append(e.reads, contexts[0])
		return contexts[0].Name(), nil
	}
	if name := e.nameBlankContext(signature); name != "" {
		return name, nil
	}
	for _, variable := range inScope {
		isParameter := signature.Params.Pos() <= variable.Pos() && variable.Pos() < signature.Params.End()
		if isParameter && isNamed(variable.Type(), "net/http", "Request") && !e.isComparedWithNil(variable) {
			return variable.Name() + ".Context()", nil
		}
	}
	return "", nil
}

// nameBlankContext gives a name to a context parameter that has none, or that a repair adds.
func (e *repair) nameBlankContext(signature *ast.FuncType) string {
	name := e.contextName(signature)
	if e.run.gainsContext[signature] {
		if !e.run.usedContexts[signature] {
			e.run.usedContexts[signature], e.run.hasLearned = true, true
		}
		return name
	}
	for _, field := range signature.Params.List {
		if !isContext(e.typeOf(field.Type)) {
			continue
		}
		if len(field.Names) == 0 {
			e.nameAllParameters(signature, field, name)
			return name
		}
		if field.Names[0].Name == "_" {
			e.replace(field.Names[0], name)
			return name
		}
	}
	return ""
}

// contextName is the same for all calls in one function.
func (s site) contextName(signature *ast.FuncType) string {
	function := s.nodes[slices.IndexFunc(s.nodes, func(node ast.Node) bool { return hasSignature(node, signature) })]
	for _, name := range []string{"ctx", "callCtx"} {
		if !contains(function, func(node ast.Node) bool { other, _ := node.(ast.Expr); return isName(other, name) }) {
			return name
		}
	}
	return "outerCtx"
}

func hasSignature(node ast.Node, signature *ast.FuncType) bool {
	own, _ := asFunction(node)
	return own == signature
}

func (e *repair) nameAllParameters(signature *ast.FuncType, named *ast.Field, name string) {
	for _, field := range signature.Params.List {
		if field == named {
			e.replace(field, name+" "+quote(field))
		} else {
			e.replace(field, "_ "+quote(field))
		}
	}
}
