package process

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/autosure/autosure/state/fault"
)

// Fence limits where commands can write, and what they can read. The system's temporary folders,
// devices and tool caches are writable too. Give commands a TMPDIR inside Write: on Linux, no
// entry can be added directly to a folder that has a Never or Hide path below it.
type Fence struct {
	// Write is our own folders and the agent's. It wins inside a Never or a Hide.
	// A missing entry is created as a folder, unless it is named as a JSON file.
	Write []string
	// Allow is what the user added. An entry inside a Never or a Hide is refused.
	Allow []string
	// Never is unwritable wherever it lies, whether or not it exists yet.
	Never []string

	// Hide is like Never, and its files cannot be read or executed either. Their names stay visible.
	// On Linux, a file that appears in a folder above it is readable from the next command on.
	Hide []string
	// Read stays readable inside a Hide. The innermost entry of the two decides, and Hide wins a tie.
	Read []string

	// ReadOnly is existing files and folders inside Write that cannot be changed, removed or replaced,
	// while the folder around them stays fully writable. It holds only where CanMount is true.
	ReadOnly []string
	// HideCallers blanks the command lines of this process and its ancestors, on Linux where CanMount is true.
	HideCallers bool
}

// absolute returns a copy that means the same in any folder and on any node.
func (f *Fence) absolute() *Fence {
	if f == nil {
		return nil
	}
	resolved := *f
	for _, paths := range []*[]string{
		&resolved.Write, &resolved.Allow, &resolved.Never, &resolved.Hide, &resolved.Read, &resolved.ReadOnly,
	} {
		*paths = realPaths(*paths)
	}
	return &resolved
}

func (f *Fence) connect() (*link, error) {
	p, err := f.policy()
	if err != nil {
		return nil, err
	}
	if (len(f.ReadOnly) > 0 || f.HideCallers) && CanMount() {
		p.ReadOnly = slices.DeleteFunc(slices.Clone(f.ReadOnly), func(path string) bool { return !present(path) })
		p.pin(p.ReadOnly)
		if f.HideCallers {
			p.Blank = callerCommandLines()
		}
	}
	l, err := connect(p)
	if err != nil {
		return nil, unprovenFence(err)
	}
	return l, nil
}

func unprovenFence(cause error) error {
	return fault.Usage("the write fence does not work here: {1}. To run without it, pass --no-sandbox", cause)
}

// policy turns an absolute Fence into the rules for this machine.
func (f *Fence) policy() (*policy, error) {
	p := &policy{Write: slices.Concat(f.Write, f.Allow), Never: slices.Concat(f.Never, f.Hide), Hide: f.Hide}
	for _, path := range f.Allow {
		never := holder(p.Never, path)
		if never != "" && holder(f.Write, path) == "" {
			return nil, fault.Usage("--allow-write {1}: {2} is never writable during a run. "+
				"Allow a folder outside it, or pass --in-place or --no-sandbox", path, never)
		}
	}
	for _, path := range p.Write {
		if present(path) || filepath.Ext(path) == ".json" {
			continue
		}
		if err := os.MkdirAll(path, 0o700); err != nil {
			return nil, fault.Usage("cannot let commands write to {1}: {2}. Create it, or name another folder",
				path, err)
		}
	}
	p.pin(p.Write)
	if len(f.Hide) > 0 {
		self, _ := os.Executable() // a launcher starts it again, and it may have been built in the checkout
		p.Read = slices.Concat([]string{"/"}, realPaths([]string{self}), f.Read, p.Write)
		p.Read = slices.DeleteFunc(p.Read, func(path string) bool { return slices.Contains(f.Hide, path) })
		p.pin(f.Read)
	}
	p.Write = slices.Concat(p.Write, outside(p.Never, scratchFolders()), toolCaches(p.Never))
	p.pinListings()
	if err := p.chooseProbes(); err != nil {
		return nil, unprovenFence(err)
	}
	return p, nil
}

func present(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func scratchFolders() []string {
	folders := []string{os.TempDir(), "/tmp", "/var/tmp", "/dev/shm"}
	if runtime.GOOS == "darwin" {
		folders = append(folders, "/var/folders") // each user's temporary and cache folders
	}
	return realPaths(folders)
}
