package config

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"

	"github.com/pelletier/go-toml/v2"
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
	holdsSecret := func(s string) bool { return redact(s) != s }
	for option := range public.all() {
		if isEmpty(option.value) || !option.private() && !slices.ContainsFunc(stringsOf(option.value), holdsSecret) {
			continue
		}
		if public.Private == nil {
			public.Private = map[string]Digest{}
		}
		public.Private[option.key()] = digest(option.value)
		option.value.SetZero()
	}
	return public
}

// Restore gives the options of a run that began elsewhere. Trust settings in the journal never count.
// A private one is taken from own, the user's configuration, if that holds the very same value.
func (p Public) Restore(own Options) Options {
	restored := p.Options
	for option := range restored.all() {
		mine := option.in(&own)
		if p.withheld(option) == digest(mine) {
			option.value.Set(mine)
		} else if option.private() {
			option.value.SetZero()
		}
	}
	return restored
}

// Missing names the flags of private settings that o does not hold and that were not given.
// Giving one with an empty value is how a person goes on without it.
func (p Public) Missing(o Options, given Given) (flags []string) {
	for option := range o.all() {
		if p.withheld(option) != "" && isEmpty(option.value) && !given.Has(option.key()) {
			flags = append(flags, FlagName(option.key()))
		}
	}
	return flags
}

// withheld gives the hash of an option's value if the journal cannot supply it: because it was left out, or because
// it is there although it needs trust.
func (p Public) withheld(o option) Digest {
	stored := option{o.field, o.in(&p.Options)}
	if stored.private() && !isEmpty(stored.value) {
		return digest(stored.value)
	}
	return p.Private[o.key()]
}

// Trusted names the trust settings that o holds.
func (o Options) Trusted() []string {
	return restoreTrust(reflect.ValueOf(&o).Elem(), reflect.ValueOf(Options{}), "")
}

func (o option) private() bool {
	return needsTrust(o.field, o.value) || o.field.Tag.Get("private") != ""
}

func isEmpty(value reflect.Value) bool {
	return value.IsZero() || value.Kind() == reflect.Slice && value.Len() == 0
}

func stringsOf(value reflect.Value) []string {
	if list, ok := reflect.TypeAssert[[]string](value); ok {
		return list
	}
	value = reflect.Indirect(value)
	if value.Kind() == reflect.String {
		return []string{value.String()}
	}
	return nil
}

// digest hashes the line "value = ..." of TOML. Journals hold these hashes, so the encoding must not change.
func digest(value reflect.Value) Digest {
	if isEmpty(value) {
		return "none"
	}
	// Every option is a plain value, which always encodes.
	line, _ := toml.Marshal(map[string]any{"value": value.Interface()}) //nolint:forbidigo // of the option's type
	return Digest(fmt.Sprintf("sha256:%x", sha256.Sum256(line)))
}
