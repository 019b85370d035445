package doctor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/text"
)

// chosenAgent gives the agent that a run would get by default. Finding one starts nothing.
func (e *exam) chosenAgent() (agent.Info, error) {
	run := e.cfg.Run
	options := agent.Options{Name: run.Agent, Command: run.AgentCmd, Args: run.AgentArg, Fenced: !run.NoSandbox}
	if e.Project != nil {
		options.Checkout = e.Repo.Root
	}
	chosen, err := agent.New(options)
	if err != nil {
		return agent.Info{}, err
	}
	return chosen.Info(), nil
}

func (e *exam) checkAgent(context.Context) Check {
	const name = "agent"
	info, err := e.chosenAgent()
	switch {
	case err != nil && e.cfg.Run.Agent == "" && e.bringsOwnAgent():
		return fine(name, "none is on PATH; the latest run named its own program")
	case err != nil:
		cause, step, ok := strings.Cut(err.Error(), ": ")
		if !ok {
			step = cause
		}
		return blocker(name, cause, "Get an agent: "+step)
	}
	if fallback := e.cfg.Run.FallbackAgent; fallback != "" {
		if _, err := agent.New(agent.Options{Name: fallback}); err != nil {
			return blocker(name, "fallback_agent: "+err.Error(),
				"Install the fallback agent, or remove fallback_agent from the configuration")
		}
	}
	if !slices.Contains(agent.Names(), info.Name) {
		return fine(name, "the configured command, which the doctor does not run")
	}
	if cause, step, refused := strings.Cut(info.Refusal.String(), ": "); refused {
		return blocker(name, cause, "To use "+info.Name+", "+step)
	}
	detail := fmt.Sprintf("runs use %s; credential: %s", info.Name, cmp.Or(info.Credential, "unknown"))
	return fine(name, strings.Join(append([]string{detail}, info.Limits...), ". "))
}

func (e *exam) bringsOwnAgent() bool {
	if len(e.runs) == 0 {
		return false
	}
	local, _, _ := e.Home.Local(e.runs[0]) // a run that is unknown here names nothing
	return local.Options.AgentCmd != "" || strings.HasPrefix(text.Fold(local.Options.Agent), "acp:")
}

// checkProgram looks at one agent that is known by name. Only one that runs would use can be a finding.
func (e *exam) checkProgram(ctx context.Context, program string) Check {
	name := "agent:" + program
	path, err := exec.LookPath(program)
	if err != nil {
		return fine(name, "not installed")
	}
	version, err := agent.Version(ctx, path)
	outdated := agent.CheckVersion(program, version)
	var detail, step string
	switch {
	case err != nil:
		detail = fmt.Sprintf("%s --version %v", path, err)
		step = "Install " + program + " again, or set another agent in the configuration"
	case outdated != nil:
		detail, step, _ = strings.Cut(outdated.Error(), ": ")
		step = "To use " + program + ", " + step
	default:
		return fine(name, cmp.Or(version, "no version given")+" at "+path)
	}
	info, _ := e.chosenAgent()
	switch program {
	case info.Name:
		return blocker(name, detail, step)
	case text.Fold(e.cfg.Run.FallbackAgent):
		return warning(name, detail, step)
	}
	return fine(name, "not in use; "+detail)
}

// checkFence has the fence prove itself, as it does at the start of a run.
func (e *exam) checkFence(context.Context) Check {
	const name = "fence"
	if e.cfg.Run.NoSandbox {
		return fine(name, "switched off by no_sandbox in "+config.UserFile())
	}
	fence := &process.Fence{Never: []string{
		e.Repo.Root, e.Repo.CommonDir, e.Home.Root, filepath.Dir(config.UserFile()),
	}}
	for _, dir := range e.cfg.Run.AllowWrite {
		dir = config.ExpandHome(dir)
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(e.Repo.Root, dir)
		}
		// A run makes a folder that is missing, and the doctor must not. In place, the checkout is writable anyway.
		if _, err := os.Stat(dir); err == nil && !e.cfg.Run.InPlace {
			fence.Allow = append(fence.Allow, dir)
		}
	}
	supervisor, err := process.Start(process.Options{Fence: fence})
	if err != nil {
		cause, step, _ := strings.Cut(err.Error(), ". ")
		return blocker(name, cause, cmp.Or(step, "To run without the fence, pass --no-sandbox"))
	}
	_ = supervisor.Close()
	return fine(name, "works: a forbidden write was tried and refused")
}
