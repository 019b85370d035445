package process

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/autosure/autosure/state/fault"
)

// Fence limits where commands can write. The system's temporary folders, devices
// and tool caches are added to it. Give commands a TMPDIR inside Write: on Linux,
// no entry can be added directly to a folder that has a Never path below it.
type Fence struct {
	// Write is our own folders and the agent's. It wins inside a Never.
	// A missing entry is created as a folder, unless it is named as a JSON file.
	Write []string
	// Allow is what the user added. An entry inside a Never is refused.
	Allow []string
	// Never is unwritable wherever it lies, whether or not it exists yet.
	Never []string
}

// absolute returns a copy that means the same in any folder and on any node.
func (f *Fence) absolute() *Fence {
	if f == nil {
		return nil
	}
	return &Fence{Write: realPaths(f.Write), Allow: realPaths(f.Allow), Never: realPaths(f.Never)}
}

func (f *Fence) connect() (*link, error) {
	p, err := f.policy()
	if err != nil {
		return nil, err
	}
	l, err := connect(p)
	if err != nil {
		return nil, unprovenFence(err)
	}
	return l, nil
}

func unprovenFence(cause error) error {
	return fault.AsUsage(fmt.Errorf("the write fence does not work here: %w. To run without it, pass --no-sandbox", cause))
}

// policy turns an absolute Fence into the rules for this machine.
func (f *Fence) policy() (*policy, error) {
	for _, path := range f.Allow {
		if never := holder(f.Never, path); never != "" && holder(f.Write, path) == "" {
			return nil, fault.Usage(fmt.Sprintf("--allow-write %s: %s is never writable during a run. "+
				"Allow a folder outside it, or pass --in-place or --no-sandbox", path, never))
		}
	}
	p := &policy{Write: slices.Concat(f.Write, f.Allow), Never: f.Never}
	for _, path := range p.Write {
		if _, err := os.Stat(path); err == nil || filepath.Ext(path) == ".json" {
			continue
		}
		if err := os.MkdirAll(path, 0o700); err != nil {
			return nil, fault.AsUsage(fmt.Errorf("cannot let commands write to %s: %w. Create it, or name another folder", path, err))
		}
	}
	p.pin()
	p.Write = slices.Concat(p.Write, outside(f.Never, scratchFolders()), toolCaches(f.Never))
	if err := p.chooseProbes(); err != nil {
		return nil, unprovenFence(err)
	}
	return p, nil
}

func scratchFolders() []string {
	folders := []string{os.TempDir(), "/tmp", "/var/tmp", "/dev/shm"}
	if runtime.GOOS == "darwin" {
		folders = append(folders, "/var/folders") // each user's temporary and cache folders
	}
	return realPaths(folders)
}
