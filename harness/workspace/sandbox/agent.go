package sandbox

import (
	"context"
	"os"
	"path/filepath"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/harness/check"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

// Agent is where an agent works. No check ever runs there.
type Agent struct{ *sandbox }

// ForAgent opens a sandbox for the run's agents at commit. In place, that is the user's checkout.
func (p *Provider) ForAgent(ctx context.Context, commit git.Hash, agents []agent.Agent) (*Agent, error) {
	if err := p.vetPaths(ctx); err != nil {
		return nil, err
	}
	if p.Options.InPlace {
		s, err := p.inPlace(ctx, commit, agents)
		return &Agent{s}, err
	}
	s, err := p.acquire(ctx, "", commit, agents)
	return &Agent{s}, err
}

// ForReviewer opens a sandbox from which nothing is ever taken.
func (p *Provider) ForReviewer(ctx context.Context, commit git.Hash, reviewer agent.Agent) (*Agent, error) {
	s, err := p.acquire(ctx, reviewersPool, commit, []agent.Agent{reviewer})
	return &Agent{s}, err
}

// Prepare sets the sandbox up for the first time, and refuses a set-up that fails.
func (a *Agent) Prepare(ctx context.Context, tree git.Hash) error {
	output, err := a.follow(ctx, tree, 0)
	if err != nil {
		return err
	}
	return a.setupRefusal(output)
}

// Lay puts tree in front of the agent, with head checked out in git. A set-up that the tree breaks is the
// agent's to mend.
func (a *Agent) Lay(ctx context.Context, tree, head git.Hash, round int) error {
	if err := a.hold(ctx, tree, head); err != nil {
		return err
	}
	_, err := a.follow(ctx, tree, round)
	return err
}

func (a *Agent) follow(ctx context.Context, tree git.Hash, round int) (check.Output, error) {
	if needed, err := a.needsSetup(tree); err != nil || !needed {
		return check.Output{}, err
	}
	// The repository may have chosen this command, so it does not get the agent's own folders.
	supervisor, err := a.start(nil)
	if err != nil {
		return check.Output{}, err
	}
	defer a.stop(supervisor)
	return a.install(ctx, supervisor, tree, round)
}

// Turn gives a turn in this sandbox, less its prompt.
func (a *Agent) Turn(round int, item string) agent.Turn {
	opts := a.provider.Options
	return agent.Turn{
		Supervisor: a.supervisor, Dir: a.Dir, PromptFile: filepath.Join(a.private, "prompt.md"),
		Env:     a.Environ(round, item, "AUTOSURE_NOTES="+a.NotesFile()),
		Timeout: opts.RoundTimeout.D(), Stall: opts.StallTimeout.D(),
	}
}

// NotesFile is the file in which the agent may leave notes for later rounds.
func (a *Agent) NotesFile() string { return filepath.Join(a.Tmp, "notes.md") }

// WriteNotes gives the agent the notes so far.
func (a *Agent) WriteNotes(notes string) error {
	if current, ok := a.ReadNotes(); ok && current == notes {
		return nil
	}
	if err := os.MkdirAll(a.Tmp, 0o700); err != nil {
		return err
	}
	if err := os.RemoveAll(a.NotesFile()); err != nil {
		return err
	}
	return state.WriteFile(a.NotesFile(), []byte(notes), false)
}

// ReadNotes gives what the agent has left in its notes. It is not ok if that is no plain file of a sane size.
func (a *Agent) ReadNotes() (notes string, ok bool) {
	if info, err := os.Lstat(a.NotesFile()); err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	data, err := config.ReadFile(a.NotesFile())
	return text.Decode(data), err == nil
}
