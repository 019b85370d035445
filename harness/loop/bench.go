package loop

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/harness/workspace"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

// bench is a workspace with the supervisor that is fenced into it.
type bench struct {
	*workspace.Workspace
	runner     *runner
	supervisor *process.Supervisor
	promptFile string
	// installed is the tree for which the set-up command last ran, and built the one that verify last ran on.
	installed, built git.Hash
	// checked is the tree on which any command of the user's last ran.
	checked git.Hash
}

// newBench gives a workspace outside the checkout, at commit and set up.
func (r *runner) newBench(ctx context.Context, commit git.Hash, at place) (*bench, error) {
	space, err := workspace.Acquire(ctx, r.repo, workspace.Options{Pool: r.pool(), Owner: r.current().Key(), Commit: commit, Copy: r.opts.Copy})
	if err != nil {
		return nil, err
	}
	b, err := r.fence(space, r.repo.Root, r.repo.GitDir, r.repo.CommonDir, mainCheckout(r.repo))
	if err != nil {
		return nil, err
	}
	tree, err := r.repo.TreeOf(commit)
	if err != nil {
		return nil, err
	}
	return b, b.install(ctx, tree, at)
}

// checkout gives the user's checkout as a bench. Only the agent runs there.
func (r *runner) checkout(ctx context.Context) (*workspace.Workspace, error) {
	private, err := r.host.Home.Make("in-place", r.host.Home.Machine)
	if err != nil {
		return nil, err
	}
	return workspace.InPlace(ctx, r.repo, private, r.current().Work, r.opts.Copy)
}

// fence starts the supervisor of a workspace, which the runner then owns until it closes.
func (r *runner) fence(space *workspace.Workspace, never ...string) (*bench, error) {
	b := &bench{Workspace: space, runner: r, promptFile: filepath.Join(filepath.Dir(space.Tmp), "prompt.md")}
	// A cluster's nodes may see nothing but the folder that the user chose.
	if r.cfg.Workspace.Dir == "" || r.opts.Launcher == "" {
		if err := space.MoveTmp(filepath.Join(r.host.Home.Root, "tmp")); err != nil {
			space.Release()
			return nil, err
		}
	}
	var options process.Options
	if !r.opts.NoSandbox {
		options.Fence = &process.Fence{
			Write: []string{space.Dir, space.Tmp},
			Allow: r.opts.AllowWrite,
			Never: append(never, r.host.Home.Root, r.pool(), filepath.Dir(config.UserFile())),
		}
		for _, a := range r.agents {
			options.Fence.Write = append(options.Fence.Write, a.Info().StateDirs...)
		}
	}
	supervisor, err := process.Start(options)
	if err != nil {
		space.Release()
		return nil, err
	}
	r.host.Pool.join(supervisor)
	b.supervisor = supervisor
	r.mu.Lock()
	defer r.mu.Unlock()
	r.benches = append(r.benches, b)
	return b, nil
}

// mainCheckout is the checkout that a linked worktree belongs to.
func mainCheckout(repo *git.Repo) string {
	if filepath.Base(repo.CommonDir) == ".git" {
		return filepath.Dir(repo.CommonDir)
	}
	return repo.CommonDir
}

func (r *runner) pool() string { return r.host.Home.Pool(r.cfg.Workspace) }

func (b *bench) close() {
	b.runner.host.Pool.leave(b.supervisor)
	_ = b.supervisor.Close()
	b.Release()
}

// install runs the set-up command on tree.
func (b *bench) install(ctx context.Context, tree git.Hash, at place) error {
	b.installed, b.built = tree, ""
	setup := check{"--setup", b.runner.setup}
	if setup.command == "" {
		return nil
	}
	result, err := b.run(ctx, setup, tree, at)
	if err != nil {
		return err
	} else if result.OK() {
		return b.Restore(ctx, tree)
	}
	return setupError{fault.Usage(fmt.Sprintf("the workspace could not be set up: `%s` %s. Give the right command with --setup, or none with --setup \"\".\n%s",
		setup.command, result.ended(b.runner.opts), result.output))}
}

// renew makes the bench as a fresh one at commit would be, and gives that commit's tree.
func (b *bench) renew(ctx context.Context, commit git.Hash, at place) (git.Hash, error) {
	tree, err := b.runner.repo.TreeOf(commit)
	if err == nil {
		err = b.Clean(ctx, tree)
	}
	if err == nil {
		err = b.Present(ctx, commit)
	}
	if err == nil {
		err = b.install(ctx, tree, at)
	}
	return tree, err
}

// setupError is a set-up command that ran and failed.
type setupError struct{ error }

func (e setupError) Unwrap() error { return e.error }

// follow sets the bench up again if tree declares other dependencies than it was set up for.
func (b *bench) follow(ctx context.Context, tree git.Hash, at place) error {
	if b.runner.setup == "" {
		return nil
	}
	if b.installed == "" || b.Gone() {
		return b.install(ctx, tree, at)
	}
	changes, err := b.runner.repo.DiffTrees(b.installed, tree)
	if err != nil || !slices.ContainsFunc(changes, declaresDependencies) {
		return err
	}
	return b.install(ctx, tree, at)
}

func declaresDependencies(change git.Change) bool {
	name := strings.ToLower(path.Base(change.Path))
	for _, pattern := range []string{"*.lock", "*.lockb", "*-lock.*", "npm-shrinkwrap.json", "requirements*.txt"} {
		if matched, _ := path.Match(pattern, name); matched {
			return true
		}
	}
	return false
}
