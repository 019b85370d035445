package mine

import (
	"slices"
	"strings"
	"time"

	"github.com/autosure/autosure/harness/learn/history"
	"github.com/autosure/autosure/harness/learn/history/shell"
	"github.com/autosure/autosure/harness/learn/history/words"
)

// maxEvidence bounds the ids in one decision.
const maxEvidence = 20

// workflow is a sequence of steps, with the times that it was carried out.
type workflow struct {
	*timeline
	runs []run
}

func (w workflow) record(action int) history.Record { return w.log.Records[w.actions[action].record] }
func (w workflow) when(r run) time.Time             { return w.record(r[0]).When }

// steps gives the steps as one run had them.
func (w workflow) steps(r run) []shell.Step {
	steps := make([]shell.Step, len(r))
	for i, a := range r {
		steps[i] = w.actions[a].step
	}
	return steps
}

// fingerprint names the workflow in a way that lasts as history grows.
func (w workflow) fingerprint() string {
	texts := make([]string, len(w.runs[0]))
	for i, a := range w.runs[0] {
		texts[i], _, _ = strings.Cut(w.shapes[w.actions[a].shape].text, constantMark)
	}
	return history.Digest(texts...)
}

// successes gives the runs in which every step succeeded, newest first.
func (w workflow) successes() []run {
	runs := slices.DeleteFunc(slices.Clone(w.runs), func(r run) bool {
		return slices.ContainsFunc(r, func(a int) bool { return w.actions[a].exit != 0 })
	})
	slices.SortStableFunc(runs, func(a, b run) int { return w.when(b).Compare(w.when(a)) })
	return runs
}

// separate keeps the last run that each conversation has in the list.
func (w workflow) separate(runs []run) []run {
	last := map[string]int{}
	for i, r := range runs {
		last[w.actions[r[0]].conversation] = i
	}
	var kept []run
	for i, r := range runs {
		if last[w.actions[r[0]].conversation] == i {
			kept = append(kept, r)
		}
	}
	return kept
}

func (w workflow) support() int { return len(w.separate(w.successes())) }

// evidence names the first success of each conversation, so that it stays the same as the conversation goes on.
func (w workflow) evidence() []string {
	runs := w.successes()
	if len(runs) == 0 {
		runs = w.runs
	}
	var ids []string
	for _, r := range w.separate(runs) {
		ids = append(ids, w.record(r[0]).ID)
	}
	return ids[:min(len(ids), maxEvidence)]
}

// requestWords gives the words that most requests for this workflow had in their first sentence.
func (w workflow) requestWords() words.Set {
	var sets []words.Set
	for _, r := range w.runs[max(0, len(w.runs)-maxEvidence):] {
		request := w.record(r[0]).Topic
		i := w.actions[r[0]].request
		if i >= 0 {
			request = w.log.Records[i].Text
		}
		request, _, _ = strings.Cut(strings.ReplaceAll(firstLine(request), "。", ". "), ". ")
		sets = append(sets, words.Of(request))
	}
	return words.Common(sets)
}

// vocabulary gives the words by which a person might name the workflow.
func (w workflow) vocabulary() words.Set {
	set := w.requestWords()
	for _, a := range w.runs[len(w.runs)-1] {
		set = append(set, words.Of(w.actions[a].step.String()+" "+w.record(a).Topic)...)
	}
	return set
}

// isPartOf reports whether other has all of the workflow's steps, in order.
func (w workflow) isPartOf(other workflow) bool {
	rest := w.runs[0]
	for _, a := range other.runs[0] {
		if len(rest) > 0 && w.actions[rest[0]].shape == w.actions[a].shape {
			rest = rest[1:]
		}
	}
	return len(rest) == 0
}

// distinct sorts workflows, best first, and keeps one of each family whose members differ only by
// further steps. A longer one counts for more: a step was added, or sometimes left out.
func distinct(found []workflow) []workflow {
	type scored struct {
		workflow
		score int
	}
	ranked := make([]scored, len(found))
	for i, w := range found {
		ranked[i] = scored{w, w.support()}
		if ranked[i].score >= minConversations {
			ranked[i].score *= len(w.runs[0]) * len(w.runs[0])
		}
	}
	slices.SortStableFunc(ranked, func(a, b scored) int { return b.score - a.score })
	var kept []workflow
	for _, w := range ranked {
		if !slices.ContainsFunc(kept, func(k workflow) bool { return w.isPartOf(k) || k.isPartOf(w.workflow) }) {
			kept = append(kept, w.workflow)
		}
	}
	return kept
}
