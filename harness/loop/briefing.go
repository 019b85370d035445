package loop

import (
	"cmp"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/check/stats"
	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/redact"
)

const (
	// stuckAfter is how many rounds without a gain make the prompt ask for another approach.
	stuckAfter = 4
	nearMisses = 3
)

// briefing is what a prompt template can use. Apart from what people wrote, its size has a ceiling.
type briefing struct {
	Round int
	// Goal, Message and Asked are the person's words: the run's goal, the message to answer now, and the last
	// one answered.
	Goal, Message, Asked string
	// Item is the round's task, and Task its place in a plan. Draft is the file for a plan that is to be written.
	Item, Draft string
	Task        *taskBriefing
	// Phrase continues a conversation, and Advice resumes a turn that failed.
	Phrase, Advice string
	Steer          []string

	// Brief asks for the rules, which a conversation that merely continues has had.
	Brief bool
	rules
	Repair bool
	// Best is the kept work's metric, and Moved the other numbers that differ from the base's.
	Best, Moved string
	// MetricName says which of the printed numbers is the metric.
	MetricName string
	// Steps counts the steps that the files hold on top of the kept work.
	Steps int
	// Notes is what the agents have written in NotesFile.
	Notes, NotesFile string

	Earlier []state.Round
	// Rejected says that one of Earlier was not kept. Attempts is the commit below which all are.
	Rejected bool
	Attempts git.Hash
	// Interrupted is the last round, if it ended without a verdict on work that the files no longer hold.
	Interrupted *state.Round
	// Failing is the output that is to be fixed, and Ignored what the agent made that the failing check did not see.
	Failing string
	Ignored []string
	// Findings is what the reviewer last objected to, until that is settled.
	Findings string
	// Idle counts the rounds without a gain, once they are many. NearMisses are those that came closest.
	Idle       int
	NearMisses []state.Round

	Lead   *state.Round
	Slot   int
	Others []string

	// Conflicts names the files that a rebase could not merge, and Problem says why its last round was not kept.
	Conflicts []string
	Problem   string
	// Base and Kept bound the work as it was before a rebase. EachItem says that the checks run once for each task.
	Base, Kept git.Hash
	EachItem   bool
	// Pushed says that the other side is commits that people pushed to the pull request.
	Pushed bool

	// Review is set for the reviewer's prompt.
	Review *reviewBriefing
}

// prompt writes the turn's prompt. One for a fresh conversation assumes that the agent knows nothing.
func (w *worker) prompt(a *attempt, fresh bool) (string, error) {
	r, message := w.runner, a.job.Message
	s := r.recorder.state()
	b := briefing{
		Round: a.round.N, Steer: s.Steer, Repair: s.Repair, Attempts: s.Attempts, Slot: w.n + 1,
		Steps: a.job.Chain.Steps, Notes: a.givenNotes, NotesFile: w.sandbox.NotesFile(),
	}
	theirsFailed := message != nil && message.Resume != ""
	cause := a.finding.Cause
	if theirsFailed {
		cause = cmp.Or(cause, message.Resume)
	}
	if cause != "" {
		b.Advice = recovery.ResumePrompt(r.language, cause)
	}
	switch {
	case a.job.Demo() > 0:
		b.Round = a.job.Demo()
		return r.prompts.render("demo.md", b)
	case a.job.Amendment().Set() && s.Rebase != nil:
		b.Pushed = a.job.Amendment().Adopt != ""
		return r.rebasePrompt(b, *s.Rebase)
	case cause != "" && !fresh && (a.heard || theirsFailed):
		return r.prompts.render("resume.md", b)
	}
	// A message, or a round of /autosure N, goes on with a conversation that has had the rest.
	whole := fresh || message == nil && !s.Loop.Continued
	b.Brief = whole || a.round.N == 1
	if err := r.addTask(&b, s, a, fresh); err != nil {
		return "", err
	}
	w.addHistory(&b, s, a, whole)
	if a.job.Plans {
		b.Draft, b.Goal = draftName, strings.TrimSpace(r.goal)
		return r.prompts.render("plan.md", b)
	}
	return r.prompts.render("round.md", b)
}

