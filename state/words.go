package state

import (
	"strings"

	"github.com/autosure/autosure/state/fact"
)

// A record holds what it has to say twice: as a sentence for scripts and for whoever reads the journal with git,
// and as the facts from which the page, the report and notifications word it in their reader's language.

// End gives an ending with its message.
func End(status Status, reason Reason, message *fact.Fact) Ending {
	return Ending{Status: status, Reason: reason, Message: message.String(), MessageFacts: message}
}

// Words gives the message.
func (e Ending) Words() *fact.Fact { return fact.Stored(e.MessageFacts, e.Message) }

// Mind gives an entry for the attention list.
func Mind(kind AttentionKind, detail *fact.Fact) Attention {
	return Attention{Kind: kind, Detail: detail.String(), DetailFacts: detail}
}

// Words gives the detail.
func (a Attention) Words() *fact.Fact { return fact.Stored(a.DetailFacts, a.Detail) }

// Explain sets the round's detail and advice.
func (r *Round) Explain(detail, advice *fact.Fact) {
	r.Detail, r.DetailFacts, r.Advice, r.AdviceFacts = detail.String(), detail, advice.String(), advice
}

// Why gives the detail alone.
func (r Round) Why() *fact.Fact { return fact.Stored(r.DetailFacts, r.Detail) }

// Words gives the detail as a person reads it, with any advice.
func (r Round) Words() *fact.Fact { return fact.Join(r.Why(), fact.Stored(r.AdviceFacts, r.Advice)) }

// Explain sets the item's detail.
func (i *Item) Explain(detail *fact.Fact) { i.Detail, i.DetailFacts = detail.String(), detail }

// Words gives the detail.
func (i Item) Words() *fact.Fact { return fact.Stored(i.DetailFacts, i.Detail) }

// Words gives what autosure did next.
func (n Note) Words() *fact.Fact { return fact.Stored(n.ActionFacts, n.Action) }

// Why gives the error.
func (n Note) Why() *fact.Fact { return fact.Stored(n.ErrorFacts, n.Error) }

// FailedReview gives a review that could not be had.
func FailedReview(why *fact.Fact) Review {
	why = Within(why, Digest, 1000)
	return Review{Findings: why.String(), FindingsFacts: why}
}

// Words gives the findings.
func (r Review) Words() *fact.Fact { return fact.Stored(r.FindingsFacts, r.Findings) }

// Words names the news.
func (e Exchange) Words() *fact.Fact { return fact.Stored(e.AboutFacts, e.About) }

// Answer sets the reply.
func (c *Command) Answer(reply *fact.Fact) { c.Reply, c.ReplyFacts = reply.String(), reply }

// Words gives the reply.
func (c Command) Words() *fact.Fact { return fact.Stored(c.ReplyFacts, c.Reply) }

// Explain sets why the proposal was made.
func (p *Proposal) Explain(reason *fact.Fact) { p.Reason, p.ReasonFacts = reason.String(), reason }

// Words gives why the proposal was made.
func (p Proposal) Words() *fact.Fact { return fact.Stored(p.ReasonFacts, p.Reason) }

// Words gives the warnings.
func (e Evaluation) Words() []*fact.Fact {
	warnings := make([]*fact.Fact, len(e.Warnings))
	copy(warnings, e.WarningFacts)
	for i, sentence := range e.Warnings {
		warnings[i] = fact.Stored(warnings[i], sentence)
	}
	return warnings
}

// Explain sets how the case failed. With nil it has passed.
func (c *ShadowCase) Explain(failure *fact.Fact) {
	c.Passed, c.Failure, c.FailureFacts = failure == nil, failure.String(), failure
}

// Words gives how the case failed.
func (c ShadowCase) Words() *fact.Fact { return fact.Stored(c.FailureFacts, c.Failure) }

// Explain sets the reason.
func (d *Decided) Explain(reason *fact.Fact) { d.Reason, d.ReasonFacts = reason.String(), reason }

// Words gives the reason.
func (d Decided) Words() *fact.Fact { return fact.Stored(d.ReasonFacts, d.Reason) }

// UnnamedCall stands among a round's denied operations for one of which nothing is known.
const UnnamedCall = "a call that the agent did not name" //fact:verbatim Denials words it

// Denials gives the operations that were denied.
func (r Round) Denials() (operations []*fact.Fact) {
	for _, operation := range r.Denied {
		words := fact.Text(operation)
		if operation == UnnamedCall {
			words = fact.Of(UnnamedCall)
		}
		operations = append(operations, words)
	}
	return operations
}

// Within gives a fact whose English cut, such as Brief, leaves as it is. The texts in it are shortened and redacted,
// so that our own words stay whole, in any language. Where that is not enough, it is mere text from then on.
func Within(f *fact.Fact, cut func(string, int) string, limit int) *fact.Fact {
	const shortestText = 40
	whole := f.String()
	short := cut(whole, limit)
	if short == whole {
		return f
	}
	// Some secrets are known only by the words around them.
	if f.WithTexts(Stored).String() != Stored(whole) {
		return fact.Stored(nil, short)
	}
	for room := limit; room >= shortestText; room -= room / 8 {
		shorter := f.WithTexts(func(text string) string {
			if less := cut(text, room); less != strings.TrimSpace(text) {
				return less
			}
			return text
		})
		if english := shorter.String(); cut(english, limit) == strings.TrimSpace(english) {
			return shorter
		}
	}
	return fact.Stored(nil, short)
}

// RoundsOf counts rounds: "1 round", "2 rounds".
func RoundsOf(n int) *fact.Fact { return fact.Of("{1} rounds", n) }

// CommitsOf counts commits.
func CommitsOf(n int) *fact.Fact { return fact.Of("{1} commits", n) }

// FilesOf counts files.
func FilesOf(n int) *fact.Fact { return fact.Of("{1} files", n) }
