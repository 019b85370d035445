package sandbox

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/checkout"
	"github.com/autosure/autosure/harness/workspace"
	"github.com/autosure/autosure/state/fspath"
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
	listed, err := repo.Ignored(ctx)
	checkout.RedactPrivateFiles(repo.Root, listed)
	var unsure []string
	for _, name := range listed {
		if strings.HasSuffix(name, "/") && path.Base(name) != "__pycache__" { // there may be thousands
			unsure = append(unsure, "./"+name)
		}
	}
	// Git also lists a folder that merely holds nothing but ignored things, such as one .env file.
	for err == nil && len(unsure) > 0 {
		var ignored, inner []string
		ignored, err = repo.WouldIgnore(ctx, unsure...)
		slices.Sort(ignored)
		for _, name := range unsure {
			folder := filepath.Join(repo.Root, name)
			if _, isIgnored := slices.BinarySearch(ignored, name); isIgnored {
				folders = append(folders, folder)
				continue
			}
			for _, subfolder := range firstSubfolders(folder) {
				inner = append(inner, name+filepath.Base(subfolder)+"/")
			}
		}
		unsure = inner
	}
	return folders, err
}

// installedAmong gives the ignored folders that hold dependencies. Such a folder may also lie directly in another, as
// in .tox, or deeper if it is in use. Checks get no other, since it may hold a build from before the agent's change.
func (p *Provider) installedAmong(ignored []string) []string {
	var inUse []string
	for _, bin := range filepath.SplitList(os.Getenv("PATH")) {
		inUse = append(inUse, filepath.Dir(fspath.Real(bin)))
	}
	for _, name := range p.namedEnvironments() {
		inUse = append(inUse, filepath.Join(p.Project.Repo.Root, name))
	}
	var candidates []string
	for _, folder := range ignored {
		candidates = append(candidates, folder)
		if workspace.IsInstalled(folder) {
			continue
		}
		candidates = append(candidates, firstSubfolders(folder)...)
		for _, used := range inUse {
			if fspath.Inside(used, folder) {
				candidates = append(candidates, used)
			}
		}
	}
	installed := slices.DeleteFunc(candidates, func(folder string) bool { return !workspace.IsInstalled(folder) })
	return append(installed, pythonsOf(installed, ignored)...)
}

// pythonsOf gives the installations of Python in ignored folders, of which virtual environments hold only a link.
func pythonsOf(environments, ignored []string) (prefixes []string) {
	for _, environment := range environments {
		prefix := filepath.Dir(filepath.Dir(fspath.Real(filepath.Join(environment, "bin", "python"))))
		holdsIt := func(folder string) bool { return fspath.Inside(prefix, folder) }
		if prefix != environment && slices.ContainsFunc(ignored, holdsIt) {
			prefixes = append(prefixes, prefix)
		}
	}
	return prefixes
}

func firstSubfolders(folder string) (paths []string) {
	const mostEntries = 100 // a folder of data may have millions
	open, err := os.Open(folder)
	if err != nil {
		return nil // what cannot be listed stays closed
	}
	defer open.Close()
	entries, _ := open.ReadDir(mostEntries)
	for _, entry := range entries {
		if entry.IsDir() {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths
}
