package process

import (
	"os"
	"slices"
	"testing"

	"github.com/autosure/autosure/harness/process/observe"
)

func TestObservedCommandsGetStandInsAndNoAccess(t *testing.T) {
	m := newMachine(t)
	write(t, m.workspace+"/main.go", "workspace")
	write(t, m.checkout+"/.env", "secret")
	write(t, m.home+"/.profile", "original\n")
	m.fence.Hide = []string{m.checkout}
	s := start(t, m.fence)
	found := func(kind observe.Kind, path string, stoodIn bool) []observe.Finding {
		return []observe.Finding{{Kind: kind, Path: path, StoodIn: stoodIn}}
	}
	for _, c := range []struct {
		script string
		passes bool
		want   []observe.Finding
	}{
		{`echo x >new; cat new /etc/passwd | cat /dev/stdin; mkdir -p "$HOME" "$ROOT/other/a"; exit 3`, false, nil},
		{`grep workspace "$CHECKOUT/main.go"`, true, found(observe.Read, m.checkout+"/main.go", true)},
		{`cat "$CHECKOUT/.env" >got; test ! -s got`, true, found(observe.Read, m.checkout+"/.env", true)},
		{`"$CHECKOUT/main.go"`, false, found(observe.Read, m.checkout+"/main.go", false)},
		{`test -f .env || test -f nowhere`, false, found(observe.Absent, m.workspace+"/.env", false)},
		{`cd "$ROOT"; echo x >out; test -s out; grep x out; rm out; test ! -e out`, true,
			found(observe.Write, m.root+"/out", true)},
		{`mkdir "$ROOT/d"; echo x >"$ROOT/d/a"; mv "$ROOT/d/a" "$ROOT/d/b"; cat "$ROOT"/d/*`, true,
			found(observe.Write, m.root+"/d", true)},
		{`mkdir "$ROOT/d"; cd "$ROOT/d"`, false, found(observe.Write, m.root+"/d", false)},
		{`echo x >>"$HOME/.profile"; grep -c . "$HOME/.profile" | grep 2`, true,
			found(observe.Write, m.home+"/.profile", true)},
	} {
		scratch, err := os.MkdirTemp(m.tmp, "")
		must(t, err)
		setup := observe.Setup{Workspace: m.workspace, Originals: []string{m.checkout}, Scratch: scratch}
		argv, err := setup.Command(Shell("set -e; " + c.script))
		must(t, err)
		out := NewTail(4000)
		result := run(t, s, Spec{Argv: argv, Dir: m.workspace, Stdout: out, Stderr: out})
		got, err := setup.Findings()
		must(t, err)
		if result.OK() != c.passes || !slices.Equal(got, c.want) {
			t.Errorf("%s: exit code %d, found %+v, want %+v\n%s", c.script, result.ExitCode, got, c.want, out)
		}
	}
	if exists(m.root+"/d") || read(t, m.home+"/.profile") != "original\n" {
		t.Error("an observed command wrote outside the fence")
	}
}
