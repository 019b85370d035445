package history

import (
	"encoding/json"
	"path"
	"sync"
	"time"

	"github.com/autosure/autosure/state/git"
)

// Cache keeps what a model has said about history in Ref, so that forgetting the history forgets that too.
// Each entry is committed as it is put, and so survives an interruption. Goroutines may share a Cache.
type Cache struct {
	mu   sync.Mutex
	repo *git.Repo
}

// NewCache gives the cache of a repository.
func NewCache(repo *git.Repo) *Cache { return &Cache{repo: repo} }

// Put stores a value under a slash-separated name.
func Put[T any](c *Cache, name string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	s, err := openStore(c.repo)
	if err != nil {
		return err
	}
	s.tree, err = c.repo.EditTree(s.tree, []git.Edit{{Path: name, Data: data}})
	if err != nil {
		return err
	}
	return s.publish("Keep a model's answer\n")
}

// Get gives a stored value, and the zero value if there is none.
func Get[T any](c *Cache, name string) (T, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s, err := openStore(c.repo)
	if err != nil {
		return *new(T), err
	}
	return readJSON[T](s, name)
}

// Dated gives a name under which Since finds an entry about history up to that time.
func Dated(folder string, newest time.Time, name string) string {
	return path.Join(folder, day(newest), name)
}

// Since gives a folder's dated entries from that day on.
func Since[T any](c *Cache, folder string, since time.Time) ([]T, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s, err := openStore(c.repo)
	if err != nil {
		return nil, err
	}
	days, err := s.list(folder)
	if err != nil {
		return nil, err
	}
	var values []T
	for _, d := range days {
		if d < day(since) {
			continue
		}
		names, err := s.list(path.Join(folder, d))
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			value, err := readJSON[T](s, path.Join(folder, d, name))
			if err != nil {
				return nil, err
			}
			values = append(values, value)
		}
	}
	return values, nil
}
