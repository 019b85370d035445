package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/autosure/autosure/harness/checkout"
	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

// Draft is a new run that has passed every check that needs no workspace.
type Draft struct {
	// Dir is where the person stood, if that is known.
	Dir     string
	Options config.Options
	// Notice is said at the start.
	Notice string

	project *state.Project
	goal    string
	run     state.Run
	items   []state.Item
	// planBranch is as in state.Local.
	planBranch string
}

// Prepare checks the options and finds the base. It starts no agent and moves no ref.
func Prepare(ctx context.Context, project *state.Project, goal string, opts config.Options) (*Draft, error) {
	repo := project.Repo
	agents, err := Vet(repo.Root, opts)
	if err != nil {
		return nil, err
	}
	if opts.InPlace {
		if err := recovery.Usable(repo.Root); err != nil {
			return nil, err
		}
	}
	// Later hosts must use the same agent, whichever is installed first by then.
	agentName := agents.Workers[0].Info().Name
	if opts.AgentCmd == "" {
		opts.Agent = cmp.Or(opts.Agent, agentName)
	}
	if err := repo.CheckSigner(ctx); err != nil {
		return nil, err
	}
	if err := cmp.Or(checkout.VetHidden(ctx, repo, opts), checkout.VetCopy(repo.Root, opts.Copy)); err != nil {
		return nil, err
	}
	scratch, err := project.Home.Make("scratch")
	if err != nil {
		return nil, err
	}
	base, err := checkout.Base(ctx, repo, checkout.BaseOptions{From: opts.From, Copy: opts.Copy, ScratchDir: scratch})
	if err != nil {
		return nil, err
	}
	record := state.Run{
		Title: state.Brief(titleOf(goal), 120), Started: time.Now().UTC(),
		Base: base.Commit, Head: base.Commit, Attempts: base.Commit, Work: base.Commit,
		Uncommitted: len(base.Uncommitted), Private: base.Private,
	}
	if opts.Session != "" {
		record.Conversation = state.Conversation{Agent: agentName, ID: opts.Session}
	}
	draft := &Draft{Options: opts, Notice: base.Notice(), project: project, goal: goal, run: record}
	return draft, draft.listTasks(ctx)
}

// afterTitle matches where a goal goes on to its details: at a blank line, a list, a heading or a block of code.
var afterTitle = regexp.MustCompile(`\n[ \t]*(\r?\n|[-*+][ \t]|\d+[.)][ \t]|#+[ \t]|` + "```)")

// titleOf gives the words of a goal that name its run, its pull request and the one commit of its work.
func titleOf(goal string) string {
	const shortest = 12 // a mere label, such as "Goal:", names nothing
	title := afterTitle.Split(goal, 2)[0]
	if heading, found := strings.CutPrefix(strings.TrimLeft(title, "#"), " "); found {
		title, _, _ = strings.Cut(heading, "\n")
	}
	title = strings.TrimRight(title, ":： \t\r")
	if len(title) < shortest {
		return goal
	}
	return title
}

// SetTitle names the run after something other than the start of its goal.
func (d *Draft) SetTitle(title string) { d.run.Title = state.Brief(title, 120) }

// Open names the run, and writes all of it but its record, which the caller gives a run.Start.
func (d *Draft) Open(tx *state.Tx) (state.Run, error) {
	record := d.run
	var err error
	record.ID, err = d.freeID(tx)
	if err != nil {
		return record, err
	}
	tx.PutGoal(record.ID, d.goal)
	tx.PutOptions(record.ID, d.Options)
	for _, item := range d.items {
		tx.PutItem(record.ID, item)
	}
	for _, ref := range record.ID.Refs() {
		old, err := d.project.Repo.Ref(ref)
		if err != nil {
			return record, err
		}
		update := git.RefUpdate{Name: ref, Old: old} // a failed start of the other kind may have left it
		if ref == record.Ref() || ref == record.AttemptsRef() {
			update.New = record.Base
		}
		tx.Move(update)
	}
	local := state.Local{Checkout: d.project.Repo.Root, Options: d.Options, Notice: d.Notice, PlanBranch: d.planBranch}
	if folder, below := strings.CutPrefix(d.Dir, local.Checkout+"/"); below {
		local.Folder = folder
	}
	return record, d.project.Home.SaveLocal(record, local)
}

func (d *Draft) freeID(tx *state.Tx) (state.ID, error) {
	if d.Options.Name != "" {
		id, err := state.ParseID(d.Options.Name)
		if err != nil {
			return "", err
		}
		free, err := d.free(tx, id)
		if err == nil && !free {
			err = fault.Usage("there is already a run or branch named {1}; choose another --name, "+
				"or go on with that run: autosure resume {1}", id)
		}
		return id, err
	}
	stem := state.IDFor(d.run.Title)
	for n := 1; ; n++ {
		id := stem
		switch {
		case n > 20: // counting on would slow a goal that is run every hour
			id += state.ID(time.Now().UTC().Format("-20060102-150405.000"))
		case n > 1:
			id += state.ID(fmt.Sprint("-", n))
		}
		if free, err := d.free(tx, id); free || err != nil {
			return id, err
		}
	}
}

// free reports whether an id is unused. That of a run which failed its rehearsal may be used again.
func (d *Draft) free(tx *state.Tx, id state.ID) (bool, error) {
	earlier, err := tx.Run(id)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil, earlier.Rehearsed, earlier.Reason != state.Misconfigured, earlier.Notes > 0:
		return false, err
	}
	for _, ref := range id.Refs() {
		if at, err := d.project.Repo.Ref(ref); err != nil || at != "" && at != earlier.Base && !d.isBase(at) {
			return false, err
		}
	}
	return true, nil
}

// isBase reports whether a commit is the draft's base but for its time, as is the one on a branch
// whose run was killed before it reached the journal.
func (d *Draft) isBase(hash git.Hash) bool {
	found, err := d.project.Repo.ReadCommit(hash)
	base, baseErr := d.project.Repo.ReadCommit(d.run.Base)
	return err == nil && baseErr == nil && found.Tree == base.Tree && found.Message == base.Message &&
		slices.Equal(found.Parents, base.Parents)
}
