// Package sandbox joins a workspace, the supervisor that is fenced into it, and its set-up. An agent's
// sandbox and a check's are never the same folder, so nothing but a commit passes from one to the other.
package sandbox

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/harness/workspace"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fspath"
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

	listing     sync.Mutex
	ignored     []string
	missingCopy sync.Once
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
func (p *Provider) Setup() string { return p.setupWith(p.borrowEnvironment) }

// ShownSetup is Setup for a person, with words in place of autosure's own shell code.
func (p *Provider) ShownSetup() string {
	return p.setupWith(func(name string) string { return "(use your " + name + ")" })
}

func (p *Provider) setupWith(borrow func(environment string) string) string {
	if p.Options.Setup != nil {
		return *p.Options.Setup
	}
	commands := workspace.DetectSetup(p.Project.Repo.Root)
	for _, name := range p.namedEnvironments() {
		commands = append(commands, borrow(name))
	}
	return strings.Join(commands, " && ")
}

// Abandoned holds the agents' workspaces that a host which died has left marked.
func (p *Provider) Abandoned(ctx context.Context) ([]*workspace.Workspace, error) {
	return workspace.Abandoned(ctx, p.Project.Repo, p.pool(), p.Run.Key())
}

// acquire opens a sandbox outside the checkout, at commit and not yet set up.
func (p *Provider) acquire(ctx context.Context, pool string, commit git.Hash, agents []agent.Agent) (*sandbox, error) {
	repo := p.Project.Repo
	options := workspace.Options{
		Pool: filepath.Join(p.pool(), pool), Owner: p.Run.Key(), Commit: commit, Copy: p.Options.Copy,
		CopyIfIgnored: versionFiles(repo.Root),
	}
	s := &sandbox{provider: p, setup: p.Setup(), forChecks: pool == checksPool}
	if !s.forChecks {
		options.CopyIfIgnored = append(options.CopyIfIgnored, agent.ProjectFiles()...)
		options.Withhold = p.withheld()
	}
	// Both go through every folder of the repository.
	var both errgroup.Group
	both.Go(func() (err error) {
		s.redirection.Ignored, err = p.ignoredFolders(ctx)
		if s.forChecks {
			s.redirection.Ignored = append(p.installedAmong(s.redirection.Ignored), p.Options.Hide...)
		}
		return err
	})
	space, err := workspace.Acquire(ctx, repo, options)
	listed := both.Wait()
	if err != nil {
		return nil, err
	}
	s.Workspace = space
	s.sayNotices()
	if err := cmp.Or(listed, s.redirect(ctx)); err != nil {
		s.Release()
		return nil, err
	}
	return s, p.open(s, agents)
}

// redirect has the sandbox's commands find its own code where they would find the checkout's.
func (s *sandbox) redirect(ctx context.Context) error {
	s.redirection.Checkouts = s.provider.Project.Repo.Checkouts()
	s.redirection.Workspace = fspath.Real(s.Dir)
	s.redirection.Hooks = filepath.Join(filepath.Dir(s.redirection.Workspace), "python")
	if s.forChecks {
		s.redirection.Lacking = s.lackingPrograms(ctx)
	}
	return s.redirection.Install()
}

func (s *sandbox) sayNotices() {
	for _, notice := range s.Notices() {
		s.provider.Say(notice)
	}
}

// inPlace opens the user's checkout as a sandbox, which has no set-up.
func (p *Provider) inPlace(ctx context.Context, commit git.Hash, agents []agent.Agent) (*sandbox, error) {
	private, err := p.Project.Home.Make("in-place", p.Project.Home.Machine)
	if err != nil {
		return nil, err
	}
	if _, err := p.ignoredFolders(ctx); err != nil {
		return nil, err
	}
	space, err := workspace.InPlace(ctx, p.Project.Repo, private, commit, p.Options.Copy)
	if err != nil {
		return nil, err
	}
	s := &sandbox{Workspace: space, provider: p}
	return s, p.open(s, agents)
}

// open starts a sandbox's supervisor. Its commands may also write the folders of agents.
func (p *Provider) open(s *sandbox, agents []agent.Agent) (err error) {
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
	s.supervisor, err = s.start(agents)
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.opened = append(p.opened, s)
	return nil
}

// start gives a supervisor that is fenced into the sandbox.
func (s *sandbox) start(agents []agent.Agent) (*process.Supervisor, error) {
	supervisor, err := process.Start(process.Options{Fence: s.fence(agents)})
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
