package inbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/text"
)

const (
	homeDir    = ".autosure"
	inboxDir   = ".autosure/inbox"
	outboxDir  = ".autosure/outbox"
	refusedDir = ".autosure/outbox/refused"
)

// ignoreFile lists itself, so that a checkout that was never set up shows nothing new.
const ignoreFile = `# Written by autosure: these belong to this machine.
/.gitignore
/inbox/
/outbox/
/status.json*
/recovery.log*
/*.tmp
`

// Prepare makes .autosure in the checkout at root, and has git ignore what autosure writes there.
func Prepare(root string) error {
	if err := makeFolder(root, homeDir, 0o755); err != nil {
		return err
	}
	return createOnce(filepath.Join(root, homeDir, ".gitignore"), ignoreFile)
}

func (b *Box) makeFolders() error {
	if err := Prepare(b.root); err != nil {
		return err
	}
	var rules []string
	if info, err := os.Lstat(b.path(homeDir, ".gitignore")); err == nil && info.Mode().IsRegular() {
		data, _ := os.ReadFile(b.path(homeDir, ".gitignore"))
		rules = strings.Split(text.Decode(data), "\n")
	}
	for _, dir := range []string{inboxDir, outboxDir} {
		if err := makeFolder(b.root, dir, 0o700); err != nil {
			return err
		}
		// The project's own .gitignore is never edited, so a folder that it leaves out ignores itself.
		if !slices.Contains(rules, "/"+filepath.Base(dir)+"/") {
			if err := createOnce(b.path(dir, ".gitignore"), "*\n"); err != nil {
				return err
			}
		}
	}
	return nil
}

func makeFolder(root, dir string, mode fs.FileMode) error {
	if err := os.Mkdir(filepath.Join(root, dir), mode); err != nil && !errors.Is(err, fs.ErrExist) {
		return fact.Error("cannot make {1}; check that the checkout is writable: {2}", dir, err)
	}
	return realFolder(root, dir)
}

// realFolder refuses a link, through which a clone could point reads and writes anywhere.
func realFolder(root, dir string) error {
	info, err := os.Lstat(filepath.Join(root, dir))
	if err == nil && !info.IsDir() {
		return fault.Usage("{1} is a link or a file, and autosure uses only a real folder there; "+
			"remove it and try again", dir)
	}
	return err
}

// createOnce writes a .gitignore that is not there yet, in one step.
func createOnce(path, content string) error {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	scratch, draft, err := writeUnseen(filepath.Dir(path), content)
	defer os.RemoveAll(scratch)
	if err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// writeUnseen writes a file below a new folder in dir. Git does not show it if a crash leaves it there, although
// nothing is ignored yet, because it never looks into a folder named .git.
func writeUnseen(dir, content string) (scratch, file string, err error) {
	scratch, err = os.MkdirTemp(dir, ".*.tmp")
	if err != nil {
		return "", "", err
	}
	file = filepath.Join(scratch, ".git", "draft")
	return scratch, file, errors.Join(os.Mkdir(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o600))
}
