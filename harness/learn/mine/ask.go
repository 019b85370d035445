package mine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/learn/history"
	"github.com/autosure/autosure/harness/learn/history/shell"
	"github.com/autosure/autosure/harness/learn/history/words"
	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
)

// leastFit is the share of a request's words that a workflow must have to be the one meant.
const leastFit = 0.5

var askPreamble = text.LazyRegexp(
	`(?i)^(?:please +)?(?:(?:make|create|write|build|add) +(?:me +)?an? +(?:new +)?skill +` +
		`(?:for|to|that|from|out of)|` +
		`turn)\b|` +
		`\b(?:into|as) an? skill\b|(?:做成|变成|沉淀成|写成|创建|生成|做|写)(?:一个|个)?(?:技能|skill)`,
)

// asked decides about the workflow that the person named. Their word replaces the statistics, and
// the cases may come from one conversation. There must still be enough of them to test a skill.
func (d *decider) asked(t *timeline, found []workflow) (Decision, error) {
	ask := askPreamble().ReplaceAllString(strings.TrimSpace(redact.History(d.Ask)), "")
	request := words.Of(ask)
	name := slug(strings.Join(request, " "))
	w, ok := t.spelledOut(ask)
	if ok {
		name = ""
	} else {
		w, ok = bestFit(found, request)
	}
	if !ok {
		w, ok = t.describedBy(request)
	}
	if ok {
		runs := w.separate(w.successes())
		if len(runs) < minConversations {
			runs = w.successes()
		}
		return d.decide(w, runs, name)
	}
	skill := d.describedSkill(request)
	if skill != nil {
		return Decision{
			Kind:     ReuseSkill,
			Name:     skill.Name,
			Reason:   "the skill " + skill.Name + " already describes this",
			Evidence: []string{},
		}, nil
	}
	return Decision{
		Kind:     None,
		Name:     cmp.Or(name, "request-"+history.Digest(ask)[:6]),
		Evidence: []string{},
		Reason: fmt.Sprintf(
			"it cannot be checked: history has no commands that match the request; do it %d times with an agent, "+
				"widen "+
				"--hours, or name the commands as in --ask 'make a && make b'",
			minConversations,
		),
	}, nil
}

// Fits reports whether a request for a skill names work that has this vocabulary.
func Fits(ask string, vocabulary words.Set) bool {
	return words.Of(askPreamble().ReplaceAllString(ask, "")).Within(vocabulary) >= leastFit
}

func bestFit(found []workflow, request words.Set) (best workflow, ok bool) {
	fit := leastFit - 1e-9
	for _, w := range found {
		f := request.Within(w.vocabulary())
		if f > fit {
			best, fit, ok = w, f, true
		}
	}
	return best, ok
}

// spelledOut finds the runs of a request that is itself a list of commands.
func (t *timeline) spelledOut(ask string) (workflow, bool) {
	var heads [][]string
	for _, step := range shell.Parse(ask, "") {
		heads = append(heads, headOf(step))
	}
	return t.runsOf(len(heads),
		func(step int, a action) bool { return len(heads) > 1 && slices.Equal(headOf(a.step), heads[step]) })
}

// describedBy takes the steps that keep following messages like the request, or that have its words themselves.
func (t *timeline) describedBy(request words.Set) (workflow, bool) {
	var groups [][]int // the shapes that ran for each fitting message
	last, fits := action{request: -2}, false
	for _, a := range t.actions {
		if a.request != last.request || a.conversation != last.conversation {
			fits = a.request >= 0 && request.Within(words.Of(firstLine(t.log.Records[a.request].Text))) >= leastFit
			groups = append(groups, nil)
		}
		g := &groups[len(groups)-1]
		if !slices.Contains(*g, a.shape) && (fits || request.Within(words.Of(a.step.String())) >= leastFit) {
			*g = append(*g, a.shape)
		}
		last = a
	}
	groups = slices.DeleteFunc(groups, func(g []int) bool { return len(g) == 0 })
	uses := map[int]int{}
	for _, shape := range slices.Concat(groups...) {
		uses[shape]++
	}
	var shapes []int
	for _, g := range groups {
		g = slices.DeleteFunc(g, func(shape int) bool { return uses[shape]*3 < len(groups)*2 })
		if len(g) >= len(shapes) {
			shapes = g
		}
	}
	return t.runsOf(min(len(shapes), maxSteps), func(step int, a action) bool { return a.shape == shapes[step] })
}

// runsOf finds the times that actions fitting each step followed one another, and keeps those of
// the commonest shapes.
func (t *timeline) runsOf(steps int, fits func(step int, a action) bool) (workflow, bool) {
	byShapes := map[string][]run{}
	best := ""
	var r run
	for i, a := range t.actions {
		if len(r) > 0 && (t.actions[r[0]].conversation != a.conversation || i-r[len(r)-1] > maxGap+1) {
			r = nil
		}
		switch {
		case steps == 0:
		case fits(len(r), a):
			r = append(r, i)
		case fits(0, a):
			r = run{i}
		}
		if len(r) == steps && steps > 0 {
			key := workflow{t, []run{r}}.fingerprint()
			byShapes[key] = append(byShapes[key], r)
			if len(byShapes[key]) >= len(byShapes[best]) {
				best = key
			}
			r = nil
		}
	}
	return workflow{t, byShapes[best]}, best != ""
}
