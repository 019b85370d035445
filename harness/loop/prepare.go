package loop

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/autosure/autosure/harness/check/protect"
	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/state"
)

// prepare finds everything that a round needs, at no cost in tokens.
func (r *runner) prepare(ctx context.Context) (err error) {
	if r.agents, err = Vet(r.opts); err != nil {
		return err
	}
	run := r.current()
	r.setup = setupOf(r.opts, r.repo.Root)
	r.introduce(run)
	if err := cmp.Or(r.checkSigner(ctx, run), r.attach(ctx)); err != nil {
		return err
	}
	for n := range r.opts.Parallel {
		r.slots = append(r.slots, &slot{runner: r, n: n})
	}
	first := r.slots[0]
	first.conversations[0] = run.Conversation
	// Each of the two goes through every file of the repository.
	both, furnishing := errgroup.WithContext(ctx)
	both.Go(func() error { return first.furnish(furnishing) })
	both.Go(func() error { return r.loadRules(run) })
	if err := both.Wait(); err != nil {
		return err
	}
	if !run.Rehearsed {
		return first.rehearse(ctx)
	}
	return r.restart()
}

// loadRules works out what the agent may change, and the prompts that tell it so.
func (r *runner) loadRules(run state.Run) error {
	base, err := r.repo.TreeOf(run.Base)
	if err != nil {
		return err
	}
	rules := protect.RuleOptions{Scope: r.opts.Scope, Protect: r.opts.Protect, Unprotect: r.opts.Unprotect, Checks: r.opts.Checks(), Metric: r.opts.Metric}
	if r.opts.Holdout != "" {
		rules.Checks, rules.Hidden = rules.Checks[:len(rules.Checks)-1], []string{r.opts.Holdout}
	}
	if r.rules, err = protect.NewRules(r.repo, base, rules); err != nil {
		return err
	}
	if !run.Rehearsed {
		r.host.Say(strings.TrimSpace(r.rules.Describe()))
	}
	return r.loadPrompts()
}

// checkSigner tries the signer for a run that is taken up again. For a new one, Prepare just has.
func (r *runner) checkSigner(ctx context.Context, run state.Run) error {
	if !run.Rehearsed {
		return nil
	}
	return r.repo.CheckSigner(ctx)
}

// restart tells recovery that no turn of an earlier host is in flight any more. Waits go on.
func (r *runner) restart() error {
	before := r.current().Recovery
	if after, _ := r.recovery.Next(before, recovery.Event{Kind: recovery.Restart}, time.Now()); before.Halted || reflect.DeepEqual(before, after) {
		return nil
	}
	return r.note(state.EventProgress, "taken up again", func(run *state.Run) {
		if !run.Recovery.Halted {
			tell(run, recovery.Restart)
		}
	})
}

// introduce says what the run starts from, and on what terms.
func (r *runner) introduce(run state.Run) {
	lines := []string{fmt.Sprintf("Run %s, from commit %s.", run.ID, run.Base.Short())}
	if run.Rehearsed {
		lines[0] = fmt.Sprintf("Run %s goes on after %s.", run.ID, state.Count(run.Last, "round"))
	} else if run.Uncommitted > 0 {
		lines[0] = fmt.Sprintf("Run %s, from your checkout as it stands: your uncommitted changes to %s are the base commit %s.",
			run.ID, state.Count(run.Uncommitted, "file"), run.Base.Short())
	}
	if !run.Rehearsed {
		lines = append(lines, strings.Split(r.notice, "\n")...)
	}
	if operation := r.repo.Unfinished(); operation != "" && !run.Rehearsed && r.opts.From == "" {
		lines = append(lines, "Your checkout is in the middle of a "+operation+". Any conflict markers are part of the base, and apply waits until that is over.")
	}
	if r.folder != "" && !run.Rehearsed {
		lines = append(lines, "The agent and the checks start at the top of the repository, not in "+r.folder+".")
	}
	for i, a := range r.agents {
		info := a.Info()
		line := []string{"Agent: ", "Fallback agent: "}[i] + info.Name
		if info.Credential != "" {
			line += ", using " + info.Credential
		}
		lines = append(lines, line+".")
	}
	if r.opts.InPlace {
		lines = append(lines, "The agent edits your checkout, and nothing is reverted there.")
	}
	if r.opts.NoSandbox {
		lines = append(lines, "The write fence is off.")
	}
	if r.setup != "" {
		lines = append(lines, "Set-up: "+state.Brief(r.setup, 200))
	}
	if !run.Checked {
		lines = append(lines, "No checks are set, so every change is kept unverified. Add one with --verify.")
	}
	lines = append(lines, r.cfg.Notice())
	for _, line := range slices.DeleteFunc(lines, func(s string) bool { return s == "" }) {
		r.host.Say(line)
	}
}
