package learn

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/learn/cognition"
	"github.com/autosure/autosure/harness/learn/history/words"
	"github.com/autosure/autosure/harness/learn/model"
	"github.com/autosure/autosure/harness/learn/reading"
	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
)

// maxShownOfSkills bounds the lines of the skills that are shown for one item.
const maxShownOfSkills = 4

// skillLinesLike gives the lines of the checkout's skills that are most like the items. An agent that is corrected
// often writes the correction into a skill, and all the skills would be too long to show.
func (p *proposer) skillLinesLike(items []screenItem) model.Section {
	var names, lines []string
	for _, s := range p.skills {
		if s.inHome {
			continue
		}
		for line := range strings.Lines(redact.History(s.manifest)) {
			names, lines = append(names, s.Name), append(lines, text.Line(line, reading.MaxText))
		}
	}
	index := words.NewIndex(lines)
	var nearest []int
	for _, item := range items {
		nearest = append(nearest, index.Nearest(item.gist, maxShownOfSkills)...)
	}
	slices.Sort(nearest)
	section := model.Section{Heading: "Some lines of those skills"}
	for _, i := range slices.Compact(nearest) {
		section.Lines = append(section.Lines, "- "+text.Line(redact.History(names[i]), 80)+": "+lines[i])
	}
	return section
}

// screenBesideSkills gives an objection to each line that a skill on offer has taken in. It comes after screening,
// when the skills are written. If such a skill is rejected, the next run proposes the line.
func (p *proposer) screenBesideSkills(ctx context.Context, u *understanding) error {
	var lines []*cognition.Candidate
	for i, candidate := range u.candidates {
		if candidate.ForAllWork() {
			lines = append(lines, &u.candidates[i])
		}
	}
	skills := p.skillsOnOffer()
	if !u.byModel || len(skills) == 0 || len(lines) == 0 {
		return nil
	}
	numbered := model.Numbered(lines, func(line *cognition.Candidate) string { return line.Text })
	answer, err := model.Ask[struct{ Repeated []screenVerdict }](ctx, p.client, model.Question{
		Name: "beside", Key: "repeated",
		Sections: append(slices.Clip(skills), model.Section{Heading: "Lines", Lines: numbered}),
	})
	picker := model.NewPicker(lines)
	for _, v := range answer.Repeated {
		if reading.QuotesAny(skills, v.Quote) {
			for _, line := range picker.Take([]int{v.Number}) {
				line.Objection = "a skill on offer says it"
			}
		}
	}
	return err
}

// skillsOnOffer gives the SKILL.md of each skill in the result.
func (p *proposer) skillsOnOffer() []model.Section {
	manifests := map[string]string{}
	for _, proposal := range p.result.Proposals {
		if proposal.Kind != state.ProposalSkill {
			continue
		}
		// One whose branch is missing or was edited cannot be approved, so it holds back no line.
		if pkg, err := registry.Tested(p.Repo, proposal); err == nil {
			manifests[path.Join(proposal.Name, registry.Manifest)] = string(pkg[registry.Manifest])
		}
	}
	return model.Documents(manifests)
}
