package sandbox

import (
	"context"

	"github.com/autosure/autosure/harness/check"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// Checks is a check.Executor. It holds exactly one commit and its set-up, and keeps its own build caches.
// It takes a workspace only when it first runs something, and is not safe for concurrent use.
type Checks struct {
	provider *Provider
	box      *sandbox
	// stale asks for a new start before the next command.
	stale bool
	// built says, by a command's name, on which tree it last ran.
	built map[string]git.Hash
}

// ForChecks gives an executor for the run's checks.
func (p *Provider) ForChecks() *Checks { return &Checks{provider: p, built: map[string]git.Hash{}} }

// Reset has the next command start as in a new workspace: ignored files go, and the set-up runs again.
func (c *Checks) Reset() { c.stale = true }

// Open takes the workspace now, at commit.
func (c *Checks) Open(ctx context.Context, commit git.Hash) error {
	if c.box != nil {
		return nil
	}
	box, err := c.provider.acquire(ctx, checksPool, commit, nil)
	if err == nil {
		c.box, c.stale = box, c.stale && box.Resumed
	}
	return err
}

// Prepare sets the workspace up for the first time, and refuses a set-up that fails.
func (c *Checks) Prepare(ctx context.Context, commit git.Hash) error {
	_, output, err := c.load(ctx, commit, 0)
	if err != nil {
		return err
	}
	return c.box.setupRefusal(output)
}

// Expect lays out a tree that the next command will probably run on. It needs no commit yet.
func (c *Checks) Expect(ctx context.Context, tree git.Hash) {
	if c.box == nil || c.stale || c.box.Gone() {
		return
	}
	if c.box.Restore(ctx, tree) == nil { // otherwise Run tries again, and reports it
		c.box.Reindex()
	}
}

// load makes the workspace hold commit and its set-up. It gives the commit's tree, and the output of any set-up.
func (c *Checks) load(ctx context.Context, commit git.Hash, round int) (git.Hash, check.Output, error) {
	var none check.Output
	tree, err := c.provider.Project.Repo.TreeOf(commit)
	if err == nil {
		err = c.Open(ctx, commit)
	}
	if err != nil {
		return "", none, err
	}
	if c.stale || c.box.Gone() {
		clear(c.built)
		c.box.installed = ""
		if err := c.box.Clean(ctx, tree); err != nil {
			return "", none, err
		}
		c.stale = false
	}
	if err := c.box.hold(ctx, tree, commit); err != nil {
		return "", none, err
	}
	if needed, err := c.box.needsSetup(tree); err != nil || !needed {
		return tree, none, err
	}
	clear(c.built)
	output, err := c.box.install(ctx, c.box.supervisor, tree, round)
	return tree, output, err
}

// Run runs a command on commit.
func (c *Checks) Run(ctx context.Context, commit git.Hash, cmd check.Command) (check.Output, error) {
	c.stale = c.stale || cmd.Fresh
	// A check whose files were deleted under it proves nothing, whether it passed or failed.
	for range 2 {
		output, err := c.run(ctx, commit, cmd)
		if c.box == nil || !c.box.Gone() || ctx.Err() != nil {
			return output, err
		}
	}
	return check.Output{},
		fact.Error("the workspace {1} was deleted twice while --{2} ran; stop what deletes it, then: "+
			"autosure resume {3}", c.box.Dir, cmd.Name, c.provider.Run.ID)
}

func (c *Checks) run(ctx context.Context, commit git.Hash, cmd check.Command) (check.Output, error) {
	tree, setup, err := c.load(ctx, commit, cmd.Round)
	if err != nil || setup.SetupFailed {
		return setup, err
	}
	if cmd.After != nil && c.built[cmd.After.Name] != tree {
		// It is run for what it builds. Whether it passes is another check's business.
		if _, err := c.run(ctx, commit, *cmd.After); err != nil {
			return check.Output{}, err
		}
		if err := c.box.hold(ctx, tree, commit); err != nil {
			return check.Output{}, err
		}
	}
	launcher := c.provider.Options.Launcher
	shared := func() bool { return false }
	if launcher == "" {
		shared, err = c.provider.Machine.admit(ctx, cmd.Alone)
		if err != nil {
			return check.Output{}, err
		}
	}
	collect := watchFiles(c.box.Dir, cmd.Collect)
	output, err := c.box.execute(ctx, c.box.supervisor, cmd, launcher)
	output.Shared, output.Files = shared(), collect()
	c.built[cmd.Name] = tree
	return output, err
}
