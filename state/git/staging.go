package git

import (
	"bytes"
	"io"
	"os"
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
// A transfer decides whether it must be stored again.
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
	if old, ok := s.objects[o.hash]; ok {
		s.memory -= len(old.data)
	}
	o.since = time.Now()
	s.objects[o.hash] = o
	s.memory += len(o.data)
	return o.hash
}

func (s *staging) drop(objects []*staged) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, o := range objects {
		if old, ok := s.objects[o.hash]; ok {
			s.memory -= len(old.data)
			delete(s.objects, o.hash)
		}
		if o.spool == s.spool {
			s.spool = nil
		}
	}
}

// forget drops a commit that was made only for one git command.
func (s *staging) forget(commit Hash) { s.drop([]*staged{{hash: commit}}) }

// reachable gives the staged objects that roots lead to.
func (s *staging) reachable(roots []Hash) (found []*staged) {
	s.mu.Lock()
	defer s.mu.Unlock()
	seen := map[Hash]bool{}
	visit := func(hashes []Hash) {
		for _, h := range hashes {
			if o, ok := s.objects[h]; ok && !seen[h] {
				seen[h] = true
				found = append(found, o)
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
	return r.staging.add(newStaged(kind, data, links))
}

func newStaged(kind plumbing.ObjectType, data []byte, links []Hash) *staged {
	size := int64(len(data))
	hasher := newHasher(kind, size)
	hasher.Write(data)
	return &staged{hash: sum(hasher), kind: kind, size: size, data: data, links: links}
}
