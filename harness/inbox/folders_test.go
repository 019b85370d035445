package inbox

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/fsnotify/fsnotify"

	"github.com/autosure/autosure/internal/testrepo"
)

func TestTheIgnoreFileIsTheFirstToAppear(t *testing.T) {
	root := testrepo.New(t, nil)
	home := filepath.Join(root, homeDir)
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		t.Fatal(err)
	}
	defer watcher.Close()
	if err := errors.Join(os.Mkdir(home, 0o755), watcher.Add(home), Prepare(root)); err != nil {
		t.Fatal(err)
	}
	if first := <-watcher.Events; filepath.Base(first.Name) != ".gitignore" {
		t.Errorf("a crash could leave %s for git to show", first.Name)
	}
}
