package templates

import (
	"cmp"
	"embed"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"github.com/autosure/autosure/state/text"
)

//go:embed messages phrases
var spoken embed.FS

// Language words facts for a person, from the catalogue in messages/. Any value but Chinese speaks English.
type Language string

// The languages.
const (
	English Language = "en"
	Chinese Language = "zh"
)

// LanguageOf gives the configured language, or else the one in which the instruction is written.
func LanguageOf(configured, instruction string) Language {
	switch {
	case configured != "":
		return Language(configured)
	case text.Chinese(instruction):
		return Chinese
	}
	return English
}

var (
	englishCatalogue = sync.OnceValue(func() map[string]string { return readCatalogue(English) })
	chineseCatalogue = sync.OnceValue(func() map[string]string { return readCatalogue(Chinese) })
)

func readCatalogue(l Language) (catalogue map[string]string) {
	if err := toml.Unmarshal(l.file("messages", ".toml"), &catalogue); err != nil {
		panic(fmt.Sprintf("the built-in messages/%s.toml: %v", l, err))
	}
	return catalogue
}

func (l Language) catalogue() map[string]string {
	if l == Chinese {
		return chineseCatalogue()
	}
	return englishCatalogue()
}

func (l Language) file(dir, ext string) []byte {
	if l != Chinese {
		l = English
	}
	data, _ := spoken.ReadFile(dir + "/" + string(l) + ext) // it is embedded
	return data
}

// Has reports whether the language's own catalogue has an entry for key.
func (l Language) Has(key string) bool { return l.catalogue()[key] != "" }

// Say words a fact. The key is the English text itself, or the name of a longer one in messages/en.toml.
// The pairs name placeholders and their values, as in "{run}", id. Values are inserted as they are.
func (l Language) Say(key string, pairs ...string) string {
	message := cmp.Or(l.catalogue()[key], English.catalogue()[key], key)
	if len(pairs) == 0 {
		return message
	}
	return strings.NewReplacer(pairs...).Replace(message)
}

// Fill is Say for a text whose placeholders are {1}, {2} and so on. If the first value is 1,
// the entry "KEY (one)" is used, where the language has one.
func (l Language) Fill(key string, values ...string) string {
	if singular := key + " (one)"; len(values) > 0 && values[0] == "1" && l.Has(singular) {
		key = singular
	}
	var pairs []string
	for i, value := range values {
		pairs = append(pairs, fmt.Sprintf("{%d}", i+1), value)
	}
	return l.Say(key, pairs...)
}

// Count is Fill for numbers.
func (l Language) Count(key string, numbers ...int) string {
	values := make([]string, len(numbers))
	for i, n := range numbers {
		values[i] = strconv.Itoa(n)
	}
	return l.Fill(key, values...)
}

// Join puts sentences one after another. A Chinese full stop brings its own space.
func (l Language) Join(sentences ...string) string {
	var out strings.Builder
	for i, sentence := range sentences {
		if i > 0 && (l != Chinese || !strings.HasSuffix(sentences[i-1], "。")) {
			out.WriteByte(' ')
		}
		out.WriteString(sentence)
	}
	return out.String()
}

// Word gives a status, verdict, reason or cause, such as "verify_failed", in words.
func (l Language) Word(code string) string {
	return l.Say(strings.ReplaceAll(text.Line(code, 40), "_", " "))
}

// Phrases gives the default continuation phrases, in the format of .autosure/phrases.txt.
func (l Language) Phrases() string { return string(l.file("phrases", ".txt")) }
