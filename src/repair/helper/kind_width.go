// An integer whose width has changed, where nothing can be lost.

package main

import (
	"errors"
	"go/ast"
	"go/types"
)

// isInteger leaves out named types such as time.Duration, whose numbers have a meaning of their own.
func isInteger(t types.Type) bool {
	basic, isBasic := unalias(t).(*types.Basic)
	return isBasic && basic.Info()&types.IsInteger != 0 && !isUntyped(basic)
}

func isNumber(t types.Type) bool {
	basic, isBasic := t.Underlying().(*types.Basic)
	return isBasic && basic.Info()&types.IsNumeric != 0
}

// valueBits gives how many bits an integer has for positive values, on the smallest and on the largest platform.
func valueBits(t *types.Basic) (least, most int64) {
	least, most = 8*types.SizesFor("gc", "386").Sizeof(t), 8*types.SizesFor("gc", "amd64").Sizeof(t)
	if t.Info()&types.IsUnsigned == 0 {
		return least - 1, most - 1
	}
	return least, most
}

// isNarrower tells whether the second type has room for every value of the first, on every platform.
func isNarrower(first, second types.Type) bool {
	if !isInteger(first) || !isInteger(second) || types.Identical(first, second) {
		return false
	}
	narrow, wide := unalias(first).(*types.Basic), unalias(second).(*types.Basic)
	_, needed := valueBits(narrow)
	room, _ := valueBits(wide)
	return needed <= room && (narrow.Info()&types.IsUnsigned != 0 || wide.Info()&types.IsUnsigned == 0)
}

// changeWidth gives a value for the new type.
func (e *repair) changeWidth(value site, old, new types.Type) (string, error) {
	expression := value.expression()
	if e.isConstant(expression) && isUntyped(e.naturalType(expression)) {
		return quote(expression), nil
	}
	if !isNarrower(old, new) && !e.isConstant(expression) {
		return "", errors.New(shortType(old) + " has become " + shortType(new) + ", which cannot hold every value")
	}
	e.likely(shortType(old) + " has become " + shortType(new) + ", and nothing is lost")
	if call, isCall := expression.(*ast.CallExpr); isCall && e.info.Types[call.Fun].IsType() {
		// The old conversion can go if it changed no value.
		if inner := e.typeOf(call.Args[0]); isNarrower(inner.Underlying(), old) || types.Identical(inner.Underlying(), old) {
			expression = call.Args[0]
		}
	}
	return value.conversion(new, quote(expression)), nil
}

// widenRead gives a value that has become narrower its old type back, unless the code copes by itself.
func (e *repair) widenRead(value site, old types.Type) {
	switch parent := value.parent().(type) {
	case *ast.ExprStmt, *ast.GoStmt, *ast.DeferStmt:
		return
	case *ast.CallExpr:
		if e.info.Types[parent.Fun].IsType() {
			return
		}
	}
	e.likely("it has become a narrower integer than " + shortType(old) + ", and nothing is lost")
	e.replace(value.node(), value.conversion(old, quote(value.node())))
}
