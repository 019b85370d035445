package shadow

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/state/fspath"
)

// toolchains gives the environment in which the user's own programs run in a workspace, and what they must read.
func (s Sandbox) toolchains(work string) (env, readable []string) {
	var path []string
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		if rel, inCheckout := fspath.Rel(fspath.Real(folder), s.Repo.Root); inCheckout {
			path = append(path, filepath.Join(work, rel)) // such as an active .venv/bin
		} else if s.mayOpen(folder) {
			path, readable = append(path, folder), append(readable, installation(folder)...)
		}
	}
	env = []string{"PATH=" + strings.Join(append(path, "/usr/local/bin", "/usr/bin", "/bin"), ":")}
	// These tools look in the home folder, and the sandbox has an empty one.
	for variable, usual := range map[string]string{"RUSTUP_HOME": ".rustup", "GOMODCACHE": "go/pkg/mod"} {
		folder := cmp.Or(os.Getenv(variable), filepath.Join(os.Getenv("HOME"), usual))
		if _, err := os.Stat(folder); err == nil {
			env, readable = append(env, variable+"="+folder), append(readable, folder)
		}
	}
	return env, slices.DeleteFunc(readable, func(folder string) bool { return !s.mayOpen(folder) })
}

// mayOpen reports whether a folder can be read without the home folder or a private one coming with it.
func (s Sandbox) mayOpen(folder string) bool {
	folder = fspath.Real(folder)
	return filepath.IsAbs(folder) && !fspath.Inside(fspath.Real(os.Getenv("HOME")), folder) &&
		!slices.ContainsFunc(s.Never, func(never string) bool {
			return fspath.Inside(folder, fspath.Real(never)) || fspath.Inside(fspath.Real(never), folder)
		})
}

// installation gives a folder of programs with what they load. In the home folder, programs are
// often links into other installations, which come too.
func installation(bin string) []string {
	bins := []string{bin}
	if fspath.Inside(bin, os.Getenv("HOME")) {
		programs, _ := os.ReadDir(bin) // PATH may name a folder that does not exist
		for _, program := range programs {
			if program.Type()&fs.ModeSymlink != 0 {
				bins = append(bins, filepath.Dir(fspath.Real(filepath.Join(bin, program.Name()))))
			}
		}
	}
	var folders []string
	for _, folder := range slices.Compact(slices.Sorted(slices.Values(bins))) {
		folders = append(append(folders, folder), loadedFrom(filepath.Dir(folder))...)
	}
	return folders
}

// loadedFrom gives the parts of an installation that its programs load. The rest stays closed, since
// settings and credentials lie there, as in ~/.cargo/credentials.toml and ~/.local/share.
func loadedFrom(prefix string) []string {
	if fspath.Real(prefix) == fspath.Real(os.Getenv("HOME")) {
		return nil
	}
	var parts []string
	for name := range strings.FieldsSeq("lib lib64 libexec include pkg src VERSION go.env pyvenv.cfg version " +
		"versions") {
		if _, err := os.Stat(filepath.Join(prefix, name)); err == nil {
			parts = append(parts, filepath.Join(prefix, name))
		}
	}
	return parts
}
