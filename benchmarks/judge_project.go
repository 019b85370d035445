package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// testTimeout ends tests that hang, as a new test on old code may.
const testTimeout = 5 * time.Minute

// project is a clone of the repository to replay. What it says of a commit, it finds with git and sh alone.
type project struct {
	judgeOptions
	scratch, dir string
	// passed holds the outcome of the tests on each tree.
	passed map[string]bool
}

// change leads from one commit to another.
type change struct{ parent, commit, title string }

func (c change) reversed() change { return change{c.commit, c.parent, c.title} }

func cloneProject(scratch string, opts judgeOptions) *project {
	p := &project{judgeOptions: opts, scratch: scratch, dir: scratch, passed: map[string]bool{}}
	repo := must(filepath.Abs(opts.repo))
	p.head = p.git("-C", repo, "rev-parse", "--verify", opts.head+"^{commit}")
	p.git("clone", "-q", "-c", "user.name=Replay", "-c", "user.email=replay@example.invalid", repo, "project")
	p.dir = filepath.Join(scratch, "project")
	return p
}

func (p *project) git(args ...string) string {
	var stderr strings.Builder
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Stderr = p.dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		check(fmt.Errorf("git %s: %w\n%s", strings.Join(args, " "), err, &stderr))
	}
	return strings.TrimSuffix(string(out), "\n")
}

func (p *project) changedFiles(from, to string) []string {
	names := p.git("diff", "--name-only", "--no-renames", "-z", from, to)
	return strings.FieldsFunc(names, func(r rune) bool { return r == 0 })
}

// codeChanges gives the latest commits of the main line that change a source file other than a test, oldest first.
func (p *project) codeChanges() (changes []change) {
	isCode := func(file string) bool { return p.code.MatchString(file) && !p.tests.MatchString(file) }
	for line := range strings.Lines(p.git("log", "--first-parent", "--min-parents=1", "--format=%H %P%x00%h %s",
		p.head)) {
		hashes, title, _ := strings.Cut(strings.TrimSpace(line), "\x00")
		commits := strings.Fields(hashes)
		if len(changes) < p.commits && slices.ContainsFunc(p.changedFiles(commits[1], commits[0]), isCode) {
			changes = append(changes, change{parent: commits[1], commit: commits[0], title: title})
		}
	}
	slices.Reverse(changes)
	return changes
}

func (p *project) checkOut(commit string) {
	p.git("checkout", "-qf", "-B", "replay", commit)
	p.git("clean", "-qffdx")
}

// passes reports whether one commit's code passes another's tests.
func (p *project) passes(code, tests string) bool {
	p.checkOut(code)
	isOther := func(file string) bool { return !p.tests.MatchString(file) }
	if files := slices.DeleteFunc(p.changedFiles(code, tests), isOther); len(files) > 0 {
		p.git(append([]string{"--literal-pathspecs", "restore", "--staged", "--worktree", "--source", tests, "--"},
			files...)...)
	}
	tree := p.git("write-tree")
	if passed, known := p.passed[tree]; known {
		return passed
	}
	ctx, cancel := context.WithTimeout(context.Background(), testTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-c", p.verify)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = p.dir, judgeEnv(p.scratch), &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	p.passed[tree] = cmd.Run() == nil
	return p.passed[tree]
}

// backwardKind says what it means to take a change back.
func (p *project) backwardKind(c change) kind {
	switch {
	case p.passes(c.parent, c.commit):
		return backUntested
	case p.passes(c.commit, c.parent):
		return backDropsTest
	default:
		return backRestoresTest
	}
}
