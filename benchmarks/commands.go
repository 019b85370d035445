package main

import (
	"fmt"
	"slices"
	"time"
)

// step is a command, and what a person would do with plain git in its place.
type step struct {
	label string
	// before is not timed. It comes before the command, and gitBefore before the baseline.
	before, command, gitBefore, git string
	// changes says that the repository has to be put back afterwards.
	changes bool
}

const (
	runBranch = "autosure/run/job"
	onTheWork = "git switch -q --detach " + runBranch
	moveOn    = "echo more >> d0/d1/f0.txt; git commit -qm 'Move on' d0/d1/f0.txt"
	// roundByHand is one round of the shell loop.
	roundByHand = "echo goal | sh -c '" + edit + "'; " + verify + "; git add -A; git commit -qm round"
	// saveRefs and restoreRefs put a run back, since the refs hold all of it.
	saveRefs    = "git for-each-ref --format='update %(refname) %(objectname)' refs/heads refs/autosure > .git/saved"
	restoreRefs = `git switch -qf main; git reset -q --hard origin/main
		git for-each-ref --format='delete %(refname)' 'refs/heads/autosure/*/*' refs/autosure refs/remotes/host |
			git update-ref --stdin
		git update-ref --stdin < .git/saved`
	newRemote = "rm -rf ../host.git; git clone -q --bare --shared \"$(git remote get-url origin)\" ../host.git"
)

func steps(lastRound int) []step {
	last := fmt.Sprint(lastRound)
	const history = " main.." + runBranch
	return []step{
		{label: "`status`", command: "autosure status"},
		{label: "`status RUN --json`", command: "autosure status job --json", git: "git log" + history},
		{label: "`log`", command: "autosure log", git: "git log -50" + history},
		{label: "`log --json`", command: "autosure log --json", git: "git log" + history},
		{label: "`show`", command: "autosure show " + last, git: "git show " + runBranch},
		{label: "`report`", command: "autosure report", git: "git log" + history + "; git diff --stat" + history},
		{
			label: "`report --html`", command: "autosure report --html",
			git: "git log" + history + "; git diff" + history,
		},
		{label: "`audit`", command: "autosure audit", git: "git log" + history + " autosure/attempts/job"},
		{
			label: "`resume --message`", command: "autosure resume job --message More", changes: true,
			gitBefore: onTheWork, git: roundByHand,
		},
		{
			label: "`drop`", command: "autosure drop job " + last, changes: true,
			gitBefore: onTheWork, git: "git revert --no-edit HEAD; " + verify,
		},
		{
			label: "`accept`", changes: true,
			before: "autosure drop job " + last, command: "autosure accept job " + last,
			gitBefore: onTheWork + "~", git: "git cherry-pick " + runBranch + "; " + verify,
		},
		{
			label: "`rebase`", before: moveOn, command: "autosure rebase job", changes: true,
			gitBefore: moveOn, git: "git merge --squash " + runBranch + "; " + verify + "; git commit -qm Work",
		},
		{label: "`apply`, a fast-forward", command: "autosure apply job", git: "git merge " + runBranch, changes: true},
		{
			label: "`apply`, a merge with its check", before: moveOn, command: "autosure apply job", changes: true,
			gitBefore: moveOn, git: "git merge --no-edit " + runBranch + "; " + verify,
		},
		{
			label: "`apply --squash`", command: "autosure apply job --squash", changes: true,
			git: "git merge --squash " + runBranch + "; git commit -qm Work",
		},
		{
			label: "`pr`, to a bare repository", changes: true,
			before: newRemote, command: "autosure pr job --remote host",
			gitBefore: newRemote, git: "git push host " + runBranch,
		},
		{
			label: "`sync --push`", before: newRemote, command: "autosure sync --push job --remote host", changes: true,
			gitBefore: newRemote, git: "git push host 'refs/heads/autosure/*'",
		},
		{label: "A new run of one round", command: autosureLoop(1, edit), git: roundByHand, changes: true},
		{
			label: "The same with `--review all`", changes: true,
			command: autosureLoop(1, edit) + " --review all --reviewer-cmd 'cat >/dev/null; echo AUTOSURE: pass'",
		},
		{
			label: "A plan of 100 tasks, to the end of its first", changes: true,
			before:  "seq -f '- [ ] Task %g' 100 > ../plan.md",
			command: autosureLoop(1, edit) + " --plan ../plan.md || test $? = 1",
		},
	}
}

// cost is how long a command took, and the CPU time of all its processes.
type cost struct{ wall, cpu time.Duration }

// commands times each command from the same state of a finished run, whose workspaces exist.
func commands(f *fixture) {
	const few, many = 10, 10_000
	small, large := f.longRun(100, few), f.longRun(100_000, many)
	for _, dir := range []string{small, large} {
		f.sh(dir, "git remote add host ../host.git; "+saveRefs)
	}
	header("Command", "100 files, 10 rounds (CPU time)", "Plain git", "100,000 files, 10,000 rounds (CPU time)",
		"Plain git")
	for i, step := range steps(few) {
		row(slices.Concat([]string{step.label}, f.compare(small, step), f.compare(large, steps(many)[i]))...)
	}
}

// compare gives the cells of a command and of its baseline.
func (f *fixture) compare(dir string, s step) []string {
	ours := f.medianCost(dir, s.before, s.command, s.changes)
	cells := []string{ms(ours.wall) + " (" + ms(ours.cpu) + ")", ""}
	if s.git != "" {
		cells[1] = ms(f.medianCost(dir, s.gitBefore, s.git, s.changes).wall)
	}
	return cells
}

// medianCost runs a command three times.
func (f *fixture) medianCost(dir, before, script string, restore bool) cost {
	var wall, cpu []time.Duration
	for range 3 {
		f.sh(dir, before)
		cmd := f.command(dir, "exec >/dev/null; "+script)
		wall = append(wall, timed(func() { output(cmd) }))
		cpu = append(cpu, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
		if restore {
			f.sh(dir, restoreRefs)
		}
	}
	return cost{median(wall), median(cpu)}
}
