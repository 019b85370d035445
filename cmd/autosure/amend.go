package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness"
	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/text"
)

func acceptCommand(e *env) *cobra.Command {
	return overruleCommand(e, inbox.Accept, "Keep a round that was rejected, if --verify passes with it")
}

func dropCommand(e *env) *cobra.Command {
	return overruleCommand(e, inbox.Drop, "Take a kept round out, if the checks pass without it")
}

func overruleCommand(e *env, verb inbox.Verb, short string) *cobra.Command {
	return &cobra.Command{
		Use:   string(verb) + " [RUN] ROUND",
		Short: short,
		Long:  "This costs no agent turn, and is recorded as a round of its own, so nothing is lost.",
		Args:  cobra.RangeArgs(1, 2),
		RunE: func(command *cobra.Command, args []string) error {
			typed := args[len(args)-1]
			round, err := strconv.Atoi(text.Fold(typed))
			if err != nil {
				return fault.Usage("{1} is not a round's number; write it like: autosure {2} RUN 3",
					fact.Quoted(typed), verb)
			}
			asked := inbox.Command{Verb: verb, Run: first(args[:len(args)-1]), Round: round}
			return amend(command.Context(), e, harness.Request{Command: asked})
		},
	}
}

func rebaseCommand(e *env) *cobra.Command {
	command := &cobra.Command{
		Use:   "rebase [RUN]",
		Short: "Move a run's kept work onto the latest commit of your branch",
		Long: `The work becomes one commit there, once the run's checks pass on it. Conflicts and new
failures go to the agent. If it cannot fix them, the run stays as it was.
Your checkout is not touched.`,
		Args: cobra.MaximumNArgs(1),
	}
	onto := command.Flags().String("onto", "", "move it onto this `REF` instead of HEAD")
	command.RunE = func(command *cobra.Command, args []string) error {
		asked := inbox.Command{Verb: inbox.Rebase, Run: first(args), Onto: *onto}
		return amend(command.Context(), e, harness.Request{Command: asked})
	}
	return command
}

// amend carries out a command that changes a run's kept work. It succeeds if that change was made, however the
// run stands.
func amend(ctx context.Context, e *env, request harness.Request) error {
	_, before, err := e.find([]string{request.Run})
	if err != nil {
		return err
	}
	outliveReader()
	screen := newScreen(e.out, false)
	id, err := host(ctx, e, request, 0, screen)
	screen.close()
	if err != nil || id == "" {
		return err
	}
	if err := screen.failure(id); err != nil {
		return err
	}
	elsewhere := e.project.Home.RunLock(id).Held()
	if elsewhere {
		e.say(fmt.Sprintf("%s is at work in another process, which does this after the rounds in flight.", id))
	}
	view, run, err := awaitAmendments(ctx, e.project, id)
	if err != nil {
		return err
	}
	rounds, err := view.Rounds(id, before.Last+1, run.Last)
	if err != nil {
		return err
	}
	var last state.Round
	for _, round := range rounds {
		if !round.Amendment.Set() {
			continue
		}
		last = round
		if elsewhere {
			e.say(round.Line())
		}
	}
	switch {
	case last.Verdict == state.Kept && run.Reason == state.RecheckFailed:
		return fmt.Errorf("%s", run.Message)
	case last.Verdict == state.Kept && request.Verb == inbox.Rebase:
		e.say(fmt.Sprintf("The work is rebased, and your checkout is as it was. To take it: autosure apply %s", id))
		return nil
	case last.Verdict == state.Kept, last.Verdict == state.Unchanged:
		return nil
	case run.Stops > before.Stops:
		e.say("Stopped. The kept work is as it was.")
		return ended(state.Stopped)
	case last.N == 0:
		return fmt.Errorf("nothing was changed: %s", run.Message)
	}
	return fmt.Errorf("the kept work is as it was; see why with: autosure show %s %d", run.ID, last.N)
}

// awaitAmendments waits while another process, which hosts the run, has any left to make.
func awaitAmendments(ctx context.Context, project *state.Project, id state.ID) (state.View, state.Run, error) {
	for {
		hosted := project.Home.RunLock(id).Held()
		view, run, err := project.Find(string(id))
		waiting := slices.ContainsFunc(run.Messages, func(m state.Message) bool { return m.Amendment.Set() })
		if err != nil || !hosted || !waiting {
			return view, run, err
		}
		select {
		case <-ctx.Done():
			return view, run, ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
}
