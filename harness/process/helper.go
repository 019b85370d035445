package process

import (
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/autosure/autosure/harness/process/observe"
)

// The first argument of a copy of this binary that serves as a helper.
const (
	guardRole  = "__process-guard"
	keeperRole = "__process-keeper"
	nodeRole   = "__process-node"
	mountRole  = "__process-mount"
)

// socketFD is where guard and keeper find the supervisor's socket.
const socketFD = 3

// Main must be the first call in main and in TestMain. It returns at once,
// except in a helper process, where it does the helper's job and exits.
func Main() {
	if len(os.Args) < 2 {
		return
	}
	// syscall.Exit skips the exit hooks, which in a build with -race sleep for a second.
	switch os.Args[1] {
	case guardRole:
		syscall.Exit(guard())
	case keeperRole:
		syscall.Exit(keep())
	case observe.Role:
		syscall.Exit(observe.Main(os.Args[2:]))
	case mountRole:
		syscall.Exit(tryMounting())
	case nodeRole:
		if len(os.Args) > 3 {
			fmt.Fprintln(os.Stderr, "autosure:", fenceNode(os.Args[2], os.Args[3:]))
			syscall.Exit(1)
		}
	}
}

// helperArgv leaves our name out, so that killing autosure by name spares those who clean up after it.
func helperArgv(role string) []string { return []string{"supervisor", role} }

// guard starts the keeper and, however that ends, clears away whatever it leaves.
func guard() int {
	// Caught, not ignored: commands would inherit an ignored signal.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	self, err := selfPath()
	if err != nil || adoptOrphans() != nil {
		return 1
	}
	closeInherited()
	keeper, err := syscall.ForkExec(self, helperArgv(keeperRole), &syscall.ProcAttr{
		Env:   os.Environ(),
		Files: []uintptr{0, 1, 2, socketFD},
	})
	_ = syscall.Close(socketFD)
	if err != nil {
		return 1
	}
	// A stopped keeper would never answer, so it counts as dead.
	var status syscall.WaitStatus
	for {
		_, err := syscall.Wait4(keeper, &status, syscall.WUNTRACED, nil)
		if err != syscall.EINTR {
			break
		}
	}
	if status.Stopped() {
		_ = syscall.Kill(keeper, syscall.SIGKILL)
	}
	reap(0).end(leftoverGrace)
	return 0
}

// closeInherited keeps from commands whatever autosure's caller left open, such
// as a terminal, a lock, or a file that the fence would not let them open.
func closeInherited() {
	folder, err := os.Open("/dev/fd")
	if err != nil {
		return
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(0)
	for _, name := range names {
		fd, err := strconv.Atoi(name)
		if err == nil && fd > socketFD {
			syscall.CloseOnExec(fd)
		}
	}
}

// Self gives a path that starts this very program, also after an upgrade has replaced its file.
func Self() (string, error) { return selfPath() }
