package process

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// macOS gives every orphan to launchd, so one that also leaves the command's session is lost to us.
const adoptsOrphans = false

func adoptOrphans() error { return nil }

func selfPath() (string, error) { return os.Executable() }

func commandAttr() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// descendants lists the processes below root or in the command's session.
func descendants(root, session int) []int {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	children := map[int][]int{}
	for i := range all {
		pid, parent := int(all[i].Proc.P_pid), int(all[i].Eproc.Ppid)
		sid, err := unix.Getsid(pid)
		if err == nil && session > 0 && sid == session {
			parent = root
		}
		children[parent] = append(children[parent], pid)
	}
	return below(root, func(parent int) []int { return children[parent] })
}

// cpuTime asks ps, as the system call for it needs cgo.
func cpuTime(pids []int) time.Duration {
	list := make([]string, len(pids))
	for i, pid := range pids {
		list[i] = strconv.Itoa(pid)
	}
	out, _ := exec.Command("/bin/ps", "-S", "-o", "time=", "-p", strings.Join(list, ",")).Output()
	var total time.Duration
	for field := range strings.FieldsSeq(string(out)) { // minutes:seconds.hundredths
		used, _ := time.ParseDuration(strings.Replace(field, ":", "m", 1) + "s")
		total += used
	}
	return total
}
