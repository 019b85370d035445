package loop

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/harness/check"
	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

// startInTime holds the first set-up and the rehearsal to --max-time. A later set-up must be let
// finish, because the closing checks need it even when the time is up.
func (r *runner) startInTime(ctx context.Context) error {
	if s := r.recorder.state(); r.opts.MaxTime > 0 && !s.Rehearsed {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, (r.opts.MaxTime - s.Elapsed).D(), cut(state.MaxTime))
		defer cancel()
	}
	var event run.Event
	err := r.exposed(func() (err error) {
		event, err = r.start(ctx)
		return err
	})
	if err == nil {
		_, err = r.recorder.apply(event)
		return err
	}
	if cause := context.Cause(ctx); errors.Is(cause, cut(state.MaxTime)) {
		return cause
	}
	return cutOff(ctx, err)
}

// start finds everything that a round needs, at no cost in tokens, and gives the event that says so.
func (r *runner) start(ctx context.Context) (_ run.Event, err error) {
	r.agents, err = Vet(r.repo.Root, r.opts)
	if err != nil {
		return nil, err
	}
	record := r.recorder.state().Run
	r.introduce(record)
	if err := r.agents.ready(ctx, r.say); err != nil {
		return nil, err
	}
	if err := r.loadTasks(ctx); err != nil {
		return nil, err
	}
	if record.Rehearsed { // for a new run, Prepare has just tried the signer
		if err := r.repo.CheckSigner(ctx); err != nil {
			return nil, err
		}
	}
	r.follower, err = follow(ctx, r.host, r.recorder)
	if err != nil {
		return nil, err
	}
	r.scheduler.follower = r.follower
	r.hire(record.Conversation)
	first := r.workers[0]

	// Each of these goes through every file of the repository.
	all, together := errgroup.WithContext(ctx)
	all.Go(func() error { return first.openSandbox(together) })
	all.Go(func() error { return r.loadChecks(record) })
	if record.Checked {
		all.Go(func() error { return first.workspace.Open(together, record.Head) })
	}
	if err := all.Wait(); err != nil {
		return nil, err
	}
	if record.Rehearsed {
		return run.TakenUp{}, nil
	}
	result, err := first.rehearse(ctx, record)
	return run.Rehearsed{Result: result}, err
}

// hire makes the workers. The first goes on with the run's conversation.
func (r *runner) hire(conversation state.Conversation) {
	incumbent := r.sandboxes.ForChecks()
	for n := range r.workerCount() {
		// Without a launcher samples are taken one at a time, so one workspace serves all workers.
		if r.opts.Launcher != "" {
			incumbent = r.sandboxes.ForChecks()
		}
		r.workers = append(r.workers,
			&worker{n: n, runner: r, workspace: r.sandboxes.ForChecks(), incumbent: incumbent})
	}
	r.workers[0].conversations[0] = conversation
}

// loadChecks works out what judges the agent, and the prompts that tell it so.
func (r *runner) loadChecks(record state.Run) (err error) {
	r.suite, err = check.NewSuite(r.repo, record.Base, r.opts)
	if err != nil {
		return err
	}
	if !record.Rehearsed {
		notices, err := r.suite.Files.Unmatched(r.local.Folder)
		if err != nil {
			return err
		}
		r.say(append(notices, r.suite.Files.Describe())...)
	}
	for _, w := range r.workers {
		tools := check.Tools{Workspace: w.workspace, Incumbent: w.incumbent}
		if r.agents.Reviewer != nil {
			tools.Reviewer = &reviewer{runner: r}
		}
		w.checks = r.suite.For(tools)
	}
	r.prompts, err = loadPrompts(r.repo.Root, r.suite, r.agents.Reviewer != nil)
	return err
}

