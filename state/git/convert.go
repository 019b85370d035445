package git

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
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
	c := call{dir: dir, env: []string{"GIT_DIR=" + r.GitDir, "GIT_WORK_TREE=" + dir, "GIT_INDEX_FILE=" + index, "AUTOSURE_CHECKOUT=" + r.Root},
		config: append(privateIndex(), "core.sparseCheckout=false", "index.sparse=false", "checkout.workers=0")}
	for key, command := range r.config.values() {
		runs := strings.HasSuffix(key, ".clean") || strings.HasSuffix(key, ".smudge") || strings.HasSuffix(key, ".process")
		// To store a file git-lfs takes its size from the disk, so it must see the real one. It then fetches nothing.
		if runs && strings.HasPrefix(key, "filter.") && command != "" && (!storing || !strings.HasPrefix(key, "filter.lfs.")) {
			c.config = append(c.config, key+`=cd "$AUTOSURE_CHECKOUT" || exit; GIT_WORK_TREE="$AUTOSURE_CHECKOUT"; `+command)
		}
	}
	return c
}

// privateIndex gives the settings under which git writes nothing but the index file that it was told.
func privateIndex() []string {
	return []string{"core.splitIndex=false", "core.untrackedCache=false", "core.ignoreStat=false", "core.safecrlf=false", "submodule.recurse=false"}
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
	scratch, edits := r.view(nil), make([]Edit, len(files))
	for i, f := range files {
		edits[i] = Edit{Path: f.Path, Blob: f.Hash, Mode: f.Mode}
		if o := r.staging.get(f.Hash); o != nil {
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
		if paths = append(paths, f.Path); f.Hash != "" {
			before, roots = append(before, IndexEntry{File: f}), append(roots, f.Hash)
		}
	}
	blobs := map[string]Hash{}
	return blobs, r.withIndex(func(index string) error {
		if err := os.WriteFile(index, EncodeIndex(before), 0o600); err != nil {
			return err
		}
		return r.quarantine(roots, func(env []string, made *Repo) error {
			c := r.elsewhere(dir, index, true)
			c.env, c.stdin, c.config = append(c.env, env...), joinZ(paths), append(c.config, quickObjects()...)
			if _, err := r.exec(ctx, c, "update-index", "--add", "-z", "--stdin"); err != nil {
				return err
			}
			out, err := r.exec(ctx, c, "ls-files", "-z", "--format=%(objectname)%(path)")
			for _, record := range splitZ(out) {
				if blobs[record[40:]] = Hash(record[:40]); err == nil {
					err = r.adoptBlob(made, Hash(record[:40]))
				}
			}
			return err
		})
	})
}

// quickObjects gives the settings for objects that are read back at once and then thrown away.
func quickObjects() []string { return []string{"core.fsync=none", "core.looseCompression=0"} }

// CheckLFS fails unless git can fetch and store Git LFS files.
func (r *Repo) CheckLFS() error {
	if _, err := exec.LookPath("git-lfs"); err != nil {
		return fault.Usage("this repository keeps files in Git LFS, but git-lfs is not on PATH; install git-lfs and run `git lfs install`")
	}
	if r.Config("filter.lfs.process") == "" && r.Config("filter.lfs.clean") == "" {
		return fault.Usage(fmt.Sprintf("this repository keeps files in Git LFS, but git-lfs is not set up; run `git lfs install` in %s", r.Root))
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
	switch xdg := os.Getenv("XDG_CONFIG_HOME"); {
	case !set && xdg != "":
		path = filepath.Join(xdg, "git", kind)
	case !set:
		path = filepath.Join(home, ".config", "git", kind)
	case strings.HasPrefix(path, "~/"):
		path = filepath.Join(home, path[2:])
	case !filepath.IsAbs(path):
		path = filepath.Join(r.Root, path)
	}
	if personal = readText(path); kind == "attributes" {
		personal = readText("/etc/gitattributes") + "\n" + personal
	}
	return personal, readText(filepath.Join(r.CommonDir, "info", name))
}
