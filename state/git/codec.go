package git

import (
	"crypto"
	"crypto/sha1"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/hash"
	"github.com/go-git/go-git/v5/plumbing/storer"
)

// go-git's codecs use SHA-1 here only for the checksum at the end of a file. Its default, which detects
// collisions, is several times slower and adds nothing to a checksum.
func init() {
	_ = hash.RegisterHash(crypto.SHA1, sha1.New) // fails only for an algorithm that git does not use
}

// codecObject shows an object to go-git's codecs. Unlike go-git's MemoryObject, it does not copy
// the content or hash it again, and the content may be on disk.
type codecObject struct {
	plumbing.EncodedObject // nil: reading needs only the methods below
	object                 *staged
}

func (o codecObject) Hash() plumbing.Hash            { return o.object.hash.raw() }
func (o codecObject) Type() plumbing.ObjectType      { return o.object.kind }
func (o codecObject) Size() int64                    { return o.object.size }
func (o codecObject) Reader() (io.ReadCloser, error) { return io.NopCloser(o.object.open()), nil }

// forDecoding wraps the content of an object that was just read.
func forDecoding(kind plumbing.ObjectType, h Hash, data []byte) codecObject {
	return codecObject{object: &staged{hash: h, kind: kind, size: int64(len(data)), data: data}}
}

// codecStore is where go-git's pack encoder looks objects up.
type codecStore struct {
	storer.EncodedObjectStorer // nil: the encoder needs only the method below
	objects                    map[plumbing.Hash]*staged
}

func (s codecStore) EncodedObject(_ plumbing.ObjectType, h plumbing.Hash) (plumbing.EncodedObject, error) {
	return codecObject{object: s.objects[h]}, nil
}

// encodable is one of go-git's trees or commits.
type encodable interface {
	Encode(plumbing.EncodedObject) error
}

// stageEncoded stages a tree or commit, with the objects that it names.
func (r *Repo) stageEncoded(value encodable, links []Hash) (Hash, error) {
	var encoded plumbing.MemoryObject
	if err := value.Encode(&encoded); err != nil {
		return "", err
	}
	content, err := encoded.Reader()
	if err != nil {
		return "", err
	}
	data := make([]byte, encoded.Size())
	if _, err := io.ReadFull(content, data); err != nil {
		return "", err
	}
	return r.stage(encoded.Type(), data, links), nil
}
