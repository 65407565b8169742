package main

import (
	"go/ast"
	"slices"
)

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
