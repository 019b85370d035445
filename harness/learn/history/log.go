package history

import (
	"cmp"
	"slices"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/redact"
)

// maxLoaded bounds memory: once this many records are loaded, older days are left out.
const maxLoaded = 100_000

// Log is imported history.
type Log struct {
	// Records are grouped by conversation, and within each in the order they happened.
	Records []Record

	store  *store
	cached string
	bodies map[string]string
}

// Load reads the history of the chosen sources since Options.Since.
func Load(repo *git.Repo, opts Options) (*Log, error) {
	s, err := openStore(repo)
	if err != nil {
		return nil, err
	}
	log, secrets := &Log{store: s}, len(redact.Learned())
	err = s.newestFirst(opts, func(r Record) {
		if !r.When.Before(opts.Since) {
			log.Records = append(log.Records, redacted(r))
		}
	}, func() bool { return len(log.Records) >= maxLoaded })
	if len(redact.Learned()) > secrets { // one record has given away what those before it may repeat
		for i, r := range log.Records {
			log.Records[i] = redacted(r)
		}
	}
	slices.SortFunc(log.Records, func(a, b Record) int {
		if a.Conversation != b.Conversation {
			return cmp.Compare(a.Conversation, b.Conversation)
		}
		return Compare(a, b)
	})
	log.Records = withoutCopies(withoutOthers(log.Records))
	return log, err
}

// redacted redacts a stored record again. It may have been imported under weaker rules, or before one of its words was
// known for a secret.
func redacted(r Record) Record {
	r.Text, r.Topic = redact.Learn(r.Text), redact.History(r.Topic)
	return r
}

// withoutCopies drops what a forked conversation repeats of its parent under new ids. The copy keeps its times, and
// nothing else happens twice in the same millisecond. Whole seconds prove nothing.
func withoutCopies(records []Record) []Record {
	type event struct {
		when int64
		kind Kind
		text string
	}
	first := map[event]string{}
	return slices.DeleteFunc(records, func(r Record) bool {
		if r.When.Nanosecond() == 0 || r.Source == Markdown || r.Source == Journal {
			return false
		}
		e := event{r.When.UnixNano(), r.Kind, r.Text}
		first[e] = cmp.Or(first[e], r.Conversation)
		return first[e] != r.Conversation
	})
}

// Body gives a command's output or a file's content.
func (l *Log) Body(r Record) (string, error) {
	if r.bodies == "" {
		return r.Body, nil
	}
	if l.cached != r.bodies {
		bodies, err := readJSON[map[string]string](l.store, r.bodies)
		if err != nil {
			return "", err
		}
		l.cached, l.bodies = r.bodies, bodies
	}
	return redact.History(l.bodies[r.ID]), nil
}

// Quotes gives the records that evidence ids name, in that order. Ids that this clone does not have
// are left out: the telemetry does not travel with the journal.
func Quotes(repo *git.Repo, ids []string) ([]Record, error) {
	s, err := openStore(repo)
	if err != nil {
		return nil, err
	}
	if err := state.HomeOf(repo).RecallLearned(); err != nil {
		return nil, err
	}
	var found []Record
	err = s.newestFirst(Options{}, func(r Record) {
		if slices.Contains(ids, r.ID) {
			found = append(found, redacted(r))
		}
	}, func() bool { return len(found) >= len(ids) })
	slices.SortFunc(found, func(a, b Record) int { return slices.Index(ids, a.ID) - slices.Index(ids, b.ID) })
	return found, err
}

// newestFirst visits whole days until enough says so.
func (s *store) newestFirst(opts Options, visit func(Record), enough func() bool) error {
	type shard struct{ source, day string }
	var shards []shard
	for _, source := range Sources() {
		days, err := s.list(string(source))
		if err != nil {
			return err
		}
		for _, d := range days {
			if opts.reads(source) && d >= day(opts.Since) {
				shards = append(shards, shard{string(source), d})
			}
		}
	}
	slices.SortStableFunc(shards, func(a, b shard) int { return cmp.Compare(b.day, a.day) })
	for _, sh := range shards {
		if enough() {
			break
		}
		if err := s.readShard(sh.source+"/"+sh.day, visit); err != nil {
			return err
		}
	}
	return nil
}
