//go:build linux && (amd64 || arm64)

package observe

import (
	"maps"
	"os"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// run starts argv under a filter, answers its calls, and gives its exit code.
func run(setup Setup, argv []string) (int, error) {
	if err := os.MkdirAll(setup.Scratch, 0o700); err != nil {
		return 0, err
	}
	log, err := os.Create(setup.log())
	if err != nil {
		return 0, err
	}
	// Only an ancestor may read a process's memory, so orphans must stay below this one.
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	leader, err := start(newObserver(setup, log), argv)
	if err != nil {
		return 0, err
	}
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case err != nil && err != syscall.EINTR:
			return 0, err
		case pid == leader && status.Signaled():
			return 128 + int(status.Signal()), nil
		case pid == leader:
			return status.ExitStatus(), nil
		}
	}
}

// handover is the descriptor on which the command's process sends its listener.
const handover = 3

// start has a copy of this binary put the filter on itself and become the command. Forking under the filter
// here could hang: the forking thread holds up the Go runtime until the child's exec is answered.
func start(o *observer, argv []string) (pid int, err error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(pair[0])
	attributes := &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2, handover: uintptr(pair[1])}}
	pid, err = syscall.ForkExec(self, append([]string{self, Role, filtered}, argv...), attributes)
	unix.Close(pair[1])
	if err != nil {
		return 0, err
	}
	l, err := receiveListener(pair[0])
	if err == nil {
		go l.serve(o.answer)
	}
	return pid, err
}

func receiveListener(socket int) (listener, error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, size, _, _, err := unix.Recvmsg(socket, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return 0, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:size])
	if err != nil || len(messages) == 0 {
		return 0, ErrUnsupported
	}
	descriptors, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return 0, err
	}
	return listener(descriptors[0]), nil
}

// execFiltered becomes argv, under a filter whose listener it has handed to its parent. It returns only on failure.
func execFiltered(argv []string) error {
	runtime.LockOSThread()
	l, err := listen(slices.Collect(maps.Keys(knownCalls())))
	if err != nil {
		return err
	}
	if err := unix.Sendmsg(handover, []byte{0}, unix.UnixRights(int(l)), nil, 0); err != nil {
		return err
	}
	unix.Close(handover)
	return syscall.Exec(argv[0], argv, os.Environ())
}
