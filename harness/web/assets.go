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

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
	"github.com/autosure/autosure/templates"
)

//go:embed assets
var assets embed.FS

// Styles and scripts are part of the document. The content security policy admits them by their hashes.
var (
	pageStyle   = sync.OnceValue(func() string { return join("assets/*.css") })
	reportStyle = sync.OnceValue(func() string { return join("assets/base.css") + join("assets/story.css") })
	pageScript  = sync.OnceValue(func() string { return join("assets/*.js") })
	pagePolicy  = sync.OnceValue(func() string {
		return policyFor(pageStyle()) + "; script-src " + hashOf(pageScript()) +
			"; connect-src 'self'; frame-ancestors 'none'"
	})

	englishViews = sync.OnceValue(func() *template.Template { return parseViews(templates.English) })
	chineseViews = sync.OnceValue(func() *template.Template { return parseViews(templates.Chinese) })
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

// languageOf gives the language that the person chose on the page, or else the configured one, or else their browser's.
func (s *Server) languageOf(r *http.Request) templates.Language {
	cfg, _ := s.project.Config() // A mistake there is told in the reply to a command.
	asked := cmp.Or(r.URL.Query().Get("lang"), cfg.Notify.Language, r.Header.Get("Accept-Language"))
	if strings.HasPrefix(strings.ToLower(asked), string(templates.Chinese)) {
		return templates.Chinese
	}
	return templates.English
}

// views gives the HTML templates, speaking one language.
func views(language templates.Language) *template.Template {
	if language == templates.Chinese {
		return chineseViews()
	}
	return englishViews()
}

func parseViews(language templates.Language) *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"t": language.Say, "n": language.Count, "word": language.Word,
		"say":           func(words *fact.Fact) string { return text.Plain(words.In(language)) },
		"proposalTitle": func(p state.Proposal) string { return proposalTitle(p, language) },
		"permission":    func(declared string) string { return permission(declared, language) },
		"lang":          func() templates.Language { return language },
		"plain":         text.Plain, "line": text.Line, "span": span, "tokens": tokens, "agents": agent.Names,
		"batches": batches, "dollars": dollars, "clock": func(t time.Time) string { return state.Clock(t, time.Now()) },
	}).ParseFS(assets, "assets/*.html"))
}

func render[T any](language templates.Language, name string, data T) (string, error) {
	var out strings.Builder
	err := views(language).ExecuteTemplate(&out, name, data)
	return out.String(), err
}

func writeHTML[T any](w http.ResponseWriter, language templates.Language, name string, data T) error {
	html, err := render(language, name, data)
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
