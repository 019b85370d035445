package cognition

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/learn/history"
	"github.com/autosure/autosure/harness/learn/model"
	"github.com/autosure/autosure/harness/learn/reading"
	"github.com/autosure/autosure/state/text"
)

// maxRules is how many of the newest rules one question can hold.
const maxRules = 200

type mergeAnswer struct {
	Rules []struct {
		Members            []int
		Text, Known, Skill string
	}
}

// Merge has the model say which rules are the same, and which the agent has been told already.
// It sees only checked quotes and never a tool's output. Skills maps names to descriptions.
func Merge(
	ctx context.Context, client model.Client, rules []reading.Rule, known Known, skills map[string]string,
) ([]Candidate, error) {
	if len(rules) == 0 {
		return nil, nil
	}
	rules = rules[max(0, len(rules)-maxRules):]
	documents := known.sections(rules)
	answer, err := model.Ask[mergeAnswer](ctx, client, model.Question{
		Name: "rules", Key: "rules",
		Sections: slices.Concat(documents, []model.Section{
			model.Named("Skills", skills), {Heading: "Candidates", Lines: model.Numbered(rules, describe)},
		}),
	})
	picker := model.NewPicker(rules)
	var candidates []Candidate
	for _, merged := range answer.Rules {
		c := Candidate{Text: text.Line(merged.Text, reading.MaxText), Support: picker.Take(merged.Members)}
		if len(c.Support) == 0 || reading.QuotesAny(documents, merged.Known) {
			continue
		}
		slices.SortStableFunc(c.Support, func(a, b reading.Rule) int { return history.Compare(a.Record, b.Record) })
		if !reading.Grounded(merged.Text, strings.Join(model.Numbered(c.Support, describe), "\n")) {
			c.Text = c.Support[len(c.Support)-1].Text
		}
		if _, exists := skills[merged.Skill]; exists {
			c.Skill = merged.Skill
		}
		candidates = append(candidates, c)
	}
	return candidates, err
}

func describe(rule reading.Rule) string {
	return fmt.Sprintf("%s (%s, from the line: %s)", rule.Text, rule.Record.Day(), rule.Wording())
}

// sections gives the documents, and as one more the earlier proposals that these rules do not account
// for. Leaving out the others keeps the question the same from one run to the next.
func (k Known) sections(rules []reading.Rule) []model.Section {
	offered := model.Section{Heading: "The document of earlier proposals"}
	for _, earlier := range k.Earlier[:min(len(k.Earlier), maxRules)] {
		if !slices.ContainsFunc(rules, func(r reading.Rule) bool { return fingerprint(r) == earlier.Fingerprint }) {
			offered.Lines = append(offered.Lines, "| "+text.Line(earlier.Text, reading.MaxText))
		}
	}
	return append(model.Documents(k.Documents), offered)
}
