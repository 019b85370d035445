package state

import (
	"errors"
	"io/fs"
	"slices"
	"strconv"

	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
)

const (
	// RecentFile lists the newest runs, so that finding them costs the same however many there are.
	RecentFile = "runs/recent.toml"
	// RecentLimit is how many it lists.
	RecentLimit = 100
)

// Recent is the record in RecentFile: the runs most lately started or continued, newest first.
type Recent struct {
	Runs []ID `toml:"runs,multiline"`
}

// Run gives a run's record, or fs.ErrNotExist.
func (v View) Run(id ID) (Run, error) {
	file := id.Dir() + "/run.toml"
	run, err := Load[Run](v, file)
	if err == nil && run.Phase == "" {
		run, err = v.withPhase(run, file)
	}
	// The id becomes part of paths and refs, and a fetched journal can say anything.
	if parsed, bad := ParseID(string(run.ID)); err == nil && (bad != nil || parsed != id) {
		return Run{}, fact.Error("the journal's record of {1} names another run; check it with: autosure audit",
			fact.Quoted(id))
	}
	return run, err
}

// Recent gives the ids in RecentFile.
func (v View) Recent() ([]ID, error) {
	recent, err := loadOrZero[Recent](v, RecentFile)
	return recent.Runs, err
}

// Find gives the run that a person named, or the latest when typed is empty.
func (v View) Find(typed string) (Run, error) {
	recent, err := v.Recent()
	if err != nil {
		return Run{}, err
	}
	if len(recent) == 0 {
		return Run{}, fault.Usage(`there is no run yet; start one with: autosure run "GOAL" --verify "CMD"`)
	}
	if typed == "" {
		return v.Run(recent[0])
	}
	if id, err := ParseID(typed); err == nil {
		if run, err := v.Run(id); !errors.Is(err, fs.ErrNotExist) {
			return run, err
		}
	}
	names := make([]string, len(recent))
	for i, id := range recent {
		names[i] = string(id)
	}
	nearest, _ := text.Nearest(typed, names)
	return Run{}, fault.Usage("there is no run {1}; did you mean {2}? autosure status lists them",
		strconv.Quote(Brief(typed, 60)), strconv.Quote(nearest))
}

