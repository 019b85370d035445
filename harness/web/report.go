package web

import (
	"bufio"
	"cmp"
	"html/template"
	"io"
	"slices"
	"time"

	"github.com/autosure/autosure/harness/report"
	"github.com/autosure/autosure/state"
)

// reportView is a run's story with every round, for a file that is read far from the repository.
type reportView struct {
	story
	// These hold every round between them, in order.
	KeptRows, OtherRows, AmendingRows []reportRow
	Made                              time.Time
	Policy                            string
	Style                             template.CSS
}

type reportRow struct {
	report.Entry
	Value, FileList string
}

// WriteReport writes a run as one HTML file that loads nothing and holds no script.
func WriteReport(out io.Writer, whole report.Whole) error {
	view := reportView{
		story: storyOf(whole.Summary, whole.Record, whole.Options), Made: time.Now(),
		Policy: policyFor(reportStyle()), Style: template.CSS(reportStyle()),
	}
	view.Items = whole.Items
	for _, entry := range whole.Entries {
		row := reportRow{entry, whole.Value(entry.Change), whole.Files(entry.Change)}
		switch entry.Fate {
		case state.Kept:
			view.KeptRows = append(view.KeptRows, row)
		case state.Amending:
			view.AmendingRows = append(view.AmendingRows, row)
		default:
			view.OtherRows = append(view.OtherRows, row)
		}
	}
	buffered := bufio.NewWriter(out)
	err := views(whole.Language).ExecuteTemplate(buffered, "report", view)
	return cmp.Or(err, buffered.Flush())
}

// Date writes a time so that a reader on another day and in another place knows when it was.
func (reportView) Date(t time.Time) string { return t.Local().Format("2006-01-02 15:04 UTC-07:00") }

// batches divides rows into lists, of which a browser lays out only those in view. The style sheet knows their length.
func batches(rows []reportRow) [][]reportRow { return slices.Collect(slices.Chunk(rows, 100)) }
