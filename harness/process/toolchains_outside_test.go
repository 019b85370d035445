//go:build outside && linux

package process

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// TestOutsideToolchains builds and tests one project of each kind, with a
// dependency that goes through its cache, in a home where no cache exists yet.
func TestOutsideToolchains(t *testing.T) {
	projects, err := txtar.ParseFile("testdata/toolchains.txtar")
	must(t, err)
	userCache, _ := os.UserCacheDir()
	t.Setenv("RUSTUP_HOME", filepath.Join(os.Getenv("HOME"), ".rustup"))
	t.Setenv("PYENV_ROOT", filepath.Join(os.Getenv("HOME"), ".pyenv"))
	m := newMachine(t)
	if built := filepath.Join(userCache, "go-build"); writable(built) {
		t.Setenv("GOCACHE", built) // saves compiling the standard library again
	}
	for _, file := range projects.Files {
		write(t, filepath.Join(m.workspace, file.Name), string(file.Data))
	}
	s := start(t, m.fence)
	m.expect(t, s, false, `mkdir "$HOME/.other"`, `touch "$HOME/.cargo/config.toml"`, `mkdir "$HOME/go/bin"`)
	for _, kind := range []string{"go", "npm", "python", "cargo"} {
		t.Run(kind, func(t *testing.T) { m.expect(t, s, true, "cd "+kind+"; sh -e check") })
	}
}

func TestOutsideIsolatedInterpreters(t *testing.T) {
	s := isolated(t, Isolation{Dir: t.TempDir()})
	for _, script := range []string{
		`python3 -c 'import subprocess, tempfile; tempfile.mkdtemp(); print(subprocess.getoutput("echo ok"))'`,
		`node -e 'process.stdout.write(require("child_process").execSync("echo ok"))'`,
		`bash -c 'cat <(echo ok)'`,
		`git init -q . 2>/dev/null && git status --short >/dev/null && echo ok`,
	} {
		if out, _ := sh(t, s, "", script); out != "ok\n" {
			t.Errorf("%s: got %q", script, out)
		}
	}
}

// TestOutsideAsPlainUser repeats the tests of confinement without root's privileges.
func TestOutsideAsPlainUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests already run as a plain user")
	}
	const nobody = 65534
	dir, err := os.MkdirTemp("", "plain")
	must(t, err)
	defer os.RemoveAll(dir)
	self, err := os.Executable()
	must(t, err)
	must(t, exec.Command("sh", "-ec", `cp "$1" "$0/test"; cp -r testdata "$0"; chown -R 65534 "$0"`, dir, self).Run())
	cmd := exec.Command(dir+"/test", "-test.v", "-test.run=Fence|Isolated|Toolchains")
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	out, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "PASS: TestOutsideToolchains/cargo") {
		t.Errorf("%v\n%s", err, out)
	}
}
