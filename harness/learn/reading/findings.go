// Package reading has a model read history once, and keeps of its answer only what the history bears out.
package reading

import (
	"github.com/autosure/autosure/harness/learn/history"
	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
)

// Findings are what a model has found in history.
type Findings struct {
	Requests []Request `json:"requests"`
	Rules    []Rule    `json:"rules"`
}

// Point is something that the model says of history, with the words that show it.
type Point struct {
	Text  string `json:"text"`
	Quote string `json:"quote"`
	// ID names the record that holds the quote.
	ID     string         `json:"id"`
	Record history.Record `json:"-"`
}

// Wording gives the quoted line as history has it, or of a long line the quote.
func (p Point) Wording() string {
	wording := text.Line(p.Record.Text, MaxText)
	if !Quotes(wording, p.Quote) {
		wording = p.Quote
	}
	if p.Record.Kind == history.Noted && p.Record.Topic != "" {
		return p.Record.Topic + ": " + wording
	}
	return wording
}

// Explained gives the model's words together with history's.
func (p Point) Explained() string { return p.Text + " (from: " + p.Wording() + ")" }

// Request is one time that the agent was asked for something, with what came of it.
type Request struct {
	Point
	Steps    []Point `json:"steps"`
	Pitfalls []Point `json:"pitfalls"`
}

// Rule is something that the agent should know in later conversations.
type Rule struct {
	Point
	About Subject `json:"about"`
	// Lasting says that it was meant for good. Otherwise it is a correction, which may have been for the moment.
	Lasting bool `json:"lasting"`
	// Personal says that it holds private details of a person.
	Personal bool `json:"personal"`
}

// IsPersonal reports whether the rule tells of a person, whichever file it ends up in.
func (r Rule) IsPersonal() bool { return r.Personal || r.About == AboutUser }

// Subject is what a rule is about.
type Subject string

// The subjects.
const (
	AboutAgent Subject = "identity"
	AboutTone  Subject = "tone"
	AboutWork  Subject = "work"
	AboutUser  Subject = "user"
)

// attach gives the findings with their records, and without those whose record is no longer in the window.
// It also leaves out those with a word that has since turned out to be a secret.
func (f Findings) attach(records map[string]history.Record) Findings {
	found := func(p *Point) (ok bool) {
		p.Record, ok = records[p.ID]
		p.Quote = redact.History(p.Quote)
		return ok && !redact.Altered(redact.History(p.Text))
	}
	keep := func(points []Point) (kept []Point) {
		for _, p := range points {
			if found(&p) {
				kept = append(kept, p)
			}
		}
		return kept
	}
	var attached Findings
	for _, request := range f.Requests {
		if found(&request.Point) {
			request.Steps, request.Pitfalls = keep(request.Steps), keep(request.Pitfalls)
			attached.Requests = append(attached.Requests, request)
		}
	}
	for _, rule := range f.Rules {
		if found(&rule.Point) {
			attached.Rules = append(attached.Rules, rule)
		}
	}
	return attached
}
