package process

import (
	"errors"
	"io"
	"os"
	"syscall"

	"github.com/autosure/autosure/state/fact"
)

// delivery is an order with the descriptors that came with it.
type delivery struct {
	order
	fds []int
}

// keep runs the supervisor's commands, one at a time, until its socket closes.
func keep() int {
	w, err := newWire(os.NewFile(socketFD, "supervisor"))
	if err != nil {
		return 1
	}
	orders := receiveOrders(w)
	if err := prepare((<-orders).Policy); err != nil {
		_ = w.encoder.Encode(report{Problem: fact.OfError(err)})
		return 1
	}
	// A report that cannot be sent means a closed socket, which also ends the orders.
	_ = w.encoder.Encode(report{Pid: os.Getpid()})
	for next := range orders {
		if next.Start == nil {
			continue // a stop that crossed with the command's own end
		}
		if !serve(w, next, orders) {
			return 1
		}
	}
	return 0
}

// serve runs one command and reports whether the keeper is fit for another.
func serve(w *wire, d delivery, orders <-chan delivery) bool {
	const streamCount = 3
	if len(d.fds) <= streamCount {
		return false
	}
	// These stay bare descriptors. As files they would join the runtime's poller, and each write
	// of the command's would wake the keeper, whose CPU time counts as the command's work.
	outputs := d.fds[streamCount:]
	for _, fd := range outputs {
		defer syscall.Close(fd)
	}
	pid, errno := spawn(d.Start, d.fds[:streamCount])
	_ = w.encoder.Encode(report{Pid: pid, Errno: errno})
	if errno != 0 {
		return true
	}
	last := attend(pid, d.Start, outputs, orders)
	_ = w.encoder.Encode(last)
	return last.Problem == nil
}

func prepare(p *policy) error {
	err := adoptOrphans()
	if err != nil || p == nil {
		return err
	}
	return p.enter()
}

func receiveOrders(w *wire) <-chan delivery {
	orders := make(chan delivery)
	go func() {
		defer close(orders)
		for {
			var next delivery
			if w.decoder.Decode(&next.order) != nil {
				return
			}
			if next.Start != nil {
				next.fds, w.incoming = w.incoming, nil
			}
			orders <- next
		}
	}()
	return orders
}

// spawn starts c in a session of its own, which has no terminal, and closes fds.
func spawn(c *command, fds []int) (int, syscall.Errno) {
	attr := &syscall.ProcAttr{Dir: c.Dir, Env: c.Env, Sys: commandAttr()}
	for _, fd := range fds {
		_ = syscall.SetNonblock(fd, false) // as programs expect of their standard streams
		attr.Files = append(attr.Files, uintptr(fd))
		defer syscall.Close(fd)
	}
	pid, err := syscall.ForkExec(c.Path, c.Argv, attr)
	if err == nil {
		return pid, 0
	}
	errno := syscall.EINVAL
	errors.As(err, &errno)
	return 0, errno
}

// attend waits for the command to end or be stopped, and then for all its descendants to go.
func attend(pid int, c *command, outputs []int, orders <-chan delivery) report {
	f := reap(pid)
	grace := leftoverGrace
	select {
	case <-f.leaderDone:
	case _, open := <-orders:
		grace = c.Grace
		if !open {
			grace = c.LastGrace
			for _, fd := range outputs {
				go io.Copy(io.Discard, os.NewFile(uintptr(fd), "output")) //nolint:errcheck // nobody is left to read it
			}
		}
	}
	last := report{ExitCode: killedCode}
	if !f.end(grace) {
		last.Problem = fact.Of("a process cannot be killed")
	}
	select {
	case <-f.leaderDone:
		last.ExitCode = f.leaderCode
	default:
	}
	return last
}
