// Package cognition decides which lines the agent's cognition documents should get.
package cognition

import (
	"cmp"
	"math"
	"path"
	"slices"

	"github.com/autosure/autosure/harness/learn/history"
	"github.com/autosure/autosure/harness/learn/reading"
	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
)

const maxEvidence = 20

// Candidate is one thing to remember, with each time that history says it.
type Candidate struct {
	Text string
	// Support is oldest first.
	Support []reading.Rule
	// Skill names the existing skill that it is about, if there is one.
	Skill string
	// Objection says why it is not worth a proposal, if it is not.
	Objection string
	// plain says that no model has compared it with the documents.
	plain bool
	// edited names the files that the agent changed on hearing a plain rule.
	edited []string
}

// Update is one line to add to a document.
type Update struct {
	// Document is the name of one of the four cognition documents.
	Document string
	// Text is plain, without a list marker.
	Text       string
	Confidence float64
	Reason     *fact.Fact
	// Evidence holds record ids, one for each occasion.
	Evidence    []string
	Fingerprint string
	Personal    bool
}

// Known is what need not be proposed.
type Known struct {
	// Documents maps the paths of the agent's present instructions to their text.
	Documents map[string]string
	// Earlier are the lines that have been proposed before.
	Earlier []state.Proposal
}

// instructs reports whether the file is one that the agent takes instructions from.
func (k Known) instructs(file string) bool {
	_, isDocument := k.Documents[file]
	return isDocument || path.Base(file) == registry.Manifest
}

// Decide gives the updates that the candidates call for, most certain first. One that was proposed
// before has that proposal's fingerprint.
func Decide(candidates []Candidate, known Known) []Update {
	written := sentencesIn(known.Documents)
	var updates []Update
	for _, c := range candidates {
		if !c.ForAllWork() || c.isAmong(written) || slices.ContainsFunc(c.edited, known.instructs) {
			continue
		}
		update, refused := c.update(), false
		for _, earlier := range known.Earlier {
			if c.is(earlier) {
				update.Fingerprint = earlier.Fingerprint
				refused = refused || earlier.Refused() && !c.saidSince(earlier)
			}
		}
		if !refused {
			updates = append(updates, update)
		}
	}
	slices.SortStableFunc(updates, func(a, b Update) int { return cmp.Compare(b.Confidence, a.Confidence) })
	return updates
}

// isAmong reports whether one of the sentences says the same. An agent that is given a rule often writes it down in
// words of its own, so without a model's comparison a likeness is enough.
func (c Candidate) isAmong(sentences []meaning) bool {
	if c.plain {
		return slices.ContainsFunc(sentences, meaningOf(c.Text).resembles)
	}
	return slices.ContainsFunc(sentences, meaningOf(c.Text).saidBy)
}

// Holds reports whether the candidate can count at all. What one run was told is about that run.
func (c Candidate) Holds() bool {
	return !c.Doubtful() || c.Support[0].Record.Source != history.Journal
}

// Doubtful reports whether the candidate is a correction made on one occasion, which may have been for the moment.
func (c Candidate) Doubtful() bool { return !c.lasting() && len(c.occasions()) < 2 }

// ForAllWork reports whether the candidate belongs in a cognition document.
func (c Candidate) ForAllWork() bool { return c.Holds() && c.Objection == "" && c.Skill == "" }

// RestsOn reports whether a record is among the candidate's evidence.
func (c Candidate) RestsOn(record string) bool {
	return slices.ContainsFunc(c.Support, func(r reading.Rule) bool { return r.ID == record })
}

func (c Candidate) lasting() bool {
	return slices.ContainsFunc(c.Support, func(r reading.Rule) bool { return r.Lasting })
}

func (c Candidate) occasions() []history.Record {
	var records []history.Record
	for _, rule := range c.Support {
		records = append(records, rule.Record)
	}
	return history.Occasions(records)
}

func fingerprint(rule reading.Rule) string { return history.Digest(rule.ID, rule.Quote) }

// is reports whether an earlier proposal was for this candidate, however that was worded.
func (c Candidate) is(earlier state.Proposal) bool {
	mine, theirs := meaningOf(c.Text), meaningOf(earlier.Text)
	return mine.saidBy(theirs) && theirs.saidBy(mine) ||
		slices.ContainsFunc(c.Support, func(r reading.Rule) bool { return fingerprint(r) == earlier.Fingerprint })
}

func (c Candidate) saidSince(earlier state.Proposal) bool {
	return slices.ContainsFunc(c.occasions(), func(r history.Record) bool {
		return r.When.After(earlier.Created) && !slices.Contains(earlier.Evidence, r.ID)
	})
}

func (c Candidate) update() Update {
	newest, occasions := c.Support[len(c.Support)-1], c.occasions()
	u := Update{
		Document: documentFor(newest.About), Text: c.Text, Fingerprint: fingerprint(newest),
		Personal: slices.ContainsFunc(c.Support, reading.Rule.IsPersonal),
	}
	times := len(occasions)
	for _, r := range occasions[max(0, times-maxEvidence):] {
		u.Evidence = append(u.Evidence, r.ID)
	}
	doubt := 0.3
	switch {
	case c.Doubtful():
		doubt, u.Reason = 0.75, fact.Of("corrected once, about something that will come up again")
	case !c.lasting():
		doubt, u.Reason = 0.75, fact.Of("corrected on {1} separate occasions", times)
	case times == 1:
		u.Reason = fact.Of("stated once, as something that always holds")
	default:
		u.Reason = fact.Of("stated as something that always holds, and said on {1} separate occasions", times)
	}
	// Each further occasion removes two fifths of the doubt that is left.
	u.Confidence = min(0.99, math.Round(100-100*doubt*math.Pow(0.6, float64(times-1)))/100)
	return u
}

func documentFor(subject reading.Subject) string {
	switch subject {
	case reading.AboutAgent:
		return "IDENTITY.md"
	case reading.AboutTone:
		return "SOUL.md"
	case reading.AboutUser:
		return "USER.md"
	}
	return "AGENTS.md"
}
