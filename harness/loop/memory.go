package loop

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/autosure/autosure/harness/check"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
)

const (
	// recentRounds is how many earlier rounds a prompt lists.
	recentRounds = 12
	// seenTrees is how far back a repair looks for a tree that it has had before.
	seenTrees = 500
	// maxNotes bounds what agents may write down, and so what it adds to each prompt.
	maxNotes = 8 << 10
)

// memory is what a runner keeps of earlier rounds. Its size is fixed.
type memory struct {
	mu     sync.Mutex
	recent []state.Round
	// seen holds the trees that were carried.
	seen []git.Hash
	// leads are attempts that conflicted, and have not been handed to an agent again.
	leads    []state.Round
	unjudged []unjudged
	// output is that of the check which the next round has to fix, and failing the tests that it names.
	output  string
	failing []string
	// keptOutput is what output was when the kept work was last judged.
	keptOutput string
	written    string
}

// recall fills a memory from the journal.
func recall(repo *git.Repo, view state.View, record state.Run) (*memory, error) {
	back := recentRounds
	if record.Repair {
		back = seenTrees
	}
	rounds, err := view.Rounds(record.ID, record.Last-back+1, record.Last)
	if err != nil {
		return nil, err
	}
	m := &memory{}
	for _, round := range rounds {
		var tree git.Hash
		if round.Verdict == state.Carried || round.Turn > 0 && round.Attempt != "" {
			// A clone may have fetched the journal without the attempts.
			tree, err = repo.TreeOf(round.Attempt)
			if err != nil && !errors.Is(err, git.ErrMissing) {
				return nil, err
			}
		}
		m.add(round, tree)
	}
	m.written, err = view.AgentNotes(record.ID)
	return m, err
}

func (m *memory) add(round state.Round, tree git.Hash) {
	m.recent = append(m.recent[max(0, len(m.recent)-recentRounds+1):], round)
	if round.Verdict == state.Carried {
		m.seen = append(m.seen[max(0, len(m.seen)-seenTrees+1):], tree)
	}
	m.noteUnjudged(round, tree)
	judged := round.Verdict != state.RoundFailed && round.Verdict != state.RoundInterrupted
	switch {
	case round.Verdict == state.Kept:
		m.output, m.keptOutput = round.Output, round.Output
	case judged && round.Output != "":
		m.output = round.Output
	case passedVerify(round): // what an earlier attempt broke is no longer to be fixed
		m.output = m.keptOutput
	}
}

// passedVerify reports whether a round was rejected by one of the checks that come after verify.
func passedVerify(round state.Round) bool {
	rejected := round.Verdict == state.Reverted || round.Verdict == state.Carried
	earlier := []state.Reason{state.Conflict, state.OutOfScope, state.Protected, state.VerifyFailed}
	return rejected && !slices.Contains(earlier, round.Reason)
}

// startFrom takes in what fails on the base.
func (m *memory) startFrom(base check.Result) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.output, m.keptOutput, m.failing = base.Output, base.Output, base.Failing
}

func (m *memory) remember(a *attempt) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.add(a.round, a.tree)
	if a.round.Verdict == state.Carried {
		m.failing = a.result.Failing
	}
	if a.notes != nil {
		m.written = *a.notes
	}
	if a.round.Reason == state.Conflict && a.job.Item == nil && !a.round.Amendment.Set() &&
		len(m.leads) < recentRounds {
		m.leads = append(m.leads, a.round)
	}
}

// closer reports whether an attempt brings a repair nearer to passing: its tree is new, and fewer tests
// fail on it. Where the runner names none, or none of the same, the numbers cannot be compared and a new tree counts.
func (m *memory) closer(a *attempt) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := a.result.Failing
	comparable := slices.ContainsFunc(now[:min(len(now), 100)], func(name string) bool {
		return slices.Contains(m.failing, name)
	})
	return !slices.Contains(m.seen, a.tree) && (!comparable || len(now) < len(m.failing))
}

// carriedInto lists, oldest first, the latest rounds whose work a kept round's commit holds too.
func (m *memory) carriedInto(a *attempt) (lines []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	chain, next := a.job.Chain, a.round.From
	for _, round := range slices.Backward(m.recent) {
		sameChain := chain.Work != "" && (round.Attempt == chain.Work ||
			len(lines) > 0 && len(lines) < chain.Steps && round.From == chain.From && round.Item == a.round.Item)
		if round.Verdict == state.Carried && (round.Attempt == next || sameChain) {
			subject, _ := round.Describe()
			lines, next = append(lines, fmt.Sprintf("Round %d: %s", round.N, subject)), round.From
		}
	}
	slices.Reverse(lines)
	return lines
}

// rounds gives the recent rounds of a task, or with an empty name all, and the output that is to be fixed.
func (m *memory) rounds(item string) (rounds []state.Round, output string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	rounds = slices.Clone(m.recent)
	if item == "" || len(rounds) == 0 {
		return rounds, m.output
	}
	rounds = slices.DeleteFunc(rounds, func(round state.Round) bool { return round.Item != item })
	if len(rounds) == 0 {
		return nil, ""
	}
	return rounds, rounds[len(rounds)-1].Output
}

// takeLead hands out an attempt that conflicted, or nil.
func (m *memory) takeLead() *state.Round {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.leads) == 0 {
		return nil
	}
	lead := m.leads[0]
	m.leads = m.leads[1:]
	return &lead
}

func (m *memory) notes() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.written
}

// capNotes gives notes as they are stored and shown: redacted, and cut with a word about it.
func capNotes(notes string) string {
	const cutHere = "\n[The rest was cut off. Keep these notes under 8 KiB.]"
	if len(notes) <= maxNotes {
		return state.Opening(notes, 2*maxNotes) + "\n"
	}
	return state.Opening(notes, maxNotes-len(cutHere)-1) + cutHere + "\n"
}
