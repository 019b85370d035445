package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/autosure/autosure/harness/check/stats"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
	"github.com/autosure/autosure/templates"
)

// Outcome says how the run stands, in one line.
func (s Summary) Outcome() string {
	status := s.Language.Word(string(s.Status))
	if why := cmp.Or(s.Ending(), s.Language.Word(string(s.Reason))); why != "" {
		return s.Language.Fill("{1}: {2}", status, why)
	}
	return status
}

// Ending words Message.
func (s Summary) Ending() string { return text.Line(s.message.In(s.Language), messageLength) }

// Cost says what the run has spent. An unknown cost is not shown as zero.
func (s Summary) Cost() string {
	took := config.Duration(time.Duration(s.Seconds * float64(time.Second)).Round(time.Second))
	rounds := s.Language.Count("{1} rounds", s.Rounds)
	spent := []string{s.Language.Say("{rounds} in {time}", "{rounds}", rounds, "{time}", took.String())}
	if s.Usage.Tokens > 0 {
		spent = append(spent, s.Language.Count("{1} tokens", int(s.Usage.Tokens)))
	}
	if s.Usage.Cost == nil {
		return strings.Join(append(spent, s.Language.Say("cost not reported")), s.Language.Say(", "))
	}
	return strings.Join(append(spent, fmt.Sprintf("$%.2f", *s.Usage.Cost)), s.Language.Say(", "))
}

// Result says what became of the metric, and how far that can be trusted.
func (s Summary) Result() string {
	m := s.Metric
	if m == nil {
		return ""
	}
	values := []string{"{name}", m.Name, "{baseline}", m.Format(m.Baseline), "{best}", m.Format(m.Best)}
	switch {
	case s.Kept.Total == 0:
		return s.Language.Say("{name} stays at {baseline}", values...)
	case m.Gain == nil:
		return s.Language.Say("{name} {baseline} → {best} while judging; not measured afresh", values...)
	}
	return stats.DescribeGain(*m.Gain, m.record()).In(s.Language)
}

// Moved says which other numbers the kept work has changed, if any.
func (s Summary) Moved() string {
	if s.Metric == nil {
		return ""
	}
	return stats.DescribeChanges(s.Metric.Moved).In(s.Language)
}

// Format writes a value with the metric's unit, and no more digits than its noise allows. From 100,000 on it is
// scaled by k, M, G or T, as on the chart's axis.
func (m Metric) Format(value float64) string {
	size := math.Abs(value)
	if size < 1e5 || size >= 1e15 || math.IsNaN(size) {
		return stats.Format(value, m.record())
	}
	power := min(4, int(math.Log10(size))/3)
	scale := math.Pow10(3 * power)
	number := stats.Format(value/scale, Metric{Sigma: m.Sigma / scale}.record())
	return strings.TrimSpace(number + "kMGT"[power-1:power] + " " + m.Unit)
}

// GoalWords gives the goal, in the summary's language if autosure worded it.
func (s Summary) GoalWords() string { return cmp.Or(s.ownGoal.In(s.Language), s.Goal) }

// TitleWords is GoalWords for the title.
func (s Summary) TitleWords() string { return cmp.Or(s.ownGoal.In(s.Language), s.Title) }

func (m Metric) record() state.Metric {
	return state.Metric{
		MetricForm: state.MetricForm{Name: m.Name, Unit: m.Unit},
		Noise:      state.Noise{Variance: m.Sigma * m.Sigma},
	}
}

func shorten(s string, limit int) string {
	if len(s) > limit {
		s = text.Head(s, limit) + "…"
	}
	return strings.TrimSpace(text.Plain(s))
}

func (s Summary) keptHeading() string {
	if s.Metric != nil {
		return s.Kept.heading(s.Language, "Kept changes", "({1}, of which the {2} largest steps)")
	}
	return s.Kept.heading(s.Language, "Kept changes", "({1}, of which the {2} latest)")
}

func (s Summary) rejectedHeading() string {
	return s.Rejected.heading(s.Language, "Rejected ideas", "({1}, of which the {2} latest)")
}

// AttentionHeading gives the title of the attention list.
func (s Summary) AttentionHeading() string {
	return s.Attention.heading(s.Language, "Look at before merging", "({1}, of which {2} are shown)")
}

// Mind words an entry of the attention list.
func (s Summary) Mind(entry state.Attention) string { return Mind(entry).In(s.Language) }

// Mind gives an entry of the attention list in one line.
func Mind(entry state.Attention) *fact.Fact {
	kind := fact.Word(entry.Kind)
	if entry.Round > 0 {
		kind = fact.Of("{1}, {2}", fact.Of("round {1}", entry.Round), kind)
	}
	return fact.Of("{1}: {2}", kind, state.Within(entry.Words(), state.Brief, 2*lineLength))
}

