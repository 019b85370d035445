package web

import (
	"context"
	"strings"

	"github.com/autosure/autosure/harness"
	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/harness/remote"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
)

// These are no command files: whoever can write to the inbox must not be able to change the checkout or to publish.
const (
	applyVerb inbox.Verb = "apply"
	prVerb    inbox.Verb = "pr"
)

// lineLimit leaves room for the output of a check that failed.
const lineLimit = 8000

// direct reports whether this process carries such a command out itself.
func direct(verb inbox.Verb) bool { return verb == applyVerb || verb == prVerb }

// progress adds what a direct action says to its receipt, as it is said.
type progress struct {
	receipts *receipts
	name     string
}

func (p progress) add(words *fact.Fact) {
	words = state.Within(words, state.Opening, lineLimit)
	p.receipts.change(p.name, func(r *receipt) { r.Words = fact.Lines(r.Words, words) })
}

func (s *Server) carryOut(f form, name string) {
	out := progress{s.receipts, name}
	err := s.applyOrPublish(s.life, f, out)
	if err != nil {
		out.add(fact.OfError(err))
	}
	s.receipts.change(name, func(r *receipt) { r.Waiting, r.OK = false, err == nil })
}

// applyOrPublish refuses unless the work and the branch are those that the person saw.
func (s *Server) applyOrPublish(ctx context.Context, f form, out progress) error {
	view, run, err := s.project.Find(f.Run)
	if err != nil {
		return err
	}
	if string(run.Head) != f.Head {
		return fault.Refusal(fact.Of(
			"Nothing was changed: the run's kept work is no longer what you saw. Look at it again."))
	}
	if f.Command == prVerb {
		return remote.PublishRun(ctx, s.project, string(run.ID), remote.Options{Squash: f.Squash, Say: out.add})
	}
	branch, err := s.branch(ctx)
	if err != nil {
		return err
	}
	if branch != f.Branch {
		return fault.Refusal(fact.Of(
			"Nothing was changed: the checkout is on another branch than you saw. Look again."))
	}
	return harness.Apply(ctx, s.project, view, run, harness.ApplyOptions{Squash: f.Squash, Say: out.add})
}

// branch gives the short name of the checkout's branch, which is empty for a detached HEAD.
func (s *Server) branch(ctx context.Context) (string, error) {
	name, err := s.project.Repo.Branch(ctx)
	return strings.TrimPrefix(name, "refs/heads/"), err
}
