package main

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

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