// rehearse runs every check on the base, so that one which cannot run is found before a token is spent.
func (w *worker) rehearse(ctx context.Context, record state.Run) (check.Result, error) {
	r := w.runner
	base, err := candidateAt(r.repo, check.Rehearsal, record)
	if err != nil {
		return check.Result{}, err
	}
	if record.Checked {
		if err := w.workspace.Prepare(ctx, base.Commit); err != nil {
			return check.Result{}, err
		}
	}
	if err := w.sandbox.Prepare(ctx, base.Tree); err != nil {
		return check.Result{}, err
	}
	if err := findAgentProgram(r.opts.AgentCmd, w.sandbox.Dir); err != nil {
		return check.Result{}, err
	}
	base.Item = r.tasks.realName(r.tasks.next(nil))
	result, err := w.checks.Judge(ctx, base)
	if err == nil {
		r.say(result.Notices...)
		r.memory.startFrom(result)
	}
	r.board.clear(0)
	return result, err
}

// candidateAt gives the run's kept work as a candidate.
func candidateAt(repo *git.Repo, occasion check.Occasion, record state.Run) (check.Candidate, error) {
	tree, err := repo.TreeOf(record.Head)
	return check.Candidate{Occasion: occasion, Commit: record.Head, Tree: tree, Run: record, KeptTree: tree}, err
}

// findAgentProgram refuses an --agent-cmd that starts a file which the workspace does not have.
func findAgentProgram(command, dir string) error {
	program := agent.WorkspaceProgram(command)
	if program == "" {
		return nil
	}
	if _, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
		return nil
	}
	return fault.Usage("--agent-cmd starts {1}, which is missing or not executable at the top of the workspace; "+
		"give its absolute path, or chmod +x it", fact.Quoted(program))
}

func (r *runner) say(texts ...string) {
	for _, line := range strings.Split(strings.Join(texts, "\n"), "\n") {
		if line != "" {
			r.host.Say(line)
		}
	}
}

// introduce says what the run starts from, and on what terms.
func (r *runner) introduce(record state.Run) {
	if len(record.Messages) == 1 && record.Phase != state.Looping {
		if asked := record.Messages[0].Amendment; asked.Accept+asked.Drop > 0 {
			return // no agent works, and the run does not go on
		}
	}
	if record.Rehearsed {
		r.say(fmt.Sprintf("Run %s goes on after %s.", record.ID, state.Count(record.Last, "round")))
	} else {
		r.say(r.origin(record)...)
	}
	roles := []string{"Agent: ", "Fallback agent: "}[:len(r.agents.Workers)]
	agents := slices.Clone(r.agents.Workers)
	if r.agents.Reviewer != nil {
		roles, agents = append(roles, "Reviewer: "), append(agents, r.agents.Reviewer)
	}
	for i, a := range agents {
		line := roles[i] + a.Info().Name
		if a.Info().Credential != "" {
			line += ", using " + a.Info().Credential
		}
		r.say(line + ".")
	}
	if r.opts.InPlace {
		r.say("The agent edits your checkout, and nothing is reverted there.")
	}
	if r.opts.NoSandbox {
		r.say("The fence is off.")
	}
	if setup := r.sandboxes.ShownSetup(); setup != "" {
		r.say("Set-up: " + state.Brief(setup, 200))
	}
	if !record.Checked {
		r.say("No checks are set, so every change is kept unverified. Add one with --verify.")
	}
	r.say(r.cfg.Notice().String())
}

func (r *runner) origin(record state.Run) []string {
	lines := []string{fmt.Sprintf("Run %s, from commit %s.", record.ID, record.Base.Short()), r.local.Notice}
	if record.Uncommitted > 0 {
		lines[0] = fmt.Sprintf("Run %s, from your checkout as it stands: "+
			"your uncommitted changes to %s are the base commit %s.",
			record.ID, state.Count(record.Uncommitted, "file"), record.Base.Short())
	}
	if operation := r.repo.Unfinished(); operation != "" && r.opts.From == "" {
		lines = append(lines, "Your checkout is in the middle of a "+operation+
			". Any conflict markers are part of the base, and apply waits until that is over.")
	}
	if r.local.Folder != "" {
		lines = append(lines, "The agent and the checks start at the top of the repository, not in "+r.local.Folder+".")
	}
	return lines
}
