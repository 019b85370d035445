package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness/setup"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/text"
)

func initCommand(e *env) *cobra.Command {
	var (
		mode          string
		skill, dryRun bool
	)
	command := &cobra.Command{
		Use:   "init",
		Short: "Write .autosure/config.toml, with your project's test command",
		Long:  "Creates the files that are missing, and never changes one that exists. It commits nothing.",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			asked := config.Mode(text.Fold(mode))
			if asked != "" && asked != config.Full && asked != config.Lite {
				return fault.Usage("--mode is full or lite, not {1}", fact.Quoted(text.Line(mode, 40)))
			}
			project, err := e.open()
			if err != nil {
				return err
			}
			return initialize(command.Context(), e, project, setup.Options{Mode: asked, Skill: skill}, dryRun)
		},
	}
	command.Flags().StringVar(&mode, "mode", "",
		"the `MODE`: full runs loops, lite only answers messages and resumes failed turns (default: full)")
	command.Flags().BoolVar(&skill, "skill", false,
		"also install the skill that takes /autosure commands in OpenClaw, Claude Code and Codex")
	command.Flags().BoolVar(&dryRun, "dry-run", false, "show what would be written, and write nothing")
	return command
}

func initialize(ctx context.Context, e *env, project *state.Project, options setup.Options, dryRun bool) error {
	root := project.Repo.Root
	cfg, unreadable := project.Config()
	if unreadable != nil {
		cfg = config.Default()
	}
	options.Mode, options.Verify = cmp.Or(options.Mode, cfg.Mode), setup.DetectTests(root)
	files, err := setup.Plan(root, options)
	if err == nil && !dryRun {
		err = setup.Write(root, files)
	}
	if err != nil {
		return err
	}
	var created []string
	for _, file := range files {
		switch {
		case file.Present:
			e.say("Kept " + file.Path + ", which exists.")
			continue
		case dryRun && file.Path == config.RepoFile:
			e.say("Would create " + file.Path + ":\n\n    " +
				strings.ReplaceAll(strings.TrimSpace(file.Content), "\n", "\n    ") + "\n")
		case dryRun:
			e.say("Would create " + file.Path + ".")
		default:
			e.say("Created " + file.Path + ".")
		}
		created = append(created, file.Path)
	}
	if ignored, _ := project.Repo.WouldIgnore(ctx, created...); len(ignored) > 0 { // it is only advice
		e.say("Your ignore rules hide " + strings.Join(ignored, ", ") + ". To share them, use: git add -f")
	}
	switch configured := files[0].Present; {
	case unreadable != nil:
		e.warn("The configuration cannot be used as it is: " + unreadable.Error())
	case configured && options.Mode != cfg.Mode:
		e.say(fmt.Sprintf("The mode stays %s. To change it, set mode = %q in %s.",
			cfg.Mode, options.Mode, config.RepoFile))
	case !configured && options.Verify == "":
		e.say("Found no test command. Set verify in " + config.RepoFile + ", or no round is checked.")
	case !configured:
		e.say("A round is kept only if this passes: " + options.Verify)
	}
	if len(created) > 0 && !dryRun {
		e.say(afterInit(options.Skill))
	}
	return nil
}

func afterInit(skill bool) string {
	if skill {
		return "Review and commit the new files. Start a watcher with autosure watch or autosure service install,\n" +
			"then type /autosure 5 GOAL to your agent (in Codex: $autosure 5 GOAL)."
	}
	return "Review and commit the new files, then: autosure run \"GOAL\""
}
