package main

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
)

func sendCommand(e *env) *cobra.Command {
	var asTOML bool
	command := &cobra.Command{
		Use:     "send TEXT...",
		Short:   "Put a command or a message in the inbox, and print the reply",
		Long:    "TEXT may be - for stdin. If no watcher or run reads the inbox, the command waits there.",
		Example: "  autosure send \"add a --quiet flag\"\n  autosure send /autosure 5",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			project, err := e.open()
			if err != nil {
				return err
			}
			words, err := readArgument(e.in, strings.Join(args, " "))
			if err != nil {
				return err
			}
			return send(command.Context(), e, project, words, map[bool]string{false: "txt", true: "toml"}[asTOML])
		},
	}
	command.Flags().BoolVar(&asTOML, "toml", false, "read TEXT as a TOML command file")
	command.Flags().SetInterspersed(false)
	return command
}

func send(ctx context.Context, e *env, project *state.Project, words, extension string) error {
	box, err := inbox.Open(project.Repo.Root, nil)
	if err != nil {
		return err
	}
	name, err := box.Drop([]byte(words), extension)
	if err != nil {
		return err
	}
	for {
		// Why nobody will answer is asked first, so that an answer that came meanwhile is still seen.
		unanswered := whyUnanswered(project)
		patience, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
		reply, err := box.Await(patience, name)
		cancel()
		switch {
		case err == nil && reply.OK:
			e.say(reply.Message)
			return nil
		case err == nil:
			return fault.Refusal(fact.Text(reply.Message))
		case !errors.Is(err, context.DeadlineExceeded):
			return err
		case unanswered != "":
			e.say("The command waits in " + state.Folder + "inbox/" + name + ". " + unanswered)
			return nil
		}
	}
}

func whyUnanswered(project *state.Project) string {
	hosted := func(id state.ID) bool { return project.Home.RunLock(id).Held() }
	if !project.Home.WatcherLock().Held() && !slices.ContainsFunc(project.Home.Unfinished(), hosted) {
		return "No watcher is running; start one with: autosure watch"
	}
	if view, err := project.Journal.View(); err == nil {
		if watcher, _ := view.Watcher(project.Home); watcher.Paused() {
			return "The watcher is paused; go on with: autosure send /autosure resume"
		}
	}
	return ""
}
