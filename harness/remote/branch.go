package remote

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
)

// branch is the remote's copy of a run's branch, as last fetched. It is in one of three states, which
// are read from its commits, so that any clone can tell them after any crash.
//
//   - It holds only the run's own commits, or their squash. It may be replaced, as after a rebase.
//   - It holds people's commits, which the run has taken in. New work is added on top, and nothing is replaced.
//   - It holds commits that the run has not taken in. It stays as it is.
//
// A commit that stands for a kept one has that one's tree, and names it in its Attempt trailer.
type branch struct {
	*link
	view state.View
	run  state.Run
	tip  git.Hash
}

func (l *link) branchOf(view state.View, run state.Run) branch {
	return branch{l, view, run, l.refs[run.ID.RemoteRef()]}
}

// next gives the commit that the branch should move to. It is empty if any move would drop something.
func (b branch) next(squash bool) (git.Hash, error) {
	squashedFrom := b.squashedFrom()
	switch {
	case squash && squashedFrom == b.run.Head:
		return b.tip, nil
	case b.tip == "", squashedFrom != "", b.isOwn(b.tip):
		if !squash || b.run.Head == b.run.Base {
			return b.run.Head, nil
		}
		return b.squash()
	case b.isShared():
		return b.extend()
	case !squash && b.within(b.run.Head, b.tip):
		return b.tip, nil // A reviewer has built on all that was kept.
	}
	return "", nil
}

// isOwn reports whether a commit is part of the kept work, or was before a rebase.
func (b branch) isOwn(hash git.Hash) bool {
	round, ok := b.roundOf(hash)
	return ok && round.Commit == hash || b.within(hash, b.run.Head)
}

// roundOf gives the kept round that a commit's trailers name.
func (b branch) roundOf(hash git.Hash) (state.Round, bool) {
	commit, err := b.Repo.ReadCommit(hash)
	if err != nil {
		return state.Round{}, false
	}
	round, err := b.view.Round(b.run.ID, state.ParseEvent(commit.Message).Round)
	return round, err == nil && round.Verdict == state.Kept
}

// standsFor gives the branch's last commit, and the kept commit that it stands for, if there is one.
func (b branch) standsFor() (git.Commit, git.Hash) {
	commit, err := b.Repo.ReadCommit(b.tip)
	kept := state.ParseEvent(commit.Message).Attempt
	if err != nil || kept == "" {
		return commit, ""
	}
	if tree, err := b.Repo.TreeOf(kept); err != nil || tree != commit.Tree || !b.isOwn(kept) {
		return commit, ""
	}
	return commit, kept
}

func (b branch) isShared() bool {
	_, kept := b.standsFor()
	return b.tip == b.run.Adopted || kept != "" && b.within(b.run.Adopted, b.tip)
}

func (b branch) squashed() bool { return b.squashedFrom() != "" }

// squashedFrom gives the kept commit that the branch is the squash of. A commit that a person has
// reworded keeps its trailers and its tree, so the message must be one that the run would have written.
func (b branch) squashedFrom() git.Hash {
	commit, kept := b.standsFor()
	if kept == "" || len(commit.Parents) != 1 || !b.within(commit.Parents[0], kept) {
		return ""
	}
	if commit.Message == b.standIn(kept, b.run.Title, "") { // as the first release wrote it
		return kept
	}
	round, _ := b.roundOf(kept)
	for dropped := range len(b.run.Dropped) + 1 {
		then := b.run
		then.Last, then.Dropped = round.N, b.run.Dropped[:dropped]
		subject, body, err := b.view.Changes(then)
		if err == nil && commit.Message == b.standIn(kept, subject, body) {
			return kept
		}
	}
	return ""
}

// standIn gives the message of a commit that stands for a kept one.
func (b branch) standIn(kept git.Hash, subject, body string) string {
	return state.Event{Subject: subject, Body: body, Run: b.run.ID, Attempt: kept}.Message()
}

func (b branch) squash() (git.Hash, error) {
	subject, body, err := b.view.Changes(b.run)
	if err != nil {
		return "", err
	}
	return b.commitHead(subject, body, b.run.Base)
}

