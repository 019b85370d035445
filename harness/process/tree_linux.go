package process

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const adoptsOrphans = true

func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// selfPath still names the running binary after an upgrade has replaced its file.
func selfPath() (string, error) { return "/proc/self/exe", nil }

func commandAttr() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

// descendants lists the processes below root, parents first. Orphans are among
// them, as root adopts them, so the command's session is not needed.
func descendants(root, _ int) []int {
	if _, err := os.Stat("/proc/thread-self/children"); err != nil {
		return below(root, childrenByScan()) // a kernel built without those lists
	}
	return below(root, listedChildren)
}

func listedChildren(parent int) []int {
	var children []int
	tasks := "/proc/" + strconv.Itoa(parent) + "/task/"
	threads, _ := os.ReadDir(tasks) // a process that has just ended has none
	for _, thread := range threads {
		list, _ := os.ReadFile(tasks + thread.Name() + "/children")
		for field := range strings.FieldsSeq(string(list)) {
			if pid, err := strconv.Atoi(field); err == nil {
				children = append(children, pid)
			}
		}
	}
	return children
}

func childrenByScan() func(parent int) []int {
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			parent := readStat(pid).parent
			children[parent] = append(children[parent], pid)
		}
	}
	return func(parent int) []int { return children[parent] }
}

// cpuTime is what these processes, and the children that they have reaped, have used.
func cpuTime(pids []int) time.Duration {
	var total time.Duration
	for _, pid := range pids {
		total += readStat(pid).cpu
	}
	return total
}

type procStat struct {
	parent int
	cpu    time.Duration
}

// readStat returns zeros for a process that has ended.
func readStat(pid int) procStat {
	const tick = 10 * time.Millisecond // USER_HZ
	line, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The name, in parentheses, may hold anything.
	fields := strings.Fields(string(line[bytes.LastIndexByte(line, ')')+1:]))
	var stat procStat
	if len(fields) < 15 {
		return stat
	}
	stat.parent, _ = strconv.Atoi(fields[1])
	for _, field := range fields[11:15] {
		ticks, _ := strconv.ParseInt(field, 10, 64)
		stat.cpu += time.Duration(ticks) * tick
	}
	return stat
}
