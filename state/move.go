package state

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A repository and its private folder point at each other. A file in the git folder names the private folder and a
// random token, and a file of that token's name in the private folder says where the git folder was last seen.
// If the token is still there too, this repository is a copy. If not, it has moved.
const (
	linkFile  = "autosure-home"
	placesDir = "places"
)

// homeLink is the content of linkFile.
type homeLink struct{ home, token string }

func readLink(gitDir string) (link homeLink) {
	data, _ := os.ReadFile(filepath.Join(gitDir, linkFile)) // without one, the link is empty
	_, _ = fmt.Sscan(string(data), &link.home, &link.token)
	return link
}

// link gives the repository's own link, and where its git folder was last seen. A copy has none.
func (h Home) link() (link homeLink, lastSeen string, ok bool) {
	link = readLink(h.gitDir)
	if !filepath.IsLocal(link.home) || !filepath.IsLocal(link.token) {
		return link, "", false
	}
	data, err := os.ReadFile(filepath.Join(h.Root, link.home, placesDir, link.token))
	lastSeen = string(data)
	return link, lastSeen, err == nil && (sameFolder(lastSeen, h.gitDir) || readLink(lastSeen) != link)
}

// sameFolder also holds where a symbolic link was left at the old place.
func sameFolder(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// linkRepository makes the two point at each other, if they do not yet.
func (h Home) linkRepository() error {
	link, lastSeen, linked := h.link()
	if h.gitDir == "" || linked && lastSeen == h.gitDir {
		return nil
	}
	if !linked {
		link = homeLink{home: filepath.Base(h.Dir), token: rand.Text()}
	}
	places, err := h.Make(placesDir)
	if err != nil {
		return err
	}
	if err := WriteFile(filepath.Join(places, link.token), []byte(h.gitDir), true); err != nil || linked {
		return err
	}
	return WriteFile(filepath.Join(h.gitDir, linkFile), []byte(link.home+" "+link.token+"\n"), true)
}

// followMove brings the private folder up to date with a repository that has moved.
func (p *Project) followMove() error {
	_, lastSeen, linked := p.Home.link()
	if !linked {
		p.Home, lastSeen = p.unlinkedHome()
	}
	if lastSeen == "" || lastSeen == p.Home.gitDir {
		return nil
	}
	for _, file := range p.Home.localFiles() {
		local, err := readLocal(file)
		if err != nil {
			continue // whoever needs these settings says what is wrong with them
		}
		local.move(filepath.Dir(lastSeen), filepath.Dir(p.Home.gitDir))
		if err := writeLocal(file, local); err != nil {
			return err
		}
	}
	return p.Home.linkRepository()
}

// move renames the paths that lay in a checkout. A second time, as after a crash, changes nothing more.
func (l *Local) move(from, to string) {
	rename := func(path string) string {
		rest, inside := strings.CutPrefix(path+"/", from+"/")
		if !inside || strings.HasPrefix(to, from+"/") && strings.HasPrefix(path+"/", to+"/") {
			return path
		}
		return filepath.Join(to, rest)
	}
	l.Checkout = rename(l.Checkout)
	for i, path := range l.Options.Hide {
		l.Options.Hide[i] = rename(path)
	}
}

// unlinkedHome looks for a private folder that the first release made for this repository elsewhere. It wrote no
// link, so three facts must agree: the checkout that the folder is named after is gone, this journal has a run whose
// settings are there, and this git folder is older than those settings, which a later clone is not.
func (p *Project) unlinkedHome() (home Home, lastSeen string) {
	if !missing(filepath.Join(p.Home.Dir, settingsDir)) {
		return p.Home, ""
	}
	entries, _ := os.ReadDir(p.Home.Root) // no folder, no homes
	for _, entry := range entries {
		home = p.Home
		home.Dir = filepath.Join(home.Root, entry.Name())
		if !missing(filepath.Join(home.Dir, placesDir)) {
			continue
		}
		for _, file := range home.localFiles() {
			local, err := readLocal(file)
			gitDir := filepath.Join(local.Checkout, ".git")
			if err != nil || homeName(gitDir) != entry.Name() {
				continue // the run of a linked worktree does not say where the repository was
			}
			if !missing(gitDir) && !sameFolder(gitDir, home.gitDir) {
				break
			}
			if predates(home.gitDir, file) && p.hasRun(strings.TrimSuffix(filepath.Base(file), ".toml")) {
				return home, gitDir
			}
		}
	}
	return p.Home, ""
}

func (p *Project) hasRun(key string) bool {
	view, err := p.Journal.View()
	if err != nil {
		return false
	}
	run, err := view.Run(ID(key[:max(0, strings.LastIndex(key, "-"))]))
	return err == nil && run.Key() == key
}

// predates reports whether anything directly in folder was last written before file was.
func predates(folder, file string) bool {
	written, err := os.Stat(file)
	entries, _ := os.ReadDir(folder)
	return err == nil && slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		info, err := entry.Info()
		return err == nil && info.ModTime().Before(written.ModTime())
	})
}

func missing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}
