package state

import (
	"fmt"
	"slices"
	"strings"

	"github.com/autosure/autosure/state/git"
)

// Amendment is a change to a run's kept work that a person asks for. At most one field is set, but for Adopt.
type Amendment struct {
	// Accept names a round whose attempt is to be kept, and Drop a kept one that is to be taken out.
	Accept int `toml:"accept,omitempty" json:"accept,omitempty"`
	Drop   int `toml:"drop,omitempty" json:"drop,omitempty"`
	// Onto is the commit to which the work is to move.
	Onto git.Hash `toml:"onto,omitempty" json:"onto,omitempty"`
	// Adopt is a commit that people have pushed to the run's branch on a remote. What they changed is its
	// difference to Since. Onto is also set if they have brought a later base in.
	Adopt git.Hash `toml:"adopt,omitempty" json:"adopt,omitempty"`
	Since git.Hash `toml:"since,omitempty" json:"since,omitempty"`
}

// Merges reports whether the amendment joins the work with other people's, so that the agent may have to mend it.
func (a Amendment) Merges() bool { return a.Onto != "" || a.Adopt != "" }

// Rearranges reports whether the amendment only takes work out or moves it, and so adds none.
func (a Amendment) Rearranges() bool { return a.Drop > 0 || a.Onto != "" }

// Set reports whether anything is asked for.
func (a Amendment) Set() bool { return a != Amendment{} }

// Two fates that no record holds as its verdict.
const (
	// RoundDropped was kept, until a person took it out.
	RoundDropped Verdict = "dropped"
	// Amending carried out, or tried, a person's accept, drop or rebase, and added no work.
	Amending Verdict = "amendment"
)

// FateOf gives the one heading under which a round is counted. Kept then means that its change is in the run's work.
func (r Run) FateOf(round Round) Verdict {
	switch {
	case round.Amendment.Rearranges(), round.Amendment.Set() && round.Verdict != Kept:
		return Amending
	case slices.Contains(r.Dropped, round.N):
		return RoundDropped
	}
	return round.Verdict
}

// Queued reports whether the run has yet to make an amendment.
func (r Run) Queued(asked Amendment) bool {
	return slices.ContainsFunc(r.Messages, func(m Message) bool { return m.Amendment == asked })
}

// Rebase is a move of the kept work that waits for the agent. The run's base and branch stay until it passes.
type Rebase struct {
	// Merged is the attempt that git made, conflict markers included, and Work the latest on top of it.
	Merged    git.Hash `toml:"merged"`
	Work      git.Hash `toml:"work"`
	Conflicts []string `toml:"conflicts,omitempty" redact:"no"`
	// Tries counts the agent's rounds.
	Tries int `toml:"tries,omitempty"`
}

// RebasedRef keeps the branch as it was before the rebase that a round made.
func (id ID) RebasedRef(round int) string {
	return fmt.Sprintf("refs/autosure/rebased/%s/%d", id, round)
}

// Changes describes a run's kept work as one commit, in the words of its rounds.
func (v View) Changes(run Run) (subject, body string, err error) {
	const mostListed = 40
	rounds, err := v.Rounds(run.ID, 1, run.Last)
	rounds = slices.DeleteFunc(rounds, func(round Round) bool { return run.FateOf(round) != Kept })
	if len(rounds) == 1 {
		subject, body = rounds[0].Describe()
		return subject, Opening(body, 3000), err
	}
	var lines []string
	for _, round := range rounds[:min(len(rounds), mostListed)] {
		subject, _ := round.Describe()
		lines = append(lines, "- "+subject)
	}
	if len(rounds) > mostListed {
		lines = append(lines,
			fmt.Sprintf("- and %d more; list them with: autosure log %s", len(rounds)-mostListed, run.ID))
	}
	return run.Title, strings.Join(lines, "\n"), err
}
