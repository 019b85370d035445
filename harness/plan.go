package harness

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/harness/loop"
	"github.com/autosure/autosure/harness/remote"
	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/harness/setup"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
)

// plan does a command's slow work, and gives what it then does to the journal.
func (s *Server) plan(ctx context.Context, request Request) (effect, error) {
	switch request.Verb {
	case inbox.Stop:
		return s.stop(request), nil
	case inbox.Steer:
		return s.steer(request, run.Steer{Text: strings.TrimSpace(request.Text)}), nil
	case inbox.Unsteer:
		return s.steer(request, run.Unsteer{Text: request.Text}), nil
	case inbox.Withdraw:
		return s.steer(request, run.Withdraw{Command: state.CommandID(request.Withdrawn)}), nil
	case inbox.Approve, inbox.Reject, inbox.Propose:
		return s.learn(ctx, request)
	default:
	}
	cfg, err := s.Config()
	if err != nil {
		return nil, err
	}
	switch request.Verb {
	case inbox.Run:
		return s.start(ctx, cfg, request)
	case inbox.Accept, inbox.Drop, inbox.Rebase:
		return s.amend(cfg, request)
	case inbox.PR, inbox.Follow:
		return s.publish(ctx, cfg, request)
	case inbox.Feedback:
		return s.deliver(cfg, request), nil
	case inbox.Resume:
		return s.resume(ctx, cfg, request)
	default:
		return s.converse(ctx, cfg, request)
	}
}

var errLite = fault.Usage("autosure is in lite mode, which only resumes failed turns and runs no loop; "+
	`set mode = "full" in {1}`, config.RepoFile)

func (s *Server) start(ctx context.Context, cfg config.Config, request Request) (effect, error) {
	opts := s.optionsFor(cfg.Run, request)
	goal := strings.TrimSpace(strings.TrimSpace(request.Text) + "\n\n" + strings.TrimSpace(request.Goal))
	var issue remote.Issue
	if opts.Issue != "" {
		var err error
		issue, err = remote.ReadIssue(ctx, s.Project, string(opts.Issue))
		if err != nil {
			return nil, err
		}
		opts.Issue, goal = config.Issue(issue.URL), strings.TrimSpace(goal+"\n\n"+issue.Goal)
	}
	attached := opts.Session != "" && (goal == "" || cfg.Mode == config.Lite)
	switch {
	case cfg.Mode == config.Lite && opts.RoundLimit() != 1 && (!attached || goal != ""):
		return nil, errLite
	case goal == "" && opts.Plan != "" && !opts.WritesPlan():
		goal = state.DefaultGoal(opts.Plan).String()
	case goal == "" && !attached:
		return nil, fault.Usage("the goal is empty; say what the agent should do, as in: " +
			`autosure run "fix the failing tests"`)
	}
	noGoal := goal == ""
	notice := ""
	if len(opts.Checks()) == 0 && !request.Options.Has("verify") && !attached {
		opts.Verify = setup.DetectTests(s.Repo.Root)
		if opts.Verify != "" {
			notice = fmt.Sprintf("No check was given, so rounds are verified with `%s`. "+
				"Turn that off with --verify \"\".", opts.Verify)
		}
	}
	draft, err := loop.Prepare(ctx, s.Project, cmp.Or(goal, state.DefaultGoal("").String()), opts)
	if err != nil {
		return nil, err
	}
	if issue.Title != "" {
		draft.SetTitle(issue.Title)
	}
	draft.Dir, draft.Notice = request.Dir, strings.TrimSpace(draft.Notice+"\n"+notice)
	typed := request.File != "" && request.Options.Empty()
	return s.open(draft, cfg, run.Start{Command: request.line(), Typed: typed, Attached: attached, NoGoal: noGoal}), nil
}

// open gives the effect that begins a run.
func (s *Server) open(draft *loop.Draft, cfg config.Config, events ...run.Event) effect {
	return func(tx *state.Tx) (result, error) {
		record, err := draft.Open(tx)
		if err != nil {
			return result{}, err
		}
		done, err := s.apply(tx, run.State{Run: record, Settings: run.SettingsOf(cfg, draft.Options)}, events...)
		done.started = true
		if done.reply == nil {
			done.reply = fact.Join(fact.Of("Started {1}.", record.ID), cfg.Notice())
		}
		return done, err
	}
}

func (s *Server) steer(request Request, event run.Event) effect {
	return func(tx *state.Tx) (result, error) {
		record, err := tx.Find(request.Run)
		if err != nil {
			return result{}, err
		}
		done, err := s.apply(tx, run.State{Run: record}, event)
		done.hosted = false // guidance is no reason to take up a run that was interrupted
		return done, err
	}
}
