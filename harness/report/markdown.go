package report

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/text"
)

// Inert gives foreign text as one line of Markdown that shows as it was written. It cannot make
// markup or a link, mention a person, close an issue, or be read as a slash command.
func Inert(s string) string {
	s = text.Defuse(strings.Join(strings.Fields(text.Plain(s)), " "), text.Joiner)
	var out strings.Builder
	for i, r := range s {
		switch rest := s[i:]; {
		case strings.ContainsRune("\\`*_[]|~${}&", r):
			out.WriteByte('\\')
		case r == '<':
			out.WriteString("&lt;")
			continue
		case i == 0 && opensBlock(s):
			out.WriteString(text.Joiner) // A heading, list, quote or command must begin its line.
		case strings.HasPrefix(rest, "//"), r == '@',
			r == '.' && strings.HasSuffix(strings.ToLower(s[max(0, i-3):i]), "www"):
			out.WriteString(text.Joiner) // Addresses become links by themselves.
		}
		out.WriteRune(r)
	}
	return out.String()
}

func opensBlock(s string) bool {
	rest := strings.TrimLeft(s, "0123456789") + " "
	if len(rest) <= len(s) {
		return (rest[0] == '.' || rest[0] == ')') && rest[1] == ' '
	}
	return strings.ContainsAny(s[:1], "#>-+=/:")
}

// Markdown renders the summary as the body of a pull request.
func (s Summary) Markdown() string {
	var out strings.Builder
	section := func(title string, lines ...string) {
		if len(lines) > 0 {
			fmt.Fprintf(&out, "## %s\n\n%s\n\n", title, strings.Join(lines, "\n"))
		}
	}
	var goal []string
	for line := range strings.SplitSeq(s.GoalWords(), "\n") {
		goal = append(goal, strings.TrimSpace("> "+Inert(line)))
	}
	say := s.Language.Say
	attention := each(s.Attention.Shown, func(entry state.Attention) string { return "- " + Inert(s.Mind(entry)) })
	section(s.AttentionHeading(), attention...)
	section(say("Goal"), goal...)
	section(say("Result"), s.facts()...)
	section(say("Needs attention"), each(s.Needs, func(n Need) string {
		item := "- " + Inert(n.In(s.Language))
		if n.Command != "" {
			item += ": `" + text.Defuse(n.Command, "''") + "`"
		}
		return item
	})...)
	section(s.keptHeading(), s.table(s.Kept.Shown, say("Evidence and files"), s.Proof)...)
	if s.Rejected.Total > 0 {
		total := []string{say("In all: {reasons}.", "{reasons}", Inert(s.RejectedFor())), ""}
		section(s.rejectedHeading(), append(total, s.table(s.Rejected.Shown, say("Why"), s.why)...)...)
	}
	blockers := each(s.Blockers.Shown, func(b Blocker) string { return "- " + Inert(s.blocker(b)) })
	section(s.blockersHeading(), blockers...)
	section(say("Reproduce"), "```sh", s.Reproduce, "```", "", Inert(s.LeftOut()))
	return strings.TrimSpace(out.String()) + "\n"
}

func (s Summary) facts() []string {
	say := s.Language.Say
	fact := func(label, value string) string { return "- **" + label + "** " + Inert(value) }
	facts := []string{fact(say("Outcome:"), s.Outcome())}
	if result := s.Result(); result != "" {
		facts = append(facts, fact(say("Gain:"), result))
	}
	if moved := s.Moved(); moved != "" {
		facts = append(facts, fact(say("Also moved:"), moved))
	}
	checks := say("none")
	if len(s.Checks) > 0 {
		checks = strings.Join(each(s.Checks, s.check), "; ")
		if s.Rechecked && s.Kept.Total > 0 {
			checks = say("{checks}. The result passed them again from a clean set-up.", "{checks}", checks)
		}
	}
	return append(facts, fact(say("Checks:"), checks), fact(say("Rounds:"), s.Counts()), fact(say("Cost:"), s.Cost()))
}

func (s Summary) table(changes []Change, last string, note func(Change) string) []string {
	if len(changes) == 0 {
		return nil
	}
	row := func(round, commit, what, value, note string) string {
		if s.Metric != nil {
			what += " | " + value
		}
		return "| " + strings.Join([]string{round, commit, what, note}, " | ") + " |"
	}
	say := s.Language.Say
	rows := []string{
		row(say("Round"), say("Commit"), say("In the agent's words"), say("Metric"), last),
		row("--:", "---", "---", "--:", "---"),
	}
	for _, c := range changes {
		round := strconv.Itoa(c.Round)
		rows = append(rows, row(round, cell(c.Commit.Short()), cell(s.what(c)), cell(s.Value(c)), cell(note(c))))
	}
	return rows
}

// cell is Inert for text that does not begin a line.
func cell(s string) string { return strings.TrimPrefix(Inert(s), text.Joiner) }
