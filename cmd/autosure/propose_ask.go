package main

import (
	"bufio"
	"context"
	"fmt"

	"github.com/autosure/autosure/harness/learn"
	"github.com/autosure/autosure/harness/remote"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
)

// askAbout asks about each proposal in turn. Only an exact Y publishes, and only an exact N rejects.
func (e *env) askAbout(ctx context.Context, project *state.Project, proposals []state.Proposal) error {
	answers := bufio.NewScanner(e.in)
	for i, p := range proposals {
		e.say("\n" + learn.LocalReview(project.Repo, p))
		answer, err := e.ask(ctx, answers,
			"Publish "+text.Line(p.ID, 100)+"? Y publishes, N rejects, anything else decides later: ")
		done := fact.Text(p.ID + " is still pending. " + howToDecide)
		switch answer {
		case "Y":
			done, err = learn.Approve(ctx, project, p.ID)
		case "N":
			done, err = learn.Reject(ctx, project, p.ID, "Answered N when it was proposed.")
		}
		e.say("\n" + done.String())
		if err != nil {
			return err
		}
		proposals[i], err = learn.Find(project, p.ID)
		if err != nil {
			return err
		}
	}
	return nil
}

// ask gives the next line that is typed, and "" if there is no more input.
func (e *env) ask(ctx context.Context, answers *bufio.Scanner, question string) (string, error) {
	fmt.Fprint(e.out, question)
	// A read cannot be interrupted, so it is left behind when a signal comes.
	line := make(chan string, 1)
	go func() {
		answers.Scan()
		line <- answers.Text()
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case answer := <-line:
		return answer, nil
	}
}

// openRequests opens the proposals' pull requests. One that tells of a person needs an exact Y of its own.
func (e *env) openRequests(
	ctx context.Context, project *state.Project, proposals []state.Proposal, options remote.Options,
) error {
	answers := bufio.NewScanner(e.in)
	var offers []remote.Offer
	for _, p := range proposals {
		offer := remote.Offer{Proposal: p, Body: learn.Review(p)}
		if p.IsPersonal() && p.PullRequest == "" && learn.RequirePerson() == nil {
			e.say("\n" + learn.LocalReview(project.Repo, p))
			answer, err := e.ask(ctx, answers,
				"This tells of a person. Y puts it in a pull request, anything else keeps it here: ")
			e.say("")
			if err != nil {
				return err
			}
			offer.Confirmed = answer == "Y"
		}
		offers = append(offers, offer)
	}
	published, err := remote.PublishProposals(ctx, project, offers, options)
	copy(proposals, published)
	return err
}
