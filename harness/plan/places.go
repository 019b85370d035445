package plan

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/state/fspath"
)

// Why an item is skipped before any turn.
const (
	SystemFolder = "system_folder"
	OtherHome    = "other_home"
)

const systemFolders = `/bin /boot /dev /etc /lib /lib32 /lib64 /nix /opt /proc /run /sbin /snap /sys /usr /var
	/Applications /Library /System /private/etc /private/var /mnt/c/Windows`

// places knows which folders are the user's own.
type places struct{ root, home, temp string }

func newPlaces(root string) places {
	return places{root: fspath.Real(root), home: fspath.Real(os.Getenv("HOME")), temp: fspath.Real(os.TempDir())}
}

// offLimits says why the file is not the user's to change, if it leads out of the checkout.
func (p places) offLimits(name string) string {
	target := fspath.Real(filepath.Join(p.root, name))
	inside := func(dir string) bool { return fspath.Inside(target, dir) }
	switch {
	case inside(p.root) || inside(p.home) || inside(p.temp):
		return ""
	case slices.ContainsFunc([]string{"/home", "/Users", "/root", "/var/home", "/usr/home"}, inside):
		return OtherHome
	case slices.ContainsFunc(strings.Fields(systemFolders), inside):
		return SystemFolder
	}
	return ""
}
