package process

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/autosure/autosure/state/fspath"
)

// cache is where one tool keeps downloads and build results. It never includes
// the tool's programs or settings, which run unfenced the next time it is used.
type cache struct {
	tool           string // "" for a cache that many share
	folders, files []string
}

// toolCaches returns the caches outside never. Those of an installed tool are
// made if missing, because the tool could not make them from inside the fence.
func toolCaches(never []string) []string {
	var granted []string
	for _, c := range knownCaches() {
		folders, files := usableCaches(never, c.folders), usableCaches(never, c.files)
		_, err := exec.LookPath(c.tool)
		if err == nil || c.tool == "" {
			// One that cannot be made is not granted, and its tool will say so.
			for _, folder := range folders {
				_ = os.MkdirAll(folder, 0o755)
			}
			for _, path := range files {
				if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o644); err == nil {
					file.Close()
				}
			}
		}
		granted = append(append(granted, folders...), files...)
	}
	return granted
}

// ToolCaches returns the caches that a fence leaves writable, for a sandbox that takes its place.
func ToolCaches() []string { return toolCaches(nil) }

// DependencySources returns the caches in which tools keep the source code of a project's dependencies.
func DependencySources() []string {
	home := os.Getenv("HOME")
	cargo := cmp.Or(os.Getenv("CARGO_HOME"), filepath.Join(home, ".cargo"))
	return usableCaches(nil, append(under(cargo, "registry/src", "git/checkouts"), goModules(home)))
}

// usableCaches drops settings such as "off", and any that would open the whole home folder.
func usableCaches(never, paths []string) []string {
	home := fspath.Real(os.Getenv("HOME"))
	var usable []string
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			continue
		}
		path = fspath.Real(filepath.Clean(path))
		if !fspath.Inside(home, path) {
			usable = append(usable, path)
		}
	}
	return outside(never, usable)
}

func knownCaches() []cache {
	home := os.Getenv("HOME")
	at := func(variable, fallback string) string {
		return cmp.Or(os.Getenv(variable), filepath.Join(home, fallback))
	}
	shared := cache{folders: []string{at("XDG_CACHE_HOME", ".cache")}}
	data := at("XDG_DATA_HOME", ".local/share")
	if runtime.GOOS == "darwin" {
		shared.folders = append(shared.folders, filepath.Join(home, "Library/Caches"))
		data = filepath.Join(home, "Library")
	}
	for variable := range strings.FieldsSeq(`PIP_CACHE_DIR UV_CACHE_DIR POETRY_CACHE_DIR PYTHONPYCACHEPREFIX
		HF_HOME TORCH_HOME TRITON_CACHE_DIR CUDA_CACHE_PATH CCACHE_DIR SCCACHE_DIR
		YARN_CACHE_FOLDER COREPACK_HOME DENO_DIR GOLANGCI_LINT_CACHE`) {
		shared.folders = append(shared.folders, os.Getenv(variable))
	}
	cargo, gradle := at("CARGO_HOME", ".cargo"), at("GRADLE_USER_HOME", ".gradle")
	return []cache{
		shared, goCache(home), npmCache(home),
		{"cargo", under(cargo, "registry", "git"), under(cargo, ".package-cache", ".package-cache-mutate")},
		{tool: "pnpm", folders: under(cmp.Or(os.Getenv("PNPM_HOME"), filepath.Join(data, "pnpm")), "store")},
		{tool: "yarn", folders: under(home, ".yarn/berry")},
		{tool: "bun", folders: under(at("BUN_INSTALL", ".bun"), "install/cache")},
		{tool: "java", folders: under(home, ".m2/repository", ".m2/wrapper")},
		{tool: "java", folders: under(gradle,
			"caches", "wrapper", "daemon", "native", "notifications", "workers", ".tmp")},
		{tool: "dotnet", folders: []string{at("NUGET_PACKAGES", ".nuget/packages")}},
		{tool: "nvidia-smi", folders: under(home, ".nv", ".triton")},
	}
}

// goSetting reads one of the go command's settings, also one that was saved with `go env -w`.
func goSetting(name string) string {
	config, _ := os.UserConfigDir()
	return cmp.Or(os.Getenv(name), readSettings(cmp.Or(os.Getenv("GOENV"), filepath.Join(config, "go/env")))[name])
}

func goPackages(home string) string {
	gopath, _, _ := strings.Cut(cmp.Or(goSetting("GOPATH"), filepath.Join(home, "go")), ":")
	return filepath.Join(gopath, "pkg")
}

func goModules(home string) string {
	return cmp.Or(goSetting("GOMODCACHE"), filepath.Join(goPackages(home), "mod"))
}

func goCache(home string) cache {
	return cache{tool: "go", folders: []string{
		goPackages(home), goSetting("GOMODCACHE"), goSetting("GOCACHE"), goSetting("GOTMPDIR"),
	}}
}

func npmCache(home string) cache {
	saved := readSettings(filepath.Join(home, ".npmrc"))["cache"]
	if rest, ok := strings.CutPrefix(saved, "~/"); ok {
		saved = filepath.Join(home, rest)
	}
	folder := cmp.Or(os.Getenv("npm_config_cache"), os.Getenv("NPM_CONFIG_CACHE"), saved, filepath.Join(home, ".npm"))
	return cache{tool: "npm", folders: []string{folder}}
}

// readSettings reads name=value lines. A missing file has none.
func readSettings(path string) map[string]string {
	data, _ := os.ReadFile(path)
	settings := map[string]string{}
	for line := range strings.Lines(string(data)) {
		if name, value, ok := strings.Cut(line, "="); ok {
			settings[strings.TrimSpace(name)] = strings.Trim(value, " \t\r\n\"")
		}
	}
	return settings
}

func under(folder string, names ...string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = filepath.Join(folder, name)
	}
	return paths
}
