package main

import (
	"errors"
	"go/ast"
	"go/types"
	"slices"
)

// An inlining puts a template in the place of one call.
type inlining struct {
	*repair
	template *template
	call     site
	// arguments has those of each parameter: one, or any number for a variadic one.
	arguments [][]ast.Expr
	// texts has what is written for an argument, where that is not its quote.
	texts map[ast.Expr]string
}

func (e *repair) inline(t *template) error {
	if contains(t.expression, func(node ast.Node) bool { return e.hidesPredeclared(t, node) }) {
		return errors.New("the project hides a name that the forwarder needs")
	}
	in := &inlining{repair: e, template: t, texts: map[ast.Expr]string{}}
	if t.aliased != nil {
		return in.inlineAlias()
	}
	call := e.asCallee()
	if call == nil {
		return errors.New("the function is used as a value, and its successor has another type")
	}
	in.call, e.focus = e.up(), call
	if err := in.bind(call); err != nil {
		return err
	}
	if err := in.keepOrder(); err != nil {
		return err
	}
	e.replace(call, in.text())
	return nil
}

func (e *repair) hidesPredeclared(t *template, node ast.Node) bool {
	name, isName := node.(*ast.Ident)
	if !isName || t.info.Uses[name] == nil || t.info.Uses[name].Parent() != types.Universe {
		return false
	}
	return e.visible(name.Name, e.node().Pos()) != t.info.Uses[name]
}

func (in *inlining) inlineAlias() error {
	if field, isField := in.parentField(); isField && len(field.Names) == 0 {
		if _, isStruct := in.nodes[slices.Index(in.nodes, ast.Node(field))-2].(*ast.StructType); isStruct {
			return errors.New("the type is embedded, and its successor would give the field another name")
		}
	}
	text := in.text()
	if in.asCallee() != nil && namedOf(in.template.aliased) != unalias(in.template.aliased) {
		text = "(" + text + ")"
	}
	in.replace(in.node(), text)
	return nil
}

// bind gives each parameter its arguments.
func (in *inlining) bind(call *ast.CallExpr) error {
	if !in.hasPlainArguments(call) {
		return errors.New("its arguments are the results of another call, or it is called through its type")
	}
	given := slices.Clone(call.Args)
	if in.template.hasReceiver {
		receiver := in.node().(*ast.SelectorExpr).X
		given = append([]ast.Expr{receiver}, given...)
	}
	for index := range in.template.parameters {
		if in.template.isVariadic && index == len(in.template.parameters)-1 {
			in.arguments = append(in.arguments, given[index:])
		} else {
			in.arguments = append(in.arguments, given[index:index+1])
		}
	}
	if instance, isGeneric := in.info.Instances[lastName(in.expression())]; isGeneric && !in.showsTypes(call, instance) {
		return errors.New("the arguments would not show the types with which the function was called")
	}
	if in.hasCommentBetween(call, given) {
		return errors.New("the edit would lose a comment")
	}
	if in.template.isVariadic && !call.Ellipsis.IsValid() && !in.onlySpreads(len(in.arguments)-1) {
		return errors.New("the forwarder uses its last arguments as a slice")
	}
	return nil
}

// showsTypes tells whether each argument of a generic function has the type of its parameter by itself.
func (in *inlining) showsTypes(call *ast.CallExpr, instance types.Instance) bool {
	for index, argument := range call.Args {
		wanted := parameterType(signatureOf(instance.Type), index, call.Ellipsis.IsValid())
		if !types.Identical(types.Default(in.naturalType(argument)), wanted) {
			return false
		}
	}
	return true
}

func (s site) hasPlainArguments(call *ast.CallExpr) bool {
	if selector, isSelector := unparen(call.Fun).(*ast.SelectorExpr); isSelector {
		if selection := s.info.Selections[selector]; selection != nil && selection.Kind() == types.MethodExpr {
			return false
		}
	}
	return !slices.ContainsFunc(call.Args, func(argument ast.Expr) bool {
		_, isTuple := s.typeOf(argument).(*types.Tuple)
		return isTuple
	})
}

// hasCommentBetween tells whether the whole has a comment outside these parts of it, which are in order.
func (f *file) hasCommentBetween(whole ast.Node, parts []ast.Expr) bool {
	start := whole.Pos()
	for _, part := range parts {
		if f.hasComment(start, part.Pos()) {
			return true
		}
		start = part.End()
	}
	return f.hasComment(start, whole.End())
}

// onlySpreads tells whether the template uses a parameter in no other way than as `p...`.
func (in *inlining) onlySpreads(parameter int) bool {
	isSpread := true
	walk(in.template.expression, func(nodes []ast.Node) {
		if in.template.parameterAt(nodes[len(nodes)-1]) == parameter {
			isSpread = isSpread && spreadIn(nodes) != nil
		}
	})
	return isSpread
}

// spreadIn gives the call of which the last node is the argument with the dots, or nil.
func spreadIn(nodes []ast.Node) *ast.CallExpr {
	if len(nodes) < 2 {
		return nil
	}
	call, isCall := nodes[len(nodes)-2].(*ast.CallExpr)
	if isCall && call.Ellipsis.IsValid() && call.Args[len(call.Args)-1] == nodes[len(nodes)-1] {
		return call
	}
	return nil
}
