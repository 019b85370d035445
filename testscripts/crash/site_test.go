//go:build linux

package crash

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/autosure/autosure/internal/testbin"
	"github.com/autosure/autosure/internal/testrepo"
)

// patience bounds every wait. It is reached only by a fault.
const patience = 5 * time.Minute

// agent writes a file that no other turn writes, and then says so where no revert reaches. It
// leaves a process behind, and every third round breaks the checks.
const agent = `set -e
sleep 600 >/dev/null 2>&1 &
work=work-$AUTOSURE_RUN-$AUTOSURE_ROUND-$$
echo "$work" >"$work"
[ $((AUTOSURE_ROUND % 3)) != 0 ] || : >bad
echo "$work" >>"$HOME/signals/written"
echo "Wrote $work"
`

// site is a user's machine: a repository, and a home with autosure's private folder.
type site struct {
	*testing.T
	root, repo, home string
	// user, if set, runs every command.
	user *syscall.Credential
	// env adds to the environment of every command.
	env []string
	// said is what autosure has printed, and recorded the rounds that the journal has held so far.
	said     bytes.Buffer
	recorded map[string]string
}

func emptySite(t *testing.T) *site {
	root := must(filepath.EvalSymlinks(t.TempDir()))
	s := &site{T: t, root: root, repo: root + "/disk/repo", home: root + "/home", recorded: map[string]string{}}
	testrepo.Write(t, s.home, testrepo.Files{
		"agent.sh": agent, "signals/written": "", ".local/state/.keep": "",
		".gitconfig": "[user]\nname = Test\nemail = test@example.invalid\n[gc]\nauto = 0\n",
		".config/autosure/config.toml": fmt.Sprintf("[run]\nagent_cmd = 'sh ~/agent.sh'\nallow_write = "+
			"[%q]\npatience = 1000\nidle_grace = '0s'\n",
			s.home+"/signals"),
	})
	s.check(os.MkdirAll(s.repo, 0o755))
	t.Cleanup(func() {
		endOrphans()
		if t.Failed() {
			t.Logf("seed %d; autosure said:\n%s", *seed, s.said.Bytes()[max(0, s.said.Len()-4000):])
		}
	})
	return s
}

func newSite(t *testing.T) *site { return emptySite(t).furnish() }

// furnish makes a checkout with staged, unstaged and untracked work in it.
func (s *site) furnish() *site {
	testrepo.Write(s, s.repo, testrepo.Files{
		"README.md": "A project.\n", "PLAN.md": "- [ ] a\n- [ ] b\n- [ ] c\n- [ ] d\n", "src/code": "one\n",
	})
	s.sh("git init -q -b main --template=; git add -A; git commit -qm 'Add files'")
	s.dirty()
	return s
}

func (s *site) dirty() {
	s.sh("echo staged >mine; git add mine; echo edited >>README.md; echo new >untracked")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s *site) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) command(name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(s.Context(), patience)
	s.Cleanup(cancel)
	return s.commandUntil(ctx, name, args...)
}

func (s *site) commandUntil(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.WaitDelay = s.repo, time.Minute
	cmd.Env = slices.Concat(testbin.Env(s.home), s.env, []string{"GIT_OPTIONAL_LOCKS=0"})
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: s.user}
	return cmd
}

// output runs a program that must succeed.
func (s *site) output(name string, args ...string) string {
	s.Helper()
	var stderr strings.Builder
	cmd := s.command(name, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		s.Fatalf("%s %q: %v\n%s%s", name, args, err, out, &stderr)
	}
	return string(out)
}

func (s *site) sh(script string) string {
	s.Helper()
	return s.output("sh", "-ec", script)
}

// start starts autosure. What it prints is in said once it has been waited for.
func (s *site) start(args ...string) *exec.Cmd {
	fmt.Fprintf(&s.said, "$ autosure %q\n", args)
	cmd := s.command("autosure", args...)
	cmd.Stdout, cmd.Stderr = &s.said, &s.said
	s.check(cmd.Start())
	return cmd
}

func (s *site) succeed(args ...string) {
	s.Helper()
	if err := s.start(args...).Wait(); err != nil {
		s.Fatalf("autosure %q: %v", args, err)
	}
}

func (s *site) await(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatal("still waiting for " + what)
		}
	}
}

// checkout describes all that is the user's. Commits count by tree and subject, which no clock changes.
func (s *site) checkout() string {
	lines := s.sh(`cat .git/HEAD .git/config; git log --format='%T %s'; git ls-files -s; git status --porcelain
		git for-each-ref --format='%(refname)' | grep -v /autosure/
		for lock in .git/index.lock .git/HEAD.lock .git/refs/heads/*.lock; do [ ! -e "$lock" ] || echo "$lock"; done`)
	s.check(fs.WalkDir(os.DirFS(s.repo), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case path == ".git", path == ".autosure": // git status has spoken for what is tracked in .autosure
			return fs.SkipDir
		case !entry.IsDir():
			lines += fmt.Sprintf("%s %.6x\n", path, sha256.Sum256(must(os.ReadFile(filepath.Join(s.repo, path)))))
		}
		return err
	}))
	return lines
}

// untouched gives a function that fails the test if the checkout, down to its index's bytes, has changed since.
func (s *site) untouched() func() {
	describe := func() string {
		return s.checkout() + fmt.Sprintf("index %.6x\n", sha256.Sum256(must(os.ReadFile(s.repo+"/.git/index"))))
	}
	before := describe()
	return func() {
		s.Helper()
		if now := describe(); now != before {
			s.Fatalf("the checkout was:\n%s\nand is:\n%s", before, now)
		}
	}
}
