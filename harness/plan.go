package harness

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/harness/loop"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fault"
)

// plan does a command's slow work, and gives what it then does to the journal.
func (s *Server) plan(ctx context.Context, request Request) (effect, error) {
	switch request.Verb {
	case inbox.Stop:
		return s.stop(request), nil
	case inbox.Steer:
		return steer(request), nil
	case inbox.Resume:
		return s.resume(ctx, request)
	case inbox.Approve, inbox.Reject, inbox.Propose:
		return s.learn(ctx, request)
	default:
	}
	cfg, err := s.Config()
	if err != nil {
		return nil, err
	}
	if request.Verb == inbox.Run {
		return s.start(ctx, cfg, request)
	}
	return s.converse(ctx, cfg, request)
}

var errLite = fault.Usage(`autosure is in lite mode, which only resumes failed turns and runs no loop; set mode = "full" in ` + config.RepoFile)

func (s *Server) start(ctx context.Context, cfg config.Config, request Request) (effect, error) {
	opts := s.optionsFor(cfg.Run, request)
	goal := strings.TrimSpace(strings.TrimSpace(request.Text) + "\n\n" + strings.TrimSpace(request.Goal))
	attached := opts.Session != "" && (goal == "" || cfg.Mode == config.Lite)
	switch {
	case cfg.Mode == config.Lite && opts.RoundLimit() != 1 && (!attached || goal != ""):
		return nil, errLite
	case goal == "" && opts.Plan != "":
		goal = "Work through " + opts.Plan + "."
	case goal == "" && attached:
		goal = standBy
	case goal == "":
		return nil, fault.Usage(`the goal is empty; say what the agent should do, as in: autosure run "fix the failing tests"`)
	}
	draft, err := loop.Prepare(ctx, s.Project, goal, opts)
	if err != nil {
		return nil, err
	}
	draft.Dir = request.Dir
	return func(tx *state.Tx) (result, error) {
		run, err := draft.Open(tx)
		typed := request.File != "" && request.Options.Empty()
		if run.Attached = attached; goal != standBy {
			run.Loop = state.Loop{Active: true, Command: request.line(), Target: opts.RoundLimit(), Counted: opts.Rounds > 0, Typed: typed}
		}
		return result{reply: strings.TrimSpace("Started " + string(run.ID) + ". " + cfg.Notice()), run: &run, started: true, hosted: true}, err
	}, nil
}

// standBy is the goal of a run that joins a conversation in which the person has said what they want.
const standBy = "Go on with the work in this conversation."

// converse plans what goes on in the latest conversation: a message, more rounds, or both.
func (s *Server) converse(ctx context.Context, cfg config.Config, request Request) (effect, error) {
	if cfg.Mode == config.Lite && (request.Verb == inbox.Continue || request.Verb == inbox.Demo) {
		return nil, errLite
	}
	id, draft, err := s.conversationFor(ctx, cfg, request)
	if err != nil {
		return nil, err
	}
	return func(tx *state.Tx) (done result, err error) {
		var run state.Run
		var opts config.Options
		done.run, done.hosted = &run, true
		if done.started = draft != nil; done.started {
			run, err = draft.Open(tx)
			run.Chat = true
		} else if run, err = tx.Run(id); err == nil {
			opts, err = s.reconfigure(tx, &done, request, cfg)
		}
		if err != nil {
			return done, err
		}
		done.reply, err = carryOn(&run, request)
		if spent := loop.Spent(run, opts); spent != "" {
			done.reply = "This waits in " + string(run.ID) + ". " + spent
		}
		return done, err
	}, nil
}

func carryOn(run *state.Run, request Request) (reply string, err error) {
	if request.Text != "" {
		if reply = "Your message is the agent's next turn in " + string(run.ID) + ". "; run.Active() && run.Loop.Active {
			reply += "It has ended the loop. "
		}
		if err := loop.Send(run, request.ID); err != nil {
			return "", err
		}
	}
	switch request.Verb {
	case inbox.Demo:
		loop.Demonstrate(run)
		reply += "Two demonstration turns follow. They count for nothing."
	case inbox.Continue:
		if loop.Continue(run, config.Rounds(cmp.Or(request.Rounds, inbox.Unlimited)), request.line()); run.Loop.Target == config.Unlimited {
			reply += fmt.Sprintf("%s goes on until it is done, makes no progress, or is stopped.", run.ID)
		} else {
			reply += fmt.Sprintf("%s goes on for %s.", run.ID, state.Count(int(run.Loop.Remaining()), "round"))
		}
	default:
	}
	return strings.TrimSpace(reply), nil
}

// conversationFor gives the run that a command continues, or else the draft of the one that it starts.
func (s *Server) conversationFor(ctx context.Context, cfg config.Config, request Request) (state.ID, *loop.Draft, error) {
	opts := s.optionsFor(cfg.Run, request)
	view, err := s.Journal.View()
	if err != nil {
		return "", nil, err
	}
	recent, err := view.Recent()
	if err != nil {
		return "", nil, err
	}
	refusal := fault.Usage("there is no run to continue; send a message first, or start one with: /autosure 5 GOAL")
	if len(recent) > 0 || request.Run != "" {
		run, err := view.Find(request.Run)
		if err != nil {
			return "", nil, err
		}
		local, known, err := s.Home.Local(run)
		// A denial drops the conversation, so the next instruction does not inherit the one that was denied.
		denied := !run.Active() && run.Reason == state.Reason(state.CausePermission)
		switch {
		case err != nil:
			return "", nil, err
		case !known || local.Checkout != s.Repo.Root:
			refusal = fault.Usage(fmt.Sprintf("%s began in another checkout; look at it, then take it up here with: autosure resume %[1]s", run.ID))
		case denied:
			refusal = fault.Usage(fmt.Sprintf("%s is blocked by a denial; grant what it needs, then: autosure resume %[1]s", run.ID))
		case run.Title == standBy && local.Options.Session == "" && request.Verb != inbox.Demo: // only a demonstration has run
		case request.Verb == inbox.Continue && local.Options.Batch() && run.Batch.Done+run.Batch.Left == run.Batch.Total:
			refusal = fault.Usage(fmt.Sprintf("%s has no item left to give a round to; try any that failed or were skipped again with: autosure resume %[1]s", run.ID))
		case opts.Session != "" && opts.Session != local.Options.Session:
		case request.Text != "" && (local.Options.Batch() || !run.Rehearsed) && !run.Active():
		default:
			return run.ID, nil, nil
		}
	}
	if request.Run != "" || request.Text == "" && request.Verb != inbox.Demo && opts.Session == "" {
		return "", nil, refusal
	}
	draft, err := loop.Prepare(ctx, s.Project, cmp.Or(strings.TrimSpace(request.Text), standBy), opts)
	return "", draft, err
}

func steer(request Request) effect {
	return func(tx *state.Tx) (result, error) {
		run, err := tx.Find(request.Run)
		if err != nil {
			return result{}, err
		}
		dropped, err := loop.Steer(&run, strings.TrimSpace(request.Text))
		reply := fmt.Sprintf("Every later round of %s gets this guidance.", run.ID)
		if dropped > 0 {
			reply += fmt.Sprintf(" To make room, the oldest %s left out.", state.Count(dropped, "piece"))
		}
		return result{reply: reply, run: &run}, err
	}
}
