package report

import (
	"strings"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/templates"
)

// Need is something that only a person can do, with the command that goes with it, if any.
type Need struct {
	// Text is in English, whatever the report's language.
	Text    string `json:"text"`
	Command string `json:"command"`

	key   string
	count int
}

// In words the need in a language.
func (n Need) In(language templates.Language) string { return language.Count(n.key, n.count) }

func need(key string, count int, command ...string) Need {
	n := Need{key: key, count: count}
	n.Text = n.In(templates.English)
	if len(command) > 0 {
		n.Command = "autosure " + strings.Join(command, " ")
	}
	return n
}

// needsOf works out what waits for a person.
func needsOf(s Summary, run state.Run) []Need {
	needs := []Need{}
	if s.Status == state.Running || s.Status == state.Waiting {
		return needs
	}
	if next, ok := nextStep(s); ok {
		needs = append(needs, next)
	}
	if run.Batch.Left > 0 {
		needs = append(needs, need("{1} tasks of the batch could not be done", run.Batch.Left, "status", string(s.Run)))
	}
	if s.Rounds > 0 && len(s.Checks) == 0 {
		needs = append(needs, need("No check was set, so nothing was verified", 0))
	}
	if s.Kept.Total > 0 && s.Metric != nil && s.Metric.Gain != nil && !s.Metric.Gain.Confirmed() {
		needs = append(needs, need("Fresh samples did not confirm the gain", 0))
	}
	if s.Kept.Total > 0 && s.Uncommitted > 0 {
		needs = append(needs, need("The work builds on uncommitted changes to {1} files", s.Uncommitted))
	}
	return needs
}

// nextStep says how to go on with a run that ended short of its goal.
func nextStep(s Summary) (next Need, ok bool) {
	resume := func(key string, flags ...string) (Need, bool) {
		return need(key, 0, append([]string{"resume", string(s.Run)}, flags...)...), true
	}
	switch {
	case s.Status == state.Blocked && (s.Reason == state.Question || s.Reason == state.AgentBlocked):
		return resume("Answer the agent, and the run goes on", "--message", "TEXT")
	case s.Status == state.Blocked && s.Reason == state.Vetoed:
		return resume("Say who is right, and the run goes on", "--message", "TEXT")
	case s.Status == state.Blocked && s.Reason == state.ReviewFailed:
		return resume("Fix the reviewer, or add --review off")
	case s.Status == state.Blocked:
		return resume("Clear what blocks the run, then let it go on")
	case s.Status == state.Interrupted:
		return resume("No process on this machine is working on the run; to go on here")
	case s.Status == state.Stopped && s.Reason != state.TimeSlice:
		return resume("The run was stopped before its end; to go on")
	case s.Status == state.Exhausted && s.Reason.Limit():
		return resume("A limit ended the run before its goal; to raise the limit",
			config.FlagName(string(s.Reason)), "MORE")
	case s.Status == state.Exhausted && s.Reason == state.NoProgress:
		return resume("The agent is stuck; to tell it how to go on", "--message", "TEXT")
	case s.Status == state.Exhausted && s.Reason == state.AgentDone:
		return resume("The agent sees nothing more to do; to tell it what is missing", "--message", "TEXT")
	case s.Status == state.Exhausted && s.Reason == state.ItemsLeft:
		return resume("To try the tasks that were left again")
	case s.Status == state.Failed && s.Rounds == 0:
		return need("No round ran; fix that, and start the run again", 0), true
	case s.Status == state.Failed:
		return need("The run failed; its rounds show why", 0, "log", string(s.Run)), true
	}
	return Need{}, false
}
