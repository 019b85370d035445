package git

import (
	"github.com/go-git/go-git/v5/plumbing"
)

const (
	// largestCached keeps one large file from pushing everything else out of the cache.
	largestCached = 64 << 10
	// The memory that the cache's own records take, beside the content.
	cachedOverhead, treeEntryOverhead = 256, 96
)

// cached is an object in the repository's cache of recent ones. Its slices are shared, and never changed.
type cached struct {
	plumbing.EncodedObject // nil: the cache needs only the methods below
	hash                   plumbing.Hash
	kind                   plumbing.ObjectType
	data                   []byte  // of a blob or commit
	entries                []Entry // of a tree, which is read too often to decode each time
}

func (c *cached) Hash() plumbing.Hash { return c.hash }

func (c *cached) Size() int64 {
	return int64(cachedOverhead + len(c.data) + treeEntryOverhead*len(c.entries))
}

// fromCache gives nil unless the cache holds h as an object of that kind.
func (r *Repo) fromCache(kind plumbing.ObjectType, h Hash) *cached {
	if !h.Valid() {
		return nil
	}
	found, _ := r.cache.Get(h.raw())
	if c, ok := found.(*cached); ok && c.kind == kind {
		return c
	}
	return nil
}

// cacheContent keeps a copy of a small blob or commit.
func (r *Repo) cacheContent(kind plumbing.ObjectType, h Hash, data []byte) {
	if kind != plumbing.TreeObject && len(data) <= largestCached {
		r.cache.Put(&cached{hash: h.raw(), kind: kind, data: append([]byte(nil), data...)})
	}
}

func (r *Repo) cacheTree(h Hash, entries []Entry) {
	r.cache.Put(&cached{hash: h.raw(), kind: plumbing.TreeObject, entries: entries})
}
