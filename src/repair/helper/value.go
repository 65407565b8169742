package main

import (
	"errors"
	"go/types"
)

func (e *repair) fitConstant() error {
	if !e.found.isUnchanged && !e.run.isSame(types.Default(e.old.Type()), types.Default(e.found.object.Type())) {
		if !isUntyped(e.old.Type()) || !hasSameValue(e.old, e.found.object) {
			return errors.New("its successor has another type")
		}
	}
	return nil
}

// fitValue fits a field or a variable, or a function that is not called, to its new type.
func (e *repair) fitValue() error {
	old, new := e.old.Type(), e.found.object.Type()
	if kindOf(e.old) != kindOf(e.found.object) && !isTopLevel(e.old) {
		e.isSilent = true
		return errors.New("a field and a method have changed places")
	}
	if e.hasGoneIntoEmbedded() {
		return e.nestInEmbedded()
	}
	if e.run.isSame(old, new) || isGeneric(old) {
		return nil
	}
	if value, isSet := e.assignedValue(); isSet {
		return e.fitSetting(value, old, new)
	}
	if e.run.hasBecomePointer(old, new) {
		return e.refuseRead()
	}
	if isNarrower(new, old) && !e.isWritten() {
		e.widenRead(e.site, old)
		return nil
	}
	if e.found.isUnchanged || e.run.fits(old, new) {
		return e.unlessItCompiles(errors.New("its type has changed"))
	}
	return errors.New("its successor has another type")
}

func isGeneric(t types.Type) bool {
	return signatureOf(t) != nil && signatureOf(t).TypeParams().Len() > 0
}

// unlessItCompiles keeps the reason for a hand edit, and lets the compiler decide whether one is needed.
func (e *repair) unlessItCompiles(reason error) error {
	if len(e.patches) == 0 {
		return reason
	}
	return nil
}

func (e *repair) fitSetting(value site, old, new types.Type) error {
	if e.run.hasBecomePointer(old, new) {
		return e.setThroughPointer(value, new)
	}
	text, err := e.convert(value, old, new)
	if err == nil && text != quote(value.node()) {
		e.replace(value.node(), text)
		e.focus = e.parent()
	}
	return err
}

// convert gives the text of a value that was given for the old type, for the new one.
func (e *repair) convert(value site, old, new types.Type) (string, error) {
	switch {
	case e.run.fits(old, new):
		return e.keepingType(value, old, new), nil
	case signatureOf(old) != nil && signatureOf(new) != nil:
		return quote(value.node()), e.acceptIn(value, signatureOf(old), signatureOf(new))
	case isInteger(old) && isInteger(new):
		return e.changeWidth(value, old, new)
	case e.run.hasBecomePointer(old, new):
		return e.addressOfLiteral(value)
	case e.run.isOfSameBuild(old, new):
		return e.retypeLiteral(value, old, new)
	case e.found.isUnchanged && (types.IsInterface(new) || e.run.fits(e.naturalType(value.expression()), new)) && !isNumber(new):
		return quote(value.node()), nil
	}
	return "", errors.New(shortType(old) + " has become " + shortType(new))
}

// keepingType converts an untyped constant that a successor would take as another type than the old function did.
func (e *repair) keepingType(value site, old, new types.Type) string {
	natural := e.naturalType(value.expression())
	isBoxed := types.IsInterface(new) && !types.IsInterface(old) && !types.Identical(types.Default(natural), old)
	if e.found.isUnchanged || !isBoxed {
		return quote(value.node())
	}
	return value.conversion(e.run.translate(old), quote(value.node()))
}

func (s site) conversion(to types.Type, text string) string {
	switch unalias(to).(type) {
	case *types.Pointer, *types.Signature, *types.Chan:
		return "(" + s.spell(to) + ")(" + text + ")"
	}
	return s.spell(to) + "(" + text + ")"
}
