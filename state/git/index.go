package git

import (
	"bytes"
	"crypto/sha1"
	"encoding/binary"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/index"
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

// EncodeIndex gives the index file that holds entries.
func EncodeIndex(entries []IndexEntry) ([]byte, error) {
	uid, gid := uint32(os.Getuid()), uint32(os.Getgid())
	file := index.Index{Version: 2, Entries: make([]*index.Entry, len(entries))}
	for i, e := range entries {
		file.Entries[i] = &index.Entry{
			Name: e.Path, Mode: filemode.FileMode(e.Mode), Hash: e.Hash.raw(),
			// The format has no times before 1970. Git compares such a file's content.
			CreatedAt: time.Unix(0, max(0, e.Stamp.Changed)), ModifiedAt: time.Unix(0, max(0, e.Stamp.Modified)),
			Inode: uint32(e.Stamp.Inode), Size: uint32(e.Stamp.Size), UID: uid, GID: gid,
		}
	}
	var out bytes.Buffer
	err := index.NewEncoder(&out).Encode(&file)
	return out.Bytes(), err
}

// An index file is a header that ends in the number of entries, the entries, and a checksum.
const (
	indexCountAt    = 8
	indexHeaderSize = 12
)

// JoinIndexes appends to buffer[:0] the index file that holds the entries of several, which EncodeIndex made.
// Each part's paths must sort before the next one's. In version 2 an entry does not depend on its neighbours,
// so a caller that keeps the parts encodes only those that change.
func JoinIndexes(buffer []byte, parts [][]byte) ([]byte, error) {
	if len(parts) == 0 {
		return EncodeIndex(nil)
	}
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	joined := append(slices.Grow(buffer[:0], size), parts[0][:indexHeaderSize]...)
	var count uint32
	for _, part := range parts {
		count += binary.BigEndian.Uint32(part[indexCountAt:])
		joined = append(joined, part[indexHeaderSize:len(part)-sha1.Size]...)
	}
	binary.BigEndian.PutUint32(joined[indexCountAt:], count)
	checksum := sha1.Sum(joined)
	return append(joined, checksum[:]...), nil
}

// parseIndexListing reads the output of `git ls-files -z --stage`, whose records are "MODE HASH STAGE\tPATH".
func parseIndexListing(out []byte) []File {
	var files []File
	for _, record := range splitZ(out) {
		fields, path, _ := strings.Cut(record, "\t")
		digits, rest, _ := strings.Cut(fields, " ")
		hash, _, _ := strings.Cut(rest, " ")
		mode, _ := strconv.ParseUint(digits, 8, 32)
		files = append(files, File{Path: path, Mode: Mode(mode), Hash: Hash(hash)})
	}
	return files
}
