package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/text"
)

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
	var problem string
	switch {
	case errors.As(err, &unknown):
		malformed = &unknown.Errors[0]
		problem = unknownKey(malformed.Key(), reflect.TypeFor[T]())
	case errors.As(err, &malformed):
		problem = wholeCharacter(badValue(malformed, reflect.TypeFor[T]()), malformed, document)
	default:
		return fault.Usage("{1}: {2}", source, text.Line(strings.TrimPrefix(err.Error(), "toml: "), 300))
	}
	line, column := malformed.Position()
	return fault.Usage("{1}, line {2}, column {3}: {4}", source, line, column, text.Line(problem, 300))
}

func unknownKey(path []string, root reflect.Type) string {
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
		return fmt.Sprintf("unknown key %q; did you mean %q under [%s]?", typed, key, section)
	}
	return fmt.Sprintf("unknown key %q; did you mean %q?", typed, nearest)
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

func badValue(err *toml.DecodeError, root reflect.Type) string {
	problem := strings.TrimPrefix(err.Error(), "toml: ")
	if !strings.Contains(problem, "cannot decode") && !strings.Contains(problem, "cannot store") {
		if strings.ContainsAny(err.String(), "“”‘’＝＂［］　\u00a0") {
			problem += `; TOML needs plain quotes ("), equals signs, brackets and spaces`
		}
		return problem
	}
	valid := keys(root, "")
	typed := strings.Join(err.Key(), ".")
	if i := slices.IndexFunc(valid, func(k key) bool { return strings.EqualFold(k.path, typed) }); i >= 0 {
		return typed + " takes " + valid[i].takes()
	}
	return problem
}

type key struct {
	path string
	kind reflect.Type
}

func (k key) takes() string {
	if k.kind == reflect.TypeFor[Duration]() {
		return `a duration in quotes, like "10m"`
	}
	switch k.kind.Kind() {
	case reflect.Slice:
		return `a list, like ["a", "b"]`
	case reflect.Bool:
		return "true or false, without quotes"
	case reflect.String:
		return "text in quotes"
	case reflect.Struct:
		return "keys of its own, below a line [" + k.path + "]"
	case reflect.Float64:
		return "a number, without quotes"
	default:
		return "a whole number, without quotes"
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
