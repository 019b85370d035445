// Package fact holds what autosure has to say as keys with values, so that it can be stored now and worded
// later, in the language of whoever reads it.
package fact

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/autosure/autosure/state/text"
	"github.com/autosure/autosure/templates"
)

// Key is an entry of the catalogue in templates/messages. It is ours, so the journal does not redact it.
type Key string

// Fact is a key whose placeholders {1}, {2} and so on stand for its values. Without a key it is either a text that
// reads the same in every language, or a row of sentences. A fact never changes, and a nil one says nothing.
type Fact struct {
	Key    Key     `toml:"key,omitempty" json:"key,omitempty"`
	Text   string  `toml:"text,omitempty" json:"text,omitempty"`
	Values []*Fact `toml:"values,omitempty" json:"values,omitempty"`
}

// Of gives a fact whose key is its English text, written as a literal so that a test can look for its Chinese.
// A value is another fact, an error, a []string to be listed, or whatever fmt.Sprint can print.
func Of(key Key, values ...any) *Fact { //nolint:forbidigo // it takes what fmt.Sprint takes
	f := &Fact{Key: key}
	for _, value := range values {
		var part *Fact
		switch value := value.(type) {
		case *Fact:
			part = value
		case error:
			part = OfError(value)
		case []string:
			part = list(value)
		default:
			part = Text(fmt.Sprint(value))
		}
		if part == nil {
			part = &Fact{} // TOML has no nil
		}
		f.Values = append(f.Values, part)
	}
	return f
}

// Named is Of for a text that goes by a name in messages/en.toml. It is nil if there is no such text.
func Named(name string, values ...*Fact) *Fact {
	if !templates.English.Has(name) {
		return nil
	}
	return &Fact{Key: Key(name), Values: values}
}

// Word gives a status, verdict or reason, such as "verify_failed", as a fact.
func Word[Code ~string](code Code) *Fact { return Of(Key(strings.ReplaceAll(string(code), "_", " "))) }

// Text gives what reads the same in every language, such as a name, a path or a command's output.
func Text(s string) *Fact {
	if s == "" {
		return nil
	}
	return &Fact{Text: s}
}

// Quoted gives what a person typed, in quotes and with any odd character escaped.
func Quoted[S ~string | ~[]byte](typed S) *Fact { return Text(strconv.Quote(string(typed))) }

// Verbatim gives a sentence of git, a tool or an agent. Among words of another language it is marked as quoted.
func Verbatim(sentence string) *Fact {
	if sentence == "" {
		return nil
	}
	return Named("verbatim", Text(sentence))
}

// Join gives sentences one after another.
func Join(sentences ...*Fact) *Fact {
	sentences = slices.DeleteFunc(slices.Clone(sentences), func(f *Fact) bool { return f == nil })
	switch len(sentences) {
	case 0:
		return nil
	case 1:
		return sentences[0]
	}
	return &Fact{Values: sentences}
}

// Lines gives facts one below another.
func Lines(lines ...*Fact) *Fact {
	return pairwise(lines, func(first, second *Fact) *Fact { return Of("{1}\n{2}", first, second) })
}

// Clauses gives the parts of one sentence, with semicolons between them.
func Clauses(clauses ...*Fact) *Fact {
	return pairwise(clauses, func(first, second *Fact) *Fact { return Of("{1}; {2}", first, second) })
}

// pairwise joins halves, so that many parts do not nest deeply.
func pairwise(parts []*Fact, join func(first, second *Fact) *Fact) *Fact {
	if len(parts) < 2 {
		return Join(parts...)
	}
	first, second := pairwise(parts[:len(parts)/2], join), pairwise(parts[len(parts)/2:], join)
	if first == nil || second == nil {
		return Join(first, second)
	}
	return join(first, second)
}

// WithTexts gives the same fact with each of its texts changed, as to shorten them.
func (f *Fact) WithTexts(change func(string) string) *Fact {
	if f == nil {
		return nil
	}
	changed := &Fact{Key: f.Key, Text: change(f.Text)}
	for _, value := range f.Values {
		changed.Values = append(changed.Values, value.WithTexts(change))
	}
	return changed
}

func list(items []string) *Fact {
	first, more := text.FirstFew(items)
	if more > 0 {
		return Of("{1}, and {2} more", first, more)
	}
	return Text(first)
}

// Stored gives what a record says, from the facts beside its sentence. The sentence stands in for them in an
// older record, which has none, and in one whose keys this version does not know.
func Stored(facts *Fact, sentence string) *Fact {
	// Facts that give the very sentence need no look-up, which spares an English reader the Chinese catalogue.
	if facts == nil || facts.String() != sentence && !facts.known() {
		return Verbatim(sentence)
	}
	return facts
}

func (f *Fact) known() bool {
	if f == nil || f.Key != "" && !templates.Chinese.Has(string(f.Key)) {
		return false
	}
	return !slices.ContainsFunc(f.Values, func(value *Fact) bool { return !value.known() })
}

// String words the fact in English, which is what the terminal, commits, JSON and prompts speak.
func (f *Fact) String() string { return f.In(templates.English) }

// In words the fact in a language.
func (f *Fact) In(language templates.Language) string {
	if f == nil {
		return ""
	}
	words := make([]string, len(f.Values))
	for i, value := range f.Values {
		words[i] = value.In(language)
	}
	if f.Key != "" {
		return language.Fill(string(f.Key), words...)
	}
	return f.Text + language.Join(words...)
}
