package git

import (
	"crypto/sha1"
	"encoding/binary"
	"encoding/hex"
	"os"
	"slices"
	"strings"
)

// Stamp is what a file's status says about whether it has changed. Times are in nanoseconds.
type Stamp struct {
	Changed, Modified, Size int64
	Inode                   uint64
	Mode                    uint32
}

// IndexEntry is a file in an index. Without a Stamp, git compares the file's content.
type IndexEntry struct {
	File
	Stamp Stamp
}

// IndexWriter builds an index file. It runs before every turn on every path of the
// repository, so unlike go-git's encoder it uses no reflection and reuses its buffer.
type IndexWriter struct {
	data     []byte
	count    uint32
	uid, gid uint32
}

// Reset starts a new index.
func (w *IndexWriter) Reset() {
	w.data = append(w.data[:0], "DIRC\x00\x00\x00\x02\x00\x00\x00\x00"...)
	w.count, w.uid, w.gid = 0, uint32(os.Getuid()), uint32(os.Getgid())
}

// Add appends the entry for folder+name. Paths must come in byte order.
func (w *IndexWriter) Add(folder, name string, mode Mode, hash Hash, s Stamp) {
	var head [62]byte
	for i, field := range [...]uint32{uint32(s.Changed / 1e9), uint32(s.Changed % 1e9), uint32(s.Modified / 1e9), uint32(s.Modified % 1e9),
		0, uint32(s.Inode), uint32(mode), w.uid, w.gid, uint32(s.Size)} {
		binary.BigEndian.PutUint32(head[4*i:], field)
	}
	var digits [40]byte
	copy(digits[:], hash)
	_, _ = hex.Decode(head[40:60], digits[:])
	length := len(folder) + len(name)
	binary.BigEndian.PutUint16(head[60:], uint16(min(length, 0xfff)))
	w.data = append(append(append(w.data, head[:]...), folder...), name...)
	w.data = append(w.data, "\x00\x00\x00\x00\x00\x00\x00\x00"[(len(head)+length)%8:]...)
	w.count++
}

// Bytes finishes the index. The result is valid until Reset.
func (w *IndexWriter) Bytes() []byte {
	binary.BigEndian.PutUint32(w.data[8:], w.count)
	checksum := sha1.Sum(w.data)
	w.data = append(w.data, checksum[:]...)
	return w.data
}

// EncodeIndex gives the index file that holds entries, which it sorts.
func EncodeIndex(entries []IndexEntry) []byte {
	slices.SortFunc(entries, func(a, b IndexEntry) int { return strings.Compare(a.Path, b.Path) })
	var w IndexWriter
	w.Reset()
	for _, e := range entries {
		w.Add("", e.Path, e.Mode, e.Hash, e.Stamp)
	}
	return w.Bytes()
}
