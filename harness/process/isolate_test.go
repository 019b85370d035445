package process

import (
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/autosure/autosure/state/fspath"
)

func isolated(t *testing.T, isolation Isolation) *Supervisor {
	t.Helper()
	s, err := Isolated(isolation)
	must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func TestIsolatedFiles(t *testing.T) {
	root := fspath.Real(t.TempDir())
	for _, name := range []string{"work/input", "tmp/old", "skill/run", "skill/answers/one", "secret"} {
		write(t, root+"/"+name, "#!/bin/sh\n")
	}
	s := isolated(t, Isolation{Dir: root + "/work", Tmp: root + "/tmp", Read: []string{root + "/skill"},
		Never: []string{root + "/skill/answers"}})
	for script, succeeds := range map[string]bool{
		"sort input >output && chmod 600 output && mkdir d && mv output d": true,
		`../skill/run && cat /etc/passwd >"$(mktemp)" 2>/dev/null`:         true,
		"cat ../secret":                       false,
		"ls ..":                               false,
		"ln -s ../secret link && cat link":    false,
		"cat ../skill/answers/one":            false,
		"echo >>../skill/run":                 false,
		"touch ../new":                        false,
		"echo >../secret":                     false,
		"cat /proc/$PPID/root" + root + "/s*": false,
	} {
		if out, ok := sh(t, s, "", script); ok != succeeds {
			t.Errorf("%s: succeeded is %v\n%s", script, ok, out)
		}
	}
}

func TestIsolatedEnvironment(t *testing.T) {
	t.Setenv("API_KEY", "dummy")
	dir := fspath.Real(t.TempDir())
	var out strings.Builder
	run(t, isolated(t, Isolation{Dir: dir}), Spec{Argv: []string{"env"}, Env: []string{"MONTH=3"}, Stdout: &out})
	want := []string{"PATH=" + systemPath, "HOME=" + dir, "TMPDIR=" + dir, "LANG=C.UTF-8", "MONTH=3"}
	if got := strings.Split(strings.TrimSpace(out.String()), "\n"); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestIsolatedReachesNoSocket(t *testing.T) {
	self, err := os.Executable()
	must(t, err)
	t.Chdir(t.TempDir())
	open, closed := start(t, nil), isolated(t, Isolation{Dir: ".", Read: []string{self}})
	for network, address := range map[string]string{"tcp": "127.0.0.1:0", "unix": "./socket"} {
		listener, err := net.Listen(network, address)
		must(t, err)
		defer listener.Close()
		dial := Spec{Argv: []string{self, "dial", network, listener.Addr().String()}}
		if outside, inside := run(t, open, dial), run(t, closed, dial); !outside.OK() || inside.ExitCode != 9 {
			t.Errorf("%s: got %+v outside and %+v inside", network, outside, inside)
		}
	}
}

func TestIsolationProofFailsInTheOpen(t *testing.T) {
	if err := (&policy{Isolated: true, Allowed: t.TempDir()}).prove(); err == nil {
		t.Error("an unconfined process passed")
	}
}
