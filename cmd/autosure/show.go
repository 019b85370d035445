package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness/workspace/sandbox"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

const showLimit = 1 << 20

func showCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "show [RUN] ROUND",
		Short: "Show one round: its verdict, summary, failing output and diff",
		Args:  cobra.RangeArgs(1, 2),
		RunE: func(command *cobra.Command, args []string) error {
			view, run, err := e.find(args[:len(args)-1])
			if err != nil {
				return err
			}
			n, _ := strconv.Atoi(text.Fold(args[len(args)-1]))
			round, err := view.Round(run.ID, n)
			if errors.Is(err, fs.ErrNotExist) {
				return fault.Usage("{1} has no round {2}; list them with: autosure log {1}",
					run.ID, fact.Quoted(args[len(args)-1]))
			} else if err != nil {
				return err
			}
			describeRound(e, run, round)
			if round.Attempt == "" {
				return nil
			}
			patch, cut, err := e.project.Repo.Patch(command.Context(), round.From, round.Attempt, showLimit)
			e.say("\n" + strings.TrimSuffix(patch, "\n"))
			if cut {
				e.say(fmt.Sprintf("The diff is cut at 1 MiB. See it whole with: git diff %s %s",
					round.From.Short(), round.Attempt.Short()))
			}
			if holdsMore(e.project.Repo, round) {
				e.say("That is what this turn changed. The kept commit differs, as when it holds carried work too. " +
					"See it with: git show " + round.Commit.Short())
			}
			return err
		},
	}
}

// holdsMore reports whether a kept round's commit starts from other files than its turn did.
func holdsMore(repo *git.Repo, round state.Round) bool {
	if round.Commit == "" {
		return false
	}
	kept, err := repo.ReadCommit(round.Commit)
	if err != nil || len(kept.Parents) == 0 {
		return false
	}
	before, _ := repo.TreeOf(kept.Parents[0]) // the line is only a hint
	from, _ := repo.TreeOf(round.From)
	return before != from
}

func describeRound(e *env, run state.Run, round state.Round) {
	e.say(round.Line())
	prefix := sandbox.LogPrefix(e.project.Home, run, round.N)
	var logs []string
	entries, _ := os.ReadDir(filepath.Dir(prefix)) // logs may have been pruned, or lie on another machine
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), filepath.Base(prefix)) {
			logs = append(logs, filepath.Join(filepath.Dir(prefix), entry.Name()))
		}
	}
	review := ""
	if round.Review != nil {
		review = strings.TrimSpace(string(round.Review.Verdict) + "\n" + round.Review.Findings)
	}
	for _, part := range [][2]string{
		{"Why", round.Explanation()}, {"Failing", strings.Join(round.Failing, "\n")},
		{"Claim", strings.TrimSpace(string(round.Claim) + " " + round.Needs)}, {"Review", review},
		{"Attempt", string(round.Attempt)}, {"Kept as", string(round.Commit)},
		{"Numbers", allNumbers(round)}, {"Took", round.Took.String()},
		{"Spent", round.Usage.String()}, {"Message", round.Asked}, {"Summary", round.Summary},
		{"Tools", strings.Join(round.Tools, "\n")},
		{"Denied", strings.Join(round.Denied, "\n")}, {"Output", round.Output}, {"Logs", strings.Join(logs, "\n")},
	} {
		if part[1] != "" {
			e.say(fmt.Sprintf("%-9s%s", part[0]+":", strings.ReplaceAll(part[1], "\n", "\n         ")))
		}
	}
}
