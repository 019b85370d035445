package reading

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/autosure/autosure/harness/learn/history"
	"github.com/autosure/autosure/harness/learn/model"
	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
)

const (
	// minQuote is the fewest letters that show anything, unless they are the whole line.
	minQuote = 6
	// MaxText bounds, in characters, a line that a model writes.
	MaxText = 400
)

// answer is the model's reply to the question "read".
type answer struct {
	Requests []struct {
		claim
		Steps, Pitfalls []claim
	}
	Rules []struct {
		claim
		About    Subject
		Basis    string
		Personal bool
	}
}

// claim is a Point that has not been checked.
type claim struct {
	Line        int
	Quote, Text string
}

// checker holds a model's claims against the part that it read.
type checker struct {
	lines []line
	// said is each occasion's text, without what tools printed.
	said    map[string]string
	dropped int
}

func (p part) check(a answer) (_ Findings, dropped int) {
	c := &checker{lines: p.lines, said: map[string]string{}}
	for _, l := range p.lines {
		c.said[l.record.Occasion()] += l.text + "\n"
	}
	var findings Findings
	for _, claimed := range a.Requests {
		if point, ok := c.point(claimed.claim, spokenByOwner); ok {
			findings.Requests = append(findings.Requests,
				Request{point, c.details(claimed.Steps, point), c.details(claimed.Pitfalls, point)})
		}
	}
	for _, claimed := range a.Rules {
		point, ok := c.point(claimed.claim, spokenByOwner)
		if !ok {
			continue
		}
		// A run's goal is about that run, however it is put.
		lasting := claimed.Basis == "standing" && point.Record.Source != history.Journal
		findings.Rules = append(findings.Rules, Rule{point, claimed.About, lasting, claimed.Personal})
	}
	return findings, c.dropped
}

// details checks a request's steps or pitfalls, which must come from its own conversation.
func (c *checker) details(claims []claim, request Point) []Point {
	var points []Point
	for _, claimed := range claims {
		point, ok := c.point(claimed, func(l line) string {
			if l.record.Conversation != request.Record.Conversation {
				return ""
			}
			return l.text
		})
		if ok {
			points = append(points, point)
		}
	}
	return points
}

// point accepts a claim whose quote is in the quotable words of its line. Models miscount, so the
// lines beside it will do too.
func (c *checker) point(claimed claim, quotable func(line) string) (Point, bool) {
	for _, n := range []int{claimed.Line, claimed.Line - 1, claimed.Line + 1} {
		if n < 1 || n > len(c.lines) {
			continue
		}
		l := c.lines[n-1]
		claimed.Quote = strings.TrimPrefix(claimed.Quote, l.speaker()+": ")
		if Quotes(quotable(l), claimed.Quote) && Grounded(claimed.Text, c.said[l.record.Occasion()]) {
			return Point{text.Line(claimed.Text, MaxText), text.Line(claimed.Quote, MaxText), l.record.ID, l.record},
				true
		}
	}
	c.dropped++
	return Point{}, false
}

// spokenByOwner gives the words of a line that are the owner's own, or a note's.
func spokenByOwner(l line) string {
	switch l.record.Kind {
	case history.Said:
		return history.Typed(l.record.Text)
	case history.Noted:
		return l.text
	}
	return ""
}

// Quotes reports whether source holds the quote, whatever the case, spacing and punctuation.
func Quotes(source, quote string) bool {
	source, quote = letters(source), letters(quote)
	return quote != "" && (quote == source || utf8.RuneCountInString(quote)+hanCount(quote) >= minQuote &&
		strings.Contains(source, quote))
}

// QuotesAny reports whether one of the sections holds the quote, as the model was shown it.
func QuotesAny(sections []model.Section, quote string) bool {
	return slices.ContainsFunc(sections, func(section model.Section) bool {
		return Quotes(redact.History(strings.Join(section.Lines, "\n")), quote)
	})
}

func letters(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, text.Fold(s))
}

// hanCount lets a Chinese character count twice, as it says as much as two letters at least.
func hanCount(s string) (count int) {
	for _, r := range s {
		if unicode.Is(unicode.Han, r) {
			count++
		}
	}
	return count
}

var (
	hostPattern = text.LazyRegexp(`://([\w.-]*\w)`)
	codePattern = text.LazyRegexp("`([^`]+)`")
)

// Grounded reports whether a line that a model wrote brings in nothing of its own that could be acted
// on: no secret, and no host or program that source lacks.
func Grounded(written, source string) bool {
	if strings.TrimSpace(written) == "" || utf8.RuneCountInString(written) > MaxText ||
		redact.Altered(redact.History(written)) || len(ForeignHosts(written, source)) > 0 {
		return false
	}
	return !slices.ContainsFunc(codePattern().FindAllStringSubmatch(written, -1), func(span []string) bool {
		first, _, _ := strings.Cut(strings.TrimSpace(span[1]), " ")
		first, _, _ = strings.Cut(first, "<") // the rest is a placeholder
		return !strings.Contains(letters(source), letters(first))
	})
}

// ForeignHosts gives the hosts of the addresses in written that source does not name.
func ForeignHosts(written, source string) []string {
	var hosts []string
	for _, match := range hostPattern().FindAllStringSubmatch(written, -1) {
		if !strings.Contains(text.Fold(source), text.Fold(match[1])) {
			hosts = append(hosts, match[1])
		}
	}
	return hosts
}
