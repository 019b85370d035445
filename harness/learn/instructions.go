package learn

import (
	"context"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/learn/evaluation"
	"github.com/autosure/autosure/harness/learn/forge"
	"github.com/autosure/autosure/harness/learn/history/shell"
	"github.com/autosure/autosure/harness/learn/mine"
	"github.com/autosure/autosure/harness/learn/reading"
	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/harness/learn/shadow"
	"github.com/autosure/autosure/harness/learn/tasks"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
)

// maxOthers bounds the other requests that a description is tried on.
const maxOthers = 12

// proposeInstructions takes a task through Forge, Evaluation and a judged Shadow to a proposal.
func (p *proposer) proposeInstructions(
	ctx context.Context, proposal *state.Proposal, task tasks.Task, understood understanding,
) error {
	proposal.Problem = "This request recurs, and the agent works it out anew each time."
	_, pending, err := p.place(proposal)
	if err != nil || pending {
		return err
	}
	shown, heldBack := task.Split()
	for _, request := range shown {
		seen := slices.Concat([]reading.Point{request.Point}, request.Steps, request.Pitfalls)
		proposal.Personal = proposal.Personal || understood.isPersonal(seen)
	}
	brief := forge.Brief{Name: proposal.Name, Occasions: shown, Permissions: task.Permissions()}
	hearing := &shadow.Hearing{Others: task.Others(understood.requests, maxOthers)}
	for _, section := range brief.Sections() {
		hearing.Source += strings.Join(section.Lines, "\n") + "\n"
	}
	for _, request := range heldBack {
		hearing.Occasions = append(hearing.Occasions, occasionOf(request, request.Steps, true))
	}
	suite := shadow.Suite{Spec: mine.Spec{Name: proposal.Name}, Hearing: hearing}
	pkg, err := p.prove(ctx, proposal, suite, func(last forge.Attempt) (registry.Package, string, error) {
		pkg, err := forge.WriteInstructions(ctx, p.client, brief, last)
		// Sending this back would only teach the author not to declare it.
		declared := evaluation.Declared(pkg)
		i := slices.IndexFunc(declared, shell.Forbidden)
		if i >= 0 {
			err = fact.Error("{1}: it {2}", errRisky, shell.Words(declared[i]))
		}
		return pkg, p.client.Name(), err
	})
	if err != nil {
		return err
	}
	return p.offerSkill(ctx, proposal, pkg, nil, suite)
}

func occasionOf(request reading.Request, done []reading.Point, heldBack bool) shadow.Occasion {
	occasion := shadow.Occasion{ID: request.ID, Request: request.Wording(), HeldBack: heldBack}
	for _, point := range done {
		occasion.Done = append(occasion.Done, point.Explained())
	}
	return occasion
}
