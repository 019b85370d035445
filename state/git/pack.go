package git

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// tempPrefix is not git's "tmp_", because `git prune` deletes those while they are being written.
const tempPrefix = "autosure-tmp-"

func (r *Repo) packDir() string { return filepath.Join(r.objectsDir(), "pack") }

// pendingPack is a pack and its index under temporary names, where git does not look.
type pendingPack struct {
	pack, index *os.File
	base        string // the path that both will have, without the extension
	installed   bool
}

// newPack writes objects into dir. The caller must close the result.
func newPack(dir string, objects []*staged) (*pendingPack, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	pack, packErr := os.CreateTemp(dir, tempPrefix)
	index, indexErr := os.CreateTemp(dir, tempPrefix)
	p := &pendingPack{pack: pack, index: index}
	err := errors.Join(packErr, indexErr)
	if err == nil {
		err = p.encode(dir, objects)
	}
	if err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func (p *pendingPack) encode(dir string, objects []*staged) error {
	store := codecStore{objects: make(map[plumbing.Hash]*staged, len(objects))}
	hashes := make([]plumbing.Hash, len(objects))
	for i, o := range objects {
		hashes[i] = o.hash.raw()
		store.objects[hashes[i]] = o
	}
	const noDeltas = 0 // upkeep finds them later, across many packs
	out := bufio.NewWriterSize(p.pack, 32<<10)
	checksum, err := packfile.NewEncoder(out, store, false).Encode(hashes, noDeltas)
	if err := errors.Join(err, out.Flush()); err != nil {
		return err
	}
	p.base = filepath.Join(dir, "pack-"+checksum.String())

	index, err := indexPack(p.pack, hashes, checksum)
	if err != nil {
		return err
	}
	out.Reset(p.index)
	_, err = idxfile.NewEncoder(out).Encode(index)
	return errors.Join(err, out.Flush(), p.pack.Chmod(0o444), p.index.Chmod(0o444))
}

// indexPack finds where each object lies in a pack that holds them in the order of hashes.
func indexPack(pack io.ReadSeeker, hashes []plumbing.Hash, checksum plumbing.Hash) (*idxfile.MemoryIndex, error) {
	if _, err := pack.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	var index idxfile.Writer
	scanner := packfile.NewScanner(pack)
	for _, h := range hashes {
		header, err := scanner.NextObjectHeader()
		if err != nil {
			return nil, err
		}
		_, crc, err := scanner.NextObject(io.Discard)
		if err != nil {
			return nil, err
		}
		index.Add(h, uint64(header.Offset), crc)
	}
	if err := index.OnFooter(checksum); err != nil {
		return nil, err
	}
	return index.Index()
}

// sync waits until both files are on disk. Asked together, a file system can do them in one step.
func (p *pendingPack) sync() error {
	indexSynced := make(chan error)
	go func() { indexSynced <- p.index.Sync() }()
	return errors.Join(p.pack.Sync(), <-indexSynced)
}

// keep makes the .keep file that stops git from deleting the pack, and gives its path; "" if there was one already.
// As a second name for the pack, this file can be told from anyone else's.
func (p *pendingPack) keep() string {
	path := p.base + ".keep"
	if makeMarker(path, p.pack.Name()) != nil {
		return ""
	}
	return path
}

// install gives both files their names. Git sees a pack only once its index is there, so that comes last.
func (p *pendingPack) install() error {
	if err := os.Rename(p.pack.Name(), p.base+".pack"); err != nil {
		return err
	}
	err := os.Rename(p.index.Name(), p.base+".idx")
	p.installed = err == nil
	return err
}

// close also removes the files unless they were installed.
func (p *pendingPack) close() {
	for _, file := range []*os.File{p.pack, p.index} {
		if file == nil {
			continue
		}
		file.Close()
		if !p.installed {
			os.Remove(file.Name())
		}
	}
}
