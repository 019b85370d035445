package process

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/fspath"
)

// machine is a scratch home, with a checkout and private files, all under the temporary folder.
type machine struct {
	root, home, checkout, private, workspace, tmp string
	fence                                         *Fence
}

func newMachine(t *testing.T) machine {
	root := fspath.Real(t.TempDir())
	m := machine{root: root, home: root + "/home", checkout: root + "/src/my \"app\""}
	m.private = m.home + "/.local/state/autosure"
	m.workspace, m.tmp = m.private+"/work", m.private+"/tmp"
	for _, path := range []string{
		m.checkout + "/main.go", m.checkout + "/.git/HEAD", m.private + "/key", m.workspace + "/main.go",
		root + "/other/file",
	} {
		write(t, path, "original")
	}
	// The home is under the temporary folder only because this is a test, so it is closed by name.
	m.fence = &Fence{Write: []string{m.workspace, m.tmp},
		Never: []string{m.checkout, m.private, m.home + "/.profile", m.home + "/.cargo/bin", m.home + "/go/bin"}}
	for _, name := range []string{
		"XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "GOENV", "GOPATH", "GOCACHE", "GOMODCACHE", "CARGO_HOME",
		"npm_config_cache", "NPM_CONFIG_CACHE",
	} {
		t.Setenv(name, "")
		must(t, os.Unsetenv(name))
	}
	for name, value := range map[string]string{
		"HOME": m.home, "ROOT": root, "CHECKOUT": m.checkout, "PRIVATE": m.private,
	} {
		t.Setenv(name, value)
	}
	return m
}

func (m machine) expect(t *testing.T, s *Supervisor, succeeds bool, scripts ...string) {
	t.Helper()
	for _, script := range scripts {
		if out, ok := sh(t, s, m.workspace, "export TMPDIR=$PRIVATE/tmp; set -e; "+script); ok != succeeds {
			t.Errorf("%s: succeeded is %v, want %v\n%s", script, ok, succeeds, out)
		}
	}
}

func TestFence(t *testing.T) {
	m := newMachine(t)
	must(t, os.Symlink(m.checkout, m.root+"/soft"))
	must(t, os.Link(m.checkout+"/main.go", m.root+"/hard"))
	m.fence.Never = append(m.fence.Never, m.root+"/later/inbox")
	m.fence.Allow = []string{m.root + "/src", m.root + "/results"}
	before, err := os.Stat(m.checkout)
	must(t, err)
	s := start(t, m.fence)
	write(t, m.root+"/later/inbox/command", "original")

	m.expect(t, s, true,
		"echo new >main.go; mkdir -p a/b; mv main.go a/b; ln a/b/main.go c; ln -s c d; mkfifo e; rm -r a",
		`mv "$(mktemp)" here`, `echo >/dev/null; echo >/dev/stderr`, `cat "$CHECKOUT/main.go"`,
		`touch "$ROOT/other/new" "$ROOT/results/new" "$HOME/.cache/new"`)
	m.expect(t, s, false,
		`echo x >"$CHECKOUT/main.go"`, `echo x >>"$CHECKOUT/.git/HEAD"`, `touch "$CHECKOUT/new"`,
		`rm "$CHECKOUT/main.go"`,
		`mv "$CHECKOUT" moved`, `mv "$ROOT/src" "$ROOT/other"`, `echo x >"$ROOT/soft/main.go"`,
		`ln -s "$CHECKOUT/main.go" soft; echo x >soft`, `ln "$CHECKOUT/main.go" hard; echo x >hard`,
		`echo x >"$PRIVATE/key"`, `echo x >"$ROOT/later/inbox/command"`, `echo x >"$HOME/.profile"`)

	after, err := os.Stat(m.checkout)
	must(t, err)
	if read(t, m.checkout+"/main.go") != "original" || !after.ModTime().Equal(before.ModTime()) {
		t.Error("the checkout changed")
	}
}

