package loop

import (
	"strings"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
)

// forAPerson matches the line with which the agent is asked to name a step that it could not do.
var forAPerson = text.LazyRegexp(`(?im)^[\pZ>*_\x60-]*for a person[*_\x60]*[:：][*_\x60]*\pZ*(\S.*)$`)

// nothingLeft matches such a line that names no step.
var nothingLeft = text.LazyRegexp(`(?i)^(?:nothing|none|n/a)\W*$`)

// undone lists what was asked for, or worked on, and is not in the run's work.
func (a *attempt) undone() (list []state.Attention) {
	var steps []string
	for _, match := range forAPerson().FindAllStringSubmatch(a.round.Summary, maxNames) {
		if !nothingLeft().MatchString(match[1]) {
			steps = append(steps, state.Brief(match[1], 300))
		}
	}
	if len(steps) > 0 && a.job.Item != nil {
		detail := fact.Of("The agent left this for you: {1}", strings.Join(steps, "; "))
		list = append(list, state.Mind(state.AttentionUndone, detail))
	}
	if len(a.patches) > 0 {
		list = append(list, state.Mind(state.AttentionUndone, a.submoduleEdits()))
	}
	if a.planEdit != nil {
		list = append(list, state.Mind(state.AttentionUndone, a.planEdit))
	}
	return list
}

func (a *attempt) submoduleEdits() *fact.Fact {
	if len(a.patches) == 0 {
		return nil
	}
	return fact.Of("Edits inside submodules cannot be kept; they were put back, and saved in {1}",
		strings.Join(a.patches, ", "))
}

// doubtClaim withholds belief from the first claim that may rest on edits inside a submodule. The next prompt
// says that they were put back, so a later claim is made in that knowledge.
func (r *runner) doubtClaim(a *attempt) {
	a.doubted = len(a.patches) > 0 && !r.toldOfSubmodules.Swap(true)
}
