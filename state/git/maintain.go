package git

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/gofrs/flock"

	"github.com/autosure/autosure/state/fact"
)

const (
	// mergeAt is the number of autosure's packs at which upkeep is due. Git starts a gc of its own at 50.
	mergeAt = 40
	// overdueAt is the number at which UpdateRefs starts it, for processes that run no rounds.
	overdueAt = 46
	// settledSize is the size from which a pack is left to git, so that a merge never grows with history.
	settledSize = 4 << 20
	// leftoverAge is far longer than a live autosure needs a temporary file or a .keep file.
	leftoverAge = time.Hour
)

// ownPacksDir holds a marker for each pack that autosure wrote and may still merge. Upkeep touches no other.
// The pack's own name cannot say so: JGit and go-git read only packs that are named after their checksum.
func (r *Repo) ownPacksDir() string { return filepath.Join(r.CommonDir, "autosure-packs") }

// markOwn records a pack as autosure's. If that fails, the pack is left to `git gc`.
func (r *Repo) markOwn(name, indexPath string) {
	path := filepath.Join(r.ownPacksDir(), name)
	err := makeMarker(path, indexPath)
	if errors.Is(err, fs.ErrNotExist) {
		_ = os.Mkdir(r.ownPacksDir(), 0o777)
		_ = makeMarker(path, indexPath)
	}
}

func (r *Repo) disown(name string) { os.Remove(filepath.Join(r.ownPacksDir(), name)) }

// MaintainInBackground starts Maintain if it is due, and returns at once. Close waits for it.
// No failure is reported, because none loses anything: the packs are then left to `git gc`.
func (r *Repo) MaintainInBackground() { r.maintainInBackground(mergeAt) }

func (r *Repo) maintainInBackground(due int) {
	if len(listNames(r.ownPacksDir())) < due || !r.upkeep.TryLock() {
		return
	}
	go func() {
		defer r.upkeep.Unlock()
		_ = r.Maintain(context.Background())
	}()
}

// Maintain has git merge the small packs that UpdateRefs leaves, when there are enough of them.
// Otherwise it costs one folder listing.
func (r *Repo) Maintain(ctx context.Context) error {
	if len(listNames(r.ownPacksDir())) < mergeAt || r.collecting() {
		return nil
	}
	lock := flock.New(filepath.Join(r.CommonDir, "autosure-packs.flock"))
	held, err := lock.TryLock()
	if !held {
		return err
	}
	defer lock.Close()
	clearLeftovers(r.packDir())
	clearLeftovers(r.CommonDir)
	if err := r.merge(ctx, pickMerge(r.mergeablePacks())); err != nil {
		return fact.Error("cannot merge small packs; `git gc` does the same job: {1}", err)
	}
	r.stopHelpers() // they hold the old packs open
	// Objects that no ref took, such as those of a merge that was only tried, must not fill the memory.
	unclaimed := r.staging.olderThan(time.Minute)
	if len(unclaimed) > 1000 {
		return r.unload(unclaimed)
	}
	return nil
}

// collecting reports whether `git gc` or `git maintenance` seems to run. The first is judged as git judges it.
func (r *Repo) collecting() bool {
	if time.Since(modifiedAt(filepath.Join(r.objectsDir(), "maintenance.lock"))) < time.Hour {
		return true
	}
	path := filepath.Join(r.CommonDir, "gc.pid")
	if time.Since(modifiedAt(path)) > 12*time.Hour {
		return false
	}
	var pid int
	var host string
	if _, err := fmt.Sscan(readText(path), &pid, &host); err != nil {
		return true
	}
	thisHost, _ := os.Hostname()
	return host != thisHost || !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}

type ownPack struct {
	name string // without the extension
	size int64
}

// mergeablePacks lists autosure's packs that nothing keeps. It disowns those that are gone, large,
// or may be in a multi-pack index, which must not lose a pack.
func (r *Repo) mergeablePacks() []ownPack {
	var indexed time.Time
	for _, name := range []string{"multi-pack-index", "multi-pack-index.d"} {
		at := modifiedAt(filepath.Join(r.packDir(), name))
		if at.After(indexed) {
			indexed = at
		}
	}
	var packs []ownPack
	for _, name := range listNames(r.ownPacksDir()) {
		base := filepath.Join(r.packDir(), name)
		if exists(base + ".keep") {
			continue
		}
		info, err := os.Stat(base + ".pack")
		if err != nil || !exists(base+".idx") || info.Size() >= settledSize || !info.ModTime().After(indexed) {
			r.disown(name)
			continue
		}
		packs = append(packs, ownPack{name, info.Size()})
	}
	return packs
}

