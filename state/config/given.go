package config

import (
	"iter"
	"reflect"
	"slices"
)

// Given is what one source says about a run: the flags, a command file, or the [run] section of a
// configuration file. Unlike Options, it tells "set to nothing" from "not mentioned". The zero value says nothing.
type Given struct {
	// Values holds the options that were given. All others are zero.
	Values Options
	keys   []string
}

// GivenKeys says that of values exactly those with these keys were given. Other words in keys are ignored.
func GivenKeys(values Options, keys []string) Given {
	var given Given
	for option := range values.all() {
		if slices.Contains(keys, option.key()) {
			option.in(&given.Values).Set(option.value)
			given.keys = append(given.keys, option.key())
		}
	}
	return given
}

// Give says that those of values were given that are not zero.
func Give(values Options) Given {
	given := Given{Values: values}
	for option := range values.all() {
		if !option.value.IsZero() {
			given.keys = append(given.keys, option.key())
		}
	}
	return given
}

// Has reports whether the option with this key was given, if only as an empty value.
func (g Given) Has(key string) bool { return slices.Contains(g.keys, key) }

// Empty reports whether no option was given.
func (g Given) Empty() bool { return len(g.keys) == 0 }

// With lays what was given over o. A list replaces the list below it, and is shared with given.
func (o Options) With(given Given) Options {
	// These are two spellings of one choice, so giving either replaces both.
	if given.Values.Agent != "" || given.Values.AgentCmd != "" {
		o.Agent, o.AgentCmd = "", ""
	}
	if given.Values.Reviewer != "" || given.Values.ReviewerCmd != "" {
		o.Reviewer, o.ReviewerCmd = "", ""
	}
	if given.Values.Minimize || given.Values.Maximize {
		o.Minimize, o.Maximize = false, false
	}
	for option := range o.all() {
		if given.Has(option.key()) {
			option.value.Set(option.in(&given.Values))
		}
	}
	return o
}

// option is one field of an Options value. All that treats every option alike goes through it,
// so that a new option is one line in Options.
type option struct {
	field reflect.StructField
	value reflect.Value
}

func (o *Options) all() iter.Seq[option] {
	return func(yield func(option) bool) {
		for field, value := range reflect.ValueOf(o).Elem().Fields() {
			if !yield(option{field, value}) {
				return
			}
		}
	}
}

func (o option) key() string { return keyOf(o.field) }

// in gives the same option's value in other.
func (o option) in(other *Options) reflect.Value {
	return reflect.ValueOf(other).Elem().FieldByIndex(o.field.Index)
}
