package sandbox

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fspath"
)

// cargoEnviron gives the sandbox build folders of its own wherever Cargo's would lie outside it.
// In a shared folder, Cargo takes one workspace's build for another's.
func (s *sandbox) cargoEnviron() (env []string) {
	target, build := cargoFolders(s.Dir)
	target = cmp.Or(os.Getenv("CARGO_TARGET_DIR"), os.Getenv("CARGO_BUILD_TARGET_DIR"), target)
	if target != "" && !fspath.Inside(target, s.Dir) {
		env = append(env, "CARGO_TARGET_DIR="+filepath.Join(s.Tmp, "cargo-target"))
	}
	build = cmp.Or(os.Getenv("CARGO_BUILD_BUILD_DIR"), build)
	if build != "" {
		env = append(env, "CARGO_BUILD_BUILD_DIR="+filepath.Join(s.Tmp, "cargo-build"))
	}
	return env
}

// cargoFolders gives the target-dir and the build-dir that Cargo's configuration names for a project.
// The nearest file wins, and the one in Cargo's home comes last.
func cargoFolders(project string) (target, build string) {
	var folders []string
	for dir := project; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		folders = append(folders, filepath.Join(dir, ".cargo"))
	}
	folders = append(folders, cmp.Or(os.Getenv("CARGO_HOME"), filepath.Join(os.Getenv("HOME"), ".cargo")))
	for _, folder := range folders {
		for _, name := range []string{"config", "config.toml"} {
			var settings struct {
				Build struct {
					Target string `toml:"target-dir"`
					Build  string `toml:"build-dir"`
				} `toml:"build"`
			}
			data, err := config.ReadFile(filepath.Join(folder, name))
			if err != nil || toml.Unmarshal(data, &settings) != nil {
				continue // Cargo reports a broken one
			}
			named := settings.Build.Target
			if named != "" && !filepath.IsAbs(named) {
				named = filepath.Join(filepath.Dir(folder), named)
			}
			target, build = cmp.Or(target, named), cmp.Or(build, settings.Build.Build)
		}
	}
	return target, build
}
