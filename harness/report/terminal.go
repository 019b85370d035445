package report

import (
	"fmt"
	"strings"
)

// Terminal renders the summary as plain text, with what needs a person near the top.
func (s Summary) Terminal() string {
	var out strings.Builder
	say := s.Language.Say
	section := func(title string, lines ...string) {
		if len(lines) > 0 {
			body := strings.TrimSpace(strings.Join(lines, "\n"))
			fmt.Fprintf(&out, "\n%s\n  %s\n", title, strings.ReplaceAll(body, "\n", "\n  "))
		}
	}
	fmt.Fprintf(&out, "%s  %s\n", s.Run, s.Outcome())
	if result := s.Result(); result != "" {
		fmt.Fprintln(&out, result)
	}
	if moved := s.Moved(); moved != "" {
		fmt.Fprintln(&out, say("Also moved:"), moved)
	}
	fmt.Fprintln(&out, s.Language.Fill("{1}; {2}", s.Counts(), s.Cost()))
	section(say("Needs you"), each(s.Needs, func(n Need) string {
		if n.Command == "" {
			return n.In(s.Language)
		}
		return s.Language.Fill("{1}: {2}", n.In(s.Language), n.Command)
	})...)
	section(s.AttentionHeading(), each(s.Attention.Shown, s.Mind)...)
	section(say("Goal"), s.GoalWords())
	section(say("Checks"), each(s.Checks, s.check)...)
	kept := each(s.Kept.Shown, func(c Change) string { return s.row(c, s.Value(c), s.Proof(c)) })
	section(s.keptHeading(), kept...)
	// A rejected round's reason gives its figures.
	rejected := each(s.Rejected.Shown, func(c Change) string { return s.row(c, "", s.why(c)) })
	section(s.Language.Fill("{1}: {2}", s.rejectedHeading(), s.RejectedFor()), rejected...)
	section(s.blockersHeading(), each(s.Blockers.Shown, s.blocker)...)
	// Only its first line is indented, because a check of several lines would change.
	fmt.Fprintf(&out, "\n%s\n  %s\n", say("Reproduce"), strings.TrimSpace(s.Reproduce+"\n  "+s.LeftOut()))
	id := string(s.Run)
	if s.Kept.Total > 0 {
		section(say("Review the work"), fmt.Sprintf("git log -p %s..%s", s.Base.Short(), s.Branch), "autosure log "+id)
		section(say("Take the work"), "autosure apply "+id, "autosure pr "+id)
	} else if s.Rounds > 0 {
		section(say("Review the attempts"), "autosure log "+id)
	}
	return out.String()
}

func (s Summary) row(c Change, value, note string) string {
	row := fmt.Sprintf("%-9s %s  %s", s.Language.Count("round {1}", c.Round), c.Commit.Short(), value)
	row = strings.TrimSpace(row) + "  " + s.what(c)
	if note != "" {
		row += " [" + note + "]"
	}
	return row
}

func each[T any](items []T, render func(T) string) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = render(item)
	}
	return lines
}
