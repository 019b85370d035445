package observe

import "golang.org/x/sys/unix"

const arch = unix.AUDIT_ARCH_X86_64

// olderCalls are those that start from no folder's descriptor.
func olderCalls() map[int32]call {
	return map[int32]call{
		unix.SYS_OPEN:    on(path(0, opens)),
		unix.SYS_CREAT:   on(path(0, opens)),
		unix.SYS_MKDIR:   on(path(0, makes)),
		unix.SYS_RMDIR:   on(path(0, removes)),
		unix.SYS_UNLINK:  on(path(0, removes)),
		unix.SYS_RENAME:  on(path(0, removes), path(1, makes)),
		unix.SYS_LINK:    on(path(0, looks), path(1, makes)),
		unix.SYS_ACCESS:  on(path(0, looks)),
		unix.SYS_CHMOD:   on(path(0, looks)),
		unix.SYS_SYMLINK: {operands: []operand{path(1, makes)}, hasTarget: true},
		unix.SYS_STAT:    {operands: []operand{path(0, looks)}, resultAt: 1, resultSize: statSize},
		unix.SYS_LSTAT:   {operands: []operand{path(0, looks)}, resultAt: 1, resultSize: statSize},
	}
}

// openFlags gives the flags of a call that opens its operand.
func (r *request) openFlags(o operand) uint64 {
	if r.number == unix.SYS_CREAT {
		return unix.O_CREAT | unix.O_WRONLY | unix.O_TRUNC
	}
	return r.args[o.at+1]
}
