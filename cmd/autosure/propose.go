package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness/learn"
	"github.com/autosure/autosure/harness/remote"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/text"
)

type proposeFlags struct {
	learn.Options
	proposalOnly, pr bool
	resultFile       string
	share            *remote.Options
}

func proposeCommand(e *env) *cobra.Command {
	var f proposeFlags
	command := &cobra.Command{
		Use:   "propose",
		Short: "Propose skills and rules from your agents' history",
		Long: `Looks for work that repeats and for rules that you gave. It tests each skill on that history, shows
each proposal, and asks whether to commit it. Nothing goes live until you approve it.`,
		RunE: func(command *cobra.Command, args []string) error {
			switch {
			case len(args) > 0:
				return f.refuse(e, fmt.Errorf("propose takes no arguments; to name a workflow, use --ask %q",
					text.Line(args[0], 60)))
			case f.Hours == 0 && command.Flags().Changed("hours"):
				return f.refuse(e, errors.New("--hours must be 1 or more"))
			}
			result, err := f.run(command.Context(), e)
			return errors.Join(err, f.save(e, result))
		},
	}
	command.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return f.refuse(e, suggestFlag(command, err))
	})
	flags := command.Flags()
	flags.SortFlags = false
	flags.IntVar(&f.Hours, "hours", 0, "read the last `N` hours of history (default: 168)")
	flags.StringSliceVar(&f.Sources, "source", nil,
		"read only this `KIND` of history: journal, markdown, claude, codex or openclaw (repeats)")
	flags.StringVar(&f.Memory, "memory", "", "read the history of --source from this `PATH`")
	flags.StringVar(&f.Ask, "ask", "", "propose a skill for the work that this `TEXT` describes")
	flags.StringArrayVar(&f.SkillsDirs, "skills-dir", nil, "publish skills in this `DIR` of the repository "+
		"(default: .agents/skills and .claude/skills, or for OpenClaw skills) (repeats)")
	flags.StringVar(&f.Identity, "identity", "",
		"the agent's IDENTITY.md; AGENTS.md, SOUL.md and USER.md lie beside this `FILE`")
	flags.StringVar(&f.Staging, "staging", "", "copy the pending skill packages into `DIR`")
	flags.StringVar(&f.RegistryDir, "registry-dir", "", "copy the registry entries of the pending proposals into `DIR`")
	flags.StringVar(&f.Provider, "provider", "",
		"the `NAME` of the provider of the model: compatible, deepseek, openai, openclaw or agent")
	flags.StringVar(&f.Model, "model", "", "the provider's model `NAME`")
	flags.StringVar(&f.RunID, "run-id", "", "the `ID` to record in the result and the proposals")
	flags.IntVar(&f.Replay, "replay", 0, "also run the agent on `N` recorded rounds, with and without each skill")
	flags.BoolVar(&f.proposalOnly, "proposal-only", false, "make proposals and ask nothing")
	flags.BoolVar(&f.pr, "pr", false, "open a pull request for each proposal instead of asking")
	flags.StringVar(&f.resultFile, "result-file", "", "write the outcome to `FILE` as JSON, also after a failure")
	f.share = bindShareFlags(command, e)
	return command
}

// refuse reports bad usage, in the result file too.
func (f *proposeFlags) refuse(e *env, err error) error {
	result := learn.NewResult(f.RunID)
	err = fault.AsUsage(err)
	result.Fail(err)
	return errors.Join(err, f.save(e, result))
}

func (f *proposeFlags) run(ctx context.Context, e *env) (learn.Result, error) {
	result := learn.NewResult(f.RunID)
	// If this process is killed, no earlier run's result is left to be taken for this one's.
	result.Fail(errors.New("propose has not finished"))
	err := f.save(e, result)
	var project *state.Project
	if err == nil {
		project, err = e.open()
	}
	if err == nil {
		err = learn.Recover(ctx, project)
	}
	if err != nil {
		result.Fail(err)
		return result, err
	}
	bar := &progressBar{out: e.err, width: terminalWidth(e.err)}
	f.Progress, f.Announce = bar.show, bar.say
	for _, path := range []*string{&f.Memory, &f.Identity, &f.Staging, &f.RegistryDir} {
		*path = typedPath(e, *path)
	}
	result = learn.Propose(ctx, project, f.Options)
	bar.clear()
	e.tellFindings(result)
	switch {
	case ctx.Err() != nil:
		return result, ctx.Err()
	case result.Status == learn.ConfigurationError:
		return result, fault.Refusal(fact.Text(result.Error))
	case result.Status == learn.Failed:
		return result, errors.New(result.Error)
	case result.Status == learn.NoAction:
		e.say("Nothing to propose.")
		return result, nil
	}
	err = f.save(e, result)
	if err == nil {
		err = f.present(ctx, e, project, result.Proposals)
	}
	result.Settle()
	if ctx.Err() == nil {
		result.Fail(err)
	}
	return result, err
}

// present puts the proposals before a person, and updates them with what comes of that.
func (f *proposeFlags) present(ctx context.Context, e *env, project *state.Project, proposals []state.Proposal) error {
	switch {
	case f.pr:
		return e.openRequests(ctx, project, proposals, *f.share)
	case f.proposalOnly:
		e.showProposals(project, proposals, true)
		return nil
	}
	return e.askAbout(ctx, project, proposals)
}

func (e *env) tellFindings(result learn.Result) {
	for _, warning := range result.Warnings {
		e.warn(warning)
	}
	if result.Imported > 0 || result.Error == "" {
		e.say(fmt.Sprintf("New records: %d. Lines skipped: %d.", result.Imported, result.Skipped))
	}
	for _, decision := range result.Decisions {
		e.say(text.Line(fmt.Sprintf("%s %s: %s", decision.Kind, decision.Name, decision.Reason), 1000))
	}
	for i, failure := range result.Failures {
		if i > 0 || result.Status == learn.ProposalReady { // otherwise the first is the command's own error
			e.warn("Not proposed: " + failure.Name + ": " + failure.Error)
		}
	}
}

// typedPath reads a path from the command line as if the command had been started in the folder of -C.
func typedPath(e *env, typed string) string {
	typed = config.ExpandHome(typed)
	if typed == "" || filepath.IsAbs(typed) {
		return typed
	}
	return filepath.Join(e.dir, typed)
}

func (f *proposeFlags) save(e *env, result learn.Result) error {
	if f.resultFile == "" {
		return nil
	}
	var document bytes.Buffer
	file := typedPath(e, f.resultFile)
	err := errors.Join(printJSON(&document, result), os.MkdirAll(filepath.Dir(file), 0o755))
	info, missing := os.Lstat(file)
	if err == nil && missing == nil && !info.Mode().IsRegular() {
		err = os.WriteFile(file, document.Bytes(), 0o600) // a link or a device is written through, not replaced
	} else if err == nil {
		err = state.WriteFile(file, document.Bytes(), false)
	}
	if err != nil {
		f.resultFile = "" // said once is enough
		return fault.AsUsage(fmt.Errorf("cannot write the result file: %w; "+
			"give --result-file a place that you can write", err))
	}
	return nil
}
