package git

import (
	"bufio"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"hash/adler32"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
)

const (
	// tempPrefix is not git's "tmp_", because `git prune` deletes those while they are being written.
	tempPrefix = "autosure-tmp-"
	// Below this size, setting up a compressor costs more than it saves until Maintain merges the pack.
	worthCompressing = 16 << 10
)

func (r *Repo) packDir() string { return filepath.Join(r.objectsDir(), "pack") }

func cannotStore(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot store git objects; check that the repository is writable and its disk has room: %w", err)
}

// writePack stores objects in dir and, if durable, gives the .keep file that guards them.
// Git sees a pack only
// once its index is there, so that comes last, when the data of both is on disk.
func writePack(dir string, objects []*staged, durable bool) (guard string, err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	var files [2]*os.File
	for i := range files {
		if files[i], err = os.CreateTemp(dir, tempPrefix); err != nil {
			return "", err
		}
		defer func() {
			if files[i].Close(); err != nil {
				os.Remove(files[i].Name())
			}
		}()
	}
	pack, index := files[0], files[1]
	name, err := encodePack(pack, index, objects)
	if err = errors.Join(err, pack.Chmod(0o444), index.Chmod(0o444)); err != nil {
		return "", err
	}
	base := filepath.Join(dir, "pack-"+name.String())
	if durable {
		synced := make(chan error)
		go func() { synced <- index.Sync() }()
		if err := errors.Join(pack.Sync(), <-synced); err != nil {
			return "", err
		}
		guard = base + ".keep"
		placeGuard(pack.Name(), guard)
	}
	if err := os.Rename(pack.Name(), base+".pack"); err != nil {
		return guard, err
	}
	if err = os.Rename(index.Name(), base+".idx"); err == nil && durable {
		syncNames(dir)
	}
	return guard, err
}

// placeGuard prefers a second name for the pack: that costs no inode, and tells this guard from anyone else's.
func placeGuard(pack, guard string) {
	if os.Link(pack, guard) != nil {
		if file, err := os.OpenFile(guard, os.O_CREATE|os.O_EXCL, 0o444); err == nil {
			file.Close()
		}
	}
}

// syncNames makes a folder's entries durable, on the file systems that can be asked to.
func syncNames(dir string) {
	if folder, err := os.Open(dir); err == nil {
		_ = folder.Sync()
		folder.Close()
	}
}

// packWriter tracks what the index needs to know about the bytes written so far.
type packWriter struct {
	out    *bufio.Writer
	sum    hash.Hash
	crc    uint32
	offset uint64
	zlib   *zlib.Writer
}

func (w *packWriter) Write(p []byte) (int, error) {
	w.sum.Write(p)
	w.crc = crc32.Update(w.crc, crc32.IEEETable, p)
	w.offset += uint64(len(p))
	return w.out.Write(p)
}

func encodePack(pack, index io.Writer, objects []*staged) (name plumbing.Hash, err error) {
	w := &packWriter{out: bufio.NewWriterSize(pack, 32<<10), sum: sha1.New()}
	var entries idxfile.Writer
	_ = entries.OnHeader(uint32(len(objects)))
	_, _ = w.Write(binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(objects)))) // Flush reports errors
	for _, o := range objects {
		start := w.offset
		w.crc = 0
		if err := w.object(o); err != nil {
			return name, err
		}
		entries.Add(o.hash.raw(), start, w.crc)
	}
	w.sum.Sum(name[:0])
	_, _ = w.out.Write(name[:])
	if err := errors.Join(w.out.Flush(), entries.OnFooter(name)); err != nil {
		return name, err
	}
	table, err := entries.Index()
	if err != nil {
		return name, err
	}
	w.out.Reset(index)
	_, err = idxfile.NewEncoder(w.out).Encode(table)
	return name, errors.Join(err, w.out.Flush())
}

func (w *packWriter) object(o *staged) error {
	head := []byte{byte(o.kind)<<4 | byte(o.size&15)}
	if rest := uint64(o.size >> 4); rest > 0 {
		head = binary.AppendUvarint([]byte{head[0] | 0x80}, rest)
	}
	if o.spool == nil && o.size < worthCompressing {
		_, err := w.Write(appendStored(head, o.data))
		return err
	}
	_, _ = w.Write(head)
	if w.zlib == nil {
		w.zlib, _ = zlib.NewWriterLevel(w, zlib.BestSpeed)
	}
	w.zlib.Reset(w)
	_, err := io.Copy(w.zlib, o.open())
	return errors.Join(err, w.zlib.Close())
}

// appendStored adds data as a zlib stream of one uncompressed block.
func appendStored(out, data []byte) []byte {
	out = append(out, 0x78, 0x01, 0x01)
	out = binary.LittleEndian.AppendUint16(out, uint16(len(data)))
	out = binary.LittleEndian.AppendUint16(out, ^uint16(len(data)))
	return binary.BigEndian.AppendUint32(append(out, data...), adler32.Checksum(data))
}
