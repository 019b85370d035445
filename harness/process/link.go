package process

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/autosure/autosure/state/fact"
)

// helperPatience bounds the wait for a helper to answer, or to exit.
const helperPatience = 30 * time.Second

// link is the supervisor's end of one guard and keeper.
type link struct {
	wire    *wire
	guard   *exec.Cmd
	keeper  int
	policy  *policy
	reports chan report   // closed when the keeper is gone
	exited  chan struct{} // closed when the guard is gone
}

// connect starts a keeper under p, which may be nil, and waits until it has proved itself.
func connect(p *policy) (*link, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	guard, err := startGuard(p, theirs)
	theirs.Close()
	if err != nil {
		ours.Close()
		return nil, err
	}
	l := &link{guard: guard, policy: p, reports: make(chan report, 2), exited: make(chan struct{})}
	go func() {
		_ = guard.Wait()
		close(l.exited)
	}()
	l.wire, err = newWire(ours)
	if err != nil {
		return nil, err
	}
	go l.receive()
	if err := l.greet(); err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

// guardCommand gives the helpers none of our environment, so that an isolated command finds no secret there.
func guardCommand(socket *os.File) (*exec.Cmd, error) {
	self, err := selfPath()
	return &exec.Cmd{
		Path: self, Args: helperArgv(guardRole), Dir: "/", Env: []string{"GOMAXPROCS=2"},
		Stderr: NewTail(2000), WaitDelay: leftoverGrace,
		ExtraFiles:  []*os.File{socket},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}, err
}

func (l *link) receive() {
	defer close(l.reports)
	for {
		var next report
		if l.wire.decoder.Decode(&next) != nil {
			return
		}
		l.reports <- next
	}
}

// answer waits for a report that is due. A keeper that does not give it is given up.
func (l *link) answer() (next report, alive bool) {
	select {
	case next, alive = <-l.reports:
	case <-time.After(helperPatience):
		l.wire.conn.Close()
	}
	return next, alive
}

func (l *link) greet() error {
	_ = l.wire.send(order{Policy: l.policy}) // if this fails, no report comes
	ready, alive := l.answer()
	switch {
	case !alive:
		l.close()
		return fact.Error("autosure could not start its helper process: {1}",
			fact.Verbatim(strings.TrimSpace(fmt.Sprint(l.guard.Stderr))))
	case ready.Problem != nil:
		return ready.Problem.Err()
	}
	l.keeper = ready.Pid
	return nil
}

// usable reports whether the next command may go to this keeper.
func (l *link) usable() bool {
	select {
	case <-l.exited:
		return false
	case <-l.reports: // none is due between commands, so the channel is closed
		return false
	default:
		return l.policy == nil || l.policy.current()
	}
}

// close returns once the helpers have killed what was running and exited.
func (l *link) close() {
	l.wire.conn.Close()
	select {
	case <-l.exited:
	case <-time.After(helperPatience):
		_ = l.guard.Process.Kill()
	}
}
