//go:build linux

package crash

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"
)

// span is a stretch of a process's life: in changes to files, in those to the repository's refs and
// locks, and in time.
type span struct {
	writes, refWrites int
	time              time.Duration
}

// instant picks a moment within a span. Most follow a write, because a kill between two writes is
// the same wherever it falls, and half of those a write of git's, whose steps are the briefest.
func (whole span) instant(dice *rand.Rand) span {
	switch n := dice.IntN(9); {
	case n == 0:
		return span{time: 1 + time.Duration(dice.Int64N(int64(whole.time)))}
	case n%2 == 0:
		return span{refWrites: 1 + dice.IntN(whole.refWrites)}
	}
	return span{writes: 1 + dice.IntN(whole.writes)}
}

func (whole span) half() span { return span{whole.writes/2 + 1, whole.refWrites/2 + 1, whole.time / 2} }

// ending is how a process ended, after how much of a life, and whether it was struck before that.
type ending struct {
	span
	struck bool
	err    error
}

// strikeAt runs autosure, and calls strike at the instant if it lives that long. The zero instant never comes.
func (s *site) strikeAt(instant span, strike func(pid int), args ...string) (end ending) {
	writes := must(fsnotify.NewBufferedWatcher(4096))
	defer writes.Close()
	// fsnotify reports some errors while it holds the lock that Add needs. An overflow only delays the instant.
	go func() {
		for open := true; open; {
			_, open = <-writes.Errors
		}
	}()
	watchTree(writes, s.root)
	refFile := regexp.MustCompile(`^(refs|reftable)/|^[^/]*\.lock$`)
	var alarm <-chan time.Time
	if instant.time > 0 {
		alarm = time.After(instant.time)
	}
	started, cmd, ended := time.Now(), s.start(args...), make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		due := false
		select {
		case end.err = <-ended:
			end.time = time.Since(started)
			return end
		case <-alarm:
			due = true
		case event := <-writes.Events:
			end.writes++
			due = end.writes == instant.writes
			if name, ok := strings.CutPrefix(event.Name, s.repo+"/.git/"); ok && refFile.MatchString(name) {
				end.refWrites++
				due = due || end.refWrites == instant.refWrites
			}
			if !due && event.Has(fsnotify.Create) {
				watchTree(writes, event.Name)
			}
		}
		if due {
			strike(cmd.Process.Pid)
			end.struck = true
		}
	}
}

func watchTree(watcher *fsnotify.Watcher, top string) {
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil // it came and went
		}
		if strings.HasSuffix(path, "/work/.git") {
			return fs.SkipDir // the agent's own repository is made anew for each turn
		}
		_ = watcher.Add(path)
		return nil
	})
}

// ways are the ways to be killed. git runs in sessions of its own, so the group does not hold it.
func ways() map[string]func(pid int) {
	return map[string]func(int){
		"alone": func(pid int) { kill(pid) },
		"with its group and git": func(pid int) {
			_ = syscall.Kill(pid, syscall.SIGSTOP)
			for _, child := range children(pid) {
				if commandOf(child) == "git" {
					kill(-child)
				}
			}
			kill(-pid)
		},
	}
}

func kill(pid int) { _ = syscall.Kill(pid, syscall.SIGKILL) }

func killed(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.String() == "signal: killed"
}

func children(pid int) (pids []int) {
	for _, list := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))) {
		data, _ := os.ReadFile(list) // the thread may have ended
		for field := range strings.FieldsSeq(string(data)) {
			pids = append(pids, must(strconv.Atoi(field)))
		}
	}
	return pids
}

func commandOf(pid int) string {
	name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid))
	return strings.TrimSpace(string(name))
}

// reap collects the orphans that have ended, and reports whether that was all of them.
func reap() bool {
	for {
		if pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); pid <= 0 {
			return errors.Is(err, syscall.ECHILD)
		}
	}
}

// noSurvivors waits for every process that autosure started. An agent's leftover would live for ten minutes.
func (s *site) noSurvivors() {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !reap(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			for _, pid := range children(os.Getpid()) {
				s.Errorf("process %d (%s) has survived", pid, commandOf(pid))
			}
			s.FailNow()
		}
	}
}

func endOrphans() {
	for ; !reap(); time.Sleep(2 * time.Millisecond) {
		for _, pid := range children(os.Getpid()) {
			kill(pid)
		}
	}
}
