package config

import (
	"encoding"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
)

// FlagGroup is the annotation that holds the group of a run option's flag.
const FlagGroup = "group"

// placeholder finds the word in a help tag that stands for the flag's value.
var placeholder = regexp.MustCompile(`<([A-Z]+)>`)

// BindFlags adds one flag for each run option. Parsing the set fills in the result.
func BindFlags(set *pflag.FlagSet) *Given {
	given, defaults := new(Given), Default().Run
	for option := range given.Values.all() {
		help := placeholder.ReplaceAllString(option.field.Tag.Get("help"), "`$1`")
		value := &flagValue{option: option, given: given, usual: option.in(&defaults)}
		flag := set.VarPF(value, strings.TrimPrefix(FlagName(option.key()), "--"), "", help)
		flag.Annotations = map[string][]string{FlagGroup: {option.field.Tag.Get("group")}}
		if option.value.Kind() == reflect.Bool {
			flag.NoOptDefVal = "true"
		}
	}
	return given
}

// FlagName gives the flag for an option's key.
func FlagName(key string) string { return "--" + strings.ReplaceAll(key, "_", "-") }

// Args gives the arguments that ask for o on a command line. Defaults are left out.
func (o Options) Args() (args []string) {
	defaults := Default().Run
	for option := range o.all() {
		if option.value.IsZero() || reflect.DeepEqual(option.value.Interface(), option.in(&defaults).Interface()) {
			continue
		}
		flag := FlagName(option.key())
		switch value := reflect.Indirect(option.value).Interface().(type) {
		case bool:
			args = append(args, flag)
		case []string:
			for _, item := range value {
				args = append(args, flag, item)
			}
		default:
			args = append(args, flag, fmt.Sprint(value))
		}
	}
	return args
}

// flagValue is the pflag.Value of one option.
type flagValue struct {
	option
	given *Given
	usual reflect.Value
}

func (v *flagValue) Type() string { return v.field.Type.Kind().String() }

// String gives the default, for the help text.
func (v *flagValue) String() string {
	if v.usual.IsZero() {
		return ""
	}
	return fmt.Sprint(v.usual.Interface())
}

func (v *flagValue) Set(typed string) error {
	if !v.given.Has(v.key()) {
		v.given.keys = append(v.given.keys, v.key())
	} else if v.value.Kind() == reflect.String {
		// Keeping only the last of two checks would silently leave one unverified.
		return fact.Error("it was already given; give it once, and join several commands with &&")
	}
	value := v.value
	if value.Kind() == reflect.Pointer {
		value.Set(reflect.New(value.Type().Elem()))
		value = value.Elem()
	}
	return parseInto(value, typed)
}

func parseInto(value reflect.Value, typed string) error {
	if parser, ok := reflect.TypeAssert[encoding.TextUnmarshaler](value.Addr()); ok {
		return parser.UnmarshalText([]byte(typed))
	}
	var err error
	var takes *fact.Fact
	switch value.Kind() {
	case reflect.String:
		value.SetString(typed)
	case reflect.Slice:
		value.Set(reflect.Append(value, reflect.ValueOf(typed)))
	case reflect.Bool:
		var on bool
		on, err = strconv.ParseBool(typed)
		value.SetBool(on)
		takes = fact.Of("true or false")
	case reflect.Float64:
		var x float64
		x, err = strconv.ParseFloat(text.Fold(typed), 64)
		value.SetFloat(x)
		takes = fact.Of("a number")
	default:
		var n int64
		n, err = strconv.ParseInt(text.Fold(typed), 10, 64)
		value.SetInt(n)
		takes = fact.Of("a whole number")
	}
	if err != nil {
		return fact.Error("it takes {1}", takes)
	}
	return nil
}
