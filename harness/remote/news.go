package remote

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/autosure/autosure/harness/remote/host"
	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

const (
	// maxExchanges ends a following that may be two programs answering each other.
	maxExchanges = 50
	// maxUnprompted is how many failed checks and conflicts in a row get a round before a person has to speak.
	maxUnprompted = 5
	// maxComments is how many go into one round. Others wait for the next.
	maxComments = 30
	// patience is how many polling intervals news waits for more comments, or for checks that still run.
	patience = 20
)

// news is what a pull request has that the run has not heard.
type news struct {
	// all holds every comment, and comments those that are to be answered.
	all, comments []host.Comment
	failed        []host.Check
	// running says that other checks of the commit have not ended.
	running bool
	commit  git.Hash
}

func checkKey(commit git.Hash, check host.Check) string {
	return fmt.Sprintf("check %s %s", commit, check.Name)
}

// wordedKey says that the texts of a comment were noted as they were heard.
func wordedKey(comment host.Comment) string { return comment.Key + " worded" }

// heardAsWorded reports whether a comment has had its exchange with the text that it has now. One that was heard with
// no note of its text counts as unedited.
func heardAsWorded(view state.View, id state.ID, comment host.Comment) bool {
	return view.Heard(id, comment.Wording) || view.Heard(id, comment.Key) && !view.Heard(id, wordedKey(comment))
}

func (n news) keys() (keys []string) {
	for _, comment := range n.comments {
		keys = appendNew(append(keys, comment.Key, wordedKey(comment)), comment.Wording)
	}
	for _, check := range n.failed {
		keys = append(keys, checkKey(n.commit, check))
	}
	return keys
}

// takeNews opens an exchange for what has happened. A conflict comes first, since the rest builds on its result.
func (f *following) takeNews(ctx context.Context) (progress, error) {
	// While the loop keeps work that is not pushed, or a push fails, the branch says nothing of the run.
	current := f.branch().holdsHead()
	if current {
		key := "conflict " + string(f.record.Head)
		conflicts, err := f.conflicts(ctx)
		if err != nil {
			return quiet, err
		}
		if conflicts && !f.view.Heard(f.Run, key) && f.record.Following.Unprompted < maxUnprompted {
			about := fact.Of("the conflict with {1}", f.link.upstream.Base)
			exchange := state.Exchange{
				Message: state.Message{Amendment: state.Amendment{Onto: f.link.baseTip()}},
				About:   about.String(), AboutFacts: about, Threads: []state.Thread{""},
			}
			return pending, f.begin(ctx, exchange, "", key)
		}
	}
	found, err := f.gather(ctx, current)
	if err != nil {
		return quiet, err
	}
	if len(found.comments) == 0 && len(found.failed) > 0 && f.record.Following.Unprompted >= maxUnprompted {
		return quiet, f.notify(ctx, "checks "+string(found.commit), fact.Of("A check still fails after {1} automatic "+
			"rounds in a row. The next round waits for a comment.", maxUnprompted))
	}
	if ready, made := f.complete(found); !ready {
		return made, nil
	}
	words, err := f.brief(ctx, found)
	if err != nil {
		return quiet, err
	}
	return pending, f.begin(ctx, found.exchange(), words, found.keys()...)
}

// complete reports whether news has stopped arriving, so that what belongs together costs one turn.
func (f *following) complete(found news) (bool, progress) {
	before := f.seen
	f.seen = strings.Join(found.keys(), "\n")
	switch {
	case f.seen == "":
		return false, quiet
	case before == "":
		f.seenAt = time.Now()
	}
	moreFailures := found.running && len(found.comments) == 0
	return f.seen == before && !moreFailures || time.Since(f.seenAt) > patience*f.interval(), pending
}

func (f *following) begin(ctx context.Context, exchange state.Exchange, words string, keys ...string) error {
	if f.record.Following.Exchanges >= maxExchanges {
		return giveUp(fact.Of("it has had {1} answers, the most that one pr --follow gives", maxExchanges))
	}
	f.seen, exchange.Message.Command = "", newCommand()
	return f.give(ctx, exchange.Message.Command, words, run.Heard{Exchange: exchange, Keys: keys})
}

// conflicts asks git, because the hosts work it out in the background and may give an old answer.
func (f *following) conflicts(ctx context.Context) (bool, error) {
	base, tip := f.link.baseTip(), f.branch().tip
	if base == "" || f.merges == [2]git.Hash{base, tip} {
		return false, nil
	}
	common, err := f.link.Repo.MergeBase(ctx, base, tip)
	if err != nil {
		return false, err
	}
	merged, _, err := f.link.merge(ctx, common, base, tip)
	if merged != "" {
		f.merges = [2]git.Hash{base, tip}
	}
	return merged == "", err
}

func (f *following) gather(ctx context.Context, withChecks bool) (found news, err error) {
	found.commit = f.branch().tip
	found.all, err = f.host.Comments(ctx, f.request.Number)
	if err != nil {
		return found, err
	}
	for _, comment := range found.all {
		if comment.Settled || isAnswer(comment) || len(found.comments) == maxComments ||
			heardAsWorded(f.view, f.Run, comment) {
			continue
		}
		obeyed, err := f.writers.mayWrite(ctx, comment.Author)
		if err != nil {
			return found, err
		}
		if obeyed {
			found.comments = append(found.comments, comment)
		}
	}
	if !withChecks {
		return found, nil
	}
	checks, err := f.host.Checks(ctx, f.request.Number, string(found.commit))
	for _, check := range checks {
		found.running = found.running || check.Pending
		if !check.Pending && !f.view.Heard(f.Run, checkKey(found.commit, check)) {
			found.failed = append(found.failed, check)
		}
	}
	return found, err
}

func (n news) exchange() state.Exchange {
	exchange := state.Exchange{Message: state.Message{Feedback: true}, Prompted: len(n.comments) > 0}
	var authors, checks []string
	for _, comment := range n.comments {
		authors = appendNew(authors, nameOf(comment.Author))
		exchange.Threads = appendNew(exchange.Threads, state.Thread(comment.Thread))
	}
	for _, check := range n.failed {
		checks = appendNew(checks, state.Brief(check.Name, 80))
		exchange.Threads = appendNew(exchange.Threads, "")
	}
	comments := fact.Of("{1} comments by {2}", len(n.comments), authors)
	failures := fact.Of("the failure of {1}", checks)
	switch {
	case len(checks) == 0:
		exchange.AboutFacts = comments
	case len(authors) == 0:
		exchange.AboutFacts = failures
	default:
		exchange.AboutFacts = fact.Of("{1} and {2}", comments, failures)
	}
	exchange.About = exchange.AboutFacts.String()
	return exchange
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
