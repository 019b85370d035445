package remote

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/autosure/autosure/harness/remote/host"
	"github.com/autosure/autosure/harness/report"
	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/text"
)

// Everything that autosure posts ends with a hidden mark. The account cannot tell its comments from a
// person's, since it is often that person's. The mark also shows, after a crash, that a post was made.
// It is made with a secret, so that nobody can keep an answer back by posting its mark first.
var answerMark = text.LazyRegexp(`\n<!-- autosure [0-9a-f]+ -->\s*$`)

func isAnswer(comment host.Comment) bool { return answerMark().MatchString(comment.Body) }

// answer pushes what the open exchange has led to, and says so in its threads.
func (f *following) answer(ctx context.Context) error {
	open := f.record.Following.Open
	if open.Round == 0 {
		// The message stays, and gets its round and its answer when a person follows again.
		why := report.Inert(fmt.Sprintf("Work on %s has to wait for the person who runs autosure: the run is %s (%s).",
			open.About, f.record.Status, f.record.Reason))
		err := f.notify(ctx, "waits "+string(open.Message.Command), why)
		return cmp.Or(err, giveUp(fmt.Sprintf("the run is %s. %s", f.record.Status, f.record.Message)))
	}
	round, err := f.view.Round(f.Run, open.Round)
	if err != nil {
		return err
	}
	unasked := open.Prompted && strings.EqualFold(strings.Trim(round.Summary, " \n.*`"), nothingAsked)
	if round.Verdict == state.Unchanged && unasked {
		f.Say("The agent found nothing asked, so nothing is posted.")
		return f.apply(run.Replied{How: "nothing was asked in " + open.About})
	}
	// The process that pushed this round may have died before it described it.
	f.undescribed = f.undescribed || round.Verdict == state.Kept
	unpushed, err := f.publish(ctx)
	if err != nil {
		return err
	}
	headline := f.headline(round, unpushed)
	whole := fmt.Sprintf("**autosure**, on %s: %s\n%s", report.Inert(open.About), headline, f.details(round))
	posts := map[state.Thread]string{}
	for _, thread := range open.Threads {
		posts[thread] = "**autosure**: " + headline + " The whole answer is in the main conversation."
	}
	if len(open.Threads) == 1 {
		posts[open.Threads[0]] = whole
	} else {
		posts[""] = whole
	}
	if err := f.post(ctx, string(open.Message.Command), posts); err != nil {
		return err
	}
	f.Say("Answered " + open.About + ".")
	return f.apply(run.Replied{How: "answered " + open.About})
}

func (f *following) headline(round state.Round, unpushed string) string {
	switch {
	case round.Verdict == state.Kept && unpushed != "":
		return fmt.Sprintf("Round %d made a change that is not pushed, because %s.", round.N, unpushed)
	case round.Verdict == state.Kept:
		return fmt.Sprintf("Pushed %s. %s", f.branch().tip, evidence(round))
	case round.Verdict == state.Unchanged:
		return "Nothing was changed."
	case round.Verdict == state.RoundFailed: // Its detail is about this machine and its accounts.
		return fmt.Sprintf("Nothing was changed, because the agent's turn failed (%s).",
			report.Inert(string(round.Reason)))
	}
	return fmt.Sprintf("Nothing was pushed, because round %d was rejected (%s).",
		round.N, report.Inert(string(round.Reason)))
}

func evidence(round state.Round) string {
	meaning := map[state.Evidence]string{
		state.Proved:              "a test fails without the change, and passes with it",
		state.Measured:            "the checks pass, and the metric improved by more than its noise",
		state.Passed:              "the checks pass, and none of them shows the change",
		state.ChangedExpectations: "the checks pass with tests that were changed too, so look at those",
		state.Unchecked:           "this run has no checks",
	}[round.Evidence]
	return strings.TrimSuffix(fmt.Sprintf("Evidence: `%s`: %s", round.Evidence, meaning), ": ") + "."
}

// details gives what the checks and the agent said. A check's output stays in the journal.
func (f *following) details(round state.Round) string {
	if round.Verdict == state.RoundFailed {
		return ""
	}
	var out strings.Builder
	facts := []string{round.Detail, round.Needs}
	if len(round.Failing) > 0 {
		facts = append(facts, "Failing: "+text.List(round.Failing))
	}
	if round.Review.Objects() && round.Review.Verdict != "" {
		facts = append(facts, "The reviewing agent objects: "+round.Review.Findings)
	}
	attention, _ := f.view.Attention(f.record) // The pull request's body lists it too.
	for _, entry := range attention {
		if entry.Round == round.N {
			facts = append(facts, entry.Detail)
		}
	}
	for _, fact := range slices.Compact(facts) {
		if fact != "" {
			out.WriteString("\n- " + report.Inert(state.Opening(fact, 1000)))
		}
	}
	out.WriteString("\n")
	for line := range strings.Lines(state.Opening(round.Summary, 6000)) {
		out.WriteString("\n" + strings.TrimSpace("> "+report.Inert(line)))
	}
	return out.String()
}

// notify says in the main conversation, once for each occasion, why nothing is being done.
func (f *following) notify(ctx context.Context, occasion, words string) error {
	return f.post(ctx, f.record.Key()+" "+occasion, map[state.Thread]string{"": "**autosure**: " + words})
}

// post adds each comment to its thread, unless it is there already.
func (f *following) post(ctx context.Context, occasion string, posts map[state.Thread]string) error {
	comments, err := f.host.Comments(ctx, f.request.Number)
	if err != nil {
		return err
	}
	key, err := markKey(f.Project.Home, f.record)
	if err != nil {
		return err
	}
	for _, thread := range slices.Sorted(maps.Keys(posts)) {
		code := hmac.New(sha256.New, key)
		code.Write([]byte(occasion + " " + string(thread)))
		mark := fmt.Sprintf("<!-- autosure %.12x -->", code.Sum(nil))
		if slices.ContainsFunc(comments, func(c host.Comment) bool { return strings.Contains(c.Body, mark) }) {
			continue
		}
		body := strings.TrimSpace(postable(posts[thread])) + "\n\n" + mark
		if err := f.host.Reply(ctx, f.request.Number, string(thread), body); err != nil {
			return err
		}
		time.Sleep(f.interval() / 30) // GitHub asks for a second between posts.
	}
	return nil
}
