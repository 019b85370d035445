package web

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/autosure/autosure/state"
)

// receiptStore keeps the receipts that a person has yet to see for the next autosure ui, a private file each.
// They only feed the page, so a command goes on although its receipt cannot be stored.
type receiptStore struct{ home state.Home }

const receiptsDir = "sent"

func (s receiptStore) path(name string) string {
	return filepath.Join(s.home.Dir, receiptsDir, s.home.Machine, name)
}

func (s receiptStore) save(r receipt) {
	if r.settled() {
		s.remove(r.Name)
		return
	}
	if data, err := toml.Marshal(r); err == nil {
		_, _ = s.home.Make(receiptsDir, s.home.Machine)
		_ = state.WriteFile(s.path(r.Name), data, false)
	}
}

func (s receiptStore) remove(name string) { _ = os.Remove(s.path(name)) }

// load gives the stored receipts, oldest first.
func (s receiptStore) load() (all []receipt) {
	entries, _ := os.ReadDir(s.path(""))
	for _, entry := range entries {
		var r receipt
		data, _ := os.ReadFile(s.path(entry.Name()))
		if toml.Unmarshal(data, &r) == nil && r.Name == entry.Name() {
			all = append(all, r)
		}
	}
	slices.SortFunc(all, func(a, b receipt) int { return a.When.Compare(b.When) })
	return all
}
