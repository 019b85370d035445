package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness/report"
)

func reportCommand(e *env) *cobra.Command {
	var markdown, asJSON bool
	command := &cobra.Command{
		Use:   "report [RUN]",
		Short: "Tell what a run achieved, what it cost, and what needs you",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			view, run, err := e.find(args)
			if err != nil {
				return err
			}
			summary, err := report.Of(e.project, view, run)
			switch {
			case err != nil:
			case asJSON:
				err = printJSON(e.out, summary)
			case markdown:
				_, err = fmt.Fprint(e.out, summary.Markdown())
			default:
				_, err = fmt.Fprint(e.out, summary.Terminal())
			}
			return err
		},
	}
	command.Flags().BoolVar(&markdown, "markdown", false, "print the body of the run's pull request")
	command.Flags().BoolVar(&asJSON, "json", false, "print the summary as JSON")
	command.MarkFlagsMutuallyExclusive("markdown", "json")
	return command
}
