package fspath_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/autosure/autosure/state/fspath"
)

func TestRel(t *testing.T) {
	for _, c := range []struct{ path, dir, want string }{
		{"/a", "/a", "."}, {"/a/b/c", "/a/", "b/c"}, {"/a", "/", "a"}, {"a/b", "a", "b"}, {"/a/..b", "/a", "..b"},
		{"/ab", "/a", ""}, {"/a/../b", "/a", ""}, {"/", "/a", ""}, {"a", "/", ""}, {"/a", "", ""}, {"a", "", ""},
	} {
		got, inside := fspath.Rel(c.path, c.dir)
		if got != c.want || inside != (c.want != "") || inside != fspath.Inside(c.path, c.dir) {
			t.Errorf("%q in %q: got %q, %t", c.path, c.dir, got, inside)
		}
	}
}

func TestRealFollowsLinksToWhatIsMissing(t *testing.T) {
	root := fspath.Real(t.TempDir())
	if err := os.MkdirAll(filepath.Join(root, "a/b"), 0o700); err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{"deep": "a/b", "a/b/up": "../new", "far": root + "/x", "self": "self"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	for path, want := range map[string]string{
		"deep": "a/b", "deep/c/d": "a/b/c/d", "deep/up/e": "a/new/e", "far": "x", "self/f": "self/f",
	} {
		if got := fspath.Real(filepath.Join(root, path)); got != filepath.Join(root, want) {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}
