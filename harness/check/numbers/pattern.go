package numbers

import (
	"cmp"
	"strings"

	"golang.org/x/text/width"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
)

var (
	// numberStart is the part of a number that a pattern leaves out when it matches only the last digits.
	numberStart = text.LazyRegexp(`(?:^|[^\pL\pN.])([-−]?(?:\.|\d[\d.,]*(?:[eE][-+]?)?)|[-−])$`)
	commaDigit  = text.LazyRegexp(`\d,\d`)
)

// matchPattern reads the last match of the user's pattern.
func matchPattern(output string, q Query) ([]reading, error) {
	matches := q.Pattern.FindAllStringSubmatchIndex(output, -1)
	if len(matches) == 0 {
		return nil, missingError{fact.Error("nothing that the metric command printed matches --metric-pattern")}
	}
	last := matches[len(matches)-1]
	var before, group, after string
	if last[2] >= 0 {
		group = output[last[2]:last[3]]
	}
	if last[2] == last[0] {
		before = output[strings.LastIndexByte(output[:last[0]], '\n')+1 : last[0]]
	}
	if last[3] == last[1] {
		after, _, _ = strings.Cut(output[last[1]:], "\n")
	}
	found, err := numberAround(width.Fold.String(before), width.Fold.String(group), width.Fold.String(after))
	name := cmp.Or(q.Name, q.Pattern.SubexpNames()[1], bareName)
	return []reading{{name: name, format: byPattern, quantity: found}}, err
}

// numberAround gives the whole number of which a pattern's group is a part, with its unit: `loss=([0-9.]+)` must
// not read 9 from "loss=9e-05". On a side where the pattern says what stands beside the group, the text is empty.
func numberAround(before, group, after string) (quantity, error) {
	whole := group
	if start := numberStart().FindStringSubmatch(before); start != nil && strings.IndexAny(group, "0123456789.") == 0 {
		whole = start[1] + group
	}
	whole = strings.TrimLeft(whole, " \t")
	if q, _, ok := cutQuantity(whole + after); ok && len(q.text) > len(whole) && !strings.Contains(q.text, ":") {
		whole = q.text
	}
	if commaDigit().MatchString(whole) && !commaDigit().MatchString(group) {
		return quantity{}, choiceError{fact.Error("--metric-pattern matches only {1} of {2}; put the comma into its "+
			"group if that is one number, and beside the group if not",
			fact.Quoted(text.Line(group, 40)), fact.Quoted(text.Line(whole, 40)))}
	}
	return wholeQuantity(strings.TrimSpace(whole)), nil
}
