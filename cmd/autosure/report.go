package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness/report"
	"github.com/autosure/autosure/harness/web"
	"github.com/autosure/autosure/state/config"
)

func reportCommand(e *env) *cobra.Command {
	var markdown, asHTML, asJSON bool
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
			case asHTML:
				var options config.Public
				options, err = view.Options(run.ID)
				if err == nil {
					err = web.WriteReport(e.out, summary, options.Options)
				}
			case markdown:
				_, err = fmt.Fprint(e.out, summary.Markdown())
			default:
				_, err = fmt.Fprint(e.out, summary.Terminal())
			}
			return err
		},
	}
	command.Flags().BoolVar(&markdown, "markdown", false, "print the body of the run's pull request")
	command.Flags().BoolVar(&asHTML, "html", false, "print one self-contained HTML file, with the chart")
	command.Flags().BoolVar(&asJSON, "json", false, "print the summary as JSON")
	command.MarkFlagsMutuallyExclusive("markdown", "html", "json")
	return command
}
