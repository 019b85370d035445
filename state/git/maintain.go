package git

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	mergeAt     = 40      // small packs; git starts a gc of its own at 50
	overdueAt   = 46      // UpdateRefs merges them itself, for processes that run no rounds
	settledSize = 4 << 20 // a pack this large is left to git, so a merge never grows with history
	repackSize  = 256 << 10
)

type packFile struct {
	base string // the path without its extension
	size int64
}

// Maintain merges the small packs that UpdateRefs leaves, when there are enough of them.
// Otherwise it costs one folder listing.
func (r *Repo) Maintain(ctx context.Context) error { return r.maintain(ctx, mergeAt) }

func (r *Repo) maintain(ctx context.Context, due int) error {
	names := listNames(r.packDir())
	if len(names) < 2*due || len(r.smallPacks(names)) < due || r.collecting() {
		return nil
	}
	lock := flock.New(filepath.Join(r.CommonDir, "autosure-packs.flock"))
	if held, err := lock.TryLock(); !held {
		return err
	}
	defer lock.Close()
	clearLeftovers(r.packDir())
	clearLeftovers(r.CommonDir)
	packs := pickMerge(r.smallPacks(listNames(r.packDir())))
	if len(packs) < 2 {
		return nil
	}
	if err := r.merge(ctx, packs); err != nil && !r.collecting() && !slices.ContainsFunc(packs, packFile.gone) {
		return fmt.Errorf("cannot merge small packs; `git gc` does the same job: %w", err)
	}
	r.reader.stop()
	r.updater.stop()
	if unclaimed := r.staging.olderThan(time.Minute); len(unclaimed) > 1000 {
		return r.unload(unclaimed)
	}
	return nil
}

func listNames(dir string) []string {
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(-1)
	return names
}

func (p packFile) gone() bool {
	_, err := os.Stat(p.base + ".pack")
	return err != nil
}

// collecting reports whether `git gc` seems to run. It would fail if packs vanished under it.
func (r *Repo) collecting() bool {
	info, err := os.Stat(filepath.Join(r.CommonDir, "gc.pid"))
	return err == nil && time.Since(info.ModTime()) < time.Hour
}

// smallPacks lists the small packs that have no special role and are in no multi-pack index.
func (r *Repo) smallPacks(names []string) (packs []packFile) {
	var indexed time.Time
	special := map[string]bool{}
	for _, name := range names {
		if ext := filepath.Ext(name); ext != ".pack" && ext != ".idx" && ext != ".rev" {
			special[strings.TrimSuffix(name, ext)] = true
		}
		if strings.HasPrefix(name, "multi-pack-index") {
			if info, err := os.Stat(filepath.Join(r.packDir(), name)); err == nil && info.ModTime().After(indexed) {
				indexed = info.ModTime()
			}
		}
	}
	for _, name := range names {
		if name, ok := strings.CutSuffix(name, ".idx"); ok && strings.HasPrefix(name, "pack-") && !special[name] {
			base := filepath.Join(r.packDir(), name)
			if info, err := os.Stat(base + ".pack"); err == nil && info.Size() < settledSize && info.ModTime().After(indexed) {
				packs = append(packs, packFile{base, info.Size()})
			}
		}
	}
	return packs
}

// pickMerge takes the smallest packs up to the first that outweighs all before it,
// so that each object is rewritten only a few times.
func pickMerge(packs []packFile) []packFile {
	slices.SortFunc(packs, func(a, b packFile) int { return cmp.Compare(a.size, b.size) })
	var total int64
	for i, pack := range packs {
		if i >= len(packs)/2 && (pack.size > total/2 || total > 8*settledSize) {
			return packs[:i]
		}
		total += pack.size
	}
	return packs
}

func (r *Repo) merge(ctx context.Context, packs []packFile) error {
	var objects bytes.Buffer
	var total int64
	for _, pack := range packs {
		if err := listObjects(&objects, pack); err != nil {
			return err
		}
		total += pack.size
	}
	// New packs are not compressed, so their bytes are reused only where older packs far outweigh them.
	reuse := "--no-reuse-object"
	if total > repackSize {
		reuse = "--reuse-object"
	}
	settings := []string{"core.fsync=pack,pack-metadata", "pack.writeReverseIndex=false", "pack.packSizeLimit=0", "pack.indexVersion=2"}
	out, err := r.exec(ctx, call{stdin: &objects, config: settings}, "pack-objects", "-q", "--delta-base-offset",
		reuse, "--threads=1", "--window=10", filepath.Join(r.packDir(), "pack"))
	if err != nil || r.collecting() {
		return err
	}
	syncNames(r.packDir())
	for _, pack := range packs {
		if _, err := os.Stat(pack.base + ".keep"); err != nil && !bytes.Contains(out, []byte(strings.TrimPrefix(filepath.Base(pack.base), "pack-"))) {
			for _, ext := range []string{".idx", ".pack", ".rev"} {
				os.Remove(pack.base + ext)
			}
		}
	}
	return nil
}

// listObjects reads only the names in a version 2 index, which follow its header and fan-out table.
func listObjects(list *bytes.Buffer, pack packFile) error {
	const names = 8 + 256*4
	index, err := os.ReadFile(pack.base + ".idx")
	if err != nil {
		return err
	}
	if len(index) < names || string(index[:8]) != "\xfftOc\x00\x00\x00\x02" || len(index) < names+20*int(binary.BigEndian.Uint32(index[names-4:])) {
		return fmt.Errorf("%s.idx is damaged or in an old format", pack.base)
	}
	for name := range slices.Chunk(index[names:][:20*binary.BigEndian.Uint32(index[names-4:])], 20) {
		list.Write(append(hex.AppendEncode(list.AvailableBuffer(), name), '\n'))
	}
	return nil
}

// clearLeftovers removes the temporary files and guards of an autosure that was killed.
func clearLeftovers(dir string) {
	for _, name := range listNames(dir) {
		path, temporary := filepath.Join(dir, name), strings.HasPrefix(name, tempPrefix)
		if !temporary && !strings.HasSuffix(name, ".keep") {
			continue
		}
		info, err := os.Stat(path)
		if err != nil || time.Since(info.ModTime()) < time.Hour {
			continue
		}
		if pack, err := os.Stat(strings.TrimSuffix(path, ".keep") + ".pack"); temporary || err == nil && os.SameFile(info, pack) {
			os.RemoveAll(path)
		}
	}
}

// readText gives a small file's content, or "" if it cannot be read.
func readText(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}
