package main

import (
	"errors"
	"go/ast"
	"go/types"
)

func (r *run) visitFile(source *file) *draft {
	d := &draft{file: source, run: r, accepted: map[*ast.FuncLit]bool{}, newNames: map[ast.Node][]string{}}
	walk(source.syntax, func(nodes []ast.Node) {
		at := site{d, nodes[:len(nodes):len(nodes)]}
		switch node := at.node().(type) {
		case *ast.Ident:
			at.visitName(node)
		case *ast.FuncDecl:
			at.changeDeclaration(node)
		case *ast.TypeAssertExpr:
			at.noteAssertion(node.Type)
		case *ast.CaseClause:
			at.noteAssertion(node.List...)
		}
		at.visitHandovers()
	})
	return d
}

func (s site) visitName(name *ast.Ident) {
	used := s.info.Uses[name]
	if used == nil || used.Pkg() == nil {
		return
	}
	// The site is the whole of `x.name`.
	if selector, isSelected := s.nodes[len(s.nodes)-2].(*ast.SelectorExpr); isSelected && selector.Sel == name {
		s.nodes = s.nodes[:len(s.nodes)-1]
	}
	s.noteAssignment(used)
	switch owner := s.ownerOf(used); {
	case isTopLevel(used) && s.run.mayHaveChanged(used):
		s.visitUse(cause{symbolOf(used), used, s.run.successorOf(used)})
	case owner != nil && s.run.mayHaveChanged(owner.Obj()):
		s.visitUse(cause{memberSymbol(owner, used.Name()), used, s.run.successorOfMember(owner, used)})
	case s.run.isOwn(used):
		s.visitOwn(used)
	}
}

// noteAssignment remembers the variables of dependencies that the project sets.
func (s site) noteAssignment(used types.Object) {
	_, isVariable := used.(*types.Var)
	if isVariable && isTopLevel(used) && s.isWritten() && !s.run.isOwn(used) && !s.run.assigned[symbolOf(used)] {
		s.run.assigned[symbolOf(used)], s.run.hasLearned = true, true
	}
}

// ownerOf gives the first type outside the project through which a field or a method is reached, or nil.
func (s site) ownerOf(member types.Object) *types.Named {
	if member.Parent() != nil || s.run.isOwn(member) {
		return nil
	}
	var owner types.Type
	var route []int
	if selector, isSelector := s.node().(*ast.SelectorExpr); isSelector && s.info.Selections[selector] != nil {
		owner, route = s.info.Selections[selector].Recv(), s.info.Selections[selector].Index()
	} else if _, isKey := s.parent().(*ast.KeyValueExpr); isKey {
		owner = s.typeOf(s.up().parent().(ast.Expr))
	} else {
		return nil
	}
	for step := 0; ; step++ {
		if named := namedOf(owner); named != nil && named.Obj().Pkg() != nil && !s.run.isOwn(named.Obj()) {
			return named
		}
		if step >= len(route)-1 || structOf(owner) == nil {
			// An interface of the project embeds it, or a type of the project is defined by the owner.
			return s.run.definingType(member)
		}
		owner = structOf(owner).Field(route[step]).Type()
	}
}

// definingType gives the type that declares a field or a method, or nil.
func (r *run) definingType(member types.Object) *types.Named {
	if receiver := receiverOf(member); receiver != nil {
		return receiver
	}
	for _, declared := range exported(member.Pkg()) {
		if _, isType := declared.(*types.TypeName); isType && memberOf(declared.Type(), member.Name()) == member {
			return namedOf(declared.Type())
		}
	}
	return nil
}

// visitUse looks at one use of a declaration whose package has changed.
func (s site) visitUse(why cause) {
	if why.found.isUnchanged && s.replaceDeprecated(why) {
		return
	}
	e := s.begin(why)
	if field, isField := why.old.(*types.Var); isField && field.IsField() && s.run.getterFor(e) != nil {
		e.end(e.callGetter())
		return
	}
	if !why.found.isFound() {
		e.end(errors.New(orElse(why.found.why, "nothing shows what takes its place")))
		return
	}
	e.end(e.useSuccessor())
}

func orElse(text, otherwise string) string {
	if text == "" {
		return otherwise
	}
	return text
}

// useSuccessor names the successor, and fits the use to it.
func (e *repair) useSuccessor() error {
	e.follows(e.found)
	if e.found.isForwarded {
		if err := e.checkForwarded(); err != nil {
			return err
		}
	} else if err := e.checkMovedVariable(); err != nil {
		return err
	}
	if e.found.template != nil {
		return e.inline(e.found.template)
	}
	if !e.found.isUnchanged {
		if err := e.rename(); err != nil {
			return err
		}
	} else if e.hadError() {
		return nil
	}
	switch e.old.(type) {
	case *types.TypeName:
		return e.checkLiteral()
	case *types.Const:
		return e.fitConstant()
	}
	if call := e.asCallee(); call != nil && signatureOf(e.old.Type()) != nil && signatureOf(e.found.object.Type()) != nil {
		return e.fitCall(e.up(), signatureOf(e.old.Type()), signatureOf(e.found.object.Type()))
	}
	return e.fitValue()
}

// visitOwn follows a change of the project's own declarations.
func (s site) visitOwn(used types.Object) {
	if renamed := s.run.renamedWithItsType(used); renamed != nil {
		embedded := s.run.embeddedTypeName(used.(*types.Var))
		e := s.begin(cause{symbolOf(embedded), embedded, renamed})
		e.follows(renamed)
		e.restsOn("an embedded field has the name of its type")
		e.end(e.renameEmbedded(renamed.object.Name()))
	}
	if function, isFunction := used.(*types.Func); isFunction {
		if change := s.run.ownChanges[function.Origin().FullName()]; change != nil {
			s.followOwnChange(change)
		}
	}
}
