package workspace

import (
	"os"

	"golang.org/x/sys/unix"
)

// leastRoom is more than a file system may still show as free when it has refused a write.
const leastRoom = 256 << 10

// CheckRoom gives an error if the workspace's disk is full. A command that fails there says nothing of the work.
func (w *Workspace) CheckRoom() error {
	var disk unix.Statfs_t
	if unix.Statfs(w.Dir, &disk) != nil || disk.Blocks == 0 {
		return nil //nolint:nilerr // a file system that does not say is not known to be full
	}
	free := disk.Bavail
	if os.Geteuid() == 0 {
		free = disk.Bfree
	}
	if free*uint64(disk.Bsize) < leastRoom || disk.Files > 0 && disk.Ffree == 0 {
		return describe(w.Dir, unix.ENOSPC)
	}
	return nil
}
