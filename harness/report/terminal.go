package report

import (
	"fmt"
	"strings"
)

// Terminal renders the summary as plain text, with what needs a person near the top.
func (s Summary) Terminal() string {
	var out strings.Builder
	section := func(title string, lines ...string) {
		if len(lines) > 0 {
			fmt.Fprintf(&out, "\n%s\n  %s\n", title, strings.ReplaceAll(strings.TrimSpace(strings.Join(lines, "\n")), "\n", "\n  "))
		}
	}
	fmt.Fprintf(&out, "%s  %s\n", s.Run, s.Outcome())
	if result := s.Result(); result != "" {
		fmt.Fprintln(&out, result)
	}
	fmt.Fprintf(&out, "%d kept, %d rejected; %s\n", s.Kept.Total, s.Rejected.Total, s.Cost())
	section("Needs you", each(s.Needs, func(n Need) string { return strings.TrimSuffix(n.Text+": "+n.Command, ": ") })...)
	section("Goal", s.Goal)
	section("Checks", each(s.Checks, Check.String)...)
	section(s.keptHeading(), each(s.Kept.Shown, func(c Change) string { return s.row(c, c.FileList()) })...)
	section(heading("Rejected ideas", "latest", s.Rejected)+": "+s.reasons(), each(s.Rejected.Shown, func(c Change) string { return s.row(c, c.why()) })...)
	section(heading("Blockers", "commonest", s.Blockers), each(s.Blockers.Shown, Blocker.String)...)
	// Only its first line is indented, because a check of several lines would change.
	fmt.Fprintf(&out, "\nReproduce\n  %s\n", strings.TrimSpace(s.Reproduce+"\n  "+s.LeftOut()))
	if s.Kept.Total > 0 {
		section("Review the work", fmt.Sprintf("git log -p %s..%s", s.Base.Short(), s.Branch), "autosure log "+string(s.Run))
		section("Take the work", "autosure apply "+string(s.Run), "autosure pr "+string(s.Run))
	} else if s.Rounds > 0 {
		section("Review the attempts", "autosure log "+string(s.Run))
	}
	return out.String()
}

func (s Summary) row(c Change, note string) string {
	row := strings.TrimSpace(fmt.Sprintf("round %-3d %s  %s", c.Round, c.Commit.Short(), s.value(c))) + "  " + c.what()
	if note != "" {
		row += " [" + note + "]"
	}
	return row
}

func each[T Need | Check | Change | Blocker](items []T, render func(T) string) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = render(item)
	}
	return lines
}
