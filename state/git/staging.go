package git

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

const (
	smallObject  = 1 << 20  // larger blobs wait on disk
	memoryBudget = 16 << 20 // and so do all blobs once this much is waiting
)

// staged is an object that no ref reaches yet.
type staged struct {
	hash  Hash
	kind  plumbing.ObjectType
	size  int64
	links []Hash
	since time.Time

	data   []byte
	spool  *os.File
	offset int64
}

func (o *staged) open() io.Reader {
	if o.spool != nil {
		return io.NewSectionReader(o.spool, o.offset, o.size)
	}
	return bytes.NewReader(o.data)
}

// staging holds new objects where no garbage collection can see them. An object is staged even if
// the repository has it already, because that copy may be unreachable and about to be pruned.
type staging struct {
	mu      sync.Mutex
	objects map[Hash]*staged
	memory  int
	spool   *os.File // has no name; the runtime closes it once no object refers to it
	spooled int64
}

func (s *staging) get(h Hash) *staged {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.objects[h]
}

func (s *staging) add(o *staged) Hash {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.objects == nil {
		s.objects = map[Hash]*staged{}
	}
	if old := s.objects[o.hash]; old != nil {
		s.memory -= len(old.data)
	}
	o.since, s.objects[o.hash] = time.Now(), o
	s.memory += len(o.data)
	return o.hash
}

func (s *staging) drop(objects []*staged) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, o := range objects {
		if old := s.objects[o.hash]; old != nil {
			s.memory -= len(old.data)
			delete(s.objects, o.hash)
		}
		if o.spool == s.spool {
			s.spool = nil
		}
	}
}

// reachable gives the staged objects that roots lead to.
func (s *staging) reachable(roots []Hash) (found []*staged) {
	s.mu.Lock()
	defer s.mu.Unlock()
	seen := map[Hash]bool{}
	visit := func(hashes []Hash) {
		for _, h := range hashes {
			if o := s.objects[h]; o != nil && !seen[h] {
				seen[h], found = true, append(found, o)
			}
		}
	}
	visit(roots)
	for i := 0; i < len(found); i++ {
		visit(found[i].links)
	}
	return found
}

func (s *staging) olderThan(age time.Duration) (hashes []Hash) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for h, o := range s.objects {
		if time.Since(o.since) >= age {
			hashes = append(hashes, h)
		}
	}
	return hashes
}

// reserve finds o a place in the spool file, unless it fits in memory.
func (s *staging) reserve(o *staged, dir string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if o.size <= smallObject && s.memory < memoryBudget {
		return nil
	}
	if s.spool == nil {
		file, err := os.CreateTemp(dir, tempPrefix)
		if err != nil {
			return err
		}
		os.Remove(file.Name())
		s.spool, s.spooled = file, 0
	}
	o.spool, o.offset = s.spool, s.spooled
	s.spooled += o.size
	return nil
}

// WriteBlob takes size bytes of content as a new blob, in bounded memory.
func (r *Repo) WriteBlob(content io.Reader, size int64) (Hash, error) {
	o := &staged{kind: plumbing.BlobObject, size: size}
	if err := r.staging.reserve(o, r.packDir()); err != nil {
		return "", cannotStore(err)
	}
	hasher := newHasher(o.kind, size)
	content = io.TeeReader(content, hasher)
	var err error
	if o.spool != nil {
		_, err = io.CopyN(io.NewOffsetWriter(o.spool, o.offset), content, size)
	} else {
		o.data = make([]byte, size)
		_, err = io.ReadFull(content, o.data)
	}
	if err != nil {
		return "", err
	}
	o.hash = sum(hasher)
	return r.staging.add(o), nil
}

// stage takes a tree or commit, with the objects that it names.
func (r *Repo) stage(kind plumbing.ObjectType, data []byte, links []Hash) Hash {
	hasher := newHasher(kind, int64(len(data)))
	hasher.Write(data)
	return r.staging.add(&staged{hash: sum(hasher), kind: kind, size: int64(len(data)), data: data, links: links})
}

// store makes the staged objects below roots durable, and guards them while reference runs.
// If that succeeds they are the repository's.
func (r *Repo) store(roots []Hash, reference func() error) error {
	objects := r.staging.reachable(roots)
	if len(objects) == 0 {
		return reference()
	}
	guard, err := writePack(r.packDir(), objects, true)
	defer os.Remove(guard)
	if err != nil {
		return cannotStore(err)
	}
	if err := reference(); err != nil {
		return err
	}
	for _, o := range objects {
		if o.spool == nil {
			r.remember(o.kind, o.hash, o.data)
		}
	}
	r.staging.drop(objects)
	return nil
}

// unload stores objects that no ref has taken. They are then as safe as any unreachable object.
func (r *Repo) unload(roots []Hash) error { return r.store(roots, func() error { return nil }) }

// Publish lets other processes read an object, and all it names, before any ref reaches it.
func (r *Repo) Publish(h Hash) error {
	objects := r.staging.reachable([]Hash{h})
	if len(objects) == 0 {
		return nil
	}
	guard, err := writePack(r.packDir(), objects, true)
	os.Remove(guard)
	return cannotStore(err)
}

// Lend writes what no ref reaches yet below h into a borrower's pack folder, without waiting for the disk.
func (r *Repo) Lend(h Hash, packDir string) (err error) {
	if objects := r.staging.reachable([]Hash{h}); len(objects) > 0 {
		_, err = writePack(packDir, objects, false)
	}
	return err
}

// lend puts objects in a temporary object folder, for one git process to borrow.
func (r *Repo) lend(objects []*staged) (string, error) {
	dir, err := r.TempDir()
	if err == nil {
		_, err = writePack(filepath.Join(dir, "pack"), objects, false)
	}
	if err != nil {
		os.RemoveAll(dir)
	}
	return dir, err
}
