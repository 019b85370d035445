package process

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// brood starts a child, and a daemon that leaves the session, drops its environment, ignores TERM
// and holds stdout. It goes on once all three process ids are in the file pids.
const brood = `echo $$ >>list; sleep 300 & echo $! >>list
(setsid env -i /bin/sh -c 'trap "" TERM HUP; echo $$ >>list; exec sleep 300' &)
until [ $(wc -l <list) = 3 ]; do sleep 0.01; done; mv list pids; `

func awaitPids(t *testing.T, dir string) []int {
	t.Helper()
	eventually(t, "the processes start", func() bool { return exists(dir + "/pids") })
	var pids []int
	for field := range strings.FieldsSeq(read(t, dir+"/pids")) {
		pid, err := strconv.Atoi(field)
		must(t, err)
		pids = append(pids, pid)
	}
	return pids
}

// stateOf is the letter that ps shows, or "" for a process that has ended.
func stateOf(pid int) string {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	_, rest, _ := strings.Cut(string(stat), ") ")
	state, _, _ := strings.Cut(rest, " ")
	return strings.Trim(state, "ZX")
}

func allAre(state string, pids []int) bool {
	return !slices.ContainsFunc(pids, func(pid int) bool { return stateOf(pid) != state })
}

func TestNothingOutlivesARun(t *testing.T) {
	for name, c := range map[string]struct {
		ending string
		code   int
	}{
		"exit":                  {"exit 0", 0},
		"kills its parent":      {"kill -9 $PPID; sleep 300", killedCode},
		"terminates its parent": {"kill $PPID; sleep 300", killedCode},
		"stops its parent":      {"kill -STOP $PPID; sleep 300", killedCode},
		"kills its group":       {"kill -9 0", killedCode},
		"kills the guard":       {`kill -9 $(cut -d" " -f4 /proc/$PPID/stat); exit 4`, 4},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, dir := start(t, nil), t.TempDir()
			result := run(t, s, Spec{Argv: Shell(brood + c.ending), Dir: dir})
			if result.ExitCode != c.code || result.End != Exited {
				t.Errorf("got %+v", result)
			}
			if !allAre("", awaitPids(t, dir)) {
				t.Error("a process survived")
			}
			if out, _ := sh(t, s, dir, "echo next"); out != "next\n" {
				t.Errorf("the next command printed %q", out)
			}
		})
	}
}

func TestCancelKillsWhatIgnoresTerm(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	dir := t.TempDir()
	wait := background(ctx, t, start(t, nil),
		Spec{Argv: Shell(`trap "" TERM; ` + brood + "while :; do (sleep 300 &); sleep 0.1; done"), Dir: dir})
	pids := awaitPids(t, dir)
	cancel()
	if result := wait(); result.End != Canceled || result.ExitCode != killedCode || !allAre("", pids) {
		t.Errorf("got %+v, and all gone is %v", result, allAre("", pids))
	}
}

func TestNothingOutlivesTheHost(t *testing.T) {
	for name, sign := range map[string]int{"alone": 1, "with its group": -1} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			write(t, dir+"/bin/systemd-inhibit", "#!/bin/sh\necho \"$*\" >"+dir+"/inhibited\nexec cat\n")
			pid := host(t, dir, brood+"sleep 300", "").Process.Pid
			pids := awaitPids(t, dir)
			eventually(t, "sleep is inhibited", func() bool { return exists(dir + "/inhibited") })
			pids = append(pids, descendants(pid, 0)...) // the helpers and the inhibitor too
			must(t, syscall.Kill(sign*pid, syscall.SIGKILL))
			eventually(t, "all are gone", func() bool { return allAre("", pids) })
		})
	}
}

func TestKeepAwakeEndsAnInhibitorThatHangs(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/systemd-inhibit", "#!/bin/sh\ncd "+dir+"; echo $$ >list; mv list pids; exec sleep 300\n")
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	release := KeepAwake()
	pids := awaitPids(t, dir)
	release()
	eventually(t, "the inhibitor is gone", func() bool { return allAre("", pids) })
}

