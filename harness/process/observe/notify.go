//go:build linux && (amd64 || arm64)

package observe

import (
	"bytes"
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// listener is a seccomp filter's descriptor, on which calls wait for their answer. See seccomp_unotify(2).
type listener int

// request is struct seccomp_notif.
type request struct {
	id         uint64
	pid, flags uint32
	number     int32
	arch       uint32
	ip         uint64
	args       [6]uint64
}

// response is struct seccomp_notif_resp.
type response struct {
	id    uint64
	value int64
	errno int32
	flags uint32
}

// descriptor is struct seccomp_notif_addfd.
type descriptor struct {
	id                           uint64
	flags, source, target, setup uint32
}

// answer is the result of a call that the helper made in the command's place.
type answer struct {
	value uintptr
	errno unix.Errno
	// isFile says that value is a descriptor of the helper's, which the command is to get.
	isFile, closeOnExec bool
}

// listen makes these system calls of the current thread, and of all that it starts, wait for the listener.
func listen(numbers []int32) (listener, error) {
	const numberAt, archAt = 0, 4 // in struct seccomp_data
	const load, equals = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ
	allow := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}
	filter := []unix.SockFilter{{Code: load, K: archAt}, {Code: equals, K: arch, Jt: 1}, allow,
		{Code: load, K: numberAt}}
	for i, number := range numbers {
		filter = append(filter, unix.SockFilter{Code: equals, K: uint32(number), Jt: uint8(len(numbers) - i)})
	}
	filter = append(filter, allow, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_USER_NOTIF})
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	// The second flag, which is newer, keeps a signal from cutting short a call that is being answered.
	for _, extra := range []uintptr{unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, 0} {
		fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER,
			unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|extra, uintptr(unsafe.Pointer(&program)))
		if errno == 0 {
			return listener(fd), nil
		}
	}
	return 0, ErrUnsupported
}

// serve answers calls for good. Where decide gives nil, the kernel carries the call out as usual.
func (l listener) serve(decide func(*request) *answer) {
	// Where the kernel can, it then switches straight between the two processes, which is several times faster.
	_ = unix.IoctlSetInt(int(l), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	for {
		var next request
		err := l.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&next))
		switch {
		case err == nil:
			l.send(next.id, decide(&next))
		case !errors.Is(err, unix.EINTR) && !errors.Is(err, unix.ENOENT): // the caller of an ENOENT was killed
			unix.Close(int(l)) // calls then fail, rather than wait for ever
			return
		}
	}
}

func (l listener) send(id uint64, a *answer) {
	reply := response{id: id}
	switch {
	case a == nil:
		reply.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	case a.errno != 0:
		reply.errno = -int32(a.errno)
	case a.isFile:
		defer unix.Close(int(a.value))
		file := descriptor{id: id, flags: unix.SECCOMP_ADDFD_FLAG_SEND, source: uint32(a.value)}
		if a.closeOnExec {
			file.setup = unix.O_CLOEXEC
		}
		if l.ioctl(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&file)) == nil {
			return
		}
		reply.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	default:
		reply.value = int64(a.value)
	}
	_ = l.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&reply)) // it fails if the caller was killed
}

func (l listener) ioctl(operation uintptr, argument unsafe.Pointer) error {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(l), operation, uintptr(argument))
	if errno != 0 {
		return errno
	}
	return nil
}

// text reads the string at an address of the caller's. It is empty if it cannot be read.
func (r *request) text(address uint64) string {
	var found []byte
	for len(found) < unix.PathMax {
		// A read that crossed into an unmapped page would fail whole.
		part := make([]byte, min(512, os.Getpagesize()-int(address%uint64(os.Getpagesize()))))
		if _, err := unix.ProcessVMReadv(int(r.pid), local(part), remote(address, part), 0); err != nil {
			return ""
		}
		before, _, ended := bytes.Cut(part, []byte{0})
		found = append(found, before...)
		if ended {
			return string(found)
		}
		address += uint64(len(part))
	}
	return ""
}

// store writes to an address of the caller's.
func (r *request) store(address uint64, data []byte) error {
	_, err := unix.ProcessVMWritev(int(r.pid), local(data), remote(address, data), 0)
	return err
}

func local(data []byte) []unix.Iovec { return []unix.Iovec{{Base: &data[0], Len: uint64(len(data))}} }

func remote(address uint64, data []byte) []unix.RemoteIovec {
	return []unix.RemoteIovec{{Base: uintptr(address), Len: len(data)}}
}
