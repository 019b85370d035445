package sandbox

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/autosure/autosure/harness/checkout"
	"github.com/autosure/autosure/harness/workspace"
	"github.com/autosure/autosure/state/git"
)

// ignoredFolders gives the folders that git ignores in the repository's checkouts, and has the secrets in their
// ignored files redacted, since an agent can read those. It asks git once for a run.
func (p *Provider) ignoredFolders(ctx context.Context) ([]string, error) {
	p.listing.Lock()
	defer p.listing.Unlock()
	if p.ignored != nil {
		return p.ignored, nil
	}
	repo := p.Project.Repo
	own, err := ignoredFoldersOf(ctx, repo)
	if err != nil {
		return nil, err
	}
	p.ignored = append([]string{}, own...)
	for _, checkout := range repo.Checkouts()[1:] {
		// The .git folder of a bare repository has no checkout around it.
		if main, err := git.Open(checkout); err == nil {
			others, _ := ignoredFoldersOf(ctx, main)
			p.ignored = append(p.ignored, others...)
			main.Close()
		}
	}
	return p.ignored, nil
}

func ignoredFoldersOf(ctx context.Context, repo *git.Repo) (folders []string, err error) {
	ignored, err := repo.Ignored(ctx)
	checkout.RedactPrivateFiles(repo.Root, ignored)
	for _, name := range ignored {
		if strings.HasSuffix(name, "/") {
			folders = append(folders, filepath.Join(repo.Root, name))
		}
	}
	return folders, err
}

// installedAmong gives the ignored folders that hold dependencies, and such folders directly in the others, as in
// .tox. Checks get no other, because it may hold a build of the code as it was before the agent's change.
func installedAmong(ignored []string) (installed []string) {
	const mostEntries = 100 // a folder of data may have millions
	for _, folder := range ignored {
		if workspace.IsInstalled(folder) {
			installed = append(installed, folder)
			continue
		}
		open, err := os.Open(folder)
		if err != nil {
			continue // what cannot be listed stays closed
		}
		entries, _ := open.ReadDir(mostEntries)
		open.Close()
		for _, entry := range entries {
			if inner := filepath.Join(folder, entry.Name()); entry.IsDir() && workspace.IsInstalled(inner) {
				installed = append(installed, inner)
			}
		}
	}
	return installed
}
