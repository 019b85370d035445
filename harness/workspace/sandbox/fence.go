package sandbox

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/harness/checkout"
	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/harness/workspace"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fspath"
)

// fence says what the sandbox's commands may write and read. They may also write the folders of agents.
func (s *sandbox) fence(agents []agent.Agent) *process.Fence {
	p := s.provider
	if p.Options.NoSandbox {
		return nil
	}
	repo := p.Project.Repo
	private := []string{p.Project.Home.Root, p.pool(), filepath.Dir(config.UserFile())}
	fence := &process.Fence{Write: []string{s.Dir, s.Tmp}, Allow: p.Options.AllowWrite, Never: private}
	if !s.isCheckout() {
		fence.Never = slices.Concat(private, repo.Checkouts(), []string{repo.GitDir, repo.CommonDir})
	}
	for _, a := range agents {
		fence.Write = append(fence.Write, a.Info().StateDirs...)
		fence.ReadOnly = append(fence.ReadOnly, a.Info().ReadOnly...)
	}
	switch {
	case s.forChecks:
		fence.Hide = fence.Never
		fence.Read = slices.Concat([]string{s.private}, s.Borrowed(), s.redirection.Ignored)
	case p.Options.Holdout != "" || len(p.Options.Hide) > 0:
		fence.Hide = slices.Concat(private, s.commandFolders(), p.Options.Hide)
		fence.Read = []string{s.private, workspace.PatchDir(p.pool())}
		fence.Allow = slices.DeleteFunc(slices.Clone(fence.Allow), p.isHidden) // those are for the checks
		fence.HideCallers = true
	}
	return fence
}

// vetPaths looks at --hide and --copy again for a run that is taken up, since the checkout may have changed.
func (p *Provider) vetPaths(ctx context.Context) error {
	if !p.Run.Rehearsed {
		return nil
	}
	if err := checkout.VetCopy(p.Project.Repo.Root, p.Options.Copy); err != nil {
		p.missingCopy.Do(func() { p.Say("Warning: " + err.Error()) })
	}
	return checkout.VetHidden(ctx, p.Project.Repo, p.Options)
}

func (s *sandbox) isCheckout() bool { return s.Dir == s.provider.Project.Repo.Root }

// commandFolders hold the command files and their replies. In place they lie
// in a writable folder, where hiding them would keep any file from being added.
func (s *sandbox) commandFolders() (folders []string) {
	for _, checkout := range s.provider.Project.Repo.Checkouts() {
		if checkout != s.Dir {
			folders = append(folders, filepath.Join(checkout, state.Folder))
		}
	}
	return folders
}

func (p *Provider) isHidden(path string) bool {
	return slices.ContainsFunc(p.Options.Hide, func(hidden string) bool {
		return fspath.Inside(fspath.Real(path), fspath.Real(hidden))
	})
}

// withheld gives the hidden paths that lie in the checkout, from its top. No agent's workspace gets a copy of them.
func (p *Provider) withheld() (paths []string) {
	for _, hidden := range p.Options.Hide {
		if inner, inside := fspath.Rel(fspath.Real(hidden), p.Project.Repo.Root); inside {
			paths = append(paths, inner)
		}
	}
	return paths
}

// withoutHoldout drops the variable from which the holdout's command was given, as in --holdout "$HOLDOUT".
func (p *Provider) withoutHoldout(env []string) []string {
	holdout := p.Options.Holdout
	if !strings.ContainsAny(holdout, " /") {
		return env // a bare word, such as true, may be any setting's value
	}
	return slices.DeleteFunc(env, func(entry string) bool { return strings.HasSuffix(entry, "="+holdout) })
}
