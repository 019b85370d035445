package state

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/autosure/autosure/state/git"
)

// originTrailer names the commit that a replayed event first was. It lets an event that arrives by
// two ways, as through two remotes, be recognised as one.
const originTrailer = "\n" + trailerPrefix + "Origin: "

// entry is one commit of a journal.
type entry struct {
	git.Commit
	hash, origin git.Hash
	changes      []git.Change
}

func (e entry) parent() git.Hash { return cmp.Or(e.Parents...) }

// unshared gives the events that only this clone has and those that only the other has, oldest first, and counts the
// second. The changes of the first are left unread.
func (j *join) unshared(ctx context.Context) (mine, yours []entry, err error) {
	repo := j.journal.repo
	// Asked for one line without the other, git goes by dates, and may list shared commits where those run backwards.
	var base git.Hash
	if j.ours.Commit != "" && j.theirs.Commit != "" {
		base, err = repo.MergeBase(ctx, j.ours.Commit, j.theirs.Commit)
		if err != nil {
			return nil, nil, err
		}
	}
	if base == j.ours.Commit { // Only they have written, so their events need not be read one by one.
		line, lineErr := repo.Line(ctx, j.theirs.Commit, base)
		changes, diffErr := repo.DiffTrees(j.ours.Tree, j.theirs.Tree)
		j.Gained = len(line)
		return nil, []entry{{changes: changes}}, errors.Join(lineErr, diffErr)
	}
	ours, ourErr := j.since(ctx, base, j.ours.Commit)
	theirs, theirErr := j.since(ctx, base, j.theirs.Commit)
	if err := errors.Join(ourErr, theirErr); err != nil {
		return nil, nil, err
	}
	mine, yours = without(ours, theirs), without(theirs, ours)
	j.Gained = len(yours)
	return mine, yours, j.readChanges(yours)
}

// since gives the events after base up to tip, oldest first.
func (j *join) since(ctx context.Context, base, tip git.Hash) (entries []entry, err error) {
	line, err := j.journal.repo.Line(ctx, tip, base)
	if err != nil {
		return nil, err
	}
	err = j.journal.repo.EachCommit(line, func(hash git.Hash, commit git.Commit) {
		e := entry{Commit: commit, hash: hash, origin: hash}
		if _, origin, replayed := strings.Cut(e.Message, originTrailer); replayed {
			e.origin = git.Hash(strings.TrimSpace(origin))
		}
		entries = append(entries, e)
	})
	return entries, err
}

// without gives those of the entries that are none of the other events.
func without(entries, others []entry) []entry {
	known := map[git.Hash]bool{}
	for _, e := range others {
		known[e.origin] = true
	}
	return slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return known[e.origin] })
}

