package process

import (
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/autosure/autosure/state/fact"
)

// startInNamespaces starts the guard with no network. Root gets a user namespace
// too where there are any, as that takes away its power over the machine.
func startInNamespaces(socket *os.File) (*exec.Cmd, error) {
	start := func(asUser bool) (*exec.Cmd, error) {
		guard, err := guardCommand(socket)
		if err != nil {
			return nil, err
		}
		attr := guard.SysProcAttr
		attr.Cloneflags = syscall.CLONE_NEWNET | syscall.CLONE_NEWIPC | syscall.CLONE_NEWNS | syscall.CLONE_NEWUTS
		if asUser {
			withUserNamespace(attr)
		}
		if err := guard.Start(); err != nil {
			return nil, fact.Error("no network namespace could be made ({1})", err)
		}
		return guard, nil
	}
	guard, err := start(true)
	if err != nil && os.Geteuid() == 0 {
		return start(false)
	}
	return guard, err
}

func (p *policy) isolate(abi int) error {
	remountReadOnly(p.Write)
	if err := dropMountRight(); err != nil {
		return err
	}
	r := newRuleset(abi, readRights|writeRights|nodeRights)
	r.grant(readRights, p.Read, p.Never)
	r.grant(readRights|writeRights, p.Write, p.Never)
	r.grant(fileRights, strings.Fields(plainDevices), nil)
	var scoped landlock.ScopedSet
	if abi >= 6 {
		scoped = ll.ScopeSignal
	}
	if err := r.enforce(scoped); err != nil {
		return err
	}
	return denySockets()
}

// remountReadOnly also protects modes, owners and times, which Landlock does not
// cover. It is an extra: some distributions allow no mounts in a user namespace.
func remountReadOnly(except []string) {
	if unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "") != nil {
		return
	}
	for _, folder := range except {
		if unix.Mount(folder, folder, "", unix.MS_BIND|unix.MS_REC, "") != nil {
			return
		}
	}
	_ = unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
	for _, folder := range except { // a failure here fails the proof
		_ = unix.MountSetattr(unix.AT_FDCWD, folder, 0, &unix.MountAttr{Attr_clr: unix.MOUNT_ATTR_RDONLY})
	}
}
