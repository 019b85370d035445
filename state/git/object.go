package git

import (
	"bytes"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/autosure/autosure/state/fact"
)

// Hash names an object with 40 hexadecimal digits. "" stands for none.
type Hash string

// EmptyTree is the tree with no entries.
const EmptyTree Hash = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

// ErrMissing reports that the repository does not hold an object.
var ErrMissing = fact.Error("git has no such object")

// Short gives the abbreviation that messages use.
func (h Hash) Short() string { return string(h[:min(len(h), 8)]) }

// Valid reports whether h is a whole hash, and so safe to hand to git.
func (h Hash) Valid() bool { return len(h) == 40 && isHex(string(h)) }

func isHex(text string) bool { return strings.Trim(text, "0123456789abcdef") == "" }

func (h Hash) raw() plumbing.Hash { return plumbing.NewHash(string(h)) }

func newHasher(kind plumbing.ObjectType, size int64) hash.Hash {
	hasher := sha1.New()
	fmt.Fprintf(hasher, "%s %d\x00", kind, size)
	return hasher
}

func sum(hasher hash.Hash) Hash { return Hash(hex.EncodeToString(hasher.Sum(nil))) }

// HashBlob gives the name that size bytes of content have as a blob, and stores nothing.
func HashBlob(content io.Reader, size int64) (Hash, error) {
	hasher := newHasher(plumbing.BlobObject, size)
	_, err := io.CopyN(hasher, content, size)
	return sum(hasher), err
}

// ReadBlob gives a file's content. For one of unknown size, see BlobSize and CopyBlob.
func (r *Repo) ReadBlob(h Hash) ([]byte, error) { return r.read(plumbing.BlobObject, h) }

// EachBlob is ReadBlob for many files, in order, and much faster. use must not call back into the repository.
func (r *Repo) EachBlob(hashes []Hash, use func([]byte) error) error {
	return r.readEach(plumbing.BlobObject, hashes, use)
}

// CopyBlob streams a file's content in bounded memory. The writer must not call back into the repository.
func (r *Repo) CopyBlob(w io.Writer, h Hash) error {
	return r.stream(plumbing.BlobObject, h, func(content io.Reader, size int64) error {
		_, err := io.CopyN(w, content, size)
		return err
	})
}

// BlobSize gives a file's size without reading it.
func (r *Repo) BlobSize(h Hash) (int64, error) {
	o := r.staging.get(h)
	if o != nil {
		return o.size, nil
	}
	info, err := r.objectInfo(string(h))
	return info.size, err
}

// read gives an object's whole content, which is the caller's to change.
func (r *Repo) read(kind plumbing.ObjectType, h Hash) (data []byte, err error) {
	err = r.readEach(kind, []Hash{h}, func(content []byte) error {
		data = content
		return nil
	})
	return data, err
}

func (r *Repo) readEach(kind plumbing.ObjectType, hashes []Hash, use func([]byte) error) error {
	return r.streamEach(kind, hashes, func(info objectInfo, content io.Reader) error {
		data := make([]byte, info.size)
		if _, err := io.ReadFull(content, data); err != nil {
			return err
		}
		if !info.inMemory {
			r.cacheContent(kind, info.hash, data)
		}
		return use(data)
	})
}

func (r *Repo) stream(kind plumbing.ObjectType, h Hash, use func(content io.Reader, size int64) error) error {
	return r.streamEach(kind, []Hash{h}, func(info objectInfo, content io.Reader) error {
		return use(content, info.size)
	})
}

// streamEach passes objects to use in order. It looks among the new and the recent ones, and asks git for the
// rest, since git knows about alternates, partial clones and a repack in progress.
func (r *Repo) streamEach(kind plumbing.ObjectType, hashes []Hash, use func(objectInfo, io.Reader) error) error {
	useIfKind := func(info objectInfo, content io.Reader) error {
		if info.kind != kind {
			return fact.Error("{1} is a {2}, not a {3}", info.hash.Short(), info.kind, kind)
		}
		return use(info, content)
	}
	next := 0 // the first that is still to be passed on
	for i, h := range hashes {
		if !h.Valid() {
			return fact.Error("{1} is not a hash: {2}", fact.Quoted(h), ErrMissing)
		}
		info, content := r.fromMemory(kind, h)
		if content == nil {
			continue
		}
		if err := r.objectContents(hashes[next:i], useIfKind); err != nil {
			return err
		}
		if err := useIfKind(info, content); err != nil {
			return err
		}
		next = i + 1
	}
	return r.objectContents(hashes[next:], useIfKind)
}

// fromMemory gives no content for an object that only git has.
func (r *Repo) fromMemory(kind plumbing.ObjectType, h Hash) (objectInfo, io.Reader) {
	o := r.staging.get(h)
	if o != nil {
		return objectInfo{hash: h, kind: o.kind, size: o.size, inMemory: true}, o.open()
	}
	c := r.fromCache(kind, h)
	if c == nil || kind == plumbing.TreeObject {
		return objectInfo{}, nil
	}
	return objectInfo{hash: h, kind: kind, size: int64(len(c.data)), inMemory: true}, bytes.NewReader(c.data)
}
