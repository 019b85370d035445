package process

import (
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
)

// KeepAwake asks the machine not to sleep until release is called or this
// process dies. Where that cannot be had it does nothing; it never waits.
func KeepAwake() (release func()) {
	// The inhibitor lasts as long as its cat, which ends when our end of the pipe closes.
	cmd := exec.Command("systemd-inhibit", "--what=idle:sleep", "--who=autosure", "--why=A run is in progress", "cat")
	if runtime.GOOS == "darwin" {
		cmd = exec.Command("caffeinate", "-i", "-s", "cat")
	}
	theirs, ours, err := os.Pipe()
	if err != nil {
		return func() {}
	}
	cmd.Stdin, cmd.Dir, cmd.SysProcAttr = theirs, "/", commandAttr()
	released := make(chan struct{})
	go func() {
		defer ours.Close()
		err := cmd.Start()
		theirs.Close()
		if err != nil {
			return
		}
		<-released
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // not yet reaped, so the id is still ours
		_ = cmd.Wait()
	}()
	return sync.OnceFunc(func() { close(released) })
}
