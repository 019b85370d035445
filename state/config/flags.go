package config

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/pflag"

	"github.com/autosure/autosure/state/text"
)

// Flags turns command-line flags into the same layer of TOML that a command file gives.
type Flags struct {
	given []reflect.StructField
	value Options
}

// BindFlags adds one flag for each run option.
func BindFlags(set *pflag.FlagSet) *Flags {
	flags := &Flags{value: Default().Run}
	for field, value := range reflect.ValueOf(&flags.value).Elem().Fields() {
		help := strings.NewReplacer("<", "`", ">", "`").Replace(field.Tag.Get("help"))
		flag := set.VarPF(&flagValue{flags, field, value}, FlagName(keyOf(field))[2:], "", help)
		if field.Type.Kind() == reflect.Bool {
			flag.NoOptDefVal = "true"
		}
	}
	return flags
}

// FlagName gives the flag for an option's key.
func FlagName(key string) string { return "--" + strings.ReplaceAll(key, "_", "-") }

// Layer gives the flags that were set, for Options.Apply.
func (f *Flags) Layer() ([]byte, error) {
	var layer []byte
	for _, field := range f.given {
		line, err := encodeKey(keyOf(field), reflect.ValueOf(f.value).FieldByIndex(field.Index))
		if err != nil {
			return nil, err
		}
		layer = append(layer, line...)
	}
	return layer, nil
}

// encodeKey writes one line of TOML, also for a zero value.
func encodeKey(key string, value reflect.Value) ([]byte, error) {
	table := reflect.New(reflect.StructOf([]reflect.StructField{
		{Name: "Value", Type: value.Type(), Tag: reflect.StructTag(fmt.Sprintf("toml:%q", key))},
	})).Elem()
	table.Field(0).Set(value)
	return toml.Marshal(table.Interface())
}

type flagValue struct {
	flags *Flags
	field reflect.StructField
	value reflect.Value
}

func (v *flagValue) Type() string { return v.field.Type.Kind().String() }

func (v *flagValue) String() string {
	if v.value.IsZero() {
		return ""
	}
	return fmt.Sprint(reflect.Indirect(v.value).Interface())
}

func (v *flagValue) Set(typed string) error {
	given := false
	for _, field := range v.flags.given {
		given = given || field.Name == v.field.Name
	}
	if !given {
		v.flags.given = append(v.flags.given, v.field)
	} else if v.value.Kind() == reflect.String {
		// Keeping only the last of two checks would silently leave one unverified.
		return errors.New("it was already given; give it once, and join several commands with &&")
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
	switch value.Kind() {
	case reflect.String:
		value.SetString(typed)
	case reflect.Slice:
		value.Set(reflect.Append(value, reflect.ValueOf(typed)))
	case reflect.Bool:
		var on bool
		on, err = strconv.ParseBool(typed)
		value.SetBool(on)
	case reflect.Float64:
		var x float64
		x, err = strconv.ParseFloat(text.Fold(typed), 64)
		value.SetFloat(x)
	default:
		var n int64
		n, err = strconv.ParseInt(text.Fold(typed), 10, 64)
		value.SetInt(n)
	}
	if err != nil {
		return errors.New("it takes " + strings.TrimSuffix(key{kind: value.Type()}.takes(), ", without quotes"))
	}
	return nil
}
