package process

import (
	"os"
	"syscall"
	"time"
)

const (
	stopGrace     = 2 * time.Second        // from TERM to KILL for a command that we stop
	leftoverGrace = 500 * time.Millisecond // the same for what a finished command left running
	killPatience  = 5 * time.Second        // a process that outlasts this is stuck in the kernel, or another user's
	killedCode    = 128 + int(syscall.SIGKILL)
)

// family is everything below this process, which has adopted all orphans.
type family struct {
	leader     int // the command itself; 0 for none
	leaderCode int
	leaderDone chan struct{}
	gone       chan struct{} // closed when no child is left
}

// reap collects children in the background until there are none.
func reap(leader int) *family {
	f := &family{leader: leader, leaderDone: make(chan struct{}), gone: make(chan struct{})}
	go func() {
		defer close(f.gone)
		for waiting := true; ; {
			var status syscall.WaitStatus
			pid, err := syscall.Wait4(-1, &status, 0, nil)
			if err != nil && err != syscall.EINTR {
				return
			}
			if waiting && pid == leader {
				waiting = false
				f.leaderCode = exitCode(status)
				close(f.leaderDone)
			}
		}
	}()
	return f
}

func exitCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

// end sends TERM, and after grace KILL, and reports whether everything is gone.
func (f *family) end(grace time.Duration) bool {
	if !adoptsOrphans {
		defer f.signal(syscall.SIGKILL) // orphans are not our children here, so gone says nothing of them
	}
	if f.goneWithin(time.Millisecond) {
		return true
	}
	if grace > 0 {
		f.signal(syscall.SIGTERM)
		f.signal(syscall.SIGCONT)
		if f.goneWithin(grace) {
			return true
		}
	}
	for start := time.Now(); time.Since(start) < killPatience; {
		f.signal(syscall.SIGKILL)
		if f.goneWithin(5 * time.Millisecond) {
			return true
		}
	}
	return false
}

func (f *family) goneWithin(d time.Duration) bool {
	select {
	case <-f.gone:
		return true
	case <-time.After(d):
		return false
	}
}

// signal reaches each process once. The leader's group is signalled as a whole,
// which no fork can slip past.
func (f *family) signal(sig syscall.Signal) {
	groupDone := false
	for _, pid := range descendants(os.Getpid(), f.leader) {
		group, err := syscall.Getpgid(pid)
		if err != nil || group != f.leader {
			_ = syscall.Kill(pid, sig)
		} else if !groupDone {
			groupDone = true
			_ = syscall.Kill(-group, sig)
		}
	}
}

// below lists, parents first, everything that children leads to from root.
func below(root int, children func(parent int) []int) []int {
	found := []int{root}
	seen := map[int]bool{root: true}
	for i := 0; i < len(found); i++ {
		for _, child := range children(found[i]) {
			if !seen[child] {
				seen[child] = true
				found = append(found, child)
			}
		}
	}
	return found[1:]
}
