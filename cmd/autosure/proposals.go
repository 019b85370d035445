package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness/learn"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/text"
)

func proposalsCommand(e *env) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "proposals [ID]",
		Short: "Show the proposals that wait for you, and list the others",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			project, err := e.open()
			if err != nil {
				return err
			}
			proposals, err := learn.List(project)
			if len(args) == 1 {
				proposals = make([]state.Proposal, 1)
				proposals[0], err = learn.Find(project, args[0])
			}
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(e.out, map[string][]state.Proposal{"proposals": proposals})
			}
			e.showProposals(project, proposals, len(args) == 1)
			return nil
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON document")
	return command
}

// showProposals gives a line to each decided proposal unless all are wanted whole. Pending ones come last,
// nearest the prompt.
func (e *env) showProposals(project *state.Project, proposals []state.Proposal, whole bool) {
	if len(proposals) == 0 {
		e.say("There are no proposals. `autosure propose` looks for some in recent history.")
	}
	var reviews []string
	for _, p := range slices.Backward(proposals) {
		if whole || p.State == state.ProposalPending {
			reviews = append(reviews, learn.LocalReview(project.Repo, p))
		} else {
			e.say(fmt.Sprintf("%-11s  %s", learn.Standing(p), text.Line(p.ID+"  "+learn.Title(p), 200)))
		}
	}
	for _, review := range reviews {
		e.say("\n" + review)
	}
	if slices.ContainsFunc(proposals, func(p state.Proposal) bool { return p.State == state.ProposalPending }) {
		e.say(howToDecide)
	}
}

const howToDecide = "Decide with `autosure approve ID` or `autosure reject ID REASON`."
