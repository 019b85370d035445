package plan_test

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/autosure/autosure/harness/plan"
	"github.com/autosure/autosure/state/fault"
)

func TestEachMatchesGlobsAndSkipsWhatIsNotTheUsers(t *testing.T) {
	root := t.TempDir()
	t.Setenv("HOME", "/home/me")
	links := map[string]string{
		"sys.py": "/etc/autosure-none", "theirs.py": "/home/other/x", "mine.py": "/home/me/x", "hop.py": "sys.py",
	}
	for link, target := range links {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	files := []string{"theirs.py", "sys.py", "mine.py", "hop.py", "src/[id].py", "src/a.go"}
	got, err := plan.Each(root, files, []string{"./*.py", "src/[id].py", root + "/**/*.py"})
	want := []plan.File{
		{Path: "hop.py", Skip: plan.SystemFolder}, {Path: "mine.py"}, {Path: "src/[id].py"},
		{Path: "sys.py", Skip: plan.SystemFolder}, {Path: "theirs.py", Skip: plan.OtherHome},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	for _, glob := range []string{"*.rs", "[", "../*", "/etc/*"} {
		if _, err := plan.Each(root, files, []string{glob}); !fault.IsUsage(err) {
			t.Errorf("%s: %v", glob, err)
		}
	}
}
