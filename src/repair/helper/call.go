package main

import (
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// A fitting fits the arguments of one call to a new signature.
type fitting struct {
	*repair
	at       site
	call     *ast.CallExpr
	old, new *types.Signature
	pairs    *pairing
	// placed has the old parameters that have gone into a struct or an option.
	placed []int
}

// A piece is a part of the new list of arguments.
type piece struct {
	// argument is the position of the one that it has, or -1 for a new one.
	argument int
	text     string
}

func (e *repair) fitCall(at site, old, new *types.Signature) error {
	e.run.pairTypeParameters(old, new)
	if e.run.isSame(old, new) {
		return nil
	}
	call := at.node().(*ast.CallExpr)
	e.focus = call
	f := &fitting{repair: e, at: at, call: call, old: old, new: new}
	if err := f.fitArguments(); err != nil {
		return err
	}
	return e.fitResults(at, old.Results(), new.Results())
}

func (f *fitting) fitArguments() error {
	before, after := variables(f.old.Params()), variables(f.new.Params())
	if f.takesSameArguments(before, after) {
		return nil
	}
	if !f.hasPlainArguments(f.call) {
		return errors.New("its arguments are the results of another call, or it is called through its type")
	}
	f.pairs = f.run.pair(before, after, f.canBecome)
	var pieces []piece
	for index := range after {
		next, err := f.piecesFor(index)
		if err != nil {
			return err
		}
		pieces = append(pieces, next...)
	}
	for _, gone := range f.pairs.gone() {
		if !slices.Contains(f.placed, gone) {
			if err := f.dropParameter(gone); err != nil {
				return err
			}
		}
	}
	return f.write(pieces)
}

// takesSameArguments is true too where the function has only gained options, or become generic.
func (f *fitting) takesSameArguments(before, after []*types.Var) bool {
	if f.new.TypeParams().Len() > f.old.TypeParams().Len() {
		return len(before) == len(after) && f.found.isUnchanged
	}
	if f.new.Variadic() && !f.old.Variadic() {
		last := len(after) - 1
		if len(before) == len(after) && f.run.isSame(before[last].Type(), elementOf(after[last])) {
			before = before[:last]
		}
		after = after[:last]
	}
	return slices.EqualFunc(before, after, func(old, new *types.Var) bool { return f.run.isSame(old.Type(), new.Type()) })
}

// canBecome tells whether convert may know how to get from one type of a parameter to another.
func (f *fitting) canBecome(old, new types.Type) bool {
	if isContext(old) != isContext(new) {
		return false
	}
	return f.run.fits(old, new) || (isInteger(old) && isInteger(new)) || f.run.hasBecomePointer(old, new) ||
		(types.IsInterface(old) && types.IsInterface(new)) || f.run.canAccept(signatureOf(old), signatureOf(new)) ||
		f.run.isOfSameBuild(old, new)
}

func (f *fitting) isOldVariadic(parameter int) bool {
	return f.old.Variadic() && parameter == f.old.Params().Len()-1
}

// argumentsOf gives the positions of the arguments for an old parameter.
func (f *fitting) argumentsOf(parameter int) []int {
	var positions []int
	for index := parameter; index < len(f.call.Args) && (index == parameter || f.isOldVariadic(parameter)); index++ {
		positions = append(positions, index)
	}
	return positions
}

// piecesFor gives what is passed for a new parameter.
func (f *fitting) piecesFor(index int) ([]piece, error) {
	wanted, from := f.pairs.new[index], f.pairs.from[index]
	isVariadic := f.new.Variadic() && index == len(f.pairs.new)-1
	switch {
	case isVariadic:
		return f.options(index)
	case from >= 0 && f.isOldVariadic(from):
		return f.asSlice(from, wanted.Type())
	case from >= 0:
		text, err := f.convert(f.at.down(f.call.Args[from]), f.pairs.old[from].Type(), wanted.Type())
		return []piece{{from, text}}, err
	case isContext(wanted.Type()):
		text, err := f.contextAt(f.at)
		return []piece{{-1, text}}, err
	case structOf(wanted.Type()) != nil:
		return f.wrapInStruct(wanted)
	}
	return nil, errNoValue(wanted)
}

func errNoValue(wanted *types.Var) error {
	return errors.New("it needs a value for the new parameter " + describe(wanted))
}

// asWritten gives the arguments of an old parameter as they are.
func (f *fitting) asWritten(parameter int) []piece {
	var pieces []piece
	for _, index := range f.argumentsOf(parameter) {
		pieces = append(pieces, piece{index, quoteRange(f.call.Args[index].Pos(), f.endOf(index))})
	}
	return pieces
}

// asSlice gives variadic arguments as one value.
func (f *fitting) asSlice(parameter int, slice types.Type) ([]piece, error) {
	if f.call.Ellipsis.IsValid() {
		return []piece{{parameter, quote(f.call.Args[parameter])}}, nil
	}
	f.likely("the variadic arguments are now a slice")
	if len(f.argumentsOf(parameter)) == 0 {
		return []piece{{-1, "nil"}}, nil
	}
	return wrapped(f.spell(slice)+"{", f.asWritten(parameter), "}"), nil
}

func wrapped(before string, pieces []piece, after string) []piece {
	pieces[0].text = before + pieces[0].text
	pieces[len(pieces)-1].text += after
	return pieces
}

// endOf includes the dots after a last argument.
func (f *fitting) endOf(argument int) token.Pos {
	if f.call.Ellipsis.IsValid() && argument == len(f.call.Args)-1 {
		return f.call.Ellipsis + token.Pos(len("..."))
	}
	return f.call.Args[argument].End()
}

// write keeps the layout and the comments of the call, unless arguments change places.
func (f *fitting) write(pieces []piece) error {
	var kept []int
	for _, next := range pieces {
		if next.argument >= 0 {
			kept = append(kept, next.argument)
		}
	}
	if err := f.keepEffects(pieces, kept); err != nil {
		return err
	}
	if len(kept) > 0 && slices.IsSorted(kept) {
		return f.writeInPlace(pieces, kept)
	}
	if f.hasCommentBetween(&ast.ParenExpr{Lparen: f.call.Lparen, Rparen: f.call.Rparen}, f.call.Args) {
		return errors.New("the edit would lose a comment")
	}
	var texts []string
	for _, next := range pieces {
		texts = append(texts, next.text)
	}
	if len(texts) > 0 || len(f.call.Args) > 0 {
		f.replaceRange(f.call.Lparen, f.call.End(), "("+strings.Join(texts, ", ")+")")
	}
	if !slices.IsSorted(kept) {
		f.likely("the names and types of the parameters show their new order")
	}
	return nil
}

// keepEffects has the arguments with an effect run as before, although some are dropped or change places.
func (f *fitting) keepEffects(pieces []piece, kept []int) error {
	var before, after []ast.Expr
	for _, argument := range f.call.Args {
		if f.hasEffect(argument) {
			before = append(before, argument)
		}
	}
	for _, index := range kept {
		if f.hasEffect(f.call.Args[index]) {
			after = append(after, f.call.Args[index])
		}
	}
	// Those at the end that keep their order can stay.
	for len(after) > 0 && before[len(before)-1] == after[len(after)-1] {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	names, err := f.evaluateFirst(f.at, before, func(argument ast.Expr) bool { return slices.Contains(after, argument) })
	for index, next := range pieces {
		if next.argument < 0 || names[f.call.Args[next.argument]] == "" {
			continue
		}
		argument := f.call.Args[next.argument]
		if !strings.Contains(next.text, quote(argument)) {
			return errOrder
		}
		pieces[index].text = strings.Replace(next.text, quote(argument), names[argument], 1)
	}
	return err
}

func (f *fitting) writeInPlace(pieces []piece, kept []int) error {
	texts := map[int]string{}
	last, waiting := -1, ""
	for _, next := range pieces {
		switch {
		case next.argument >= 0:
			last, texts[next.argument], waiting = next.argument, waiting+next.text, ""
		case last < 0:
			waiting += next.text + ", "
		default:
			texts[last] += ", " + next.text
		}
	}
	for index, argument := range f.call.Args {
		start, end := argument.Pos(), f.endOf(index)
		if text, isKept := texts[index]; isKept {
			if text != quoteRange(start, end) {
				f.patches = append(f.patches, &patch{start: start, end: end, text: text, within: f.call})
			}
			continue
		}
		if index < kept[len(kept)-1] {
			end = f.call.Args[index+1].Pos()
		} else {
			start = f.endOf(index - 1)
		}
		if f.hasComment(start, argument.Pos()) || f.hasComment(argument.End(), end) {
			return errors.New("the edit would lose a comment")
		}
		f.replaceRange(start, end, "")
	}
	return nil
}