// Proof gives a kept change's evidence and its files.
func (s Summary) Proof(c Change) string {
	if c.Evidence == "" {
		return s.Files(c)
	}
	return s.Language.Fill("{1}; {2}", s.Language.Word(string(c.Evidence)), s.Files(c))
}

func (s Summary) blockersHeading() string {
	return s.Blockers.heading(s.Language, "Blockers", "({1}, of which the {2} commonest)")
}

// heading gives a title with the total. selection says which entries are shown, if not all are.
func (l List[T]) heading(language templates.Language, title, selection string) string {
	if len(l.Shown) < l.Total {
		return language.Say(title) + " " + language.Count(selection, l.Total, len(l.Shown))
	}
	return language.Fill("{1} ({2})", language.Say(title), strconv.Itoa(l.Total))
}

func (s Summary) roundsThat(count int, code string) string {
	return s.Language.Fill("rounds_that", strconv.Itoa(count), s.Language.Word(code))
}

// Counts accounts for every round.
func (s Summary) Counts() string {
	others := maps.Clone(s.Verdicts)
	if others[state.Carried] > 0 {
		others[state.Carried] -= s.Rejected.Total - others[state.Reverted] // as rejected rounds are with --no-revert
	}
	delete(others, state.Reverted)
	first := s.Language.Count("{1} kept, {2} rejected", s.Kept.Total, s.Rejected.Total)
	return strings.Join(append([]string{first}, s.besideKept(others)...), s.Language.Say(", "))
}

// NotKept counts the rounds that are not in the kept work.
func (s Summary) NotKept() string {
	return cmp.Or(strings.Join(s.besideKept(s.Verdicts), " · "), s.roundsThat(0, string(state.Reverted)))
}

// besideKept words the counts of the other fates, the commonest first.
func (s Summary) besideKept(counts map[state.Verdict]int) []string {
	fates := slices.DeleteFunc(slices.Sorted(maps.Keys(counts)), func(fate state.Verdict) bool {
		return fate == state.Kept || counts[fate] == 0
	})
	slices.SortStableFunc(fates, func(a, b state.Verdict) int { return counts[b] - counts[a] })
	return each(fates, func(fate state.Verdict) string {
		if fate == state.Amending {
			return s.Language.Count("{1} amendments", counts[fate])
		}
		return s.roundsThat(counts[fate], string(fate))
	})
}

// RejectedFor counts the rejected rounds by their reasons.
func (s Summary) RejectedFor() string {
	parts := each(s.Reasons, func(t Tally) string {
		return s.roundsThat(t.Count, string(t.Reason))
	})
	return text.Line(strings.Join(parts, s.Language.Say(", ")), 400)
}

// Value gives a round's metric with its paired change.
func (s Summary) Value(c Change) string {
	if c.Metric == nil || s.Metric == nil {
		return ""
	}
	if c.Paired == nil {
		return s.Metric.Format(*c.Metric)
	}
	return s.Metric.Format(*c.Metric) + ", " + stats.Relative(*c.Paired)
}

func (s Summary) what(c Change) string { return cmp.Or(c.Summary, s.Language.Say("(no summary)")) }

// Detail words a change's Detail.
func (s Summary) Detail(c Change) string { return line(c.detail.In(s.Language)) }

func (s Summary) why(c Change) string { return cmp.Or(s.Detail(c), s.Language.Word(string(c.Reason))) }

// Files names the first files of a change, and counts the others.
func (s Summary) Files(c Change) string {
	named := strings.Join(c.Files, ", ")
	if more := c.Changed - len(c.Files); more > 0 {
		return named + " " + s.Language.Count("and {1} more", more)
	}
	return named
}

// Trouble words a blocker's Text.
func (s Summary) Trouble(b Blocker) string { return line(b.text.In(s.Language)) }

func (s Summary) blocker(b Blocker) string {
	line := s.Language.Fill("{1}: {2}", s.Language.Word(b.Cause), s.Trouble(b))
	if b.Count > 1 {
		line += " " + s.Language.Count("({1} times)", b.Count)
	}
	return line
}

func (s Summary) check(c Check) string {
	return s.Language.Fill("{1}: {2}", s.Language.Word(c.Kind), cmp.Or(c.Command, "("+s.Language.Say("private")+")"))
}

// LeftOut says which options Reproduce lacks, if any.
func (s Summary) LeftOut() string {
	if len(s.Private) == 0 {
		return ""
	}
	flags := text.Line(strings.Join(s.Private, ", "), 400)
	return s.Language.Say("The run also had {flags}, which stayed on its machine.", "{flags}", flags)
}