func TestCommandHasOwnSessionNoTerminalAndNoOtherDescriptors(t *testing.T) {
	out, _ := sh(t, start(t, nil), "", `set -- $(cat /proc/$$/stat); echo $(($1 == $6)) $7; ls /proc/$$/fd`)
	if out != "1 0\n0\n1\n2\n" {
		t.Errorf("got %q", out)
	}
}

func TestRunDoesNotWaitForAnOutsiderThatHoldsStdout(t *testing.T) {
	dir := t.TempDir()
	var out strings.Builder
	script := "echo $$ >list; mv list pids; until [ -e held ]; do sleep 0.01; done; echo last"
	wait := background(t.Context(), t, start(t, nil), Spec{Argv: Shell(script), Dir: dir, Stdout: &out})
	held, err := os.OpenFile("/proc/"+strconv.Itoa(awaitPids(t, dir)[0])+"/fd/1", os.O_WRONLY, 0)
	must(t, err)
	defer held.Close()
	write(t, dir+"/held", "")
	if result := wait(); !result.OK() || out.String() != "last\n" {
		t.Errorf("got %+v, %q", result, &out)
	}
}

func TestPauseFreezesTheTreeAndItsClock(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	s, dir, pulse := start(t, nil), t.TempDir(), new(Pulse)
	wait := background(ctx, t, s, Spec{Argv: Shell(brood + "wait"), Dir: dir, Pulse: pulse})
	pids := awaitPids(t, dir)

	first, second := s.Pause(), s.Pause()
	eventually(t, "all are stopped", func() bool { return allAre("T", pids) })
	clock := pulse.elapsed()
	first()
	first()
	time.Sleep(50 * time.Millisecond)
	if !allAre("T", pids) || pulse.elapsed() != clock {
		t.Error("the command or its clock ran during a pause")
	}
	second()
	eventually(t, "all run again", func() bool { return allAre("S", pids) && pulse.elapsed() > clock })

	defer s.Pause()()
	cancel()
	if result := wait(); result.End != Canceled || !allAre("", pids) {
		t.Errorf("a cancel during a pause gave %+v", result)
	}
}

func TestRunWaitsForAPause(t *testing.T) {
	s, dir := start(t, nil), t.TempDir()
	touch := Spec{Argv: Shell("touch ran"), Dir: dir}
	resume := s.Pause()
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if result := background(ctx, t, s, touch)(); result.End != Canceled || exists(dir+"/ran") {
		t.Errorf("during the pause: %+v", result)
	}
	wait := background(t.Context(), t, s, touch)
	resume()
	if !wait().OK() || !exists(dir+"/ran") {
		t.Error("the command did not run after the pause")
	}
}

func TestBothWaysOfListingChildrenAgree(t *testing.T) {
	dir := t.TempDir()
	pid := host(t, dir, brood+"wait", "").Process.Pid
	pids := awaitPids(t, dir)
	for _, found := range [][]int{descendants(pid, 0), below(pid, childrenByScan())} {
		if slices.ContainsFunc(pids, func(pid int) bool { return !slices.Contains(found, pid) }) ||
			slices.Contains(found, os.Getpid()) {
			t.Errorf("found %v, want %v among them", found, pids)
		}
	}
}

func TestLauncherGetsTermWhenTheHostDies(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/queue", "#!/bin/sh\ntrap 'touch canceled; exit' TERM\ntouch queued\nwhile :; do sleep 0.05; done\n")
	cmd := host(t, dir, "true", "./queue")
	eventually(t, "the job is queued", func() bool { return exists(dir + "/queued") })
	must(t, cmd.Process.Kill())
	eventually(t, "the job is canceled", func() bool { return exists(dir + "/canceled") })
}
