package satellite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/harness/satellite/model"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

// worker is an agent CLI behind the write fence of an ordinary run.
type worker struct {
	agent.Agent
	options config.Options
	never   []string
}

func newWorker(project *state.Project, o config.Options) (worker, error) {
	// It works in an empty folder, where the project's hooks would make no sense, so it is given no checkout.
	cli, err := agent.New(agent.Options{
		Name: o.Agent, Command: o.AgentCmd, Model: o.Model, Args: o.AgentArg,
		Writable: o.AllowWrite, Fenced: !o.NoSandbox,
	})
	return worker{cli, o, private(project)}, err
}

// bench is a folder where a worker and its checks run.
type bench struct {
	worker
	*process.Supervisor
	dir string
	env []string
}

func (w worker) open(dir, tmp string) (bench, error) {
	var fence *process.Fence
	if !w.options.NoSandbox {
		fence = &process.Fence{
			Write: append([]string{dir, tmp}, w.Info().StateDirs...),
			Allow: w.options.AllowWrite,
			Never: w.never, ReadOnly: w.Info().ReadOnly,
		}
	}
	supervisor, err := process.Start(process.Options{Fence: fence})
	return bench{w, supervisor, dir, process.Environ("TMPDIR="+tmp, "AUTOSURE_RUN=propose", "AUTOSURE_ROUND=1")}, err
}

func (b bench) turn(ctx context.Context, prompt string) agent.Outcome {
	return b.Turn(ctx, agent.Turn{
		Supervisor: b.Supervisor, Dir: b.dir, Env: b.env, Prompt: prompt,
		Timeout: time.Duration(b.options.RoundTimeout), Stall: time.Duration(b.options.StallTimeout),
	})
}

// unusable gives an error for a turn that failed for a reason that no other prompt would cure.
func unusable(outcome agent.Outcome) error {
	if outcome.Cause.Permanent() {
		return fault.Usage(
			fmt.Sprintf("the agent cannot work (%s): %s; see `autosure doctor`", outcome.Cause, state.Brief(outcome.Error, 300)),
		)
	}
	return nil
}

// agentModel is the provider "agent": one turn in an empty folder for each prompt.
type agentModel struct {
	worker
	repo    *git.Repo
	scratch string
}

func newAgentModel(project *state.Project, options config.Options, name, scratch string) (model.Model, error) {
	options.Model = cmp.Or(name, options.Model)
	w, err := newWorker(project, options)
	return agentModel{w, project.Repo, scratch}, err
}

func (m agentModel) Name() string { return "agent/" + m.Info().Name }

func (m agentModel) Complete(ctx context.Context, prompt string) (string, error) {
	dir, err := os.MkdirTemp(m.scratch, "forge-")
	if err == nil {
		err = m.repo.InitScratch(ctx, dir) // Codex works only in a repository
	}
	if err != nil {
		return "", err
	}
	b, err := m.open(dir, dir)
	if err != nil {
		return "", err
	}
	defer b.Close()
	// An agent's last message is kept only in part, so the reply goes in a file.
	outcome := b.turn(ctx,
		prompt+"\nWrite your whole reply to the file reply.txt in the current folder. Read no other file, and run nothing.\n")
	if err := errors.Join(ctx.Err(), unusable(outcome)); err != nil {
		return "", err
	} else if outcome.Cause != "" {
		return "", fmt.Errorf("the agent's turn failed (%s): %s; try again later", outcome.Cause,
			state.Brief(outcome.Error, 300))
	}
	file := filepath.Join(dir, "reply.txt")
	info, err := os.Lstat(file)
	if err != nil || !info.Mode().IsRegular() {
		return outcome.Summary, nil
	}
	reply, err := config.ReadFile(file)
	return string(reply), err
}
