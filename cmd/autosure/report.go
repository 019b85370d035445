package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness/report"
	"github.com/autosure/autosure/harness/web"
)

func reportCommand(e *env) *cobra.Command {
	var markdown, asHTML, asJSON bool
	command := &cobra.Command{
		Use:   "report [RUN]",
		Short: "Show what a run achieved, what it cost, and what needs you",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			view, run, err := e.find(args)
			if err != nil {
				return err
			}
			if asHTML {
				whole, err := report.WholeOf(e.project, view, run)
				if err != nil {
					return err
				}
				return web.WriteReport(e.out, whole)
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
	command.Flags().BoolVar(&asHTML, "html", false, "print one self-contained HTML file, with every round")
	command.Flags().BoolVar(&asJSON, "json", false, "print the summary as JSON")
	command.MarkFlagsMutuallyExclusive("markdown", "html", "json")
	return command
}
