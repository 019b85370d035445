package mine

import (
	"path"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/learn/history/shell"
	"github.com/autosure/autosure/harness/learn/history/words"
)

// closestSkill gives the existing skill that a workflow belongs to, if any, and whether that skill
// already does all of it.
func (d *decider) closestSkill(w workflow, spec *Spec, name string) (closest *Skill, covered bool) {
	steps := w.steps(w.runs[0])
	for i := range d.Skills {
		skill := &d.Skills[i]
		related, all := skill.compareText(steps, name)
		if len(skill.Steps) > 0 || skill.Fingerprint == w.fingerprint() {
			related, all = skill.compareSteps(steps, spec, w.fingerprint())
		}
		if all {
			return skill, true
		}
		// One run upgrades a skill only once.
		if related && closest == nil && !slices.Contains(d.names, skill.Name) {
			closest = skill
		}
	}
	return closest, false
}

// compareSteps is for a skill whose steps are known. An upgrade must still do what the skill does,
// so a workflow that only shares some of its steps is unrelated.
func (s Skill) compareSteps(steps []shell.Step, spec *Spec, fingerprint string) (related, covered bool) {
	if s.Fingerprint == fingerprint {
		// The same steps may by now have shown that more of them varies.
		variables := func(steps []string) int { return strings.Count(strings.Join(steps, " "), "${") }
		return true, len(s.Steps) == 0 || variables(spec.Steps) <= variables(s.Steps)
	}
	var own []shell.Step
	for _, step := range s.Steps {
		own = append(own, shell.Parse(step, "")...)
	}
	return len(own) > 0 &&
			holdsAll(steps, own), slices.Equal(s.Steps, spec.Steps) ||
			len(own) > len(steps) && holdsAll(own, steps)
}

func holdsAll(steps, wanted []shell.Step) bool {
	return !slices.ContainsFunc(wanted, func(w shell.Step) bool {
		return !slices.ContainsFunc(steps, func(s shell.Step) bool { return slices.Equal(headOf(s), headOf(w)) })
	})
}

// compareText is for a skill that a person wrote: it looks for each step in the skill's text.
func (s Skill) compareText(steps []shell.Step, name string) (related, covered bool) {
	lines := strings.Split(s.Text, "\n")
	mentioned, telling := 0, 0
	for _, step := range steps {
		if isRoutine(step) {
			continue
		}
		telling++
		if slices.ContainsFunc(lines, func(line string) bool { return mentions(line, headOf(step)) }) {
			mentioned++
		}
	}
	return s.Name == name || mentioned >= 2 && mentioned*2 >= telling, mentioned > 0 && mentioned == telling
}

// instructed reports whether the agent's standing instructions name every step of a workflow.
func (d *decider) instructed(w workflow) bool {
	_, covered := Skill{Text: d.Instructions}.compareText(w.steps(w.runs[0]), "")
	return covered
}

// mentions reports whether a line has the words of a head one after another, whatever folder or
// interpreter it gives a script.
func mentions(line string, head []string) bool {
	plain := func(words []string) string {
		out := " "
		for _, w := range words {
			w = path.Base(strings.TrimRight(w, "."))
			if !shell.Among(w, interpreters) && !strings.HasPrefix(w, "-") {
				out += w + " "
			}
		}
		return out
	}
	wanted := plain(head)
	return wanted != " " &&
		strings.Contains(
			plain(strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t`\"',;()", r) })),
			wanted,
		)
}

// describedSkill gives the skill whose name and description have most of the words of a request.
func (d *decider) describedSkill(request words.Set) *Skill {
	for i, skill := range d.Skills {
		if request.Within(words.Of(skill.Name+" "+skill.Description)) >= 0.7 {
			return &d.Skills[i]
		}
	}
	return nil
}
