package mirror

import (
	"encoding/binary"
	"errors"
	"sync"

	"golang.org/x/sys/unix"
)

// events tells which folders were written to. It reads inotify directly, because only an empty
// queue proves that every earlier write was seen; fsnotify's channel cannot say that.
// A nil *events watches nothing.
type events struct {
	mu      sync.Mutex
	fd      int
	folders map[int32]*folder
	broken  bool
	buffer  []byte
}

// watchEvents gives nil on a file system that other machines may write to unseen.
func watchEvents(dir string) *events {
	const zfs = 0x2fc12fc1
	var fs unix.Statfs_t
	if unix.Statfs(dir, &fs) != nil {
		return nil
	}
	switch uint32(fs.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfs:
		if fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC); err == nil {
			return &events{fd: fd, folders: map[int32]*folder{}, buffer: make([]byte, 64<<10)}
		}
	}
	return nil
}

func (e *events) watch(f *folder, path string) {
	if e == nil {
		return
	}
	const writes = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB |
		unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_DELETE_SELF
	id, err := unix.InotifyAddWatch(e.fd, path, writes|unix.IN_ONLYDIR)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.folders[int32(id)], e.broken = f, e.broken || err != nil
}

// working reports whether every folder is watched. The kernel limits how many can be.
func (e *events) working() bool { return e != nil && !e.broken }

// collect marks the folders that have had events, and reports whether none was lost.
func (e *events) collect() (complete bool) {
	for complete = true; e != nil; {
		n, err := unix.Read(e.fd, e.buffer)
		if err != nil {
			return complete && errors.Is(err, unix.EAGAIN)
		}
		for data := e.buffer[:n]; len(data) > 0; {
			id, mask := int32(binary.NativeEndian.Uint32(data)), binary.NativeEndian.Uint32(data[4:])
			nameLength := binary.NativeEndian.Uint32(data[12:])
			data = data[unix.SizeofInotifyEvent+nameLength:]
			f := e.folders[id]
			if f != nil {
				f.markDirty()
			}
			if mask&unix.IN_IGNORED != 0 {
				delete(e.folders, id)
			}
			complete = complete && mask&unix.IN_Q_OVERFLOW == 0
		}
	}
	return complete
}

func (e *events) close() {
	if e != nil {
		unix.Close(e.fd)
	}
}
