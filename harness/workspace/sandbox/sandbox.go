package sandbox

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/autosure/autosure/harness/check"
	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/harness/workspace"
	"github.com/autosure/autosure/harness/workspace/redirect"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

// outputLimit is how much of the end of a command's output is read.
const outputLimit = 1 << 20

// sandbox is what an agent's and a check's have in common.
type sandbox struct {
	*workspace.Workspace
	provider   *Provider
	supervisor *process.Supervisor
	// private is a folder beside the workspace that its commands cannot write.
	private     string
	forChecks   bool
	redirection redirect.Redirection

	setup string
	// installed is the tree for which the set-up last succeeded.
	installed git.Hash
}

// Environ is the environment of a round's agent and checks. Round is zero outside a round.
func (s *sandbox) Environ(round int, item string, extra ...string) []string {
	env := []string{
		"AUTOSURE_RUN=" + string(s.provider.Run.ID), "AUTOSURE_ROUND=" + strconv.Itoa(round), "TMPDIR=" + s.Tmp,
	}
	if item != "" {
		env = append(env, "AUTOSURE_ITEM="+item)
	}
	env = append(env, s.cargoEnviron()...)
	if !s.isCheckout() {
		env = append(env, s.redirection.Environ(os.Environ())...)
	}
	env = process.Environ(append(env, extra...)...)
	if s.forChecks {
		return env
	}
	return s.provider.withoutHoldout(env)
}

// execute runs a command on the files as they are.
func (s *sandbox) execute(
	ctx context.Context, supervisor *process.Supervisor, cmd check.Command, launcher string,
) (check.Output, error) {
	p := s.provider
	p.Show(cmd.Round, cmd.Name)
	log := p.Log(cmd.Round, cmd.Name, checkLogLimit)
	defer log.Close()
	stdout, both := process.NewTail(outputLimit), process.NewTail(outputLimit)
	spec := process.Spec{
		Argv: process.Shell(cmd.Line), Dir: s.Dir, Env: s.Environ(cmd.Round, cmd.Item, cmd.Env...),
		Timeout: p.Options.CheckTimeout.D(), Stall: p.Options.StallTimeout.D(), Launcher: launcher,
		Stderr: io.MultiWriter(log, both),
	}
	if cmd.Hidden {
		// Every process can read another's arguments.
		script := filepath.Join(s.private, "hidden.sh")
		if err := state.WriteFile(script, []byte(cmd.Line), false); err != nil {
			return check.Output{}, err
		}
		defer os.Remove(script)
		spec.Argv = []string{"/bin/sh", script}
	}
	spec.Stdout = spec.Stderr // one pipe keeps the two streams in order
	if cmd.Timed || launcher != "" {
		spec.Stdout = io.MultiWriter(log, both, stdout)
	}
	if cmd.Timed && launcher == "" {
		spec.Pulse = new(process.Pulse)
		done, err := p.Machine.quieten(ctx, supervisor, spec.Pulse)
		if err != nil {
			return check.Output{}, err
		}
		defer done()
	}
	result, err := supervisor.Run(ctx, spec)
	switch {
	case err != nil:
	case result.End == process.Canceled:
		err = context.Canceled
	case !result.OK():
		err = s.CheckRoom()
	}
	return check.Output{Result: result, Stdout: stdout.String(), Both: both.String(), Cut: both.Cut()}, err
}

// hold makes the files exactly tree, whatever an earlier command left behind, with head checked out in git.
func (s *sandbox) hold(ctx context.Context, tree, head git.Hash) error {
	if s.Gone() {
		s.installed = ""
	}
	if err := s.Restore(ctx, tree); err != nil {
		return err
	}
	s.sayNotices()
	if !s.isCheckout() && !exists(s.redirection.Hooks) { // it was deleted with the workspace
		if err := s.redirection.Install(); err != nil {
			return err
		}
	}
	return s.Present(ctx, head)
}

// install runs the set-up on tree, which the sandbox holds, and takes back what it does to the tree's files.
func (s *sandbox) install(
	ctx context.Context, supervisor *process.Supervisor, tree git.Hash, round int,
) (check.Output, error) {
	s.installed = ""
	bare := *s
	bare.redirection.Lacking = nil // a set-up makes those programs, often with the system's: python3 -m venv .venv
	output, err := bare.execute(ctx, supervisor, check.Command{Name: "setup", Line: s.setup, Round: round}, "")
	if err != nil {
		return output, err
	}
	output.SetupFailed = !output.OK()
	if output.OK() {
		s.installed = tree
	}
	return output, s.Restore(ctx, tree)
}

// setupRefusal gives the error for a set-up that failed before any agent had a turn, or nil.
func (s *sandbox) setupRefusal(output check.Output) error {
	if !output.SetupFailed {
		return nil
	}
	output.SetupFailed = false
	return fault.Usage("the workspace could not be set up: `{1}` {2}. Give the right command with --setup, "+
		"or none with --setup \"\".\n{3}", s.setup, output.Ended(s.provider.Options), state.Digest(output.Both, 3000))
}