func (j *join) readChanges(entries []entry) error {
	repo := j.journal.repo
	for i, e := range entries {
		if e.changes != nil { // they have been read
			continue
		}
		before, err := repo.TreeOf(e.parent())
		if err == nil {
			entries[i].changes, err = repo.DiffTrees(before, e.Tree)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// replayAll makes one side's events again on top of the other's journal.
func (j *join) replayAll(onto View, entries []entry) error {
	j.tx.View = onto
	for len(entries) > 0 && entries[0].parent() == j.tx.Commit { // these are in place already
		j.tx.Commit, j.tx.Tree, entries = entries[0].hash, entries[0].Tree, entries[1:]
	}
	if err := j.readChanges(entries); err != nil {
		return err
	}
	for _, e := range entries {
		if err := j.replay(e); err != nil {
			return err
		}
	}
	return nil
}

// owner gives the run that a file of the journal belongs to, if any.
func owner(file string) ID {
	parts := strings.SplitN(strings.TrimPrefix(file, Folder), "/", 4)
	if len(parts) < 4 {
		return ""
	}
	id := ID(parts[2])
	if dir := path.Join(parts[:3]...); dir != id.Dir() && dir != id.NotesDir() {
		return ""
	}
	return id
}

func runsIn(entries []entry) []ID {
	var ids []ID
	for _, e := range entries {
		for _, change := range e.changes {
			ids = append(ids, owner(change.Path))
		}
	}
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id ID) bool {
		parsed, err := ParseID(string(id))
		return err != nil || parsed != id
	})
}

// replay makes an event again on the joined line, with its message and its time.
func (j *join) replay(e entry) error {
	then := View{repo: j.journal.repo, Commit: e.hash, Tree: e.Tree}
	var latest []ID
	for _, change := range e.changes {
		name := strings.TrimPrefix(change.Path, Folder)
		var err error
		switch fork, forked := j.forkOf(owner(change.Path)); {
		case forked && !j.begun[fork.ID]:
			j.begun[fork.ID], latest = true, append(latest, fork.As)
			err = j.beginFork(fork, then)
		case forked:
			err = j.copyToFork(fork, then, change)
		case name == RecentFile:
			var recent []ID
			recent, err = then.Recent()
			if len(recent) > 0 {
				fork, _ := j.forkOf(recent[0])
				latest = append(latest, cmp.Or(fork.As, recent[0]))
			}
		case owner(change.Path) != "" || name == formatFile:
			j.take(change.Path, change)
		default:
			err = j.reconcile(name, then, change)
		}
		if err != nil {
			return err
		}
	}
	if len(latest) > 0 {
		if err := j.tx.MakeLatest(latest[0]); err != nil {
			return err
		}
	}
	return j.commit(e)
}

// take writes a change's new content at file.
func (j *join) take(file string, change git.Change) {
	j.tx.edits = append(j.tx.edits,
		git.Edit{Path: file, Blob: change.New, Mode: change.NewMode, Delete: change.New == ""})
}

func (j *join) commit(e entry) error {
	message := strings.TrimRight(e.Message, "\n")
	if e.origin == e.hash {
		message += originTrailer + string(e.hash)
	}
	if fork, forked := j.forkOf(ParseEvent(message).Run); forked {
		trailer := "\n" + trailerPrefix + "Run: "
		message = strings.Replace(message, trailer+string(fork.ID)+"\n", trailer+string(fork.As)+"\n", 1)
	}
	return j.tx.commit(message+"\n", e.Authored)
}

// reconcile replays a change to a record that belongs to no run, which they may have changed too.
func (j *join) reconcile(name string, then View, change git.Change) error {
	siblings, err := j.tx.List(path.Dir(name))
	if err != nil {
		return err
	}
	i := slices.IndexFunc(siblings, func(e git.Entry) bool { return e.Name == path.Base(name) })
	if i < 0 || siblings[i].Hash == change.Old || siblings[i].Hash == change.New {
		j.take(change.Path, change)
		return nil
	}
	ours, ourErr := Load[Proposal](then, name)
	theirs, theirErr := Load[Proposal](j.tx.View, name)
	if !strings.HasPrefix(name, "proposals/") || ourErr != nil || theirErr != nil || ours.State == "" {
		j.contest(name)
		j.take(change.Path, change)
		return nil
	}
	if ours.State != theirs.State && ours.State != ProposalPending && theirs.State != ProposalPending {
		j.contest(name)
	}
	// What has reached a branch outranks a rejection, and the first of two like decisions stands.
	rank := func(p Proposal) int {
		if p.RolledBack != nil {
			return 3
		}
		return slices.Index([]ProposalState{ProposalPending, ProposalRejected, ProposalApplied}, p.State)
	}
	winner := theirs
	if rank(ours) > rank(theirs) {
		winner = ours
	}
	winner.PullRequest = cmp.Or(winner.PullRequest, ours.PullRequest, theirs.PullRequest)
	Store(j.tx, name, winner)
	return nil
}

func (j *join) contest(name string) {
	if name != watcherPath(j.home) && !slices.Contains(j.Contested, name) {
		j.Contested = append(j.Contested, name)
	}
}
