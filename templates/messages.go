package templates

import (
	"embed"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

//go:embed messages phrases
var spoken embed.FS

// spokenFile gives the Chinese file for "zh", and the English one for any other language.
func spokenFile(dir, language, ext string) []byte {
	if language != "zh" {
		language = "en"
	}
	data, _ := spoken.ReadFile(dir + "/" + language + ext)
	return data
}

// Phrases gives the default continuation phrases, in the format of .autosure/phrases.txt.
func Phrases(language string) string { return string(spokenFile("phrases", language, ".txt")) }

// Message gives the text called key in a language, or "" if there is none. The pairs name its
// placeholders and their values, as in "{run}", id. Values are inserted as they are.
func Message(language, key string, pairs ...string) string {
	var messages map[string]string
	if toml.Unmarshal(spokenFile("messages", language, ".toml"), &messages) != nil {
		return ""
	}
	return strings.NewReplacer(pairs...).Replace(messages[key])
}
