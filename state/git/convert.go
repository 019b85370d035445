package git

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/state/fault"
)

// File is one path of a tree.
type File struct {
	Path string
	Mode Mode
	Hash Hash
}

// elsewhere prepares git to work on the files in dir with the user's settings and an index of its own.
// It never looks at a .git there. Filters start in the user's checkout, so that neither a command
// such as ./tools/filter nor a file such as .lfsconfig is taken from dir.
func (r *Repo) elsewhere(dir, index string, storing bool) call {
	c := call{
		dir: dir,
		env: []string{
			"GIT_DIR=" + r.GitDir, "GIT_WORK_TREE=" + dir, "GIT_INDEX_FILE=" + index, "AUTOSURE_CHECKOUT=" + r.Root,
		},
		config: append(privateIndex(), "core.sparseCheckout=false", "index.sparse=false", "checkout.workers=0"),
	}
	for key, command := range r.config.values() {
		// To store a file git-lfs takes its size from the disk, so it must see the real one. It then fetches nothing.
		staysInDir := storing && strings.HasPrefix(key, "filter.lfs.")
		if isFilterCommand(key) && command != "" && !staysInDir {
			c.config = append(c.config,
				key+`=cd "$AUTOSURE_CHECKOUT" || exit; GIT_WORK_TREE="$AUTOSURE_CHECKOUT"; `+command)
		}
	}
	return c
}

func isFilterCommand(key string) bool {
	commands := []string{".clean", ".smudge", ".process"}
	return strings.HasPrefix(key, "filter.") && slices.Contains(commands, filepath.Ext(key))
}

// privateIndex gives the settings under which git writes nothing but the index file that it was told.
func privateIndex() []string {
	return []string{
		"core.splitIndex=false", "core.untrackedCache=false", "core.ignoreStat=false",
		"core.safecrlf=false", "submodule.recurse=false",
	}
}

func (r *Repo) withIndex(work func(index string) error) error {
	dir, err := r.TempDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return work(filepath.Join(dir, "index"))
}

// Checkout writes files below dir as git does, with filters and line endings.
func (r *Repo) Checkout(ctx context.Context, dir string, files []File) error {
	scratch := r.view(nil)
	edits := make([]Edit, len(files))
	for i, f := range files {
		edits[i] = Edit{Path: f.Path, Blob: f.Hash, Mode: f.Mode}
		o := r.staging.get(f.Hash)
		if o != nil {
			scratch.staging.add(new(*o))
		}
	}
	tree, err := scratch.EditTree("", edits)
	if err != nil {
		return err
	}
	return r.withIndex(func(index string) error {
		c := r.elsewhere(dir, index, false)
		c.sees = []Hash{tree}
		_, err := scratch.exec(ctx, c, "read-tree", "--reset", "-u", string(tree))
		return err
	})
}

// Convert stores files below dir as `git add` does, and gives their blobs by path.
// Each file's Hash is what the path held before, if anything: line endings depend on it.
func (r *Repo) Convert(ctx context.Context, dir string, files []File) (map[string]Hash, error) {
	var before []IndexEntry
	var paths []string
	var roots []Hash
	for _, f := range files {
		paths = append(paths, f.Path)
		if f.Hash != "" {
			before = append(before, IndexEntry{File: f})
			roots = append(roots, f.Hash)
		}
	}
	encoded, err := EncodeIndex(before)
	if err != nil {
		return nil, err
	}
	blobs := map[string]Hash{}
	return blobs, r.withIndex(func(index string) error {
		if err := os.WriteFile(index, encoded, 0o600); err != nil {
			return err
		}
		return r.quarantine(roots, func(env []string, made *Repo) error {
			c := r.elsewhere(dir, index, true)
			c.env = append(c.env, env...)
			c.config = append(c.config, quickObjects()...)
			c.stdin = joinZ(paths)
			if _, err := r.exec(ctx, c, "update-index", "--add", "-z", "--stdin"); err != nil {
				return err
			}
			out, err := r.exec(ctx, c, "ls-files", "-z", "--stage")
			if err != nil {
				return err
			}
			for _, f := range parseIndexListing(out) {
				blobs[f.Path] = f.Hash
				if err := r.adoptBlob(made, f.Hash); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

// quickObjects gives the settings for objects that are read back at once and then thrown away.
func quickObjects() []string { return []string{"core.fsync=none", "core.looseCompression=0"} }

// CheckLFS fails unless git can fetch and store Git LFS files.
func (r *Repo) CheckLFS() error {
	if _, err := exec.LookPath("git-lfs"); err != nil {
		return fault.Usage("this repository keeps files in Git LFS, but git-lfs is not on PATH; " +
			"install git-lfs and run `git lfs install`")
	}
	if r.Config("filter.lfs.process") == "" && r.Config("filter.lfs.clean") == "" {
		return fault.Usage("this repository keeps files in Git LFS, but git-lfs is not set up; "+
			"run `git lfs install` in {1}", r.Root)
	}
	return nil
}

// RuleText gives the user's rules of a kind, "ignore" or "attributes", that apply to every folder:
// the personal file's and then the repository's own, which outranks it.
func (r *Repo) RuleText(kind string) (personal, local string) {
	key, name := "core.excludesfile", "exclude"
	if kind == "attributes" {
		key, name = "core.attributesfile", kind
	}
	home, _ := os.UserHomeDir()
	path, set := r.config.values()[key]
	xdg := os.Getenv("XDG_CONFIG_HOME")
	switch {
	case !set && xdg != "":
		path = filepath.Join(xdg, "git", kind)
	case !set:
		path = filepath.Join(home, ".config", "git", kind)
	case strings.HasPrefix(path, "~/"):
		path = filepath.Join(home, path[2:])
	case !filepath.IsAbs(path):
		path = filepath.Join(r.Root, path)
	}
	personal = readText(path)
	if kind == "attributes" {
		personal = readText("/etc/gitattributes") + "\n" + personal
	}
	return personal, readText(filepath.Join(r.CommonDir, "info", name))
}
