package mine

import (
	"github.com/autosure/autosure/state/fact"
)

// Kind is what was decided about a piece of repeated work.
type Kind string

// The decisions.
const (
	NewSkill     Kind = "new_skill"
	UpgradeSkill Kind = "upgrade_skill"
	ReuseSkill   Kind = "reuse_skill"
	None         Kind = "none"
)

// Decision is one verdict with its grounds.
type Decision struct {
	Kind   Kind   `json:"kind"`
	Name   string `json:"name"`
	Reason string `json:"reason"`
	// Evidence holds record ids, one for each conversation.
	Evidence []string `json:"evidence"`
	// Fingerprint is the same whenever this workflow is found again.
	Fingerprint string `json:"-"`
	// Spec is set for NewSkill and UpgradeSkill.
	Spec *Spec `json:"-"`
	// Grounds is Reason as facts, for NewSkill and UpgradeSkill.
	Grounds *fact.Fact `json:"-"`
}

// CallFor makes the decision one that leads to a proposal.
func (d *Decision) CallFor(kind Kind, grounds *fact.Fact) {
	d.Kind, d.Reason, d.Grounds = kind, grounds.String(), grounds
}

// Skill is one that the repository already has.
type Skill struct {
	Name, Description string
	// Fingerprint and Steps are those of the Spec that it was written from, if autosure wrote it.
	Fingerprint string
	Steps       []string
	// Text is SKILL.md and its scripts. Without Steps, its commands are looked for here.
	Text string
}

// Rejection is a proposal that a person turned down.
type Rejection struct {
	Fingerprint string
	Evidence    []string
}

// Options say what is already known, and what the person asked for.
type Options struct {
	Skills []Skill
	// Instructions is the text of the agent's standing instructions, such as AGENTS.md.
	Instructions string
	Rejected     []Rejection
	// Ask names a workflow in the person's words, or gives its commands.
	Ask string
}
