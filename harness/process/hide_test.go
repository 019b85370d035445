package process

import (
	"os"
	"strconv"
	"strings"
	"testing"
)

func TestHiddenFilesCannotBeRead(t *testing.T) {
	m := newMachine(t)
	for _, path := range under(m.checkout, ".venv/lib", ".venv/answers/key", "tied/file") {
		write(t, path, "original")
	}
	write(t, m.checkout+"/tool", "#!/bin/sh\n")
	must(t, os.Symlink(m.checkout, m.root+"/soft"))
	m.fence.Hide = append(under(m.checkout, ".", ".venv/answers", "tied"), m.private, m.root+"/later/key")
	m.fence.Read = under(m.checkout, ".venv", ".git/HEAD", "tied")
	s := start(t, m.fence)
	write(t, m.root+"/later/key", "original")

	m.expect(t, s, true,
		`cat main.go "$ROOT/other/file" "$CHECKOUT/.venv/lib" "$CHECKOUT/.git/HEAD" /proc/self/status`,
		`echo x >new; cat new; mv new "$TMPDIR"; cat "$TMPDIR/new"; mv "$TMPDIR/new" "$HOME/.cache"`,
		`ls / "$HOME" "$ROOT"`, `echo x | cat /dev/stdin`)
	m.expect(t, s, false,
		`cat "$CHECKOUT/main.go"`, `"$CHECKOUT/tool"`, `cat "$ROOT/soft/main.go"`, `cat "$PRIVATE/key"`,
		`cat "$CHECKOUT/.venv/answers/key"`, `cat "$CHECKOUT/tied/file"`, `cat "$ROOT/later/key"`,
		`ln "$CHECKOUT/main.go" hard`, `mv "$ROOT/later/key" .`, `echo x >"$ROOT/later/key"`,
		`echo x >"$CHECKOUT/.venv/lib"`)
}

func TestAFileReplacedBesideAHiddenPathIsReadableForTheNextCommand(t *testing.T) {
	m := newMachine(t)
	write(t, m.home+"/.settings.json", "old")
	m.fence.Hide = []string{m.private}
	s := start(t, m.fence)
	m.expect(t, s, true, `grep old "$HOME/.settings.json"`)
	write(t, m.home+"/next", "new")
	must(t, os.Rename(m.home+"/next", m.home+"/.settings.json"))
	m.expect(t, s, true, `grep new "$HOME/.settings.json"`)
}

func TestProofFailsWhileAHiddenFileIsReadable(t *testing.T) {
	m := newMachine(t)
	m.fence.Hide = []string{m.root + "/other"}
	p, err := m.fence.absolute().policy()
	must(t, err)
	if err := p.prove(); err == nil || !strings.Contains(err.Error(), "other/file readable") {
		t.Errorf("got %v", err)
	}
}

// Without mounts the commands still run, and nothing is read-only.
func TestReadOnlyPathsInAWritableFolder(t *testing.T) {
	m := newMachine(t)
	write(t, m.workspace+"/settings.json", "original")
	write(t, m.workspace+"/hooks/start", "original")
	m.fence.ReadOnly = under(m.workspace, "settings.json", "hooks", "missing")
	s := start(t, m.fence)
	m.expect(t, s, true, "cat settings.json hooks/start", "echo x >new; mv new main.go; mkdir sessions")
	m.expect(t, s, !CanMount(),
		"echo x >settings.json", "echo x >new; mv new settings.json", "rm settings.json",
		"touch hooks/new", "mv hooks old")
}

func TestCallersCommandLinesAreBlank(t *testing.T) {
	if !exists("/proc/self") {
		t.Skip("only Linux shows command lines as files")
	}
	m := newMachine(t)
	m.fence.HideCallers = true
	s := start(t, m.fence)
	m.expect(t, s, !CanMount(), "grep -q . /proc/"+strconv.Itoa(os.Getpid())+"/cmdline")
	m.expect(t, s, true, "grep -q grep /proc/self/cmdline")
}

func TestSeatbeltProfileHidesAndReopens(t *testing.T) {
	p := &policy{Read: []string{"/", "/c/.venv"}, Hide: []string{"/c"}, Write: []string{"/w"},
		ReadOnly: []string{"/w/s"}}
	got := p.seatbeltProfile("/bin/self")
	for _, want := range []string{
		"(deny file-read-data (subpath \"/c\"))\n(allow file-read-data (subpath \"/c/.venv\"))",
		"(allow file-write* (subpath \"/w\"))\n(deny file-write* (subpath \"/w/s\"))",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%s is not in\n%s", want, got)
		}
	}
}
