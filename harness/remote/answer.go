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
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
	"github.com/autosure/autosure/templates"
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
		return f.leaveToPerson(ctx, string(open.Message.Command), open.Words())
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
	language, err := f.language()
	if err != nil {
		return err
	}
	headline := f.headline(round, unpushed)
	whole := fact.Of("**autosure**, on {1}: {2}", inert(open.Words()), headline).In(language) + "\n" +
		f.details(round, language)
	brief := signed(fact.Join(headline, fact.Of("The whole answer is in the main conversation.")))
	posts := map[state.Thread]string{}
	for _, thread := range open.Threads {
		posts[thread] = brief.In(language)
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

func (f *following) language() (templates.Language, error) {
	return f.Project.LanguageOf(f.view, f.record)
}

// inert keeps the names and others' words in a fact from being read as Markdown or as mentions.
func inert(words *fact.Fact) *fact.Fact { return words.WithTexts(report.Inert) }

func signed(words *fact.Fact) *fact.Fact { return fact.Of("**autosure**: {1}", words) }

// leaveToPerson ends the following, because the run has ended with work still queued. That stays, and is done when
// a person follows again.
func (f *following) leaveToPerson(ctx context.Context, occasion string, work *fact.Fact) error {
	status := fact.Word(f.record.Status)
	err := f.notify(ctx, "waits "+occasion, fact.Of("Work on {1} has to wait for the person "+
		"who runs autosure: the run is {2} ({3}).", work, status, fact.Word(f.record.Reason)))
	return cmp.Or(err, giveUp(fact.Join(fact.Of("the run is {1}.", status), f.record.Words())))
}

func (f *following) headline(round state.Round, unpushed *fact.Fact) *fact.Fact {
	switch {
	case round.Verdict == state.Kept && unpushed != nil:
		return fact.Of("Round {1} made a change that is not pushed, because {2}.", round.N, unpushed)
	case round.Verdict == state.Kept:
		return fact.Join(fact.Of("Pushed {1}.", f.branch().tip), evidence(round))
	case round.Verdict == state.Unchanged:
		return fact.Of("Nothing was changed.")
	case round.Verdict == state.RoundFailed: // Its detail is about this machine and its accounts.
		return fact.Of("Nothing was changed, because the agent's turn failed ({1}).", fact.Word(round.Reason))
	}
	return fact.Of("Nothing was pushed, because round {1} was rejected ({2}).", round.N, fact.Word(round.Reason))
}

func evidence(round state.Round) *fact.Fact {
	meaning := map[state.Evidence]*fact.Fact{
		state.Proved:              fact.Of("a test fails without the change, and passes with it"),
		state.Measured:            fact.Of("the checks pass, and the metric improved by more than its noise"),
		state.Passed:              fact.Of("the checks pass, and none of them shows the change"),
		state.ChangedExpectations: fact.Of("the checks pass with tests that were changed too, so look at those"),
		state.Unchecked:           fact.Of("this run has no checks"),
	}[round.Evidence]
	if meaning == nil {
		return fact.Of("Evidence: `{1}`.", round.Evidence)
	}
	return fact.Of("Evidence: `{1}`: {2}.", round.Evidence, meaning)
}

// details gives what the checks and the agent said. A check's output stays in the journal.
func (f *following) details(round state.Round, language templates.Language) string {
	if round.Verdict == state.RoundFailed {
		return ""
	}
	var out strings.Builder
	facts := []*fact.Fact{round.Why(), fact.Verbatim(round.Needs)}
	if len(round.Failing) > 0 {
		facts = append(facts, fact.Of("Failing: {1}", round.Failing))
	}
	if round.Review.Objects() && round.Review.Verdict != "" {
		facts = append(facts, fact.Of("The reviewer objects: {1}", round.Review.Words()))
	}
	attention, _ := f.view.Attention(f.record) // The pull request's body lists it too.
	for _, entry := range attention {
		if entry.Round == round.N {
			facts = append(facts, entry.Words())
		}
	}
	var last string
	for _, said := range facts {
		line := report.Inert(state.Within(said, state.Opening, 1000).In(language))
		if line != "" && line != last {
			out.WriteString("\n- " + line)
		}
		last = line
	}
	out.WriteString("\n")
	for line := range strings.Lines(state.Opening(round.Summary, 6000)) {
		out.WriteString("\n" + strings.TrimSpace("> "+report.Inert(line)))
	}
	return out.String()
}

// notify says in the main conversation, once for each occasion, why nothing is being done.
func (f *following) notify(ctx context.Context, occasion string, words *fact.Fact) error {
	language, err := f.language()
	if err != nil {
		return err
	}
	return f.post(ctx, f.record.Key()+" "+occasion, map[state.Thread]string{"": signed(inert(words)).In(language)})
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
