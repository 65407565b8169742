package main

import (
	"errors"
	"go/ast"
	"go/types"
	"slices"
	"strings"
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

// keepOrder has each argument evaluated once, in its old order, and before anything that the template calls.
func (in *inlining) keepOrder() error {
	evaluated, hasEarlyCall := in.evaluationOrder()
	var given, first []ast.Expr
	for _, arguments := range in.arguments {
		given = append(given, arguments...)
	}
	given = slices.DeleteFunc(given, in.isConstant)
	evaluated = slices.DeleteFunc(evaluated, in.isConstant)
	isInOrder := slices.Equal(given, evaluated) && !hasEarlyCall
	for _, argument := range given {
		isRepeated := count(evaluated, argument) > 1 && !in.canRepeat(argument)
		if isRepeated || (in.hasEffect(argument) && !isInOrder) {
			first = append(first, argument)
		}
	}
	names, err := in.evaluateFirst(in.call, first, func(argument ast.Expr) bool { return count(evaluated, argument) > 0 })
	in.texts = names
	return err
}

func count(list []ast.Expr, wanted ast.Expr) int {
	return len(list) - len(slices.DeleteFunc(slices.Clone(list), func(item ast.Expr) bool { return item == wanted }))
}

// evaluationOrder gives the arguments as the template evaluates them. hasEarlyCall says that it calls a
// function before one of them, or may skip one.
func (in *inlining) evaluationOrder() (evaluated []ast.Expr, hasEarlyCall bool) {
	var seen []ast.Node
	checked := &unit{info: in.template.info}
	walk(in.template.expression, func(nodes []ast.Node) {
		node := nodes[len(nodes)-1]
		if checked.isEffect(node) {
			seen = append(seen, node)
		}
		parameter := in.template.parameterAt(node)
		if parameter < 0 {
			return
		}
		evaluated = append(evaluated, in.arguments[parameter]...)
		for _, call := range seen {
			hasEarlyCall = hasEarlyCall || call.End() <= node.Pos()
		}
		for index := 1; index < len(nodes); index++ {
			hasEarlyCall = hasEarlyCall || !runsAtOnce(nodes[index], nodes[index-1])
		}
	})
	return evaluated, hasEarlyCall
}

// text writes the template with the project's arguments and imports.
func (in *inlining) text() string {
	t := in.template
	var out strings.Builder
	copied := t.expression.Pos()
	put := func(node ast.Node, text string) {
		out.WriteString(t.textBetween(copied, node.Pos()) + text)
		copied = node.End()
	}
	walk(t.expression, func(nodes []ast.Node) {
		node := nodes[len(nodes)-1]
		if selector, isSelector := node.(*ast.SelectorExpr); isSelector && t.info.Selections[selector] == nil {
			put(node, in.qualified(t.info.Uses[selector.Sel])+in.typeArgumentFor(selector))
			return
		}
		parameter := t.parameterAt(node)
		spread := spreadIn(nodes)
		switch {
		case parameter < 0:
		case !t.isVariadic || parameter < len(t.parameters)-1 || in.call.node().(*ast.CallExpr).Ellipsis.IsValid():
			put(node, in.argument(parameter, nodes))
		case len(in.arguments[parameter]) == 0 && len(spread.Args) > 1:
			out.WriteString(t.textBetween(copied, spread.Args[len(spread.Args)-2].End()))
			copied = spread.Rparen
		default:
			var list []string
			for _, argument := range in.arguments[parameter] {
				list = append(list, orElse(in.texts[argument], quote(argument)))
			}
			put(node, strings.Join(list, ", "))
			copied = spread.Rparen
		}
	})
	return out.String() + t.textBetween(copied, t.expression.End())
}

// argument writes the argument of a parameter, which is the last of the template's nodes.
func (in *inlining) argument(parameter int, nodes []ast.Node) string {
	given := in.arguments[parameter][0]
	text := orElse(in.texts[given], quote(given))
	var parent ast.Node
	if len(nodes) > 1 {
		parent = nodes[len(nodes)-2]
	}
	if in.template.hasReceiver && parameter == 0 {
		return in.receiver(text, parent)
	}
	if in.needsConversion(parameter) && !in.isConvertedBy(parent, nodes[len(nodes)-1], parameter) {
		return in.conversion(in.template.parameters[parameter].Type(), text)
	}
	switch parent := parent.(type) {
	case *ast.KeyValueExpr, *ast.CompositeLit:
		return text
	case *ast.CallExpr:
		if parent.Fun != nodes[len(nodes)-1] {
			return text
		}
	}
	switch given.(type) {
	case *ast.BinaryExpr, *ast.UnaryExpr, *ast.StarExpr, *ast.CompositeLit:
		return "(" + text + ")"
	}
	return text
}

// receiver spells out what a method call does by itself: it passes embedded fields, and takes addresses.
func (in *inlining) receiver(text string, parent ast.Node) string {
	selector := in.node().(*ast.SelectorExpr)
	selection := in.info.Selections[selector]
	if selected, isSelected := parent.(*ast.SelectorExpr); isSelected {
		return strings.TrimSuffix(text+"."+in.routeTo(selector, selected.Sel.Name), ".")
	}
	reached := selection.Recv()
	for _, index := range selection.Index()[:len(selection.Index())-1] {
		field := structOf(reached).Field(index)
		text, reached = text+"."+field.Name(), field.Type()
	}
	switch wantsPointer := asPointer(in.template.oldTypes[0]) != nil; {
	case wantsPointer && asPointer(reached) == nil:
		return "&" + text
	case !wantsPointer && asPointer(reached) != nil:
		return "*" + text
	}
	return text
}

// needsConversion tells whether the argument got another type by being passed to the old function.
func (in *inlining) needsConversion(parameter int) bool {
	if in.template.signature.TypeParams().Len() > 0 {
		return false
	}
	natural := in.naturalType(in.arguments[parameter][0])
	return !types.Identical(types.Default(natural), in.template.oldTypes[parameter])
}

// isConvertedBy tells whether the place of a parameter in the template does that conversion too.
func (in *inlining) isConvertedBy(parent, use ast.Node, parameter int) bool {
	t := in.template
	var wanted types.Type
	switch parent := parent.(type) {
	case *ast.KeyValueExpr:
		if field := t.info.Uses[lastName(parent.Key)]; field != nil && parent.Value == use {
			wanted = field.Type()
		}
	case *ast.CallExpr:
		signature, index := signatureOf(t.info.TypeOf(parent.Fun)), slices.Index(parent.Args, use.(ast.Expr))
		if _, isGeneric := t.info.Instances[lastName(parent.Fun)]; isGeneric && lastName(parent.Fun) != nil {
			return in.typeArgumentFor(parent.Fun) != ""
		}
		if signature != nil && index >= 0 {
			wanted = parameterType(signature, index, parent.Ellipsis.IsValid())
		}
	}
	own := t.parameters[parameter].Type()
	return wanted != nil && (types.Identical(wanted, own) || (types.IsInterface(wanted) && types.IsInterface(own)))
}

// parameterType gives the type that a signature wants of the argument at this place.
func parameterType(signature *types.Signature, index int, isSpread bool) types.Type {
	last := signature.Params().Len() - 1
	switch {
	case signature.Variadic() && index >= last && !isSpread:
		return elementOf(signature.Params().At(last))
	case index > last:
		return types.Typ[types.Invalid]
	}
	return signature.Params().At(index).Type()
}

// typeArgumentFor gives `[T]` for a generic function whose one type the arguments would not show as before.
func (in *inlining) typeArgumentFor(function ast.Expr) string {
	t := in.template
	call, isCall := t.expression.(*ast.CallExpr)
	if t.aliased != nil || !isCall || call.Fun != function || lastName(function) == nil {
		return ""
	}
	instance, isGeneric := t.info.Instances[lastName(function)]
	if !isGeneric || instance.TypeArgs.Len() != 1 || t.signature.TypeParams().Len() > 0 {
		return ""
	}
	for _, argument := range call.Args {
		parameter := t.parameterAt(argument)
		isSpread := t.isVariadic && parameter == len(t.parameters)-1
		if parameter >= 0 && (isSpread || in.needsConversion(parameter)) {
			return "[" + in.spell(instance.TypeArgs.At(0)) + "]"
		}
	}
	return ""
}
