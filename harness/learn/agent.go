package learn

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/harness/learn/model"
	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
)

// agentModel is the provider "agent": for each prompt, one turn in an empty folder, behind the fence of a run.
type agentModel struct {
	agent.Agent
	project *state.Project
	options config.Options
	scratch string
}

func newAgentModel(project *state.Project, o config.Options, name, scratch string) (model.Model, error) {
	// It works in an empty folder, where the project's hooks would make no sense, so it is given no checkout.
	cli, err := agent.New(agent.Options{
		Name: o.Agent, Command: o.AgentCmd, Model: cmp.Or(name, o.Model), Args: o.AgentArg,
		Writable: o.AllowWrite, Fenced: !o.NoSandbox,
	})
	return agentModel{cli, project, o, scratch}, err
}

func (m agentModel) Name() string { return "agent/" + m.Info().Name }

// An agent's last message is kept only in part, so the reply goes in a file.
//
//fact:verbatim a prompt
const (
	replyFile = "reply.txt"
	replyRule = "\nWrite your whole reply to the file " + replyFile +
		" in the current folder. Read no other file, and run nothing.\n"
)

func (m agentModel) Complete(ctx context.Context, prompt string) (string, error) {
	dir, err := os.MkdirTemp(m.scratch, "turn-")
	if err != nil {
		return "", err
	}
	outcome, err := m.turn(ctx, dir, prompt+replyRule)
	if err := errors.Join(err, ctx.Err(), unusable(outcome)); err != nil {
		return "", err
	}
	if outcome.Cause != "" {
		return "", fact.Error("the agent's turn failed ({1}): {2}; try again later",
			fact.Word(outcome.Cause), state.Within(outcome.Why(), state.Brief, 300))
	}
	file := filepath.Join(dir, replyFile)
	info, err := os.Lstat(file)
	if err != nil || !info.Mode().IsRegular() {
		return outcome.Summary, nil
	}
	reply, err := config.ReadFile(file)
	return string(reply), err
}

func (m agentModel) turn(ctx context.Context, dir, prompt string) (agent.Outcome, error) {
	if err := m.project.Repo.InitScratch(ctx, dir); err != nil { // Codex works only in a repository
		return agent.Outcome{}, err
	}
	var fence *process.Fence
	if !m.options.NoSandbox {
		fence = &process.Fence{
			Write: append([]string{dir}, m.Info().StateDirs...), Allow: m.options.AllowWrite,
			Never: private(m.project), ReadOnly: m.Info().ReadOnly,
		}
	}
	supervisor, err := process.Start(process.Options{Fence: fence})
	if err != nil {
		return agent.Outcome{}, err
	}
	defer supervisor.Close()
	return m.Turn(ctx, agent.Turn{
		Supervisor: supervisor, Dir: dir, Prompt: prompt,
		Env:     process.Environ("TMPDIR="+dir, "AUTOSURE_RUN=propose", "AUTOSURE_ROUND=1"),
		Timeout: time.Duration(m.options.RoundTimeout), Stall: time.Duration(m.options.StallTimeout),
	}), nil
}

// unusable gives an error for a turn that failed for a reason that no other prompt would cure.
func unusable(outcome agent.Outcome) error {
	if outcome.Cause.Permanent() {
		return fault.Usage("the agent cannot work ({1}): {2}; see `autosure doctor`",
			fact.Word(outcome.Cause), state.Within(outcome.Why(), state.Brief, 300))
	}
	return nil
}
