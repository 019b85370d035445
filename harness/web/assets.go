package web

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/text"
)

//go:embed assets
var assets embed.FS

// Styles and scripts are part of the document, so that no request goes without the token. The
// content security policy admits them by their hashes.
var (
	pageStyle   = sync.OnceValue(func() string { return join("assets/*.css") })
	reportStyle = sync.OnceValue(func() string { return join("assets/base.css") + join("assets/story.css") })
	pageScript  = sync.OnceValue(func() string { return join("assets/*.js") })
	pagePolicy  = sync.OnceValue(func() string {
		return policyFor(pageStyle()) + "; script-src " + hashOf(pageScript()) + "; connect-src 'self'; frame-ancestors 'none'"
	})

	english = sync.OnceValue(func() *language { return loadLanguage("en", nil) })
	chinese = sync.OnceValue(func() *language { return loadLanguage("zh", []byte(join("assets/zh.toml"))) })
)

func join(pattern string) string {
	var out strings.Builder
	names, _ := fs.Glob(assets, pattern) // the patterns and the files are ours
	for _, name := range names {
		data, _ := assets.ReadFile(name)
		out.WriteString(text.Decode(data))
	}
	return out.String()
}

func hashOf(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func policyFor(style string) string {
	return "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src " + hashOf(style)
}

// language is the templates, with their words in one language. The English words are the keys.
type language struct {
	code      string
	words     map[string]string
	templates *template.Template
}

// languageOf gives the language that the person chose, or else their browser's.
func languageOf(r *http.Request) *language {
	if strings.HasPrefix(strings.ToLower(cmp.Or(r.URL.Query().Get("lang"), r.Header.Get("Accept-Language"))), "zh") {
		return chinese()
	}
	return english()
}

func loadLanguage(code string, dictionary []byte) *language {
	l := &language{code: code}
	if err := toml.Unmarshal(dictionary, &l.words); err != nil {
		panic(err)
	}
	l.templates = template.Must(template.New("").Funcs(template.FuncMap{
		"t": l.say, "n": l.count, "word": l.word, "lang": func() string { return code },
		"plain": text.Plain, "line": text.Line, "span": span, "tokens": tokens, "agents": agent.Names,
		"clock": func(t time.Time) string { return state.Clock(t, time.Now()) },
	}).ParseFS(assets, "assets/*.html"))
	return l
}

func (l *language) say(words string) string { return cmp.Or(l.words[words], words) }

// count puts numbers in a phrase.
func (l *language) count(phrase string, numbers ...int) string {
	phrase = l.say(phrase)
	for i, n := range numbers {
		phrase = strings.Replace(phrase, fmt.Sprintf("{%d}", i+1), fmt.Sprint(n), 1)
	}
	return phrase
}

// word gives a status, verdict, reason or cause in words.
func (l *language) word(code string) string {
	return l.say(strings.ReplaceAll(text.Line(code, 40), "_", " "))
}

func render[T any](l *language, name string, data T) (string, error) {
	var out strings.Builder
	err := l.templates.ExecuteTemplate(&out, name, data)
	return out.String(), err
}

func writeHTML[T any](w http.ResponseWriter, r *http.Request, name string, data T) error {
	html, err := render(languageOf(r), name, data)
	if err == nil {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, err = w.Write([]byte(html))
	}
	return err
}

// span writes a length of time in its two largest units.
func span(d time.Duration) string {
	switch seconds := int(d.Seconds()); {
	case d < 10*time.Second:
		return fmt.Sprintf("%.1fs", d.Seconds())
	case d < time.Minute:
		return fmt.Sprintf("%ds", seconds)
	case d < time.Hour:
		return fmt.Sprintf("%dm %02ds", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%dh %02dm", seconds/3600, seconds/60%60)
	}
}

func tokens(n int64) string {
	switch {
	case n >= 1e6:
		return fmt.Sprintf("%.2fM", float64(n)/1e6)
	case n >= 1e4:
		return fmt.Sprintf("%dk", n/1e3)
	}
	return fmt.Sprint(n)
}
