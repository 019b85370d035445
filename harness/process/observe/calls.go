//go:build linux && (amd64 || arm64)

package observe

import (
	"maps"
	"unsafe"

	"golang.org/x/sys/unix"
)

// use is what a system call does with a path.
type use int

const (
	looks   use = iota // at its status, which the fence never denies
	opens              // as its flags say
	reads              // its content
	changes            // its content
	makes              // it, as a new entry of its folder
	removes            // it from its folder
)

// operand is a path among a call's arguments.
type operand struct {
	use
	at int
	// relative says that the argument before it is the descriptor of the folder that it starts from.
	relative bool
	offset   uint64 // where the path starts in the structure that the argument points to
}

func path(at int, u use) operand   { return operand{use: u, at: at} }
func pathAt(at int, u use) operand { return operand{use: u, at: at, relative: true} }

// call describes a system call that names files.
type call struct {
	operands []operand
	// resultAt is the argument that points to resultSize bytes for the kernel to fill, if there are any.
	resultAt   int
	resultSize uintptr
	// hasTarget says that the first argument is a link's text.
	hasTarget bool
	// ownOnly calls act on the calling process, so the helper cannot make them in its place.
	ownOnly bool
}

func on(operands ...operand) call { return call{operands: operands} }

const statSize, statxSize = unsafe.Sizeof(unix.Stat_t{}), unsafe.Sizeof(unix.Statx_t{})

func knownCalls() map[int32]call {
	const socketPathAt = 2 // in struct sockaddr_un
	calls := map[int32]call{
		unix.SYS_OPENAT:     on(pathAt(1, opens)),
		unix.SYS_TRUNCATE:   on(path(0, changes)),
		unix.SYS_MKDIRAT:    on(pathAt(1, makes)),
		unix.SYS_MKNODAT:    on(pathAt(1, makes)),
		unix.SYS_UNLINKAT:   on(pathAt(1, removes)),
		unix.SYS_RENAMEAT:   on(pathAt(1, removes), pathAt(3, makes)),
		unix.SYS_RENAMEAT2:  on(pathAt(1, removes), pathAt(3, makes)),
		unix.SYS_LINKAT:     on(pathAt(1, looks), pathAt(3, makes)),
		unix.SYS_FACCESSAT:  on(pathAt(1, looks)),
		unix.SYS_FACCESSAT2: on(pathAt(1, looks)),
		unix.SYS_FCHMODAT:   on(pathAt(1, looks)),
		unix.SYS_SYMLINKAT:  {operands: []operand{pathAt(2, makes)}, hasTarget: true},
		unix.SYS_NEWFSTATAT: {operands: []operand{pathAt(1, looks)}, resultAt: 2, resultSize: statSize},
		unix.SYS_STATX:      {operands: []operand{pathAt(1, looks)}, resultAt: 4, resultSize: statxSize},
		unix.SYS_CHDIR:      {operands: []operand{path(0, looks)}, ownOnly: true},
		unix.SYS_EXECVE:     {operands: []operand{path(0, reads)}, ownOnly: true},
		unix.SYS_BIND:       {operands: []operand{{use: makes, at: 1, offset: socketPathAt}}, ownOnly: true},
	}
	maps.Copy(calls, olderCalls())
	return calls
}
