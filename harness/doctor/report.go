package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
)

// Health is the state of one check, or of them all.
type Health string

// Blocked means that no run can start, and Mixed that something else needs a person.
const (
	Healthy Health = "healthy"
	Mixed   Health = "mixed"
	Blocked Health = "blocked"
)

// Check is one thing that was looked at.
type Check struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
	Health Health `json:"status"`
	// Fixed says what a repair did.
	Fixed string `json:"fixed,omitempty"`

	step   string
	repair *repair
}

// repair is safe to do unasked: it loses nothing, and leaves the checkout's files alone.
type repair struct {
	done string
	do   func() error
}

func fine(name, detail string) Check {
	return Check{Name: name, OK: true, Health: Healthy, Detail: detail}
}

func warning(name, detail, step string) Check {
	return Check{Name: name, Health: Mixed, Detail: detail, step: step}
}

func blocker(name, detail, step string) Check {
	return Check{Name: name, Health: Blocked, Detail: detail, step: step}
}

// failure is a check from one of autosure's errors, which name the cause and then, after a semicolon, the next step.
func failure(name string, health Health, err error, otherwise string) Check {
	check := Check{Name: name, Health: health, Detail: err.Error(), step: otherwise}
	cause, step, ok := strings.Cut(check.Detail, "; ")
	if ok && step != "" && !strings.HasPrefix(step, "did you mean") {
		check.Detail, check.step = cause, strings.ToUpper(step[:1])+step[1:]
	}
	return check
}

func fixable(name, detail, done string, do func() error) Check {
	check := warning(name, detail, "Run: autosure doctor --fix")
	check.repair = &repair{done, do}
	return check
}

// Report is what the doctor found.
type Report struct {
	OK      bool   `json:"ok"`
	Summary Health `json:"status_summary"`
	// Action is the first of Steps, which start with those for what blocks.
	Action string   `json:"recommended_action"`
	Steps  []string `json:"next_steps"`
	Checks []Check  `json:"checks"`
}

func summarize(checks []Check) Report {
	report := Report{Steps: []string{}, Checks: checks}
	tidy := func(s string) string { return text.Line(redact.Text(s), 1000) }
	for i := range checks {
		checks[i].Detail = tidy(checks[i].Detail)
	}
	for _, health := range []Health{Blocked, Mixed} {
		for _, check := range checks {
			if step := tidy(check.step); check.Health == health && !slices.Contains(report.Steps, step) {
				report.Summary, report.Steps = cmp.Or(report.Summary, health), append(report.Steps, step)
			}
		}
	}
	report.OK = report.Summary == ""
	if report.OK {
		report.Summary, report.Action = Healthy, "Nothing needs doing."
	} else {
		report.Action = report.Steps[0]
	}
	return report
}

// String gives the report for a terminal.
func (r Report) String() string {
	var out strings.Builder
	marks := map[Health]string{Healthy: "ok", Mixed: "WARN", Blocked: "FAIL"}
	for _, check := range r.Checks {
		fmt.Fprintf(&out, "%-4s  %-14s  %s\n", marks[check.Health], check.Name, check.Detail)
		if check.Fixed != "" {
			fmt.Fprintf(&out, "%22sFixed: %s\n", "", check.Fixed)
		}
	}
	fmt.Fprintf(&out, "\nStatus: %s. %s", r.Summary, r.Action)
	if len(r.Steps) > 1 {
		out.WriteString("\nThen:\n  " + strings.Join(r.Steps[1:], "\n  "))
	}
	return out.String()
}

// some joins the first few of a list that may be long.
func some(items []string) string {
	const shown = 3
	if len(items) > shown {
		return fmt.Sprintf("%s; and %d more", strings.Join(items[:shown], "; "), len(items)-shown)
	}
	return strings.Join(items, "; ")
}
