package config

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
)

// Part says what an option is to a run that has begun. It is the field's part tag, and empty for one that may
// change freely.
type Part string

// The parts.
const (
	// PartJob says which work the run is.
	PartJob Part = "job"
	// PartCheck says what judges it.
	PartCheck Part = "check"
	// PartTerms says on what terms it is judged.
	PartTerms Part = "terms"
	// PartLeeway says what its commands may reach, and what it may settle for.
	PartLeeway Part = "leeway"
)

func (o option) part() Part { return Part(o.field.Tag.Get("part")) }

// Change is an option that differs from what the journal holds. Was and Now are empty for one that is not set.
type Change struct {
	Key      string
	Part     Part
	Was, Now string
}

// switchedOn is how a Change shows an option that takes no value.
const switchedOn = "on"

// Words says how the option differs.
func (c Change) Words() *fact.Fact {
	flag := FlagName(c.Key)
	switch {
	case c.Now == "":
		return fact.Of("{1} was dropped", flag)
	case c.Now == switchedOn:
		return fact.Of("{1} was turned on", flag)
	case c.Was == "":
		return fact.Of("{1} was set to {2}", flag, wordValue(c.Now))
	default:
		return fact.Of("{1} was changed from {2} to {3}", flag, wordValue(c.Was), wordValue(c.Now))
	}
}

// private stands for a value that is never shown. No quoted word looks like it.
const private = "<private>"

func wordValue(shown string) *fact.Fact {
	if shown == private {
		return fact.Of("a private value")
	}
	return fact.Text(shown)
}

// Changes lists the options in which o differs. Private ones are compared by their hashes, and never shown.
func (p Public) Changes(o Options, redact func(string) string) (changes []Change) {
	now := o.Public(redact)
	for option := range o.all() {
		was := p.Private[option.key()]
		if was == "" {
			was = digest(option.in(&p.Options))
		}
		if was != digest(option.value) {
			changes = append(changes, Change{option.key(), option.part(), p.shown(option), now.shown(option)})
		}
	}
	return changes
}

func (p Public) shown(o option) string {
	value := o.in(&p.Options)
	switch {
	case value.Kind() == reflect.Bool && (value.Bool() || p.Private[o.key()] != ""):
		return switchedOn
	case p.Private[o.key()] != "":
		return private
	case isEmpty(value):
		return ""
	case stringsOf(value) == nil:
		return fmt.Sprint(reflect.Indirect(value).Interface())
	}
	var words []string
	for _, word := range stringsOf(value) {
		words = append(words, text.ShellWord(text.Line(word, 200)))
	}
	return strings.Join(words, " ")
}

// WithChecksOf gives o with the checks of other, on the same terms.
func (o Options) WithChecksOf(other Options) Options {
	for option := range o.all() {
		if option.part() == PartCheck || option.part() == PartTerms {
			option.value.Set(option.in(&other))
		}
	}
	return o
}
