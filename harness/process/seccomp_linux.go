package process

import (
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/autosure/autosure/state/fact"
)

// denySockets closes what a network namespace leaves open: unix sockets that
// have a path, and vsock. Stream pairs stay, since Node uses them for pipes.
func denySockets() error {
	arch, known := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !known {
		return fact.Error("there is no system call filter for {1}", runtime.GOARCH)
	}
	filter := socketFilter(arch)
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	thread, _, errno := unix.Syscall(unix.SYS_SECCOMP,
		unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program)))
	if errno != 0 || thread != 0 {
		return fact.Error("the system call filter was refused ({1})", errno)
	}
	return nil
}

func socketFilter(arch uint32) []unix.SockFilter {
	const (
		numberAt, archAt, secondArgumentAt = 0, 4, 24 // in struct seccomp_data
		x32Calls                           = 1 << 30
		typeMask                           = 0xf
		allow, deny                        = unix.SECCOMP_RET_ALLOW, unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES)
	)
	load := func(offset uint32) []unix.SockFilter {
		return []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
	}
	when := func(test uint16, value, verdict uint32) []unix.SockFilter {
		return []unix.SockFilter{{Code: unix.BPF_JMP | test, K: value, Jf: 1}, {Code: unix.BPF_RET, K: verdict}}
	}
	unless := func(value, verdict uint32) []unix.SockFilter {
		return []unix.SockFilter{{Code: unix.BPF_JMP | unix.BPF_JEQ, K: value, Jt: 1}, {Code: unix.BPF_RET, K: verdict}}
	}
	filter := slices.Concat(load(archAt), unless(arch, deny), load(numberAt), when(unix.BPF_JGE, x32Calls, deny))
	for _, call := range []uint32{
		unix.SYS_SOCKET, unix.SYS_IO_URING_SETUP, // a ring can open sockets too
		unix.SYS_MOUNT_SETATTR, unix.SYS_OPEN_TREE_ATTR, // they would undo the read-only mounts
		unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, // the session's keyring holds secrets
	} {
		filter = append(filter, when(unix.BPF_JEQ, call, deny)...)
	}
	return slices.Concat(filter,
		unless(unix.SYS_SOCKETPAIR, allow),
		// One end of a datagram pair could still send to any path.
		load(secondArgumentAt), []unix.SockFilter{{Code: unix.BPF_ALU | unix.BPF_AND, K: typeMask}},
		when(unix.BPF_JEQ, unix.SOCK_STREAM, allow), when(unix.BPF_JEQ, unix.SOCK_SEQPACKET, allow),
		[]unix.SockFilter{{Code: unix.BPF_RET, K: deny}},
	)
}
