package git

import (
	"context"
	"strings"
	"sync"
	"time"
)

// settings is git's configuration, read once because every read costs a process.
type settings struct {
	mu     sync.Mutex
	byKey  map[string]string
	loaded time.Time
}

func (s *settings) values() map[string]string {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byKey
}

// Refresh reads git's settings again unless it just did. A process that lives long calls it before each job.
func (r *Repo) Refresh() {
	r.config.mu.Lock()
	defer r.config.mu.Unlock()
	if time.Since(r.config.loaded) <= time.Second {
		return
	}
	values := readConfig(r.Root)
	if len(values) > 0 {
		r.config.byKey, r.config.loaded = values, time.Now()
	}
}

func readConfig(dir string) map[string]string {
	// A broken configuration also fails the next git command, which reports it.
	out, _ := (&Repo{}).exec(context.Background(), call{dir: dir}, "config", "-z", "--list")
	config := map[string]string{}
	for _, record := range splitZ(out) {
		key, value, hasValue := strings.Cut(record, "\n")
		if !hasValue {
			value = "true"
		}
		config[key] = value
	}
	return config
}

// Config gives a git setting as it was at Open or Refresh. Section and name are in lower case.
func (r *Repo) Config(key string) string { return r.config.values()[key] }

// Enabled reads a boolean git setting.
func (r *Repo) Enabled(key string, unset bool) bool {
	value, ok := r.config.values()[key]
	if !ok {
		return unset
	}
	switch strings.ToLower(value) {
	case "", "false", "no", "off", "0":
		return false
	}
	return true
}
