package history

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/redact"
)

// Ref holds the imported history. It is not a branch, so pushing all branches leaves it at home.
//
// Its tree has SOURCE/DAY/CHUNK.json for records, CHUNK.bodies beside it for their outputs, and
// bookmarks.json for how far each file has been read. Chunks are never rewritten, so an import costs
// only what is new, and reading a week touches only that week.
const Ref = "refs/autosure/telemetry"

const (
	bookmarksFile = "bookmarks.json"
	// undated is the day of notes that have no date but their file's, which changes with every edit.
	undated = "undated"
	// chunkBytes is how much is held in memory before it is written.
	chunkBytes = 4 << 20
)

// store is the telemetry as of one commit.
type store struct {
	repo *git.Repo
	head git.Hash
	tree git.Hash
}

func openStore(repo *git.Repo) (*store, error) {
	head, err := repo.Ref(Ref)
	if err != nil || head == "" {
		return &store{repo: repo}, err
	}
	commit, err := repo.ReadCommit(head)
	return &store{repo: repo, head: head, tree: commit.Tree}, damaged(err)
}

func damaged(err error) error {
	if err == nil {
		return nil
	}
	return fact.Error("the imported history cannot be read: {1}; run `git update-ref -d {2}` to import it afresh",
		err, Ref)
}

// list gives the names in a folder of the tree, in order, and none if it is missing.
func (s *store) list(dir string) ([]string, error) {
	if s.tree == "" {
		return nil, nil
	}
	entries, err := s.repo.ReadDir(s.tree, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.Name
	}
	return names, damaged(err)
}

// readJSON gives the zero value for a missing file.
func readJSON[T any](s *store, name string) (T, error) {
	var v T
	if s.tree == "" {
		return v, nil
	}
	data, err := s.repo.ReadFile(s.tree, name)
	if errors.Is(err, fs.ErrNotExist) {
		return v, nil
	} else if err == nil {
		err = json.Unmarshal(data, &v)
	}
	return v, damaged(err)
}

// readShard calls visit for each record in a SOURCE/DAY folder.
func (s *store) readShard(shard string, visit func(Record)) error {
	names, err := s.list(shard)
	if err != nil {
		return err
	}
	for _, name := range names {
		chunk, isIndex := strings.CutSuffix(path.Join(shard, name), ".json")
		if !isIndex {
			continue
		}
		records, err := readJSON[[]Record](s, chunk+".json")
		if err != nil {
			return err
		}
		bodies := chunk + ".bodies"
		for _, r := range records {
			r.Source, r.bodies = Source(path.Dir(shard)), bodies
			visit(r)
		}
	}
	return nil
}

func day(when time.Time) string { return when.UTC().Format(time.DateOnly) }

// writer adds records that the store does not have yet.
type writer struct {
	*store
	known map[string]map[string]bool // shard, then record id
	// earlier has the texts that earlier imports stored.
	earlier map[slot][]string
	waiting map[string][]Record
	bytes   int
	added   int
}

func newWriter(s *store) *writer {
	return &writer{
		store: s, known: map[string]map[string]bool{}, earlier: map[slot][]string{}, waiting: map[string][]Record{},
	}
}

// slot is what stays the same of a record when its file is read again.
type slot struct {
	conversation string
	kind         Kind
	place        int64
	unsigned     bool
}

func slotOf(r Record) slot {
	if r.Source == Markdown {
		r.Place = 0 // notes move as their file is edited
	}
	return slot{r.Conversation, r.Kind, r.Place, r.Unsigned}
}

// hasLessRedacted reports whether the record was stored before a word in it was known for a secret. An id depends on
// the text, so it has another.
func (w *writer) hasLessRedacted(r Record) bool {
	start, _, isRedacted := strings.Cut(r.Text, redact.Mark)
	return isRedacted && slices.ContainsFunc(w.earlier[slotOf(r)], func(stored string) bool {
		return stored != r.Text && strings.HasPrefix(stored, start) && redact.History(stored) == r.Text
	})
}

func (w *writer) add(r Record, day string) error {
	shard := string(r.Source) + "/" + day
	ids := w.known[shard]
	if ids == nil {
		ids = map[string]bool{}
		w.known[shard] = ids
		err := w.readShard(shard, func(old Record) {
			ids[old.ID] = true
			w.earlier[slotOf(old)] = append(w.earlier[slotOf(old)], old.Text)
		})
		if err != nil {
			return err
		}
	}
	if ids[r.ID] || w.hasLessRedacted(r) {
		return nil
	}
	// A cut text would otherwise keep the whole line that it came from in memory.
	r.Text, r.Body = strings.Clone(r.Text), strings.Clone(r.Body)
	ids[r.ID], w.waiting[shard] = true, append(w.waiting[shard], r)
	w.added++
	w.bytes += 200 + len(r.Text) + len(r.Body)
	if w.bytes > chunkBytes {
		return w.flush()
	}
	return nil
}

func (w *writer) flush(edits ...git.Edit) error {
	for shard, records := range w.waiting {
		bodies := map[string]string{}
		for _, r := range records {
			if r.Body != "" {
				bodies[r.ID] = r.Body
			}
		}
		index, err := json.Marshal(records)
		if err != nil {
			return err
		}
		rest, err := json.Marshal(bodies)
		if err != nil {
			return err
		}
		chunk := path.Join(shard, records[0].ID)
		edits = append(edits, git.Edit{Path: chunk + ".json", Data: index},
			git.Edit{Path: chunk + ".bodies", Data: rest})
	}
	clear(w.waiting)
	w.bytes = 0
	tree, err := w.repo.EditTree(w.tree, edits)
	w.tree = tree
	return err
}

// commit publishes the records and the bookmarks in one step, so a killed import loses neither alone.
func (w *writer) commit(marks map[string]bookmark) error {
	data, err := json.Marshal(marks)
	if err != nil {
		return err
	}
	if err := w.flush(git.Edit{Path: bookmarksFile, Data: data}); err != nil {
		return err
	}
	return w.publish(fmt.Sprintf("Import %d records\n", w.added))
}

// publish makes the store's tree the next commit of Ref.
func (s *store) publish(message string) error {
	commit := git.Commit{Tree: s.tree, Message: message, When: time.Now()}
	if s.head != "" {
		commit.Parents = []git.Hash{s.head}
	}
	hash, err := s.repo.WriteCommit(commit)
	if err != nil {
		return err
	}
	return s.repo.UpdateRefs(git.RefUpdate{Name: Ref, Old: s.head, New: hash})
}
