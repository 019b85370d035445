package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/text"
)

// MistakeError is something wrong in a file that a person wrote.
type MistakeError struct{ Place, Problem *fact.Fact }

// Mistake gives a usage error about a line of a file, or with line 0 about all of it.
func Mistake(source string, line int, problem *fact.Fact) error {
	place := fact.Text(source)
	if line > 0 {
		place = fact.Of("{1}, line {2}", source, line)
	}
	return fault.AsUsage(&MistakeError{place, problem})
}

func (e *MistakeError) Error() string { return e.Words().String() }

// Words gives the message.
func (e *MistakeError) Words() *fact.Fact { return fact.Of("{1}: {2}", e.Place, e.Problem) }

// DecodeTOML reads a file that a person wrote over the struct into. An error names the source, the
// line and column, and for an unknown key the nearest valid one.
func DecodeTOML[T any](source string, data []byte, into *T) error {
	document := text.Decode(data)
	decoder := toml.NewDecoder(strings.NewReader(document)).DisallowUnknownFields().EnableUnmarshalerInterface()
	err := decoder.Decode(into)
	if err == nil {
		return nil
	}
	var unknown *toml.StrictMissingError
	var malformed *toml.DecodeError
	var problem *fact.Fact
	switch {
	case errors.As(err, &unknown):
		malformed = &unknown.Errors[0]
		problem = unknownKey(malformed.Key(), reflect.TypeFor[T]())
	case errors.As(err, &malformed):
		problem = badValue(malformed, reflect.TypeFor[T](), document)
	default:
		return Mistake(source, 0, parserSays(err))
	}
	line, column := malformed.Position()
	return fault.AsUsage(&MistakeError{fact.Of("{1}, line {2}, column {3}", source, line, column), problem})
}

func unknownKey(path []string, root reflect.Type) *fact.Fact {
	typed := strings.Join(path, ".")
	valid := keys(root, "")
	var names []string
	for _, key := range valid {
		names = append(names, key.path)
	}
	nearest, edits := text.Nearest(typed, names)
	// A key in the wrong section is nearer by its own name than by its path.
	for _, name := range names {
		if _, d := text.Nearest(path[len(path)-1], []string{name[strings.LastIndex(name, ".")+1:]}); d < edits {
			nearest, edits = name, d
		}
	}
	if section, key, nested := strings.Cut(nearest, "."); nested {
		return fact.Of("unknown key {1}; did you mean {2} under [{3}]?",
			fact.Quoted(text.Line(typed, 100)), fact.Quoted(key), section)
	}
	return fact.Of("unknown key {1}; did you mean {2}?", fact.Quoted(text.Line(typed, 100)), fact.Quoted(nearest))
}

// wholeCharacter corrects the parser, which names a character after its first byte.
func wholeCharacter(problem string, err *toml.DecodeError, document string) string {
	line, column := err.Position()
	lines := strings.Split(document, "\n")
	if line < 1 || line > len(lines) || column < 1 || column > len(lines[line-1]) {
		return problem
	}
	rest := lines[line-1][column-1:]
	return strings.Replace(problem, fmt.Sprintf("%#U", rest[0]), fmt.Sprintf("%#U", []rune(rest)[0]), 1)
}

func parserSays(err error) *fact.Fact {
	return fact.Verbatim(text.Line(strings.TrimPrefix(err.Error(), "toml: "), 300)) //fact:verbatim a library's
}

func badValue(err *toml.DecodeError, root reflect.Type, document string) *fact.Fact {
	valid := keys(root, "")
	typed := strings.Join(err.Key(), ".")
	i := slices.IndexFunc(valid, func(k key) bool { return strings.EqualFold(k.path, typed) })
	wrongType := strings.Contains(err.Error(), "cannot decode") || strings.Contains(err.Error(), "cannot store")
	if i >= 0 && (wrongType || valid[i].readsItself()) {
		return fact.Of("{1} takes {2}", typed, valid[i].takes())
	}
	problem := parserSays(err).WithTexts(func(said string) string { return wholeCharacter(said, err, document) })
	if strings.ContainsAny(err.String(), "“”‘’＝＂［］　\u00a0") {
		return fact.Of(`{1}; TOML needs plain quotes ("), equals signs, brackets and spaces`, problem)
	}
	return problem
}

type key struct {
	path string
	kind reflect.Type
}

func (k key) readsItself() bool {
	return k.kind == reflect.TypeFor[Duration]() || k.kind == reflect.TypeFor[Rounds]()
}

func (k key) takes() *fact.Fact {
	switch k.kind {
	case reflect.TypeFor[Duration]():
		return fact.Of(`a duration with its unit, in quotes, like "90s", "10m" or "8h"`)
	case reflect.TypeFor[Rounds]():
		return fact.Of(`a whole number from 1, or "unlimited"`)
	}
	switch k.kind.Kind() {
	case reflect.Slice:
		return fact.Of(`a list, like ["a", "b"]`)
	case reflect.Bool:
		return fact.Of("true or false, without quotes")
	case reflect.String:
		return fact.Of("text in quotes")
	case reflect.Struct:
		return fact.Of("keys of its own, below a line [{1}]", k.path)
	case reflect.Float64:
		return fact.Of("a number, without quotes")
	default:
		return fact.Of("a whole number, without quotes")
	}
}

func keys(t reflect.Type, prefix string) (all []key) {
	for field := range t.Fields() {
		kind := field.Type
		if kind.Kind() == reflect.Pointer {
			kind = kind.Elem()
		}
		switch name := keyOf(field); {
		case field.Anonymous:
			all = append(all, keys(kind, prefix)...)
		case name == "" || name == "-":
		case kind.Kind() == reflect.Struct:
			all = append(append(all, key{prefix + name, kind}), keys(kind, prefix+name+".")...)
		default:
			all = append(all, key{prefix + name, kind})
		}
	}
	return all
}
