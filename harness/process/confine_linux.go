package process

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fspath"
)

const (
	readRights   = ll.AccessFSReadFile | ll.AccessFSReadDir | ll.AccessFSExecute
	fileRights   = ll.AccessFSReadFile | ll.AccessFSExecute | changeRights // the rest are for folders
	changeRights = ll.AccessFSWriteFile | ll.AccessFSTruncate
	writeRights  = changeRights | ll.AccessFSRefer | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile |
		ll.AccessFSMakeDir | ll.AccessFSMakeReg | ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeSym
	// Nobody gets these: a node for the disk would lead round every rule.
	nodeRights = ll.AccessFSMakeChar | ll.AccessFSMakeBlock
)

func startGuard(p *policy, socket *os.File) (*exec.Cmd, error) {
	if p != nil && p.Isolated {
		return startInNamespaces(socket)
	}
	guard, err := guardCommand(socket)
	if err != nil {
		return nil, err
	}
	if p != nil && p.needsMounts() {
		withOwnMounts(guard.SysProcAttr)
	}
	return guard, guard.Start()
}

func (p *policy) confine() error {
	abi, err := ll.LandlockGetABIVersion()
	if err != nil {
		return fact.Error("this kernel offers no Landlock (it needs Linux 5.13 or later, " +
			"with landlock among its security modules)")
	}
	if p.Isolated {
		return p.isolate(abi)
	}
	if err := p.mount(); err != nil {
		return err
	}
	r := newRuleset(abi, writeRights|nodeRights)
	if len(p.Hide) > 0 {
		// Listing stays open. Otherwise no folder above a hidden path could be listed, the home folder included.
		r.handled |= ll.AccessFSReadFile
		r.grant(ll.AccessFSReadFile, p.Read, p.Hide)
	}
	r.grant(writeRights, p.Write, p.Never)
	r.grant(changeRights, devices(), p.Never)
	return r.enforce(0)
}

// devices is /dev without disks and memory, which root could otherwise write to.
func devices() []string {
	var paths []string
	entries, _ := os.ReadDir("/dev")
	for _, entry := range entries {
		raw := slices.Contains([]string{"mem", "kmem", "port", "mapper", "shm"}, entry.Name())
		if !raw && (entry.IsDir() || entry.Type()&fs.ModeCharDevice != 0) {
			paths = append(paths, filepath.Join("/dev", entry.Name()))
		}
	}
	// CUDA does not start unless it can name its threads in /proc. For root, that also opens kernel settings.
	if os.Geteuid() != 0 || slices.Contains(paths, "/dev/nvidiactl") {
		paths = append(paths, "/proc")
	}
	return paths
}

// ruleset gathers Landlock rules, within what this kernel can enforce.
type ruleset struct {
	handled landlock.AccessFSSet
	rules   []landlock.Rule
}

func newRuleset(abi int, handled landlock.AccessFSSet) *ruleset {
	if abi < 2 {
		handled &^= ll.AccessFSRefer
	}
	if abi < 3 {
		handled &^= ll.AccessFSTruncate
	}
	return &ruleset{handled: handled}
}

// grant gives rights below each path, except below never. Landlock can only
// allow, so a folder that holds a never path is replaced by its other entries.
func (r *ruleset) grant(rights landlock.AccessFSSet, paths, never []string) {
	for _, path := range paths {
		inner := slices.DeleteFunc(slices.Clone(never), func(n string) bool {
			return n == path || !fspath.Inside(n, path)
		})
		if len(inner) > 0 {
			r.grant(rights, harmlessEntries(path, inner, rights), inner)
			continue
		}
		info, err := os.Lstat(path)
		if err != nil {
			continue
		}
		allowed := rights & r.handled
		if !info.IsDir() {
			allowed &= fileRights
		}
		r.rules = append(r.rules, landlock.PathAccess(allowed, path).IgnoreIfMissing())
	}
}

// harmlessEntries leaves out links, since a rule on one would land on what it points to.
// A hard link is harmless to read: it shows nothing that was not put there to be seen.
func harmlessEntries(folder string, never []string, rights landlock.AccessFSSet) []string {
	var paths []string
	entries, err := os.ReadDir(folder)
	if err != nil {
		paths = stepsToward(folder, never) // a shared /home often cannot be listed
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if entry.IsDir() || rights&changeRights == 0 && entry.Type().IsRegular() || isLoneFile(path) {
			paths = append(paths, path)
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(never, path) })
}

// stepsToward returns the entries of folder that lead to the given paths.
func stepsToward(folder string, paths []string) []string {
	var steps []string
	for _, path := range paths {
		above := ancestors(path)
		at := slices.Index(above, folder)
		if at > 0 && !slices.Contains(steps, above[at-1]) {
			steps = append(steps, above[at-1])
		}
	}
	return steps
}

func (r *ruleset) enforce(scoped landlock.ScopedSet) error {
	if err := (landlock.Config{HandledAccessFS: r.handled, Scoped: scoped}).Restrict(r.rules...); err != nil {
		return fact.Error("setting up Landlock failed ({1})", err)
	}
	return nil
}
