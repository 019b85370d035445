package history

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"
	"unicode"

	"github.com/autosure/autosure/harness/learn/history/shell"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/redact"
)

// fileTools are the names that agents give, in lower case, to tools other than the shell.
const fileTools = " read write edit patch apply_patch file_change glob list replace process todowrite " +
	"webfetch web_fetch web_search read_file write_file read_many_files list_directory search_file_content " +
	"grep_search "

// readJournal imports each run as one conversation: its goal, the person's guidance and messages,
// and the commands of the rounds that were kept.
func (im *importer) readJournal(repo *git.Repo) error {
	view, err := state.Open(repo).View()
	if err != nil {
		return err
	}
	runs, err := view.Runs(true)
	if err != nil {
		return err
	}
	for _, run := range runs {
		key := Digest(string(Journal), run.Key())
		mark := im.bookmark(key)
		if !im.wants(run.Updated) || mark.End == int64(run.Last) && mark.Modified.Equal(run.Updated) {
			continue
		}
		records, err := runRecords(view, run, int(mark.End))
		if err != nil {
			return err
		}
		for _, r := range records {
			if im.inWindow(r.When, &mark) {
				if err := im.add(r, day(r.When)); err != nil {
					return err
				}
			}
		}
		mark.End, mark.Modified = int64(run.Last), run.Updated
		im.marks[key] = mark
	}
	return nil
}

func runRecords(view state.View, run state.Run, firstRound int) ([]Record, error) {
	goal, err := view.Goal(run.ID)
	if err != nil {
		return nil, err
	}
	options, err := view.Options(run.ID)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if options.Issue != "" {
		goal = "" // Anybody can write an issue.
	}
	rounds, err := view.Rounds(run.ID, firstRound, run.Last)
	if err != nil {
		return nil, err
	}
	var records []Record
	add := func(round, place int, when time.Time, r Record) {
		// A run in place also leaves a transcript, which has the same conversation id.
		r.Source, r.Conversation = Journal, Digest(cmp.Or(run.Conversation.ID, run.Key()))
		r.ID, r.When, r.Place = Digest(run.Key(), fmt.Sprint(round, place), r.Text), when.UTC(),
			int64(round)<<16+int64(place)
		if r.Text != "" {
			records = append(records, r)
		}
	}
	for _, said := range append([]string{goal}, run.Steer...) {
		add(0, 0, run.Started, Record{Kind: Said, Text: cleanMessage(said)})
	}
	for _, round := range rounds {
		if !round.Feedback {
			add(round.N, 0, round.Started, Record{Kind: Said, Text: cleanMessage(round.Asked)})
		}
		for i, call := range round.Tools {
			if round.Verdict == state.Kept && isWholeCommand(call) && isWork(call) {
				add(round.N, i+1, round.Started,
					Record{Kind: Ran, Text: redact.History(call), Commit: string(round.From), Cut: true})
			}
		}
	}
	return records, nil
}

// isWholeCommand tells a shell command from the name of another tool, and from a line that was shortened.
func isWholeCommand(call string) bool {
	first, _, _ := strings.Cut(call, " ")
	isTool := first == "" || unicode.IsUpper(rune(first[0])) && !strings.Contains(first, "=") && first != "Rscript" ||
		shell.Among(first, fileTools) || strings.HasPrefix(first, "mcp_")
	return !isTool && !strings.HasSuffix(call, "…")
}
