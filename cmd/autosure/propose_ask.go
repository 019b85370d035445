package main

import (
	"bufio"
	"context"
	"fmt"

	"github.com/autosure/autosure/harness/remote"
	"github.com/autosure/autosure/harness/satellite"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/text"
)

// askAbout asks about each proposal in turn. Only an exact Y publishes, and only an exact N rejects.
func (e *env) askAbout(ctx context.Context, project *state.Project, proposals []state.Proposal) (err error) {
	answers := bufio.NewScanner(e.in)
	for i, p := range proposals {
		e.say("\n" + satellite.LocalReview(project.Repo, p))
		fmt.Fprintf(e.out, "Publish %s? Y publishes, N rejects, anything else decides later: ", text.Line(p.ID, 100))
		// A read cannot be interrupted, so it is left behind when a signal comes.
		line := make(chan string, 1)
		go func() {
			answers.Scan()
			line <- answers.Text()
		}()
		done := p.ID + " is still pending. " + howToDecide
		select {
		case <-ctx.Done():
			e.say("\n" + done)
			return ctx.Err()
		case answer := <-line:
			switch answer {
			case "Y":
				done, err = satellite.Approve(ctx, project, p.ID)
			case "N":
				done, err = satellite.Reject(ctx, project, p.ID, "Answered N when it was proposed.")
			}
		}
		e.say("\n" + done)
		if err != nil {
			return err
		}
		proposals[i], err = satellite.Find(project, p.ID)
		if err != nil {
			return err
		}
	}
	return nil
}

func openProposalRequests(
	ctx context.Context, project *state.Project, proposals []state.Proposal, options remote.Options,
) error {
	var offers []remote.Offer
	for _, p := range proposals {
		offers = append(offers, remote.Offer{Proposal: p, Body: satellite.Review(p)})
	}
	published, err := remote.PublishProposals(ctx, project, offers, options)
	copy(proposals, published)
	return err
}
