package workspace_test

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/autosure/autosure/harness/workspace"
	_ "github.com/autosure/autosure/internal/seeded"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state/git"
)

func TestMain(m *testing.M) {
	os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	// Each case runs real git many times, so few by default; -rapid.checks on the command line wins.
	_ = flag.Set("rapid.checks", "6")
	m.Run()
}

func must[T interface{}](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, dir string) *git.Repo {
	t.Helper()
	repo := must(git.Open(dir))
	t.Cleanup(func() { repo.Close() })
	return repo
}

// oracle asks real git what the workspace holds, given that tree was the last one tracked.
func oracle(t rapid.TB, repo *git.Repo, dir string, tree git.Hash) git.Hash {
	t.Helper()
	check(t, repo.Publish(tree))
	index := filepath.Join(repo.GitDir, "oracle")
	os.Remove(index)
	cmd := exec.Command("sh", "-c", "git read-tree $0 && git add -A 2>/dev/null && git write-tree", string(tree))
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_DIR="+repo.GitDir, "GIT_WORK_TREE="+dir, "GIT_INDEX_FILE="+index)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git: %v: %s", err, out)
	}
	return git.Hash(strings.TrimSpace(string(out)))
}

// scribble does what a careless program might. Steps that cannot work just fail.
func scribble(t *rapid.T, dir string) {
	name := rapid.SampledFrom([]string{
		"a", "b", "a.b", "x.log", "keep.log", "build", "w.txt", "c.bat", "u.up", "é \n*\"", "-f",
	})
	path := rapid.Map(rapid.SliceOfN(name, 1, 3), func(names []string) string { return filepath.Join(names...) })
	rule := rapid.SampledFrom([]string{
		"*.log", "!keep.log", "build/", "/a", "a/**", "**/b", "!b", "a/*/b", "*", "!*/", "[a-b]", "?.b", "!build",
		"a.b  ", "#a",
	})
	root := must(os.OpenRoot(dir))
	defer root.Close()
	for range rapid.IntRange(0, 6).Draw(t, "steps") {
		target := path.Draw(t, "path")
		step := rapid.IntRange(0, 9).Draw(t, "step")
		if step > 3 {
			_ = root.MkdirAll(filepath.Dir(target), 0o755)
		}
		switch step {
		case 0:
			_ = root.RemoveAll(target)
		case 1:
			_ = root.Rename(target, path.Draw(t, "to"))
		case 2:
			if info, err := root.Lstat(target); err == nil && info.Mode().IsRegular() {
				_ = root.Chmod(target, info.Mode()^0o111)
			}
		case 3:
			_ = root.RemoveAll(target)
			_ = root.MkdirAll(target, 0o755)
		case 4:
			_ = root.RemoveAll(target)
			_ = root.Symlink(path.Draw(t, "to"), target)
		case 5:
			rules := strings.Join(rapid.SliceOfN(rule, 0, 3).Draw(t, "rules"), "\n")
			_ = root.WriteFile(filepath.Join(filepath.Dir(target), ".gitignore"), []byte(rules), 0o644)
		default: // the same size and time as before, where it can
			info, err := root.Stat(target)
			_ = root.WriteFile(target,
				[]byte(rapid.SampledFrom([]string{"one\n", "two\n", "cr\r\n", ""}).Draw(t, "text")), 0o644)
			if err == nil {
				_ = root.Chtimes(target, info.ModTime(), info.ModTime())
			}
		}
	}
}

func noEmptyFolders(t *rapid.T, repo *git.Repo, dir string) {
	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || path == dir {
			return err
		}
		if entry.Name() == ".git" {
			return fs.SkipDir
		}
		if entries, _ := os.ReadDir(path); len(entries) == 0 {
			cmd := exec.Command("git", "--git-dir", repo.GitDir, "--work-tree", dir, "check-ignore", "--no-index", path)
			cmd.Dir = dir
			if cmd.Run() != nil {
				return fmt.Errorf("%s was left empty", path)
			}
		}
		return nil
	}))
}

func TestSnapshotAndRestoreAgreeWithGit(t *testing.T) {
	for _, padding := range []int{0, 600} { // a large workspace follows events
		t.Run(fmt.Sprint(padding), func(t *testing.T) {
			files := testrepo.Files{"a/b": "one\n", "a/a/w.txt": "one\n", "b": "two\n", "build/a": "one\n",
				"c.bat":          "one\n",
				".gitattributes": "*.txt text=auto\n*.bat eol=crlf\n*.up filter=flip\n"}
			for i := range padding {
				files[fmt.Sprintf("pad/%d", i)] = ""
			}
			dir := testrepo.New(t, files)
			testrepo.Commit(t, dir, testrepo.Files{".gitignore": "*.log\nbuild/\n"})
			testrepo.Git(t, dir, "config", "filter.flip.clean", "tr a-z A-Z")
			testrepo.Git(t, dir, "config", "filter.flip.smudge", "tr A-Z a-z")
			repo, pool, ctx := open(t, dir), t.TempDir(), t.Context()
			head := must(repo.Ref("HEAD"))
			rapid.Check(t, func(t *rapid.T) {
				w := must(workspace.Acquire(ctx, repo, workspace.Options{Pool: pool, Commit: head}))
				defer w.Release()
				trees := []git.Hash{must(repo.TreeOf(head))}
				if got := oracle(t, repo, w.Dir, trees[0]); got != trees[0] {
					t.Fatal("a reused workspace kept files of its last holder")
				}
				for current := trees[0]; len(trees) < 5; {
					check(t, w.Present(ctx, head))
					scribble(t, w.Dir)
					snapshot, err := w.Snapshot(ctx)
					check(t, err)
					if want := oracle(t, repo, w.Dir, current); snapshot.Tree != want {
						changes, _ := repo.DiffTrees(want, snapshot.Tree)
						t.Fatalf("the snapshot differs from git's: %+v", changes)
					}
					trees = append(trees, snapshot.Tree)
					scribble(t, w.Dir)
					current = trees[rapid.IntRange(0, len(trees)-1).Draw(t, "restore")]
					check(t, w.Restore(ctx, current))
					if got := oracle(t, repo, w.Dir, current); got != current {
						changes, _ := repo.DiffTrees(current, got)
						t.Fatalf("the restored files differ: %+v", changes)
					}
					noEmptyFolders(t, repo, w.Dir)
				}
				scribble(t, w.Dir)
			})
		})
	}
}
