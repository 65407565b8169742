// A callback, or a method of an interface that the project implements, that has a new parameter.

package main

import (
	"errors"
	"go/ast"
	"go/types"
	"slices"
)

// newParameters pairs the parameters of a callback. It fails unless the old ones are all there, as they were.
func (r *run) newParameters(old, new *types.Signature) (*pairing, error) {
	isNever := func(types.Type, types.Type) bool { return false }
	pairs := r.pair(variables(old.Params()), variables(new.Params()), isNever)
	isKept := len(pairs.gone()) == 0 && pairs.isInOrder() && !pairs.isUnclear && (new.Variadic() || !old.Variadic())
	if !isKept || !types.Identical(r.translateAll(old.Results()), new.Results()) {
		return nil, errors.New("the project's function has to become " + shortType(new))
	}
	return pairs, nil
}

func (r *run) canAccept(old, new *types.Signature) bool {
	if old == nil || new == nil {
		return false
	}
	_, err := r.newParameters(old, new)
	return err == nil
}

// acceptIn makes the function that a value names, or is, take the new parameters.
func (e *repair) acceptIn(value site, old, new *types.Signature) error {
	if _, err := e.run.newParameters(old, new); err != nil || e.isConstant(value.expression()) {
		return err
	}
	if literal, isLiteral := unparen(value.expression()).(*ast.FuncLit); isLiteral {
		if e.accepted[literal] {
			return nil
		}
		e.accepted[literal] = true
		e.focus = literal.Type
		return e.addParameters(value.down(literal), literal.Type, old, new)
	}
	if function, isFunction := e.info.Uses[lastName(value.expression())].(*types.Func); isFunction && e.run.isOwn(function) {
		e.run.changeOwn(function, &ownChange{e.cause, function.Name(), old, new})
	}
	return nil
}

// implement looks at a value of the project's own type that is handed over as an interface.
func (s site) implement(wanted *types.Named) {
	given := namedOf(s.typeOf(s.expression()))
	if given == nil || types.IsInterface(given) || !s.run.isOwn(given.Obj()) {
		return
	}
	for _, method := range membersOf(wanted) {
		owner := wanted
		if s.run.isOwn(wanted.Obj()) {
			owner = receiverOf(method)
		}
		own, isMethod := memberOf(given, method.Name()).(*types.Func)
		if owner == nil || !s.run.mayHaveChanged(owner.Obj()) || !isMethod || !s.run.isOwn(own) {
			continue
		}
		why := cause{memberSymbol(owner, method.Name()), method, s.run.successorOfMember(owner, method)}
		if why.found.object != nil {
			s.begin(why).implementWith(own)
		}
	}
	s.noteNewMethods(wanted, given)
}

func (e *repair) implementWith(own *types.Func) {
	old, new := signatureOf(own.Type()), signatureOf(e.found.object.Type())
	if new == nil || (e.found.isUnchanged && e.run.isSame(old, new)) {
		return
	}
	// The interface's names tell more than those that the project has chosen.
	old = signatureOf(e.old.Type())
	if _, err := e.run.newParameters(old, new); err != nil {
		e.end(err)
		return
	}
	e.run.changeOwn(own, &ownChange{e.cause, e.found.object.Name(), old, new})
}

// noteNewMethods tells of the methods that the project would have to write.
func (s site) noteNewMethods(wanted, given *types.Named) {
	if !s.run.mayHaveChanged(wanted.Obj()) {
		return
	}
	for _, method := range membersOf(s.run.translate(wanted)) {
		if memberOf(wanted, method.Name()) == nil && memberOf(given, method.Name()) == nil {
			found := &successor{object: method, isUnchanged: true}
			s.begin(cause{memberSymbol(wanted, method.Name()), nil, found}).end(errors.New("the interface has a new method"))
		}
	}
}

func (e *repair) addParameters(function site, signature *ast.FuncType, old, new *types.Signature) error {
	pairs, err := e.run.newParameters(old, new)
	if err != nil {
		return err
	}
	list := signature.Params.List
	// waiting has the text of the parameters that come before the next old one.
	waiting := ""
	for index, from := range pairs.from {
		if from >= 0 {
			if waiting != "" {
				field := fieldStartingAt(list, from)
				if field == nil {
					return errors.New("a new parameter comes between two that share their type")
				}
				e.replace(field, waiting+quote(field))
			}
			waiting = ""
			continue
		}
		if holdsErrors(pairs.new[index].Type()) && !isAskedForValue(new) {
			return errors.New("the new parameter " + describe(pairs.new[index]) + " has to be dealt with")
		}
		if !isSpellable(pairs.new[index].Type()) {
			return errors.New("the project cannot name the type of the new parameter " + describe(pairs.new[index]))
		}
		e.likely("it gets the new parameter " + describe(pairs.new[index]))
		waiting += e.newParameter(function, signature, new, index) + ", "
	}
	switch last := len(list) - 1; {
	case waiting == "":
	case last < 0:
		e.replace(signature.Params, "("+waiting[:len(waiting)-2]+")")
	default:
		e.replace(list[last], quote(list[last])+", "+waiting[:len(waiting)-2])
	}
	return nil
}

// isAskedForValue tells whether a callback only computes something, such as a delay. An error that any other
// gets is for it to deal with.
func isAskedForValue(callback *types.Signature) bool {
	results := variables(callback.Results())
	return len(results) > 0 && !slices.ContainsFunc(results, func(result *types.Var) bool {
		return holdsErrors(result.Type()) || isBool(result.Type())
	})
}

// fieldStartingAt gives the field whose first name is the parameter at this position, or nil.
func fieldStartingAt(list []*ast.Field, position int) *ast.Field {
	for _, field := range list {
		if position == 0 {
			return field
		}
		position -= max(len(field.Names), 1)
	}
	return nil
}

// newParameter is blank, unless it is a context that the function passes on.
func (e *repair) newParameter(function site, signature *ast.FuncType, new *types.Signature, index int) string {
	parameter := new.Params().At(index)
	spelled := e.spell(parameter.Type())
	if new.Variadic() && index == new.Params().Len()-1 {
		spelled = "..." + e.spell(elementOf(parameter))
	}
	if slices.ContainsFunc(signature.Params.List, func(field *ast.Field) bool { return len(field.Names) == 0 }) {
		return spelled
	}
	if isContext(parameter.Type()) && !e.run.gainsContext[signature] {
		e.run.gainsContext[signature], e.run.hasLearned = true, true
	}
	if isContext(parameter.Type()) && e.run.usedContexts[signature] {
		return function.contextName(signature) + " " + spelled
	}
	return "_ " + spelled
}
