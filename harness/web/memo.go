package web

import "sync"

// memo keeps the latest result of slow work, until it is asked for another key.
type memo[K comparable, V any] struct {
	mu    sync.Mutex
	known bool
	key   K
	value V
}

func (m *memo[K, V]) get(key K, work func() (V, error)) (V, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.known && m.key == key {
		return m.value, nil
	}
	value, err := work()
	m.known, m.key, m.value = err == nil, key, value
	return value, err
}