// Runs gives the recent runs, newest first, and with all set the older ones after them.
func (v View) Runs(all bool) ([]Run, error) {
	ids, err := v.Recent()
	if err != nil {
		return nil, err
	}
	recent := len(ids)
	if all {
		older, err := v.runsBeyond(ids)
		if err != nil {
			return nil, err
		}
		ids = append(ids, older...)
	}
	runs := make([]Run, len(ids))
	for i, id := range ids {
		runs[i], err = v.Run(id)
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(runs[recent:], func(a, b Run) int { return b.Updated.Compare(a.Updated) })
	return runs, nil
}

func (v View) runsBeyond(known []ID) (ids []ID, err error) {
	shards, err := v.RunShards()
	for _, shard := range shards {
		inShard, err := v.RunsIn(shard)
		if err != nil {
			return nil, err
		}
		ids = append(ids, inShard...)
	}
	return slices.DeleteFunc(ids, func(id ID) bool { return slices.Contains(known, id) }), err
}

// RunShards gives the folders over which all runs are spread. A folder's hash changes with any run in it.
func (v View) RunShards() ([]git.Entry, error) {
	entries, err := v.List("runs")
	return slices.DeleteFunc(entries, func(entry git.Entry) bool { return "runs/"+entry.Name == RecentFile }), err
}

// RunsIn gives the runs in one of RunShards.
func (v View) RunsIn(shard git.Entry) (ids []ID, err error) {
	entries, err := v.List("runs/" + shard.Name)
	for _, entry := range entries {
		ids = append(ids, ID(entry.Name))
	}
	return ids, err
}

// Goal gives a run's whole goal.
func (v View) Goal(id ID) (string, error) {
	data, err := v.Read(id.Dir() + "/goal.md")
	return string(data), err
}

// Options gives a run's options, less those that stay on the machine.
func (v View) Options(id ID) (config.Public, error) {
	return Load[config.Public](v, id.Dir()+"/options.toml")
}

// Round gives one round, or fs.ErrNotExist.
func (v View) Round(id ID, n int) (Round, error) {
	return Load[Round](v, numbered(id.Dir()+"/rounds", n))
}

// Rounds gives the recorded rounds numbered first to last. A number may be missing while its
// round is still in flight, or when its process died before the agent began.
func (v View) Rounds(id ID, first, last int) ([]Round, error) {
	return loadRange[Round](v, id.Dir()+"/rounds", first, last)
}

// EachRound visits a run's rounds in order, from first on, and holds only a few at a time.
func (v View) EachRound(run Run, first int, visit func(Round)) error {
	const atOnce = 100
	for ; first <= run.Last; first += atOnce {
		rounds, err := v.Rounds(run.ID, first, min(first+atOnce-1, run.Last))
		if err != nil {
			return err
		}
		for _, round := range rounds {
			visit(round)
		}
	}
	return nil
}

// SameRounds reports whether another view has the same records of a run's rounds, up to the one numbered last.
func (v View) SameRounds(other View, id ID, last int) bool {
	dir := Folder + id.Dir() + "/rounds"
	ours, ourErr := v.repo.Lookup(v.Tree, dir)
	theirs, theirErr := v.repo.Lookup(other.Tree, dir)
	changes, err := v.repo.DiffTrees(ours.Hash, theirs.Hash)
	changed := func(change git.Change) bool { return "/"+change.Path <= numbered("", last) }
	return errors.Join(ourErr, theirErr, err) == nil && !slices.ContainsFunc(changes, changed)
}

// Items gives a batch's tasks in order.
func (v View) Items(run Run) ([]Item, error) {
	return loadRange[Item](v, run.ID.Dir()+"/items", 1, run.Batch.Total)
}

// Notes gives a run's last recovery notes, at most limit, oldest first.
func (v View) Notes(run Run, limit int) ([]Note, error) {
	return loadRange[Note](v, run.ID.NotesDir(), run.Notes-limit+1, run.Notes)
}

// Attention gives what a person should look at before merging the run, in the order in which it arose.
func (v View) Attention(run Run) ([]Attention, error) {
	entries, err := loadRange[Attention](v, run.ID.Dir()+"/attention", 1, run.Attentions)
	return slices.DeleteFunc(entries, func(entry Attention) bool {
		// A flaky test stays flaky without the round that showed it, and a veto is of the whole work.
		outlasts := entry.Kind == AttentionFlaky || entry.Kind == AttentionVetoed
		return entry == Attention{} || !outlasts && slices.Contains(run.Dropped, entry.Round)
	}), err
}

// AgentNotes gives what the run's agents have written down for later rounds.
func (v View) AgentNotes(id ID) (string, error) {
	data, err := v.Read(id.Dir() + "/notes.md")
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(data), err
}

// NotesDir is the folder of the run's recovery notes.
func (id ID) NotesDir() string { return "recovery/" + Shard(string(id)) + "/" + string(id) }

// PutRun writes a run's record.
func (tx *Tx) PutRun(run Run) { Store(tx, run.ID.Dir()+"/run.toml", run) }

// PutGoal writes a run's goal.
func (tx *Tx) PutGoal(id ID, goal string) { tx.Put(id.Dir()+"/goal.md", goal) }

// PutOptions writes the public part of a run's options.
func (tx *Tx) PutOptions(id ID, options config.Options) {
	Store(tx, id.Dir()+"/options.toml", options.Public(redact.Text))
}

// PutRound writes a round's record.
func (tx *Tx) PutRound(id ID, round Round) { Store(tx, numbered(id.Dir()+"/rounds", round.N), round) }

// PutItem writes a batch item's record.
func (tx *Tx) PutItem(id ID, item Item) { Store(tx, numbered(id.Dir()+"/items", item.N), item) }

// PutNote writes a recovery note.
func (tx *Tx) PutNote(id ID, note Note) { Store(tx, numbered(id.NotesDir(), note.N), note) }

// PutAttention writes the nth entry of a run's attention list. An empty one withdraws it.
func (tx *Tx) PutAttention(id ID, n int, entry Attention) {
	Store(tx, numbered(id.Dir()+"/attention", n), entry)
}

// PutAgentNotes replaces what the run's agents have written down.
func (tx *Tx) PutAgentNotes(id ID, notes string) { tx.Put(id.Dir()+"/notes.md", notes) }

// MakeLatest moves runs to the front of the recent ones.
func (tx *Tx) MakeLatest(latest ...ID) error {
	ids, err := tx.Recent()
	if err != nil {
		return err
	}
	ids = slices.Concat(latest, slices.DeleteFunc(ids, func(id ID) bool { return slices.Contains(latest, id) }))
	Store(tx, RecentFile, Recent{ids[:min(len(ids), RecentLimit)]})
	return nil
}
