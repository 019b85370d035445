package state

import (
	"cmp"
	"context"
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

// unshared gives the events that only this clone has, oldest first, and the runs that their own events
// changed. It counts those events, and notes whether there is anything to join.
func (j *join) unshared(ctx context.Context) (mine []entry, changed []ID, err error) {
	repo := j.journal.repo
	theirLine, err := repo.Line(ctx, j.theirs.Commit, j.ours.Commit)
	if err != nil || len(theirLine) == 0 {
		return nil, nil, err
	}
	j.behind, j.Gained = true, len(theirLine)
	ourLine, err := repo.Line(ctx, j.ours.Commit, j.theirs.Commit)
	if err != nil {
		return nil, nil, err
	}
	if len(ourLine) == 0 { // Only they have written, so their events need not be read one by one.
		changes, err := repo.DiffTrees(j.ours.Tree, j.theirs.Tree)
		return nil, runsIn([]entry{{changes: changes}}), err
	}
	all, err := j.entries(slices.Concat(ourLine, theirLine))
	if err != nil {
		return nil, nil, err
	}
	sides := map[git.Hash]int{}
	for _, e := range all {
		sides[e.origin]++
	}
	both := func(e entry) bool { return sides[e.origin] > 1 }
	yours := slices.DeleteFunc(all[len(ourLine):], both)
	j.Gained = len(yours)
	return slices.DeleteFunc(all[:len(ourLine)], both), runsIn(yours), nil
}

func (j *join) entries(hashes []git.Hash) (_ []entry, err error) {
	repo := j.journal.repo
	entries := make([]entry, len(hashes))
	for i, hash := range hashes {
		e := entry{hash: hash, origin: hash}
		e.Commit, err = repo.ReadCommit(hash)
		if err != nil {
			return nil, err
		}
		if _, origin, replayed := strings.Cut(e.Message, originTrailer); replayed {
			e.origin = git.Hash(strings.TrimSpace(origin))
		}
		var parent git.Commit
		if len(e.Parents) > 0 {
			parent, err = repo.ReadCommit(e.Parents[0])
			if err != nil {
				return nil, err
			}
		}
		e.changes, err = repo.DiffTrees(parent.Tree, e.Tree)
		if err != nil {
			return nil, err
		}
		entries[i] = e
	}
	return entries, nil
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

// replay makes one of this clone's events again on the joined line, with its message and its time.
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
	tx, message := j.tx, strings.TrimRight(e.Message, "\n")
	if tx.err != nil {
		return tx.err
	}
	if e.origin == e.hash {
		message += originTrailer + string(e.hash)
	}
	if fork, forked := j.forkOf(ParseEvent(message).Run); forked {
		trailer := "\n" + trailerPrefix + "Run: "
		message = strings.Replace(message, trailer+string(fork.ID)+"\n", trailer+string(fork.As)+"\n", 1)
	}
	tree, err := tx.repo.EditTree(tx.Tree, tx.edits)
	if err != nil {
		return err
	}
	commit, err := tx.repo.WriteCommit(git.Commit{
		Tree: tree, Parents: []git.Hash{tx.Commit}, Message: message + "\n", When: e.When,
	})
	tx.Commit, tx.Tree, tx.edits = commit, tree, nil
	return err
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
