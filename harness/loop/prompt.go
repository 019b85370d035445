package loop

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/harness/check/stats"
	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
	"github.com/autosure/autosure/templates"
)

// briefing is what a prompt template can use. Apart from what people wrote, its size has a ceiling.
type briefing struct {
	Round int
	// Goal, Message and Asked are the person's words: the run's goal, the message to answer now, and the last one answered.
	Goal, Message, Asked string
	Item                 string
	// Phrase continues a conversation, and Advice resumes a turn that failed.
	Phrase, Advice string
	Steer          []string

	// Brief asks for the rules, which a conversation that merely continues has had.
	Brief bool
	ruleSheet
	Repair bool
	Best   string

	Earlier  []state.Round
	Attempts git.Hash
	Failing  string
	Lead     *state.Round
	Slot     int
	Others   []string
}

// ruleSheet is the part of a briefing that is the same in every round.
type ruleSheet struct {
	Verify, Until, Metric, Target, Plan, Protection string
	Minimize, Holdout, InPlace                      bool
}

type prompts struct {
	*template.Template
	sheet ruleSheet
}

// loadPrompts takes each template from the checkout, the user's configuration folder or the binary.
func (r *runner) loadPrompts() error {
	o := r.opts
	r.prompts = &prompts{
		Template: template.New("").Funcs(template.FuncMap{"line": text.Line, "quote": quote}),
		sheet: ruleSheet{
			Verify: redact.Text(o.Verify), Until: redact.Text(o.Until), Metric: redact.Text(o.Metric), Plan: o.Plan,
			Protection: r.rules.Describe(), Minimize: o.Minimize, Holdout: o.Holdout != "", InPlace: o.InPlace,
		},
	}
	if o.Target != nil {
		r.prompts.sheet.Target = strconv.FormatFloat(*o.Target, 'g', -1, 64)
	}
	names, err := fs.Glob(templates.Prompts, "prompts/*.md")
	for _, name := range names {
		source, readErr := config.ReadFile(filepath.Join(r.repo.Root, ".autosure", name))
		if errors.Is(readErr, fs.ErrNotExist) {
			source, readErr = config.ReadFile(filepath.Join(filepath.Dir(config.UserFile()), name))
		}
		if errors.Is(readErr, fs.ErrNotExist) {
			source, readErr = templates.Prompts.ReadFile(name)
		}
		if readErr == nil {
			_, readErr = r.prompts.New(filepath.Base(name)).Parse(redact.Text(text.Decode(source)))
		}
		err = cmp.Or(err, readErr)
	}
	if err == nil {
		_, err = r.prompts.render("round.md", briefing{Brief: true})
	}
	return brokenPrompt(err)
}

func brokenPrompt(err error) error {
	if err == nil {
		return nil
	}
	return fault.AsUsage(fmt.Errorf("a prompt of your own in .autosure/prompts or your configuration folder is broken: %w; correct or remove it", err))
}

func (p *prompts) render(name string, b briefing) (string, error) {
	var prompt strings.Builder
	b.ruleSheet = p.sheet
	err := p.ExecuteTemplate(&prompt, name, b)
	return agent.PromptMark + strings.TrimSpace(prompt.String()) + "\n", err
}

// quote indents output, so that nothing in it reads as a heading or as the line that claims completion.
func quote(output string) string { return "    | " + strings.ReplaceAll(output, "\n", "\n    | ") }

// prompt writes the turn's prompt. One for a fresh conversation assumes that the agent knows nothing.
func (s *slot) prompt(a *attempt, fresh bool) (string, error) {
	run := s.current()
	b := briefing{Round: a.round.N, Steer: run.Steer, Repair: run.Repair, Attempts: run.Attempts, Slot: s.n + 1}
	cause := a.finding.Cause
	if a.message != nil {
		cause = cmp.Or(cause, a.message.Resume)
	}
	if cause != "" {
		b.Advice = recovery.ResumePrompt(s.language, cause)
	}
	name := "round.md"
	switch {
	case a.message != nil && a.message.Demo > 0:
		name, b.Round = "demo.md", a.message.Demo
	case cause != "" && !fresh && (a.heard || a.message != nil && a.message.Resume != ""):
		name = "resume.md"
	default:
		if err := s.task(&b, run, a, fresh); err != nil {
			return "", err
		}
		s.history(&b, a, fresh || a.message == nil && !run.Loop.Continued)
	}
	prompt, err := s.prompts.render(name, b)
	return prompt, brokenPrompt(err)
}

// task adds what the agent is asked to do.
func (s *slot) task(b *briefing, run state.Run, a *attempt, fresh bool) (err error) {
	if b.Brief = fresh || a.message == nil && !run.Loop.Continued || a.round.N == 1; b.Brief && (!run.Chat || a.message == nil) {
		b.Goal = strings.TrimSpace(s.goal)
	}
	if run.Metric != nil {
		b.Best = stats.Format(run.Metric.Best, *run.Metric)
	}
	if a.item != nil {
		b.Item = cmp.Or(a.item.Task, a.item.Name)
	}
	switch {
	case a.message != nil:
		b.Message, err = s.wordsOf(a.message.Command)
		a.round.Asked = state.Opening(b.Message, 1000)
	case fresh && run.Asked != "":
		if b.Asked, err = s.wordsOf(run.Asked); b.Asked == b.Goal {
			b.Asked = ""
		}
	}
	if a.message == nil && run.Loop.Continued {
		b.Phrase = redact.Text(inbox.Phrases(s.repo.Root, s.language, run.Loop.Completed))
	}
	return err
}

func (r *runner) wordsOf(id state.CommandID) (string, error) {
	if id == "" {
		return "", nil
	}
	view, err := r.host.Journal.View()
	if err != nil {
		return "", err
	}
	command, err := view.Command(id)
	return strings.TrimSpace(command.Text), err
}

// history adds earlier rounds and those in flight. Unless whole is set, it adds only a rejection
// that the agent has not heard of.
func (s *slot) history(b *briefing, a *attempt, whole bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b.Earlier, b.Failing = slices.Clone(s.recent), s.failing
	if a.item != nil {
		b.Earlier = slices.DeleteFunc(b.Earlier, func(r state.Round) bool { return r.Item != a.item.Name })
		if last := len(b.Earlier) - 1; last >= 0 {
			b.Failing = b.Earlier[last].Output
		} else if a.item.N > 1 {
			b.Failing = ""
		}
	}
	if !whole {
		b.Earlier = slices.DeleteFunc(b.Earlier[max(0, len(b.Earlier)-1):], func(r state.Round) bool { return r.Reason == "" })
	}
	if a.lead == nil && a.message == nil && len(s.leads) > 0 {
		a.lead, s.leads = new(s.leads[0]), s.leads[1:]
	}
	b.Lead = a.lead
	for _, other := range s.flying {
		if other != a.ticket {
			doing := cmp.Or(state.Brief(other.intent, 200), "(has not said yet)")
			if other.item != nil {
				doing = state.Brief(other.item.Name, 200)
			}
			b.Others = append(b.Others, doing)
		}
	}
}
