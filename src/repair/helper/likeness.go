package main

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// hasSameType tells whether a new declaration can stand where the old one did, without another edit.
func (r *run) hasSameType(old, new types.Object) bool {
	if kindOf(old) == token.TYPE {
		return keptShare(old.Type(), new.Type()) == 1
	}
	return hasSameValue(old, new) && r.isSame(types.Default(old.Type()), types.Default(new.Type()))
}

// hasSameValue is true unless both are constants, and differ.
func hasSameValue(old, new types.Object) bool {
	before, wasConstant := old.(*types.Const)
	after, isConstant := new.(*types.Const)
	if !wasConstant || !isConstant {
		return true
	}
	return before.Val().Kind() != constant.Unknown && before.Val().ExactString() == after.Val().ExactString()
}

// keptShare tells how much of an old type's fields and methods a new type has, from 0 to 1.
func keptShare(old, new types.Type) float64 {
	if !haveLikeStructure(old, new) {
		return 0
	}
	members := membersOf(old)
	kept := 0
	for _, member := range members {
		if memberOf(new, member.Name()) != nil {
			kept++
		}
	}
	if len(members) == 0 {
		return 1
	}
	return float64(kept) / float64(len(members))
}

// isMuchTheSame tells whether a new type has half of an old one's members, or else most of its several fields.
func isMuchTheSame(old, new types.Type) bool {
	fields := fieldsOf(old)
	lost := slices.DeleteFunc(slices.Clone(fields), func(field *types.Var) bool { return memberOf(new, field.Name()) != nil })
	keptFields := len(fields) - len(lost)
	return keptShare(old, new) >= 0.5 || (isStruct(new) && keptFields >= 2 && keptFields > len(lost))
}

func haveLikeStructure(old, new types.Type) bool {
	switch old.Underlying().(type) {
	case *types.Interface:
		return types.IsInterface(new) || structOf(new) != nil
	case *types.Struct:
		return isStruct(new)
	case *types.Signature:
		return signatureOf(new) != nil
	}
	unqualified := func(*types.Package) string { return "" }
	return types.TypeString(old.Underlying(), unqualified) == types.TypeString(new.Underlying(), unqualified)
}

// hasSameCode tells whether two declarations differ only in their names, and say enough for that to count.
func hasSameCode(old, new *declaration) bool {
	if old == nil || new == nil || !isTelling(old) {
		return false
	}
	return slices.Equal(old.code(), new.code())
}

// code leaves out a method's receiver, whose type may have got another name.
func (d *declaration) code() []string {
	if function := d.function(); function != nil {
		return append(d.tokens(function.Type.Params), d.tokens(function.Body)...)
	}
	return d.tokens(d.node)
}

// isTelling is false for what unrelated declarations have in common, such as `= 1`, `struct{}` or `return nil`.
func isTelling(d *declaration) bool {
	switch node := d.node.(type) {
	case *ast.FuncDecl:
		return node.Body != nil && contains(node.Body, isParticular)
	case *ast.TypeSpec:
		return len(memberList(node.Type)) > 0 || (d.value != nil && contains(d.value, isParticular))
	case *ast.ValueSpec:
		return d.value != nil && contains(d.value, isString)
	}
	return false
}

func isParticular(node ast.Node) bool {
	name, isName := node.(*ast.Ident)
	return isString(node) || (isName && types.Universe.Lookup(name.Name) == nil)
}

func isString(node ast.Node) bool {
	literal, isLiteral := node.(*ast.BasicLit)
	return isLiteral && literal.Kind == token.STRING && len(literal.Value) > len(`""`)
}

// leastOverlap is how much two bodies or comments have to share to speak for a rename.
const leastOverlap = 0.7

func haveLikeBodies(old, new *declaration) bool {
	return old.function() != nil && new.function() != nil && isTelling(old) &&
		overlap(bodyWords(old), bodyWords(new)) >= leastOverlap
}

// bodyWords has only names and values, since all functions have much the same punctuation.
func bodyWords(d *declaration) []string {
	return slices.DeleteFunc(d.tokens(d.function().Body), func(text string) bool {
		return token.IsKeyword(text) || !wordInName.MatchString(text)
	})
}

// overlap gives the share of the longer list that the other has too, from 0 to 1.
func overlap(first, second []string) float64 {
	left := map[string]int{}
	for _, item := range first {
		left[item]++
	}
	shared := 0
	for _, item := range second {
		if left[item] > 0 {
			left[item]--
			shared++
		}
	}
	return float64(shared) / float64(max(len(first), len(second), 1))
}

var wordInName = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+|[0-9]+`)
var endOfCapitals = regexp.MustCompile(`([A-Z])([A-Z][a-z]{2})`)

// wordsOf splits a name such as TLSClientConfig, in lower case.
func wordsOf(name string) []string {
	words := wordInName.FindAllString(endOfCapitals.ReplaceAllString(name, "${1}_$2"), -1)
	for index, word := range words {
		words[index] = strings.ToLower(word)
	}
	return words
}

// Words that turn a meaning round, and words that give a unit.
var (
	negations = strings.Fields("no not non without skip disable disabled disallow deny ignore omit exclude off")
	opposites = strings.Fields("min max first last start stop start end open close read write reader writer " +
		"in out input output before after add remove old new src dst source destination from to encode decode " +
		"encrypt decrypt send receive request response local remote public private client server get set " +
		"upper lower left right next previous show hide allow block include exclude")
	units = strings.Fields("ns nano nanos nanoseconds micro micros microseconds ms milli millis milliseconds " +
		"sec secs seconds minutes hours days bits bytes kb kib mb mib gb gib percent")
)

// mayMeanOtherwise tells whether two names hint at opposite meanings or at different units. A value
// that is handed from one to the other would then compile, and be wrong.
func mayMeanOtherwise(oldName, newName string) bool {
	old, new := wordsOf(oldName), wordsOf(newName)
	gone, come := without(old, new), without(new, old)
	if hasAnyOf(gone, negations) != hasAnyOf(come, negations) || hasAnyOf(gone, units) || hasAnyOf(come, units) {
		return true
	}
	for _, before := range gone {
		for _, after := range come {
			if areOpposites(before, after) || areOpposites(after, before) {
				return true
			}
		}
	}
	return false
}

func areOpposites(first, second string) bool {
	for index := 0; index < len(opposites); index += 2 {
		if opposites[index] == first && opposites[index+1] == second {
			return true
		}
	}
	return slices.Contains([]string{"un" + first, "in" + first, "non" + first, "dis" + first}, second)
}

func without(words, others []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return slices.Contains(others, word) })
}

func hasAnyOf(words, list []string) bool {
	return len(without(words, list)) < len(words)
}
