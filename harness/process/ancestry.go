package process

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// Supervised reports whether this process descends from a command that some Supervisor runs.
// Unlike a variable, that cannot be unset, and detaching does not end it where orphans are adopted.
func Supervised() bool {
	for pid, depth := os.Getppid(), 0; pid > 1 && depth < 4096; depth++ {
		parent, argv := parentAndArgv(strconv.Itoa(pid))
		start := argv[:min(2, len(argv))]
		if slices.Equal(start, helperArgv(keeperRole)) || slices.Equal(start, helperArgv(guardRole)) {
			return true
		}
		pid, _ = strconv.Atoi(parent)
	}
	return false
}

// parentAndArgv asks /proc, and ps where there is none. A process that is gone has neither.
func parentAndArgv(pid string) (parent string, argv []string) {
	status, err := os.ReadFile("/proc/" + pid + "/status")
	if err != nil {
		out, _ := exec.Command("/bin/ps", "-o", "ppid=", "-o", "args=", "-p", pid).Output()
		fields := append(strings.Fields(string(out)), "")
		return fields[0], fields[1:]
	}
	_, parent, _ = strings.Cut(string(status), "\nPPid:\t")
	parent, _, _ = strings.Cut(parent, "\n")
	line, _ := os.ReadFile("/proc/" + pid + "/cmdline")
	return parent, strings.Split(string(line), "\x00")
}
