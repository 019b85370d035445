package service

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

const odd = `a b"c'd\e%h$HOME${x};<&>项目`

// oddLaunch has odd in every path. Its program prints the key and the arguments that it gets.
func oddLaunch(t *testing.T) (*state.Project, Launch) {
	dir := filepath.Join(t.TempDir(), odd)
	testrepo.Write(t, dir, testrepo.Files{"service.env": "KEY='from the file'\n"})
	program(t, dir, "autosure", `printf '%s\n' "$KEY" "$PATH" "$@"`)
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	return &state.Project{Repo: &git.Repo{Root: dir}, Home: state.Home{Dir: filepath.Join(dir, "state")}},
		Launch{Program: dir + "/autosure", Checkout: dir, KeyFile: dir + "/service.env",
			Environment: []Variable{{"PATH", dir + ":/bin"}}}
}

func program(t *testing.T, dir, name, script string) {
	if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
}

func TestLaunchd(t *testing.T) {
	project, launch := oddLaunch(t)
	bin := t.TempDir()
	program(t, bin, "launchctl", `cd "${0%/*}"
case $1 in
print) test -s loaded && echo 'state = running'; exit ;;
bootstrap) test ! -s loaded && test -s "$3" && echo yes >loaded || exit 5 ;;
bootout) : >loaded ;;
esac
printf '%s ' "$1" >>calls`)
	t.Setenv("PATH", bin)
	s := For(project, "darwin")
	older := launch
	older.Program = "/older"
	for _, l := range []Launch{older, launch, launch} {
		if err := s.Install(t.Context(), l); err != nil || !s.Running(t.Context()) {
			t.Fatal("not running: ", err)
		}
	}

	var plist struct {
		Command     []string `xml:"dict>array>string"`
		Environment []string `xml:"dict>dict>string"`
	}
	data, _ := os.ReadFile(s.File())
	if err := xml.Unmarshal(data, &plist); err != nil {
		t.Fatalf("%v\n%s", err, data)
	}
	cmd := exec.CommandContext(t.Context(), plist.Command[0], plist.Command[1:]...)
	cmd.Env = []string{"PATH=" + plist.Environment[0]}
	out, err := cmd.CombinedOutput()
	want := strings.Join([]string{"from the file", launch.Environment[0].Value, "-C", launch.Checkout, "watch", ""},
		"\n")
	if err != nil || string(out) != want {
		t.Errorf("the service's command printed (%v):\n%s", err, out)
	}

	if err := s.Uninstall(t.Context()); err != nil || s.Installed() {
		t.Error("still installed: ", err)
	}
	calls, _ := os.ReadFile(bin + "/calls")
	if string(calls) != "enable bootstrap bootout enable bootstrap kickstart bootout " {
		t.Errorf("launchctl was told: %s", calls)
	}
}

func TestALineBreakCannotAddASetting(t *testing.T) {
	project, launch := oddLaunch(t)
	t.Setenv("PATH", t.TempDir())
	launch.Environment[0].Value = "/bin\nExecStartPre=/bin/true"
	for _, goos := range []string{"linux", "darwin"} {
		if s := For(project, goos); !fault.IsUsage(s.Install(t.Context(), launch)) || s.Installed() {
			t.Errorf("%s took it", goos)
		}
	}
}