func (b branch) commitHead(subject, body string, parents ...git.Hash) (git.Hash, error) {
	tree, err := b.Repo.TreeOf(b.run.Head)
	if err != nil {
		return "", err
	}
	message := b.standIn(b.run.Head, subject, body)
	return b.Repo.WriteCommit(git.Commit{Tree: tree, Parents: parents, Message: message, Sign: true})
}

// extend puts the work that a shared branch lacks on top of it, as one commit. After a rebase that is a merge.
func (b branch) extend() (git.Hash, error) {
	parents, subject := []git.Hash{b.tip}, b.run.Title
	if !b.within(b.run.Base, b.tip) {
		parents, subject = append(parents, b.run.Base), "Merge commit "+b.run.Base.Short()
	} else if b.holdsHead() {
		return b.tip, nil
	}
	published, _ := b.lastPublished()
	last, _ := b.roundOf(published)
	rounds, err := b.view.Rounds(b.run.ID, last.N+1, b.run.Last)
	if err != nil {
		return "", err
	}
	rounds = slices.DeleteFunc(rounds, func(r state.Round) bool {
		return r.Verdict != state.Kept || r.Amendment.Merges()
	})
	if len(rounds) == 1 && len(parents) == 1 {
		subject, body := rounds[0].Describe()
		return b.commitHead(subject, state.Opening(body, 2500), parents...)
	}
	var list strings.Builder
	for _, round := range rounds {
		line, _ := round.Describe()
		list.WriteString("- " + line + "\n")
	}
	return b.commitHead(subject, list.String(), parents...)
}

// holdsHead reports whether the branch has exactly the files of the kept work.
func (b branch) holdsHead() bool {
	there, thereErr := b.Repo.TreeOf(b.tip)
	here, hereErr := b.Repo.TreeOf(b.run.Head)
	return thereErr == nil && hereErr == nil && there == here
}

// maxPushed bounds the search for the run's last commit below those of people.
const maxPushed = 1000

// lastPublished gives the kept commit that the branch was last brought up to, also if people have since
// amended or rebased that. known is false if the branch has rounds that this journal lacks.
func (b branch) lastPublished() (kept git.Hash, known bool) {
	at := b.tip
	for range maxPushed {
		commit, err := b.Repo.ReadCommit(at)
		if err != nil || len(commit.Parents) == 0 || at == b.run.Base {
			break
		}
		event := state.ParseEvent(commit.Message)
		switch {
		case event.Run != b.run.ID:
			at = commit.Parents[0]
		case event.Attempt != "":
			return event.Attempt, b.isOwn(event.Attempt)
		default:
			round, _ := b.roundOf(at)
			original, err := b.Repo.ReadCommit(round.Commit)
			return round.Commit, err == nil && strings.TrimSpace(original.Message) == strings.TrimSpace(commit.Message)
		}
	}
	return "", true
}

// adoption gives the amendment that takes in what people have pushed. It is not set if there is nothing to take.
func (b branch) adoption(ctx context.Context) (state.Amendment, error) {
	if b.tip == "" || b.isOwn(b.tip) || b.squashed() || b.isShared() {
		return state.Amendment{}, nil
	}
	published, known := b.lastPublished()
	if !known {
		return state.Amendment{}, nil
	}
	common, err := b.Repo.MergeBase(ctx, b.tip, b.run.Head)
	if err != nil {
		return state.Amendment{}, err
	}
	adoption := state.Amendment{Adopt: b.tip, Since: cmp.Or(published, common, b.run.Base)}
	if b.followsAdopted(published) {
		adoption.Since = b.run.Adopted
	}
	if b.baseTip() == "" {
		return adoption, nil
	}
	// If they have brought the base branch in, its commits are not the run's work.
	base, err := b.Repo.MergeBase(ctx, b.tip, b.baseTip())
	if base != b.run.Base && b.within(b.run.Base, base) {
		adoption.Onto = base
	}
	return adoption, err
}

// followsAdopted reports whether the commits that the run last took in came after it last published.
func (b branch) followsAdopted(published git.Hash) bool {
	if !b.Repo.HasCommit(b.run.Adopted) {
		return false
	}
	b.tip = b.run.Adopted
	then, _ := b.lastPublished()
	return then == published
}
