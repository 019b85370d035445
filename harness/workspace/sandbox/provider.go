// Package sandbox joins a workspace, the supervisor that is fenced into it, and its set-up. An agent's
// sandbox and a check's are never the same folder, so nothing but a commit passes from one to the other.
package sandbox

import (
	"context"
	"path/filepath"
	"sync"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/harness/workspace"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/git"
)

// Provider opens the sandboxes of one run, and closes them together.
type Provider struct {
	Project *state.Project
	Config  config.Config
	Options config.Options
	// Run gives the workspaces their owner, and the logs their folder.
	Run     state.Run
	Machine *Machine
	// Folder is where the person stood, below the top of the checkout.
	Folder string
	// Say takes a line for the person, and Show what is being done for a round.
	Say  func(line string)
	Show func(round int, doing string)

	mu     sync.Mutex
	opened []*sandbox
}

// The pools below that of the agents. Each role has its own, so that none takes another's warm folder.
const (
	checksPool    = "checks"
	reviewersPool = "reviewers"
)

// Pools lists the folders that hold a repository's workspaces, the agents' first.
func Pools(home state.Home, settings config.Workspace) []string {
	pool := home.Pool(settings)
	return []string{pool, filepath.Join(pool, checksPool), filepath.Join(pool, reviewersPool)}
}

func (p *Provider) pool() string { return p.Project.Home.Pool(p.Config.Workspace) }

// Setup is the command that prepares a workspace, if there is one.
func (p *Provider) Setup() string {
	if p.Options.Setup != nil {
		return *p.Options.Setup
	}
	return workspace.DetectSetup(p.Project.Repo.Root)
}

// Abandoned holds the agents' workspaces that a host which died has left marked.
func (p *Provider) Abandoned(ctx context.Context) ([]*workspace.Workspace, error) {
	return workspace.Abandoned(ctx, p.Project.Repo, p.pool(), p.Run.Key())
}

// acquire opens a sandbox outside the checkout, at commit and not yet set up.
func (p *Provider) acquire(ctx context.Context, pool string, commit git.Hash, agents []agent.Agent) (*sandbox, error) {
	repo := p.Project.Repo
	space, err := workspace.Acquire(ctx, repo, workspace.Options{
		Pool: filepath.Join(p.pool(), pool), Owner: p.Run.Key(), Commit: commit, Copy: p.Options.Copy,
	})
	if err != nil {
		return nil, err
	}
	s := &sandbox{Workspace: space, provider: p, setup: p.Setup()}
	return s, p.open(s, agents, []string{repo.Root, repo.GitDir, repo.CommonDir, mainCheckout(repo)})
}

// inPlace opens the user's checkout as a sandbox, which has no set-up.
func (p *Provider) inPlace(ctx context.Context, commit git.Hash, agents []agent.Agent) (*sandbox, error) {
	private, err := p.Project.Home.Make("in-place", p.Project.Home.Machine)
	if err != nil {
		return nil, err
	}
	space, err := workspace.InPlace(ctx, p.Project.Repo, private, commit, p.Options.Copy)
	if err != nil {
		return nil, err
	}
	s := &sandbox{Workspace: space, provider: p}
	return s, p.open(s, agents, nil)
}

// mainCheckout is the checkout that a linked worktree belongs to.
func mainCheckout(repo *git.Repo) string {
	if filepath.Base(repo.CommonDir) == ".git" {
		return filepath.Dir(repo.CommonDir)
	}
	return repo.CommonDir
}

// open starts a sandbox's supervisor. Its commands may also write the folders of agents, and never those in closed.
func (p *Provider) open(s *sandbox, agents []agent.Agent, closed []string) (err error) {
	defer func() {
		if err != nil {
			s.Release()
		}
	}()
	home := p.Project.Home
	s.private = filepath.Dir(s.Tmp)
	// A cluster's nodes may see nothing but the folder that the user chose.
	if p.Config.Workspace.Dir == "" || p.Options.Launcher == "" {
		if err := s.MoveTmp(filepath.Join(home.Root, "tmp")); err != nil {
			return err
		}
	}
	s.closed = append(closed, home.Root, p.pool(), filepath.Dir(config.UserFile()))
	if s.supervisor, err = s.start(agents); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.opened = append(p.opened, s)
	return nil
}

// start gives a supervisor that is fenced into the sandbox.
func (s *sandbox) start(agents []agent.Agent) (*process.Supervisor, error) {
	var options process.Options
	if opts := s.provider.Options; !opts.NoSandbox {
		options.Fence = &process.Fence{Write: []string{s.Dir, s.Tmp}, Allow: opts.AllowWrite, Never: s.closed}
		for _, a := range agents {
			options.Fence.Write = append(options.Fence.Write, a.Info().StateDirs...)
		}
	}
	supervisor, err := process.Start(options)
	if err == nil {
		s.provider.Machine.join(supervisor)
	}
	return supervisor, err
}

func (s *sandbox) stop(supervisor *process.Supervisor) {
	s.provider.Machine.leave(supervisor)
	_ = supervisor.Close() // its processes are gone either way
}

// Close ends every process, and gives the workspaces back to their pools.
func (p *Provider) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	var closing sync.WaitGroup
	for _, s := range p.opened {
		closing.Go(func() {
			s.stop(s.supervisor)
			s.Release()
		})
	}
	closing.Wait()
	p.opened = nil
}
