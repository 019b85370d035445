package shadow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/learn/history"
	"github.com/autosure/autosure/harness/learn/model"
	"github.com/autosure/autosure/harness/learn/reading"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
)

// Occasion is a recorded request that a skill of instructions is judged on.
type Occasion struct {
	ID      string `json:"id"`
	Request string `json:"request"`
	// Done are the steps that were taken, or for a lesson what was learned.
	Done     []string `json:"done"`
	HeldBack bool     `json:"held_back,omitempty"`
}

// Hearing is what a skill of instructions is judged on.
type Hearing struct {
	// Occasions were held back from the skill's author.
	Occasions []Occasion `json:"occasions"`
	// Others are requests for other work, which the description must not attract.
	Others []string `json:"others"`
	// Source is what the author was shown.
	Source string `json:"source"`
}

// Decoys gives Others with a few unrelated requests, so that a description that fits anything fails in any history.
func (h Hearing) Decoys() []string {
	unrelated := []string{"What is the capital of Peru?", "Rename this variable.", "Explain what a mutex is."}
	return slices.Concat(h.Others, unrelated)
}

// Judge has a model test what cannot be run.
type Judge struct{ model.Client }

// Skill tests that the description picks out the held-back requests and not the others, and that the
// instructions cover what was done. The two are asked apart, as an agent chooses by the description alone.
func (j Judge) Skill(ctx context.Context, description, instructions string, hearing Hearing) (Outcome, error) {
	outcome := j.newOutcome()
	others := hearing.Decoys()
	picked, err := j.pick(ctx, description, hearing.Occasions, others)
	if err != nil {
		return outcome, err
	}
	tallies, err := j.cover(ctx, instructions, hearing.Occasions)
	if err != nil {
		return outcome, err
	}
	for i, occasion := range hearing.Occasions {
		result, tally := state.ShadowCase{ID: occasion.ID, HeldBack: true}, tallies[i]
		switch {
		case !slices.Contains(picked, occasion.Request):
			result.Explain(fact.Of("was not picked out by the description"))
		case tally.contradicted > 0:
			result.Explain(fact.Of("was done otherwise than the steps say"))
		case tally.covered == 0 || tally.covered < 2*tally.missing:
			result.Explain(fact.Of("had steps that the skill lacks"))
		}
		outcome.add(result)
	}
	// One in ten may be this task after all, and have been left out of it by mistake.
	wrong := len(slices.DeleteFunc(picked, func(request string) bool { return !slices.Contains(others, request) }))
	result := state.ShadowCase{ID: "other-requests", HeldBack: true}
	if wrong > len(others)/10 {
		result.Explain(fact.Of("were picked out by the description too ({1} of {2})", wrong, len(others)))
	}
	outcome.add(result)
	return outcome, nil
}

// Lesson tests that the occasions that it came from bear a line out, and that no occasion speaks against it.
func (j Judge) Lesson(ctx context.Context, lesson string, occasions []Occasion) (Outcome, error) {
	outcome := j.newOutcome()
	tallies, err := j.cover(ctx, lesson, occasions)
	if err != nil {
		return outcome, err
	}
	for i, occasion := range occasions {
		result := state.ShadowCase{ID: occasion.ID, HeldBack: occasion.HeldBack}
		switch {
		case tallies[i].contradicted > 0:
			result.Explain(fact.Of("speaks against the lesson"))
		case tallies[i].covered == 0 && !occasion.HeldBack:
			result.Explain(fact.Of("does not bear the lesson out"))
		}
		outcome.add(result)
	}
	return outcome, nil
}

func (j Judge) newOutcome() Outcome {
	return Outcome{Shadow: state.Shadow{Proof: state.ProofJudged, Judge: j.Name()}}
}

// add counts a judged case. The author learns what kind of thing failed, and nothing of the case.
func (o *Outcome) add(result state.ShadowCase) {
	result.Passed = result.Failure == ""
	o.Cases, o.Total = append(o.Cases, result), o.Total+1
	if result.Passed {
		o.Passed++
	} else {
		o.Feedback = append(o.Feedback, "Of what you are not shown, "+result.ID+" "+result.Failure+".")
	}
}

// pick gives the requests for which an agent would choose a skill with that description.
func (j Judge) pick(ctx context.Context, description string, own []Occasion, others []string) ([]string, error) {
	requests := slices.Clone(others)
	for _, occasion := range own {
		requests = append(requests, occasion.Request)
	}
	// The order is fixed, and tells nothing.
	slices.SortFunc(requests, func(a, b string) int { return cmp.Compare(history.Digest(a), history.Digest(b)) })
	requests = slices.Compact(requests)
	answer, err := model.Ask[struct{ Picked []int }](ctx, j.Client, model.Question{
		Name: "pick", Key: "picked",
		Sections: []model.Section{
			{Heading: "Description", Lines: []string{description}},
			{Heading: "Requests", Lines: model.Numbered(requests, strings.TrimSpace)},
		},
	})
	return model.NewPicker(requests).Take(answer.Picked), err
}

// tally counts the verdicts on one occasion's steps.
type tally struct{ covered, missing, contradicted int }

type verdict struct {
	Number         int
	Verdict, Quote string
}

// cover gives a tally for each occasion. A step is covered only if the judge can quote the words that cover it.
func (j Judge) cover(ctx context.Context, instructions string, occasions []Occasion) ([]tally, error) {
	sections := []model.Section{model.Document("Instructions", instructions)}
	var owners []int
	for i, occasion := range occasions {
		section := model.Section{Heading: "An occasion: " + occasion.Request}
		for _, step := range occasion.Done {
			owners = append(owners, i)
			section.Lines = append(section.Lines, fmt.Sprintf("[%d] %s", len(owners), step))
		}
		sections = append(sections, section)
	}
	question := model.Question{Name: "cover", Key: "verdicts", Sections: sections}
	answer, err := model.Ask[struct{ Verdicts []verdict }](ctx, j.Client, question)
	verdicts := map[int]verdict{}
	for _, v := range answer.Verdicts {
		verdicts[v.Number] = v
	}
	tallies := make([]tally, len(occasions))
	for n, owner := range owners {
		v := verdicts[n+1]
		switch {
		case v.Verdict == "covered" && reading.Quotes(instructions, v.Quote):
			tallies[owner].covered++
		case v.Verdict == "contradicted":
			tallies[owner].contradicted++
		case v.Verdict != "incidental":
			tallies[owner].missing++
		}
	}
	return tallies, err
}