// addTask adds what the agent is asked to do.
func (r *runner) addTask(b *briefing, s run.State, a *attempt, fresh bool) (err error) {
	message := a.job.Message
	// A message that follows a denial must not bring the denied goal with it.
	if b.Brief && (message == nil || !s.Chat && s.Outcome.Reason != state.Reason(state.CausePermission)) {
		b.Goal = strings.TrimSpace(r.goal)
	}
	if s.Metric != nil {
		b.Best, b.MetricName = stats.Format(s.Metric.Best, *s.Metric), s.Metric.Name
		b.Moved = stats.DescribeChanges(stats.MovedSinceBase(*s.Metric)).String()
	}
	if item := a.job.Item; item != nil {
		b.Item, b.Task = r.tasks.brief(*item, a.start)
	}
	if message != nil {
		b.Message, err = r.wordsOf(message.Command)
		a.round.Asked, a.round.Feedback = state.Opening(b.Message, 1000), message.Feedback
		return err
	}
	if s.Loop.Continued {
		b.Phrase = redact.Text(inbox.Phrases(r.repo.Root, string(r.language), s.Loop.Completed))
	}
	if fresh {
		b.Asked, err = r.latestMessage(s)
	}
	return err
}

// latestMessage gives the last message that was answered, unless that was the goal.
func (r *runner) latestMessage(s run.State) (string, error) {
	words, err := r.wordsOf(s.Asked)
	if words == strings.TrimSpace(r.goal) {
		return "", err
	}
	return words, err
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

// addHistory adds earlier rounds and those in flight. Unless whole is set, it adds only a rejection
// that the agent has not heard of.
func (w *worker) addHistory(b *briefing, s run.State, a *attempt, whole bool) {
	r := w.runner
	b.Earlier, b.Failing = r.memory.rounds(a.round.Item)
	if last := len(b.Earlier) - 1; last >= 0 {
		round := b.Earlier[last]
		b.Ignored = round.Ignored
		if round.Verdict == state.RoundInterrupted && s.Reverts(round) {
			b.Interrupted = &round
		}
	}
	if open := openVetoes(b.Earlier); len(open) > 0 {
		latest := open[len(open)-1]
		if whole || latest == len(b.Earlier)-1 {
			b.Findings = b.Earlier[latest].Review.Findings
		}
	}
	if whole && a.job.Item == nil && isStuck(s) {
		b.Idle, b.NearMisses = s.Loop.IdleStreak, closest(b.Earlier, s)
	}
	if !whole {
		unheard := func(round state.Round) bool { return round.Reason != "" || len(round.Strays) > 0 }
		b.Earlier = b.Earlier[max(0, len(b.Earlier)-1):]
		if !slices.ContainsFunc(b.Earlier, unheard) {
			b.Earlier = nil
		}
	}
	b.Rejected = slices.ContainsFunc(b.Earlier, func(round state.Round) bool { return round.Verdict == state.Reverted })
	if a.lead == nil && a.job.Message == nil {
		a.lead = r.memory.takeLead()
	}
	b.Lead, b.Others = a.lead, r.scheduler.others(w.n)
}

// isStuck reports whether the prompt should ask for another approach. It does so before patience ends the run.
func isStuck(s run.State) bool {
	idle := s.Loop.IdleStreak
	return idle >= stuckAfter || idle > 1 && idle == s.Options.PatienceLimit()-1
}

// shift is how far a round moved the metric. Its own value would also hold the machine's drift.
func shift(round state.Round) float64 {
	if round.Change == nil {
		return *round.Metric
	}
	return round.Change.To - round.Change.From
}

// closest gives the rounds since the last gain whose metric was best.
func closest(rounds []state.Round, s run.State) []state.Round {
	rounds = slices.Clone(rounds[max(0, len(rounds)-s.Loop.IdleStreak):])
	rounds = slices.DeleteFunc(rounds, func(round state.Round) bool {
		return round.Metric == nil || round.Verdict == state.Kept
	})
	slices.SortStableFunc(rounds, func(a, b state.Round) int { return cmp.Compare(shift(a), shift(b)) })
	if s.Options.Maximize {
		slices.Reverse(rounds)
	}
	return rounds[:min(len(rounds), nearMisses)]
}
