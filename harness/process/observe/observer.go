//go:build linux && (amd64 || arm64)

package observe

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/autosure/autosure/state/fspath"
)

// maxFindings bounds the log of a command that walks a whole hidden folder.
const maxFindings = 10_000

// observer decides on each call.
type observer struct {
	Setup
	calls map[int32]call
	log   *json.Encoder
	seen  map[Finding]bool
	// replaced holds the paths whose stand-ins, and all below them, are in the scratch folder.
	replaced map[string]bool
	// closed remembers for each folder whether the fence denies changing its entries.
	closed map[string]bool
}

func newObserver(setup Setup, log io.Writer) *observer {
	return &observer{
		Setup: setup, calls: knownCalls(), log: json.NewEncoder(log),
		seen: map[Finding]bool{}, replaced: map[string]bool{}, closed: map[string]bool{},
	}
}

func (o *observer) record(finding Finding) {
	if !o.seen[finding] && len(o.seen) < maxFindings {
		o.seen[finding] = true
		_ = o.log.Encode(finding) // a full disk shows in the command's own result
	}
}

// answer makes the call on stand-ins, if it needs any. Otherwise it gives nil.
func (o *observer) answer(r *request) *answer {
	c := o.calls[r.number]
	var paths []string
	redirected := false
	for _, operand := range c.operands {
		path := r.path(operand)
		if path == "" {
			return nil
		}
		standIn, finding := o.standIn(path, r.use(operand, path))
		if finding.Kind != "" {
			finding.StoodIn = standIn != "" && !c.ownOnly
			o.record(finding)
		}
		if standIn != "" {
			path, redirected = standIn, true
		}
		paths = append(paths, path)
	}
	if !redirected || c.ownOnly {
		return nil
	}
	return r.repeat(c, paths)
}

// path gives an operand as an absolute path. It is empty for one that the helper would see differently.
func (r *request) path(o operand) string {
	if o.offset > 0 && r.text(r.args[o.at]) != string(rune(unix.AF_UNIX)) {
		return ""
	}
	path := r.text(r.args[o.at] + o.offset)
	if path == "" {
		return ""
	}
	if !filepath.IsAbs(path) {
		link := fmt.Sprintf("/proc/%d/cwd", r.pid)
		if o.relative && int32(r.args[o.at-1]) != unix.AT_FDCWD {
			link = fmt.Sprintf("/proc/%d/fd/%d", r.pid, int32(r.args[o.at-1]))
		}
		folder, err := os.Readlink(link)
		if err != nil {
			return ""
		}
		path = folder + "/" + path
	}
	path = filepath.Clean(path)
	if slices.ContainsFunc([]string{"/proc", "/dev", "/sys"}, func(dir string) bool {
		return fspath.Inside(path, dir)
	}) {
		return ""
	}
	return path
}

// use settles what opening a path does.
func (r *request) use(o operand, path string) use {
	if o.use != opens {
		return o.use
	}
	flags := r.openFlags(o)
	switch {
	case flags&(unix.O_PATH|unix.O_DIRECTORY) != 0:
		return looks
	case flags&unix.O_CREAT != 0 && !exists(path):
		return makes
	case flags&unix.O_ACCMODE != unix.O_RDONLY:
		return changes
	}
	return reads
}

// repeat makes the call in the helper, on other paths.
func (r *request) repeat(c call, paths []string) *answer {
	var pinned runtime.Pinner
	defer pinned.Unpin()
	args := r.args
	point := func(at int, data []byte) {
		pinned.Pin(&data[0])
		args[at] = uint64(uintptr(unsafe.Pointer(&data[0])))
	}
	for i, operand := range c.operands {
		point(operand.at, []byte(paths[i]+"\x00"))
	}
	if c.hasTarget {
		point(0, []byte(r.text(r.args[0])+"\x00"))
	}
	result := make([]byte, c.resultSize)
	if len(result) > 0 {
		point(c.resultAt, result)
	}
	a := &answer{isFile: c.operands[0].use == opens}
	if a.isFile {
		if isPipe(paths[0]) {
			return nil // opening it would wait for a process that waits for the helper
		}
		a.closeOnExec = r.openFlags(c.operands[0])&unix.O_CLOEXEC != 0
	}
	a.value, _, a.errno = unix.Syscall6(uintptr(r.number),
		uintptr(args[0]), uintptr(args[1]), uintptr(args[2]), uintptr(args[3]), uintptr(args[4]), uintptr(args[5]))
	if a.errno == 0 && len(result) > 0 && r.store(r.args[c.resultAt], result) != nil {
		a.errno = unix.EFAULT
	}
	return a
}
