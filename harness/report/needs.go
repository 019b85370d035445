package report

import (
	"strings"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
)

// needsOf works out what waits for a person.
func needsOf(s Summary, run state.Run) []Need {
	needs := []Need{}
	add := func(when bool, what, verb string, flags ...string) {
		if verb != "" {
			verb = strings.Join(append([]string{"autosure", verb, string(s.Run)}, flags...), " ")
		}
		if when {
			needs = append(needs, Need{what, verb})
		}
	}
	switch s.Status {
	case state.Running, state.Waiting:
		return needs
	case state.Blocked:
		add(s.Reason == state.Question, "Answer the agent's question with autosure send, or let it go on", "resume")
		add(s.Reason != state.Question, "Clear what blocks the run, then let it go on", "resume")
	case state.Interrupted:
		add(true, "No process on this machine is working on the run; to go on here", "resume")
	case state.Stopped:
		add(s.Reason != state.TimeSlice, "The run was stopped before its end; to go on", "resume")
	case state.Exhausted:
		add(s.Reason.Limit(), "A limit ended the run before its goal; to raise it", "resume", config.FlagName(string(s.Reason)), "MORE")
		add(s.Reason == state.NoProgress, "The agent made no progress; to let it try again", "resume")
		add(s.Reason == state.ItemsLeft, "To try the items that were left again", "resume")
	case state.Failed:
		add(true, "The run failed; its rounds show why", "log")
	}
	kept := s.Kept.Total > 0
	add(run.Batch.Left > 0, state.Count(run.Batch.Left, "item")+" of the batch could not be done", "status")
	add(s.Rounds > 0 && len(s.Checks) == 0, "No check was set, so nothing was verified", "")
	add(kept && s.Metric != nil && s.Metric.Gain != nil && !s.Metric.Gain.Confirmed(), "Fresh samples did not confirm the gain", "")
	add(kept && s.Uncommitted > 0, "The work builds on uncommitted changes to "+state.Count(s.Uncommitted, "file"), "")
	return needs
}
