package config

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"
)

// Digest stands for a private setting's value without revealing it.
type Digest string

// Public is a run's options as the journal holds them.
type Public struct {
	Options
	// Private maps the key of each option that stays on the machine to the hash of its value.
	Private map[string]Digest `toml:"private,omitempty"`
}

// Public leaves out trust settings, the holdout, and every value that redact would alter.
func (o Options) Public(redact func(string) string) Public {
	public := Public{Options: o}
	for field, value := range reflect.ValueOf(&public.Options).Elem().Fields() {
		if isEmpty(value) || !isPrivate(field) && !slices.ContainsFunc(stringsOf(value), func(s string) bool { return redact(s) != s }) {
			continue
		}
		if public.Private == nil {
			public.Private = map[string]Digest{}
		}
		public.Private[keyOf(field)] = digest(value)
		value.SetZero()
	}
	return public
}

// Restore gives the options of a run that began elsewhere. Trust settings in the journal never count.
// A private one is taken from own, the user's configuration, if that holds the very same value.
func (p Public) Restore(own Options) Options {
	restored := p.Options
	for field, value := range reflect.ValueOf(&restored).Elem().Fields() {
		if mine := reflect.ValueOf(own).FieldByIndex(field.Index); p.Private[keyOf(field)] == digest(mine) {
			value.Set(mine)
		} else if isPrivate(field) {
			value.SetZero()
		}
	}
	return restored
}

// Missing names the flags of private settings that neither o holds nor the layer mentions.
// Mentioning one with an empty value is how a person goes on without it.
func (p Public) Missing(o Options, layer []byte) (flags []string) {
	var given Options
	for _, value := range reflect.ValueOf(&given).Elem().Fields() {
		switch value.Kind() {
		case reflect.Bool:
			value.SetBool(true)
		case reflect.String:
			value.SetString("\x00")
		default:
		}
	}
	unset := given
	// The layer was applied to o before, so it is known to decode.
	_ = DecodeTOML("", layer, &given)
	for field, value := range reflect.ValueOf(o).Fields() {
		mentioned := !reflect.DeepEqual(reflect.ValueOf(given).FieldByIndex(field.Index).Interface(), reflect.ValueOf(unset).FieldByIndex(field.Index).Interface())
		if p.Private[keyOf(field)] != "" && isEmpty(value) && !mentioned {
			flags = append(flags, FlagName(keyOf(field)))
		}
	}
	return flags
}

// Trusted names the trust settings that o holds.
func (o Options) Trusted() []string {
	return restoreTrust(reflect.ValueOf(&o).Elem(), reflect.ValueOf(Options{}), "")
}

func isPrivate(field reflect.StructField) bool {
	return field.Tag.Get("trust") != "" || field.Tag.Get("private") != ""
}

func isEmpty(value reflect.Value) bool {
	return value.IsZero() || value.Kind() == reflect.Slice && value.Len() == 0
}

func stringsOf(value reflect.Value) []string {
	if list, ok := reflect.TypeAssert[[]string](value); ok {
		return list
	}
	if value = reflect.Indirect(value); value.Kind() == reflect.String {
		return []string{value.String()}
	}
	return nil
}

func digest(value reflect.Value) Digest {
	if isEmpty(value) {
		return "none"
	}
	// Every option is a plain value, which always encodes.
	line, _ := encodeKey("value", value)
	return Digest(fmt.Sprintf("sha256:%x", sha256.Sum256(line)))
}
