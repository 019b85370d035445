package remote

import (
	"context"
	"strings"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// Sync fetches the remote's journal and runs, joins them with this clone's, and learns what became
// of proposals. It sends nothing and starts nothing.
func Sync(ctx context.Context, project *state.Project, options Options) error {
	l, err := connect(ctx, project, options)
	if err != nil {
		return err
	}
	joined, err := l.sync(ctx)
	if err == nil && joined.Gained == 0 {
		l.say(fact.Of("The journal on {1} has nothing new.", l.remote.Name))
	}
	l.sayClaims()
	return err
}

// Push syncs, and then sends the records and the branches of one run: the latest if typed is empty.
func Push(ctx context.Context, project *state.Project, typed string, options Options) error {
	view, err := project.Journal.View()
	if err != nil {
		return err
	}
	var id state.ID
	// The run is chosen before the join, which can make another clone's run the latest.
	if recent, _ := view.Recent(); typed != "" || len(recent) > 0 || view.Commit == "" {
		run, err := view.Find(typed)
		if err != nil {
			return err
		}
		id = run.ID
	}
	l, err := connect(ctx, project, options)
	if err != nil {
		return err
	}
	joined, err := l.sync(ctx)
	if err != nil {
		return err
	}
	id = renamed(id, joined)
	if err := l.push(ctx, func() ([]git.RefUpdate, error) { return l.planShare(ctx, &id) }); err != nil {
		return err
	}
	if id == "" {
		l.say(fact.Of("Pushed the journal to {1}.", l.remote.Name))
	} else {
		l.say(fact.Of("Pushed the journal and run {1} to {2}.", id, l.remote.Name))
	}
	return nil
}

func (l *link) sync(ctx context.Context) (state.Joined, error) {
	joined, err := l.join(ctx)
	if err != nil {
		return joined, err
	}
	_, err = l.learn(ctx, func(state.Proposal) bool { return true })
	return joined, err
}

func (l *link) join(ctx context.Context) (state.Joined, error) {
	var shared []state.ID
	for ref := range l.refs {
		name, isRun := strings.CutPrefix(ref, state.ID("").RemoteRef())
		if id, err := state.ParseID(name); isRun && err == nil {
			shared = append(shared, id)
		}
		if id := attemptsOf(ref); id != "" {
			shared = append(shared, id)
		}
	}
	joined, err := l.Journal.Join(ctx, l.Home, l.refs[state.Branch], shared)
	if err != nil {
		return joined, err
	}
	if err := l.keepPartialAttempts(shared); err != nil {
		return joined, err
	}
	if joined.Gained > 0 {
		l.say(fact.Of("Fetched {1} from {2}.", fact.Of("{1} events", joined.Gained), l.remote.Name))
	}
	for _, fork := range joined.Forks {
		l.say(fact.Of("Another clone also wrote to run {1}. That name is now theirs, "+
			"and this clone's side goes on as {2}.", fork.ID, fork.As))
	}
	for _, name := range joined.Contested {
		l.say(fact.Of("Two clones differ on {1}. See both with: git log -p autosure/state -- {2}{1}",
			name, state.Folder))
	}
	return joined, nil
}

// keepPartialAttempts brings an attempts branch as far as the remote has it, where the journal names a later commit
// that a push left behind.
func (l *link) keepPartialAttempts(ids []state.ID) error {
	view, err := l.Journal.View()
	if err != nil {
		return err
	}
	for _, id := range ids {
		there := l.refs[id.RemoteAttemptsRef()]
		run, err := view.Run(id)
		if err != nil || there == "" || l.Repo.HasCommit(run.Attempts) {
			continue // without a record, the branch is not a run's
		}
		here, err := l.Repo.Ref(run.AttemptsRef())
		if err == nil && here != there && (here == "" || l.within(here, there)) {
			err = l.Repo.UpdateRefs(git.RefUpdate{Name: run.AttemptsRef(), Old: here, New: there})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func renamed(id state.ID, joined state.Joined) state.ID {
	for _, fork := range joined.Forks {
		if fork.ID == id {
			return fork.As
		}
	}
	return id
}

// planShare gives the updates that send the records of proposals and, unless id is empty, one run. It
// follows the run if the join renames it. All values come from one commit of the journal, so they agree
// even while the run goes on.
func (l *link) planShare(ctx context.Context, id *state.ID) ([]git.RefUpdate, error) {
	joined, err := l.join(ctx)
	if err != nil {
		return nil, err
	}
	view, err := l.Journal.View()
	if err != nil {
		return nil, err
	}
	*id = renamed(*id, joined)
	shared, err := view.Excerpt(ctx, l.refs[state.Branch], func(event state.Event) bool {
		// The records of proposals quote no history, and clones must agree on what was decided.
		return l.AllRecords || event.OfProposal() || event.Run != "" && event.Run == *id
	})
	if err != nil {
		return nil, err
	}
	updates := []git.RefUpdate{l.update(state.Branch, shared)}
	if *id == "" {
		return updates, nil
	}
	run, err := view.Run(*id)
	if err != nil {
		return nil, err
	}
	branches, err := l.planRun(view, run)
	return append(branches, updates...), err
}

func (l *link) planRun(view state.View, run state.Run) ([]git.RefUpdate, error) {
	if err := l.needKeptWork(run); err != nil {
		return nil, err
	}
	attempts := l.update(run.ID.RemoteAttemptsRef(), run.Attempts)
	if !l.Repo.HasCommit(run.Attempts) {
		attempts.New = attempts.Old // the clone that made them left them behind
	}
	if attempts.Old != "" && !l.within(attempts.Old, attempts.New) {
		return nil, fact.Error("nothing was pushed: {1} on {2} has commits that the journal does not know; "+
			"rename or delete that branch there", strings.TrimPrefix(attempts.Name, branchPrefix), l.remote.Name)
	}
	updates := []git.RefUpdate{attempts}
	// A branch that is squashed stays so, and one that a reviewer has changed stays as it is.
	branch := l.branchOf(view, run)
	tip, err := branch.next(l.Squash || branch.squashed())
	if tip != "" {
		updates = append(updates, l.update(run.ID.RemoteRef(), tip))
	} else {
		l.say(fact.Of("{1} on {2} has commits that this run did not make, so it stays as it is.",
			run.ID.Branch(), l.remote.Name))
	}
	// Other clones still need the kept commits themselves.
	if head := sharedPrefix + "heads/" + string(run.ID); tip != run.Head || l.refs[head] != "" {
		updates = append(updates, l.update(head, run.Head))
	}
	return updates, err
}
