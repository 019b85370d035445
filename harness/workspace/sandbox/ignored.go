package sandbox

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/autosure/autosure/harness/checkout"
	"github.com/autosure/autosure/state"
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
	candidates, err := repo.Ignored(ctx)
	checkout.RedactPrivateFiles(repo.Root, candidates)
	for err == nil && len(candidates) > 0 {
		unsure := map[string]bool{}
		var asked []string
		for _, name := range candidates {
			// Python would run the bytecode of a file that it cannot read, and the inbox holds private settings.
			if strings.HasSuffix(name, "/") && path.Base(name) != "__pycache__" &&
				!strings.HasPrefix(name, state.Folder) {
				unsure[name] = true
				asked = append(asked, "./"+name)
			}
		}
		if len(asked) == 0 {
			break
		}
		var ignored []string
		ignored, err = repo.WouldIgnore(ctx, asked...)
		for _, name := range ignored {
			delete(unsure, strings.TrimPrefix(name, "./"))
			folders = append(folders, filepath.Join(repo.Root, name))
		}
		// Git also lists a folder that merely holds nothing but ignored things, such as one .env file.
		candidates = nil
		for name := range unsure {
			candidates = append(candidates, subfolders(repo.Root, name)...)
		}
	}
	return folders, err
}

func subfolders(root, folder string) (names []string) {
	entries, _ := os.ReadDir(filepath.Join(root, folder)) // what cannot be listed stays closed
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, folder+entry.Name()+"/")
		}
	}
	return names
}
