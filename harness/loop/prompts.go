package loop

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
	"text/template"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/harness/check"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
	"github.com/autosure/autosure/templates"
)

// prompts are a run's templates.
type prompts struct {
	templates *template.Template
	rules     rules
}

// rules is the part of a briefing that is the same in every round.
type rules struct {
	Verify, Until, Metric, Target, Plan, Protection string
	Minimize, Holdout, InPlace, Checked, Reviewed   bool
	// Planned says that the tasks come from a plan. Plan names it, unless the agent wrote it.
	Planned bool
	Guards  []string
}

// loadPrompts takes each template from the checkout, the user's configuration folder or the binary.
func loadPrompts(checkout string, suite *check.Suite, reviewed bool) (*prompts, error) {
	opts := suite.Options
	planName := opts.Plan
	if opts.WritesPlan() {
		planName = ""
	}
	p := &prompts{
		templates: template.New("").Funcs(template.FuncMap{
			"line": text.Line, "quote": quote, "list": text.List, "join": join, "bullets": bullets,
			"summary": summary,
		}),
		rules: rules{
			Verify: redact.Text(opts.Verify), Until: redact.Text(opts.Until), Metric: redact.Text(opts.Metric),
			Plan: planName, Planned: opts.Plan != "", Protection: suite.Files.Describe(),
			Minimize: opts.Minimize, Holdout: opts.Holdout != "", InPlace: opts.InPlace,
			Checked: len(opts.Checks()) > 0, Reviewed: reviewed,
		},
	}
	for _, guard := range opts.Guard {
		p.rules.Guards = append(p.rules.Guards, redact.Text(guard))
	}
	if opts.Target != nil {
		p.rules.Target = strconv.FormatFloat(*opts.Target, 'g', -1, 64)
	}
	names, err := fs.Glob(templates.Prompts, "prompts/*.md")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		source, err := readPrompt(checkout, name)
		if err == nil {
			_, err = p.templates.New(filepath.Base(name)).Parse(redact.Text(text.Decode(source)))
		}
		if err != nil {
			return nil, brokenPrompt(err)
		}
	}
	_, err = p.render("round.md", briefing{Brief: true})
	return p, err
}

func readPrompt(checkout, name string) ([]byte, error) {
	for _, dir := range []string{filepath.Join(checkout, ".autosure"), filepath.Dir(config.UserFile())} {
		if source, err := config.ReadFile(filepath.Join(dir, name)); !errors.Is(err, fs.ErrNotExist) {
			return source, err
		}
	}
	return templates.Prompts.ReadFile(name)
}

func brokenPrompt(err error) error {
	return fault.Usage("a prompt of your own in .autosure/prompts or your configuration folder is broken: {1}; "+
		"correct or remove it", err)
}

func (p *prompts) render(name string, b briefing) (string, error) {
	var prompt strings.Builder
	b.rules = p.rules
	if err := p.templates.ExecuteTemplate(&prompt, name, b); err != nil {
		return "", brokenPrompt(err)
	}
	return agent.PromptMark + strings.TrimSpace(prompt.String()) + "\n", nil
}

func join(names []string) string { return strings.Join(names, ", ") }

// bullets makes each line an item of a list.
func bullets(lines string) string { return "- " + strings.ReplaceAll(lines, "\n", "\n- ") }

// quote indents foreign text, so that nothing in it reads as a heading or as a last line.
func quote(foreign string) string {
	return "    | " + strings.ReplaceAll(strings.TrimRight(foreign, "\n"), "\n", "\n    | ")
}

// summary gives the start of an agent's last message on one line, with its first line set off from the rest.
func summary(message string) string {
	subject, body, _ := strings.Cut(message, "\n")
	if strings.TrimSpace(body) != "" {
		message = strings.TrimRight(subject, ". ") + ". " + body
	}
	return text.Line(message, 200)
}
