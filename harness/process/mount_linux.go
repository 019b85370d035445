package process

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/autosure/autosure/state/fact"
)

// CanMount reports whether commands can have mounts of their own, which Fence.ReadOnly and
// Fence.HideCallers need. Most containers forbid that, and so does Ubuntu 24.04 to a plain user.
func CanMount() bool { return canMount() }

var canMount = sync.OnceValue(func() bool {
	self, err := selfPath()
	probe := &exec.Cmd{Path: self, Args: helperArgv(mountRole), Env: []string{}, SysProcAttr: &syscall.SysProcAttr{}}
	withOwnMounts(probe.SysProcAttr)
	return err == nil && probe.Run() == nil
})

// tryMounting is the whole job of the helper that CanMount starts.
func tryMounting() int {
	if (&policy{ReadOnly: []string{os.DevNull}}).mount() != nil {
		return 1
	}
	return 0
}

// withOwnMounts starts a process in a mount namespace. A plain user needs a user namespace for that.
func withOwnMounts(attr *syscall.SysProcAttr) {
	attr.Cloneflags |= syscall.CLONE_NEWNS
	if os.Geteuid() != 0 {
		withUserNamespace(attr)
	}
}

func withUserNamespace(attr *syscall.SysProcAttr) {
	attr.Cloneflags |= syscall.CLONE_NEWUSER
	attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN} // for the keeper's mounts
}

func (p *policy) needsMounts() bool { return len(p.ReadOnly) > 0 || len(p.Blank) > 0 }

// mount runs in the namespace, before Landlock, which then forbids unmounting.
func (p *policy) mount() error {
	if !p.needsMounts() {
		return nil
	}
	// Mounts made outside still arrive, as an automounter's must. Ours do not leave.
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return fact.Error("separating its mounts failed ({1})", err)
	}
	for _, path := range p.ReadOnly {
		err := unix.Mount(path, path, "", unix.MS_BIND|unix.MS_REC, "")
		if err == nil {
			readOnly := &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}
			err = unix.MountSetattr(unix.AT_FDCWD, path, unix.AT_RECURSIVE, readOnly)
		}
		if err != nil {
			return fact.Error("making {1} read-only failed ({2})", path, err)
		}
	}
	for _, path := range p.Blank {
		_ = unix.Mount(os.DevNull, path, "", unix.MS_BIND, "") // its thread may have ended
	}
	return dropMountRight()
}

func dropMountRight() error {
	if err := ll.AllThreadsPrctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0); err != nil {
		return fact.Error("giving up capabilities failed ({1})", err)
	}
	return nil
}

// callerCommandLines returns the files with the arguments and the environment of this process and its ancestors.
func callerCommandLines() []string {
	var files []string
	for pid := os.Getpid(); pid > 0; pid = readStat(pid).parent {
		folder := "/proc/" + strconv.Itoa(pid)
		threads, _ := filepath.Glob(folder + "/task/*")
		for _, thread := range append(threads, folder) {
			files = append(files, thread+"/cmdline", thread+"/environ")
		}
	}
	return files
}
