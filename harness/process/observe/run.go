//go:build linux && (amd64 || arm64)

package observe

import (
	"maps"
	"os"
	"runtime"
	"runtime/debug"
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

// start puts the filter on one thread, which forks the command and then ends. The others stay free to answer.
func start(o *observer, argv []string) (pid int, err error) {
	// The forking thread cannot be preempted until another has answered the child's exec.
	runtime.GOMAXPROCS(2)
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		var l listener
		l, err = listen(slices.Collect(maps.Keys(o.calls)))
		if err != nil {
			return
		}
		go l.serve(o.answer)
		pid, err = syscall.ForkExec(argv[0], argv, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}})
	}()
	<-done
	return pid, err
}
