package git

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/autosure/autosure/state/fact"
)

// bulkSize is the amount of new file content from which it pays to start a git, and ask what the
// repository has already. Compressing that much takes about as long.
const bulkSize = 128 << 10

// transfer moves staged objects into the repository. No garbage collection can remove them
// from the moment they are stored until release, so a ref that is to reach them moves in between.
//
// The order of calls is: startTransfer, storeRest, syncNames, the ref update, finish. Release ends any transfer.
type transfer struct {
	repo    *Repo
	objects []*staged // all of them
	rest    []*staged // those that startTransfer left
	found   []*staged // blobs that the repository had already
	keeps   []string  // .keep files

	namesUnsynced bool
}

// startTransfer does the part that can take long, and so must hold no lock: it stores file content
// that comes in bulk, less what the repository has.
func (r *Repo) startTransfer(roots []Hash) (*transfer, error) {
	objects := r.staging.reachable(roots)
	t := &transfer{repo: r, objects: objects, rest: objects}
	var blobs, others []*staged
	var size int64
	for _, o := range objects {
		if o.kind == plumbing.BlobObject {
			blobs = append(blobs, o)
			size += o.size
		} else {
			others = append(others, o)
		}
	}
	if size < bulkSize {
		return t, nil
	}
	t.rest = others
	if !r.collecting() {
		t.found, blobs = r.findStored(blobs)
	}
	err := t.storePack(blobs)
	if err == nil && len(blobs) > 0 {
		err = t.secureFound() // that took a while, and a crash must not meet a ref that reaches a pruned blob
	}
	if err != nil {
		t.release()
		return nil, err
	}
	return t, nil
}

func (t *transfer) storeRest() error { return t.storePack(t.rest) }

// secureFound stores the blobs that were found after all, if a `git gc` has deleted them or still may.
func (t *transfer) secureFound() error {
	atRisk := t.found
	t.found = nil
	if len(atRisk) > 0 && !t.repo.collecting() {
		t.found, atRisk = t.repo.findStored(atRisk)
	}
	return t.storePack(atRisk)
}

// finish follows the ref update. A blob that was found may have been unreachable, and a `git gc` that began
// before the ref moved may delete it. Such a gc either still runs or has done so by now; a later one sees the ref.
func (t *transfer) finish() error {
	if err := t.secureFound(); err != nil {
		return err
	}
	for _, o := range t.objects {
		if o.spool == nil {
			t.repo.cacheContent(o.kind, o.hash, o.data)
		}
	}
	t.repo.staging.drop(t.objects)
	return nil
}

func (t *transfer) release() {
	t.syncNames()
	for _, path := range t.keeps {
		os.Remove(path)
	}
}

// storePack writes objects to disk as one pack, which git must keep.
func (t *transfer) storePack(objects []*staged) error {
	if len(objects) == 0 {
		return nil
	}
	pack, err := newPack(t.repo.packDir(), objects)
	if err != nil {
		return cannotStore(err)
	}
	defer pack.close()
	if err := pack.sync(); err != nil {
		return cannotStore(err)
	}
	path := pack.keep()
	if path != "" {
		t.keeps = append(t.keeps, path)
	}
	if exists(pack.base+".idx") && t.repo.collecting() {
		// The same objects were stored before, and this gc has that pack's name on its list to delete.
		// One more object gives the new pack another name.
		filler := newStaged(plumbing.BlobObject, []byte(rand.Text()), nil)
		return t.storePack(append(slices.Clip(objects), filler))
	}
	t.repo.markOwn(filepath.Base(pack.base), pack.index.Name())
	if err := pack.install(); err != nil {
		return cannotStore(err)
	}
	t.namesUnsynced = true
	return nil
}

// syncNames makes the names of the new packs durable. No ref may reach their objects before that.
func (t *transfer) syncNames() {
	if t.namesUnsynced {
		syncFolder(t.repo.packDir())
		t.namesUnsynced = false
	}
}

// findStored splits blobs into those that the repository holds and the others. In doubt, a blob is missing.
// It asks a new git: a long-lived one still reads packs that have been deleted.
func (r *Repo) findStored(blobs []*staged) (found, missing []*staged) {
	var names strings.Builder
	for _, o := range blobs {
		names.WriteString(string(o.hash) + "\n")
	}
	// With --missing, a partial clone does not ask its remote.
	out, err := r.exec(context.Background(), call{stdin: strings.NewReader(names.String())},
		"rev-list", "--objects", "--no-object-names", "--ignore-missing", "--missing=allow-any", "--stdin")
	if err != nil {
		return nil, blobs
	}
	stored := map[Hash]bool{}
	for name := range strings.FieldsSeq(string(out)) {
		stored[Hash(name)] = true
	}
	for _, o := range blobs {
		if stored[o.hash] {
			found = append(found, o)
		} else {
			missing = append(missing, o)
		}
	}
	return found, missing
}

func cannotStore(err error) error {
	return fact.Error("cannot store git objects; check that the repository is writable and its disk has room: {1}", err)
}

// unload stores objects that no ref has taken. They are then as safe as any unreachable object.
func (r *Repo) unload(roots []Hash) error {
	t, err := r.startTransfer(roots)
	if err != nil {
		return err
	}
	defer t.release()
	if err := t.storeRest(); err != nil {
		return err
	}
	r.staging.drop(t.objects)
	return nil
}

// Publish lets other processes read an object, and all it names, before any ref reaches it.
// The objects stay staged, because a gc may remove these copies.
func (r *Repo) Publish(h Hash) error {
	t, err := r.startTransfer([]Hash{h})
	if err != nil {
		return err
	}
	defer t.release()
	return t.storeRest()
}

// Lend writes what no ref reaches yet below h into a borrower's pack folder, without waiting for the disk.
func (r *Repo) Lend(h Hash, packDir string) error {
	return lendTo(packDir, r.staging.reachable([]Hash{h}))
}

func lendTo(packDir string, objects []*staged) error {
	if len(objects) == 0 {
		return nil
	}
	pack, err := newPack(packDir, objects)
	if err != nil {
		return err
	}
	defer pack.close()
	return pack.install()
}

// lend puts objects in a temporary object folder, for one git process to borrow. The caller removes it.
func (r *Repo) lend(objects []*staged) (string, error) {
	dir, err := r.TempDir()
	if err != nil {
		return "", err
	}
	if err := lendTo(filepath.Join(dir, "pack"), objects); err != nil {
		os.RemoveAll(dir)
		return "", err
	}
	return dir, nil
}