func TestFenceFollowsAReplacedWorkspaceAndOutlastsItsKeeper(t *testing.T) {
	m := newMachine(t)
	s := start(t, m.fence)
	must(t, os.RemoveAll(m.workspace))
	must(t, os.Mkdir(m.workspace, 0o755))
	m.expect(t, s, true, "touch new")
	m.expect(t, s, false, "kill -9 $PPID; sleep 300", `touch "$CHECKOUT/new"`)
	m.expect(t, s, true, "touch newer")
}

func TestFenceInPlace(t *testing.T) {
	m := newMachine(t)
	s := start(t, &Fence{Write: []string{m.checkout, m.tmp}, Never: []string{m.checkout, m.private}})
	m.expect(t, s, true, `touch "$CHECKOUT/new"`)
	m.expect(t, s, false, `touch "$PRIVATE/new"`)
}

func TestFenceRefusesToAllowTheCheckout(t *testing.T) {
	m := newMachine(t)
	must(t, os.Symlink(m.checkout, m.root+"/alias"))
	for _, path := range []string{m.checkout, m.checkout + "/build", m.root + "/alias/build"} {
		m.fence.Allow = []string{path}
		if _, err := Start(Options{Fence: m.fence}); !fault.IsUsage(err) || exists(m.checkout+"/build") {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestProofFailsWithoutConfinementAndChangesNothing(t *testing.T) {
	m := newMachine(t)
	before, err := os.Stat(m.checkout + "/.git/HEAD")
	must(t, err)
	p, err := m.fence.absolute().policy()
	must(t, err)
	err = p.prove()
	if err == nil || !strings.Contains(err.Error(), m.checkout) {
		t.Fatalf("got %v", err)
	}
	if err = unprovenFence(err); !fault.IsUsage(err) || !strings.Contains(err.Error(), "--no-sandbox") {
		t.Errorf("got %v", err)
	}
	after, err := os.Stat(m.checkout + "/.git/HEAD")
	must(t, err)
	if !after.ModTime().Equal(before.ModTime()) || after.Size() != before.Size() {
		t.Error("the proof changed the checkout")
	}
}

func TestToolCaches(t *testing.T) {
	m := newMachine(t)
	for _, tool := range []string{"go", "cargo", "npm"} {
		write(t, m.root+"/bin/"+tool, "")
	}
	config, err := os.UserConfigDir()
	must(t, err)
	write(t, config+"/go/env", "GOMODCACHE="+m.root+"/modules\nGOCACHE=off\n")
	write(t, m.home+"/.npmrc", "cache = ~/packages\r\n")
	t.Setenv("PATH", m.root+"/bin")
	t.Setenv("PIP_CACHE_DIR", m.checkout+"/pip")
	t.Setenv("UV_CACHE_DIR", m.home)

	granted := toolCaches([]string{m.checkout})
	for _, path := range append(under(m.home, ".cache", "go/pkg", ".cargo/registry", ".cargo/.package-cache",
		"packages"), m.root+"/modules") {
		if !slices.Contains(granted, path) || !exists(path) {
			t.Errorf("%s is not granted, or not made", path)
		}
	}
	for _, path := range append(under(m.home, ".profile", "go/bin", ".cargo/bin", ".cargo/config.toml", ".local/bin",
		".m2/settings.xml"), m.checkout+"/pip") {
		if holder(granted, path) != "" || exists(path) {
			t.Errorf("%s is granted, or made", path)
		}
	}
	if exists(filepath.Join(m.home, ".m2")) {
		t.Error("a cache was made for a tool that is not installed")
	}
}

func TestSeatbeltProfileLetsTheInnermostRuleWin(t *testing.T) {
	p := &policy{Write: []string{"/t/state/work", "/t"}, Never: []string{"/t/state", `/t/a"b`}}
	want := `(allow file-write* (subpath "/t"))
(deny file-write* (subpath "/t/a\"b"))
(deny file-write* (subpath "/t/state"))
(allow file-write* (subpath "/t/state/work"))
(deny file-write-unlink (literal "/t"))`
	if got := p.seatbeltProfile("/bin/self"); !strings.Contains(got, want) {
		t.Errorf("got\n%s", got)
	}
}
