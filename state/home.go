package state

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

// Home is a repository's private folder on this machine. It holds only logs, things that can be
// rebuilt, and private settings.
type Home struct {
	// Root holds the private folders of all repositories, and Dir is this one's.
	Root, Dir string
	// Machine stands for this checkout on this host.
	Machine string

	gitDir string // the repository's common git folder
}

// HomeOf gives the private folder of repo. Linked worktrees share one, as they share the journal.
// It is named after the place where the repository first was, and follows it when it moves.
func HomeOf(repo *git.Repo) Home {
	root := filepath.Join(config.XDG("XDG_STATE_HOME", ".local/state"), "autosure")
	host, _ := os.Hostname() // without a name, the checkout's path still tells machines apart
	home := Home{
		Root: root, Dir: filepath.Join(root, homeName(repo.CommonDir)),
		Machine: shortSum(host + "\x00" + repo.Root), gitDir: repo.CommonDir,
	}
	if link, _, ok := home.link(); ok {
		home.Dir = filepath.Join(root, link.home)
	}
	return home
}

func homeName(gitDir string) string {
	return string(IDFor(filepath.Base(filepath.Dir(gitDir)))) + "-" + shortSum(gitDir)
}

func shortSum(s string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s)))[:12] }

// Make creates a folder below Dir that only this user can read, and gives its path.
func (h Home) Make(parts ...string) (string, error) {
	dir := filepath.Join(append([]string{h.Dir}, parts...)...)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", fault.Usage("cannot make autosure's private folder: {1}; "+
			"set XDG_STATE_HOME to a folder that you can write", err)
	}
	return dir, nil
}

// Pool is the folder of the repository's workspaces.
func (h Home) Pool(settings config.Workspace) string {
	if settings.Dir != "" {
		return filepath.Join(config.ExpandHome(settings.Dir), filepath.Base(h.Dir))
	}
	return filepath.Join(h.Dir, "workspaces")
}

// Logs is the folder of a run's log files, or of all runs for the zero Run.
func (h Home) Logs(run Run) string {
	if run.ID == "" {
		return filepath.Join(h.Dir, "logs")
	}
	return filepath.Join(h.Dir, "logs", run.Key())
}

// Local is what only the machine that runs a run knows of it.
type Local struct {
	// Checkout is where the run was started. Its inbox serves the run.
	Checkout string `toml:"checkout"`
	// Folder is the folder below its top in which the person stood, if they did.
	Folder  string         `toml:"folder,omitempty"`
	Options config.Options `toml:"options"`
	// Notice is said at the start. It names untracked files, which the journal must not.
	Notice string `toml:"notice,omitempty"`
	// PlanBranch is the branch on which a change to the checkout's copy of the plan is meant for this run.
	PlanBranch string `toml:"plan_branch,omitempty"`
}

const settingsDir = "settings"

func (h Home) localFile(run Run) string { return filepath.Join(h.Dir, settingsDir, run.Key()+".toml") }

func (h Home) localFiles() []string {
	entries, _ := os.ReadDir(filepath.Join(h.Dir, settingsDir)) // no folder, no settings
	var files []string
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".toml" {
			files = append(files, filepath.Join(h.Dir, settingsDir, entry.Name()))
		}
	}
	return files
}

// Local gives a run's private settings. ok is false for a run that no person has started here.
func (h Home) Local(run Run) (local Local, ok bool, err error) {
	local, err = readLocal(h.localFile(run))
	if errors.Is(err, fs.ErrNotExist) {
		return local, false, nil
	}
	if err != nil {
		return local, false, fact.Error("cannot read the private settings of {1}: {2}; "+
			"remove {3} and give them again to autosure resume", run.ID, err, h.localFile(run))
	}
	return local, true, nil
}

// SaveLocal stores a run's private settings.
func (h Home) SaveLocal(run Run, local Local) error {
	if _, err := h.Make(settingsDir); err != nil {
		return err
	}
	if err := h.linkRepository(); err != nil {
		return err
	}
	return writeLocal(h.localFile(run), local)
}

func readLocal(path string) (local Local, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = toml.Unmarshal([]byte(text.Decode(data)), &local)
	}
	return local, err
}

func writeLocal(path string, local Local) error {
	data, err := toml.Marshal(local)
	if err != nil {
		return err
	}
	return WriteFile(path, data, true)
}

// WriteFile replaces a file in one step, readable only by this user. It replaces a link and never
// follows one. A durable file also survives a power cut.
func WriteFile(path string, data []byte, durable bool) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".*.tmp")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err == nil && durable {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}
