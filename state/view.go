package state

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// View is the journal at one commit. Its paths are relative to Folder.
type View struct {
	repo *git.Repo
	// Commit and Tree are empty while there is no journal.
	Commit, Tree git.Hash
}

// Read gives a file, or fs.ErrNotExist.
func (v View) Read(name string) ([]byte, error) {
	if v.Tree == "" {
		return nil, fs.ErrNotExist
	}
	return v.repo.ReadFile(v.Tree, Folder+name)
}

// List gives a folder's entries in order. A missing folder is empty.
func (v View) List(dir string) ([]git.Entry, error) {
	if v.Tree == "" {
		return nil, nil
	}
	entries, err := v.repo.ReadDir(v.Tree, Folder+dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

// Load decodes one record, or gives fs.ErrNotExist.
func Load[T any](v View, name string) (record T, err error) {
	data, err := v.Read(name)
	if err != nil {
		return record, err
	}
	return decode[T](name, data)
}

// loadOrZero is Load for a record whose absence means its zero value.
func loadOrZero[T any](v View, name string) (T, error) {
	record, err := Load[T](v, name)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return record, err
}

func decode[T any](name string, data []byte) (record T, err error) {
	if err := toml.Unmarshal(data, &record); err != nil {
		return record, fact.Error("the journal's {1}{2} is damaged ({3}); find the commit with: "+
			"git log autosure/state -- {1}{2}", Folder, name, err) //fact:verbatim a path
	}
	return record, nil
}

// Shard spreads keys over 256 folders, so that no folder grows with the whole history.
func Shard(key string) string {
	sum := sha256.Sum256([]byte(key))
	return fmt.Sprintf("%02x", sum[0])
}

// numbered is the path of the nth record below dir. No folder holds more than a hundred of the first million.
func numbered(dir string, n int) string {
	return fmt.Sprintf("%s/%02d/%02d/%06d.toml", dir, n/10000, n/100%100, n)
}

// loadRange gives the numbered records from first to last that exist, in order.
func loadRange[T any](v View, dir string, first, last int) ([]T, error) {
	var records []T
	for n := max(first, 1); n <= last; n += 100 - n%100 {
		folder := path.Dir(numbered(dir, n))
		entries, err := v.List(folder)
		if err != nil {
			return nil, err
		}
		lowest, highest := numbered(dir, n), numbered(dir, min(last, n+99-n%100))
		var names []string
		var hashes []git.Hash
		for _, entry := range entries {
			name := folder + "/" + entry.Name
			if lowest <= name && name <= highest {
				names, hashes = append(names, name), append(hashes, entry.Hash)
			}
		}
		records = slices.Grow(records, len(hashes))
		err = v.repo.EachBlob(hashes, func(data []byte) error {
			record, err := decode[T](names[0], data)
			records, names = append(records, record), names[1:]
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return records, nil
}
