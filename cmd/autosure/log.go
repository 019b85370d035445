package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness/check/stats"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/text"
)

const logRounds = 50

func logCommand(e *env) *cobra.Command {
	var tsv, asJSON, all bool
	command := &cobra.Command{
		Use:   "log [RUN]",
		Short: "List a run's rounds",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			view, run, err := e.find(args)
			if err != nil {
				return err
			}
			if asJSON {
				return printRounds(e.out, view, run)
			}
			out := bufio.NewWriter(e.out)
			from, write := 1, func(round state.Round) { writeRound(out, run, round) }
			switch {
			case tsv:
				fmt.Fprintln(out, "round\tverdict\treason\tmetric\tattempt\tcommit\t"+
					"started\tseconds\ttokens\tcost_usd\titem\tsummary\tevidence\tchange\tmargin\tmetrics")
				write = func(round state.Round) { writeRow(out, round) }
			case run.Last == 0:
				fmt.Fprintf(out, "%s has no rounds yet.\n", run.ID)
			case !all && run.Last > logRounds:
				from = run.Last - logRounds + 1
				fmt.Fprintf(out, "See the %s before these with --all.\n", state.Count(from-1, "round"))
			}
			err = view.EachRound(run, from, write)
			return cmp.Or(err, out.Flush())
		},
	}
	command.Flags().BoolVar(&tsv, "tsv", false, "print every round as tab-separated values")
	command.Flags().BoolVar(&all, "all", false, fmt.Sprintf("list every round, not only the last %d", logRounds))
	command.Flags().BoolVar(&asJSON, "json", false, "print every round as JSON")
	command.MarkFlagsMutuallyExclusive("tsv", "json")
	return command
}

func printRounds(out io.Writer, view state.View, run state.Run) error {
	rounds := []state.RoundStatus{}
	if err := view.EachRound(run, 1, func(round state.Round) { rounds = append(rounds, round.Status()) }); err != nil {
		return err
	}
	return printJSON(out, rounds)
}

func writeRound(out io.Writer, run state.Run, round state.Round) {
	line := fmt.Sprintf("%s  %s", round.Started.Local().Format("Jan _2 15:04"), round.Line())
	if round.Metric != nil && run.Metric != nil {
		line += "  [" + measured(round, *run.Metric) + "]"
	}
	fmt.Fprintln(out, strings.ReplaceAll(text.Plain(line), "\n", " "))
}

// measured gives a round's metric with its paired change, and the other numbers that moved.
func measured(round state.Round, metric state.Metric) string {
	words := stats.Format(*round.Metric, metric)
	if round.Change != nil {
		words += ", " + stats.Relative(*round.Change)
	}
	if len(round.Moved) > 0 {
		words += "; " + stats.DescribeChanges(round.Moved).String()
	}
	return words
}

// allNumbers gives every number of a round, as in "mb=510; ms=80".
func allNumbers(round state.Round) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(round.Metrics)) {
		pairs = append(pairs, name+"="+strconv.FormatFloat(round.Metrics[name], 'g', 12, 64))
	}
	return strings.Join(pairs, "; ")
}

func writeRow(out io.Writer, round state.Round) {
	number := func(x *float64) string {
		if x == nil {
			return ""
		}
		return strconv.FormatFloat(*x, 'g', -1, 64)
	}
	var change, margin *float64
	if round.Change != nil {
		change, margin = new(round.Change.To-round.Change.From), &round.Change.Margin
	}
	fmt.Fprintln(out, strings.Join([]string{
		strconv.Itoa(round.N), cell(string(round.Verdict)), cell(string(round.Reason)), number(round.Metric),
		cell(string(round.Attempt)), cell(string(round.Commit)),
		round.Started.Format(time.RFC3339), number(new(round.Took.D().Seconds())),
		strconv.FormatInt(round.Usage.Tokens, 10), number(round.Usage.Cost),
		cell(round.Item), cell(round.Summary), cell(string(round.Evidence)),
		number(change), number(margin), longCell(allNumbers(round), 8000),
	}, "\t"))
}

// cell keeps text from being read by a spreadsheet as a formula, or as the start of a quoted field.
func cell(s string) string { return longCell(s, 300) }

func longCell(s string, limit int) string {
	s = text.Line(s, limit)
	if s != "" && strings.ContainsRune(`=+-@"`, []rune(text.Fold(s))[0]) {
		return "'" + s
	}
	return s
}
