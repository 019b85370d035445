package git

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os/exec"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// Hash names an object with 40 hexadecimal digits. "" stands for none.
type Hash string

// EmptyTree is the tree with no entries.
const EmptyTree Hash = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

// ErrMissing reports that the repository does not hold an object.
var ErrMissing = errors.New("no such object")

// Short gives the abbreviation that messages use.
func (h Hash) Short() string { return string(h[:min(len(h), 8)]) }

// Valid reports whether h is a whole hash, and so safe to hand to git.
func (h Hash) Valid() bool { return len(h) == 40 && strings.Trim(string(h), "0123456789abcdef") == "" }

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

// CopyBlob streams a file's content in bounded memory. The writer must not call back into the repository.
func (r *Repo) CopyBlob(w io.Writer, h Hash) error {
	return r.stream(plumbing.BlobObject, h, func(content io.Reader, size int64) error {
		_, err := io.CopyN(w, content, size)
		return err
	})
}

// BlobSize gives a file's size without reading it.
func (r *Repo) BlobSize(h Hash) (int64, error) {
	if o := r.staging.get(h); o != nil {
		return o.size, nil
	}
	head, err := r.catFile(string(h), nil)
	return head.size, err
}

func (r *Repo) read(kind plumbing.ObjectType, h Hash) (data []byte, err error) {
	fresh := false
	err = r.stream(kind, h, func(content io.Reader, size int64) error {
		_, fresh = content.(*io.LimitedReader)
		data = make([]byte, size)
		_, err := io.ReadFull(content, data)
		return err
	})
	if err == nil && fresh {
		r.remember(kind, h, data)
	}
	return data, err
}

// stream looks among the new objects, then the recent ones, and only then asks git,
// which knows about alternates, partial clones and a repack in progress.
func (r *Repo) stream(kind plumbing.ObjectType, h Hash, use func(content io.Reader, size int64) error) error {
	if !h.Valid() {
		return fmt.Errorf("%q is not a hash: %w", h, ErrMissing)
	}
	checked := func(found plumbing.ObjectType, content io.Reader, size int64) error {
		if found != kind {
			return fmt.Errorf("%s is a %s, not a %s", h.Short(), found, kind)
		}
		return use(content, size)
	}
	if o := r.staging.get(h); o != nil {
		return checked(o.kind, o.open(), o.size)
	}
	if o, ok := r.cache.Get(h.raw()); ok {
		c := o.(*cached)
		return checked(c.kind, bytes.NewReader(c.data), int64(len(c.data)))
	}
	_, err := r.catFile(string(h), checked)
	return err
}

// cached is an entry of the object cache, which asks only for its hash and size.
type cached struct {
	plumbing.EncodedObject
	hash plumbing.Hash
	kind plumbing.ObjectType
	data []byte
}

func (c *cached) Hash() plumbing.Hash { return c.hash }
func (c *cached) Size() int64         { return int64(len(c.data)) + 256 } // with the cost of the entry itself

func (r *Repo) remember(kind plumbing.ObjectType, h Hash, data []byte) {
	if len(data) <= 64<<10 || kind == plumbing.TreeObject {
		r.cache.Put(&cached{hash: h.raw(), kind: kind, data: bytes.Clone(data)})
	}
}

type header struct {
	hash Hash
	size int64
}

// catFile looks up a revision, and passes its content to use unless that is nil.
func (r *Repo) catFile(rev string, use func(plumbing.ObjectType, io.Reader, int64) error) (head header, err error) {
	if rev == "" || strings.ContainsAny(rev, "\r\n\x00") {
		return head, fmt.Errorf("%q: %w", rev, ErrMissing)
	}
	request := "contents "
	if use == nil {
		request = "info "
	}
	launch := func() *exec.Cmd {
		return r.command(context.Background(), call{config: []string{"core.deltaBaseCacheLimit=16m", "core.bigFileThreshold=8m"}}, "cat-file", "--batch-command")
	}
	var answer error
	err = r.reader.ask("cat-file", launch, request+rev+"\n", func(out *bufio.Reader) error {
		line, err := out.ReadString('\n')
		if err != nil {
			return err
		}
		fields := strings.Fields(line)
		if head.size, err = strconv.ParseInt(fields[len(fields)-1], 10, 64); err != nil || len(fields) != 3 {
			answer = fmt.Errorf("%s: %w", rev, ErrMissing)
			return nil
		}
		if head.hash = Hash(fields[0]); use == nil {
			return nil
		}
		kind, _ := plumbing.ParseObjectType(fields[1])
		content := &io.LimitedReader{R: out, N: head.size}
		answer = use(kind, content, head.size)
		_, err = out.Discard(int(content.N) + 1)
		return err
	})
	return head, errors.Join(err, answer)
}