// pickMerge takes at least the smaller half of the packs, and then stops at the first that weighs more than
// half of all before it. So each object is rewritten only a few times.
func pickMerge(packs []ownPack) []ownPack {
	slices.SortFunc(packs, func(a, b ownPack) int { return cmp.Compare(a.size, b.size) })
	var total int64
	for i, pack := range packs {
		enough := pack.size > total/2 || total > 8*settledSize
		if i >= len(packs)/2 && enough {
			return packs[:i]
		}
		total += pack.size
	}
	return packs
}

// merge replaces packs by one. If git cannot, they are disowned, so that one bad pack does not fail every later merge.
func (r *Repo) merge(ctx context.Context, packs []ownPack) error {
	if len(packs) < 2 {
		return nil
	}
	merged, err := r.repack(ctx, packs)
	if err == nil {
		r.markOwn(merged, filepath.Join(r.packDir(), merged+".idx"))
		syncFolder(r.packDir())
	}
	if r.collecting() {
		return nil // a gc fails if packs vanish under it, and it replaces them anyway
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	overtaken := false // by a gc that has ended
	for _, pack := range packs {
		base := filepath.Join(r.packDir(), pack.name)
		overtaken = overtaken || !exists(base+".pack") || !exists(base+".idx")
		if pack.name == merged || exists(base+".keep") {
			continue
		}
		if err == nil {
			for _, extension := range []string{".idx", ".pack", ".rev"} {
				os.Remove(base + extension)
			}
		}
		r.disown(pack.name)
	}
	if overtaken {
		return nil
	}
	return err
}

// repack has git write every object of the packs into a new one, and gives its name.
// The objects are listed, because with --stdin-packs git would walk the whole history.
func (r *Repo) repack(ctx context.Context, packs []ownPack) (string, error) {
	var objects bytes.Buffer
	for _, pack := range packs {
		if err := listObjects(&objects, filepath.Join(r.packDir(), pack.name+".idx")); err != nil {
			return "", err
		}
	}
	c := call{stdin: &objects, config: []string{
		"core.fsync=pack,pack-metadata", "pack.writeReverseIndex=false", "pack.packSizeLimit=0", "pack.indexVersion=2",
	}}
	out, err := r.exec(ctx, c,
		"pack-objects", "-q", "--delta-base-offset", "--threads=1", "--window=10", filepath.Join(r.packDir(), "pack"))
	if err != nil {
		return "", err
	}
	return "pack-" + strings.TrimSpace(string(out)), nil
}

// listObjects writes the names in a pack's index, one a line.
func listObjects(list io.Writer, indexPath string) error {
	file, err := os.Open(indexPath)
	if err != nil {
		return err
	}
	defer file.Close()
	index := idxfile.NewMemoryIndex()
	if err := idxfile.NewDecoder(bufio.NewReader(file)).Decode(index); err != nil {
		return fact.Error("{1}: {2}", indexPath, err)
	}
	entries, err := index.Entries()
	if err != nil {
		return err
	}
	for {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		fmt.Fprintln(list, entry.Hash)
	}
}

// clearLeftovers removes the temporary files and .keep files of an autosure that was killed.
func clearLeftovers(dir string) {
	for _, name := range listNames(dir) {
		path := filepath.Join(dir, name)
		ours := strings.HasPrefix(name, tempPrefix) || isOwnKeep(path)
		if ours && time.Since(modifiedAt(path)) > leftoverAge {
			os.RemoveAll(path)
		}
	}
}

// isOwnKeep reports whether path is a .keep file that is a second name for its pack, as autosure makes them.
func isOwnKeep(path string) bool {
	base, ok := strings.CutSuffix(path, ".keep")
	if !ok {
		return false
	}
	keep, keepErr := os.Stat(path)
	pack, packErr := os.Stat(base + ".pack")
	return keepErr == nil && packErr == nil && os.SameFile(keep, pack)
}
