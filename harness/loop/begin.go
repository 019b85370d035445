package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/autosure/autosure/harness/agent"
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
	project *state.Project
	goal    string
	options config.Options
	notice  string
	run     state.Run
	items   []state.Item
}

// Prepare checks the options and finds the base. It starts no agent and moves no ref.
func Prepare(ctx context.Context, project *state.Project, goal string, opts config.Options) (*Draft, error) {
	agents, err := Vet(opts)
	if err != nil {
		return nil, err
	}
	if opts.InPlace {
		if err := recovery.Usable(project.Repo.Root); err != nil {
			return nil, err
		}
	}
	// Later hosts must use the same agent, whichever is installed first by then.
	if opts.AgentCmd == "" {
		opts.Agent = cmp.Or(opts.Agent, agents[0].Info().Name)
	}
	if err := project.Repo.CheckSigner(ctx); err != nil {
		return nil, err
	}
	scratch, err := project.Home.Make("scratch")
	if err != nil {
		return nil, err
	}
	base, err := checkout.Base(ctx, project.Repo, checkout.BaseOptions{From: opts.From, Copy: opts.Copy, ScratchDir: scratch})
	if err != nil {
		return nil, err
	}
	now := time.Now().UTC()
	draft := &Draft{project: project, goal: goal, options: opts, notice: base.Notice(), run: state.Run{
		Title: state.Brief(goal, 120), Ending: state.Ending{Status: state.Running}, Started: now, Updated: now,
		Base: base.Commit, Head: base.Commit, Attempts: base.Commit, Work: base.Commit, Uncommitted: len(base.Uncommitted), Private: base.Private,
		Checked: len(opts.Checks()) > 0, Halt: state.Ending{Status: state.Succeeded, Reason: state.Answered},
	}}
	if opts.Session != "" {
		draft.run.Conversation = state.Conversation{Agent: agents[0].Info().Name, ID: opts.Session}
	}
	if draft.items, err = listItems(project.Repo, base.Commit, opts); err != nil {
		return nil, err
	}
	draft.run.Batch = countItems(draft.items)
	return draft, nil
}

// Vet refuses options that cannot work, and gives the agent, followed by the fallback if there is one.
func Vet(opts config.Options) ([]agent.Agent, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	commands := []check{{"--setup", *cmp.Or(opts.Setup, new(""))}, verifyOf(opts), untilOf(opts), metricOf(opts), holdoutOf(opts)}
	for _, c := range commands {
		if err := recovery.Preflight(c.flag, c.command); err != nil {
			return nil, err
		}
	}
	choices := []agent.Options{{Name: opts.Agent, Command: opts.AgentCmd, Model: opts.Model, Args: opts.AgentArg}}
	if opts.FallbackAgent != "" {
		choices = append(choices, agent.Options{Name: opts.FallbackAgent})
	}
	var agents []agent.Agent
	for _, choice := range choices {
		choice.Writable, choice.Fenced, choice.InPlace = opts.AllowWrite, !opts.NoSandbox, opts.InPlace
		a, err := agent.New(choice)
		if err != nil {
			return nil, err
		}
		switch info := a.Info(); {
		case opts.MaxCost > 0 && !info.ReportsCost:
			return nil, fault.Usage(fmt.Sprintf("the agent %q does not report its cost, so --max-cost could never hold; use --max-tokens, --max-time or --rounds", info.Name))
		case opts.MaxTokens > 0 && !info.ReportsTokens:
			return nil, fault.Usage(fmt.Sprintf("the agent %q does not report its tokens, so --max-tokens could never hold; use --max-time or --rounds", info.Name))
		}
		if err := recovery.Usable(slices.Concat(a.Info().StateDirs, opts.AllowWrite)...); err != nil {
			return nil, err
		}
		agents = append(agents, a)
	}
	if opts.Session != "" && !agents[0].Info().Converses {
		return nil, fault.Usage("--session needs an agent that keeps conversations; name one with --agent")
	}
	return agents, nil
}

// Open names the run, and writes all of it but its record, which the caller completes and writes.
func (d *Draft) Open(tx *state.Tx) (state.Run, error) {
	run := d.run
	var err error
	if run.ID, err = d.freeID(tx); err != nil {
		return run, err
	}
	tx.PutGoal(run.ID, d.goal)
	tx.PutOptions(run.ID, d.options)
	for _, item := range d.items {
		tx.PutItem(run.ID, item)
	}
	for _, ref := range run.ID.Refs() {
		old, err := d.project.Repo.Ref(ref)
		if err != nil {
			return run, err
		}
		update := git.RefUpdate{Name: ref, Old: old} // a failed start of the other kind may have left it
		if ref == run.Ref() || ref == run.AttemptsRef() {
			update.New = run.Base
		}
		tx.Move(update)
	}
	local := state.Local{Checkout: d.project.Repo.Root, Options: d.options, Notice: d.notice}
	if folder, below := strings.CutPrefix(d.Dir, local.Checkout+"/"); below {
		local.Folder = folder
	}
	return run, d.project.Home.SaveLocal(run, local)
}

func (d *Draft) freeID(tx *state.Tx) (state.ID, error) {
	if d.options.Name != "" {
		id, err := state.ParseID(d.options.Name)
		if err != nil {
			return "", err
		}
		free, err := d.free(tx, id)
		if err == nil && !free {
			err = fault.Usage(fmt.Sprintf("there is already a run or branch named %s; go on with it by autosure resume %[1]s, or choose another --name", id))
		}
		return id, err
	}
	stem := state.IDFor(d.goal)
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
	return err == nil && baseErr == nil && found.Tree == base.Tree && found.Message == base.Message && slices.Equal(found.Parents, base.Parents)
}
