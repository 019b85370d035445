package batch

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Why an item is skipped before any turn.
const (
	SystemFolder = "system_folder"
	OtherHome    = "other_home"
)

// places knows which folders are the user's own.
type places struct{ root, home, temp string }

func newPlaces(root string) places {
	return places{root: resolve(root), home: resolve(os.Getenv("HOME")), temp: resolve(os.TempDir())}
}

// offLimits says why the file is not the user's to change, if it leads out of the checkout.
func (p places) offLimits(name string) string {
	target := resolve(filepath.Join(p.root, name))
	inside := func(dir string) bool { return dir != "" && strings.HasPrefix(target+"/", dir+"/") }
	switch {
	case inside(p.root) || inside(p.home) || inside(p.temp):
		return ""
	case slices.ContainsFunc([]string{"/home", "/Users", "/root", "/var/home", "/usr/home"}, inside):
		return OtherHome
	case slices.ContainsFunc(strings.Fields(`/bin /boot /dev /etc /lib /lib32 /lib64 /nix /opt /proc /run /sbin /snap /sys /usr /var
		/Applications /Library /System /private/etc /private/var /mnt/c/Windows`), inside):
		return SystemFolder
	}
	return ""
}

// resolve follows links as far as it can. Their target may be missing or unreadable.
func resolve(path string) string {
	for range 40 {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return resolved
		}
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(path), target)
		}
		path = filepath.Clean(target)
	}
	return path
}
