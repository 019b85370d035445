package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markup "github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	_ "github.com/autosure/autosure/internal/seeded"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

const hostile = "Fixes #12 @team | <img src=x> [a](http://h.example/issues/3) ``` \n/close\n# h \x1b[2J&#64;x " +
	"www.h.example"

// journalOf records a run whose nth round is round(n).
func journalOf(
	t testing.TB, run state.Run, goal string, options config.Options, round func(n int) state.Round,
) (state.View, state.Run) {
	t.Helper()
	repo, err := git.Open(testrepo.New(t, nil))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { repo.Close() })
	run.ID, run.Base, run.Head = "fast", git.Hash(strings.Repeat("a", 40)), git.Hash(strings.Repeat("b", 40))
	journal := state.Open(repo)
	err = journal.Append(func(tx *state.Tx) error {
		tx.PutGoal(run.ID, goal)
		tx.PutOptions(run.ID, options)
		for n := 1; n <= run.Last; n++ {
			r := round(n)
			r.N, r.Attempt = n, run.Head
			tx.PutRound(run.ID, r)
		}
		tx.PutRun(run)
		return tx.Record(state.Event{Kind: state.EventStart, Subject: "Start"})
	})
	if err != nil {
		t.Fatal(err)
	}
	view, err := journal.View()
	if err != nil {
		t.Fatal(err)
	}
	return view, run
}

func summarise(t testing.TB, view state.View, run state.Run) Summary {
	t.Helper()
	s, err := new(Reader).build(view, run, "")
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestSummaryTellsTheWholeStory(t *testing.T) {
	options := config.Default().Run
	options.Verify, options.Metric, options.Minimize = "make test", "./bench", true
	options.Holdout, options.Rounds = "./unseen", config.Unlimited
	view, run := journalOf(t, state.Run{
		Ending: state.Ending{Status: state.Blocked, Reason: "permission", Message: "A write was denied."}, Last: 3,
		Elapsed: config.Duration(90 * time.Second), Usage: state.Usage{Tokens: 812345},
		Metric: &state.Metric{MetricForm: state.MetricForm{Name: "time", Unit: "ms"}, Baseline: 41, Best: 20},
		Gain:   &state.Gain{Base: 40, Result: 30, Gain: 10, Low: 8, High: 12, Samples: 5},
	}, "make it fast", options, func(n int) state.Round {
		return []state.Round{
			{Verdict: state.Kept, Summary: "Cache the table", Metric: new(20.0), Files: []string{"a.go"}, Changed: 4},
			{Verdict: state.Reverted, Reason: state.VerifyFailed, Summary: "Skip the check"},
			{Verdict: state.RoundFailed, Denied: []string{"write /etc/hosts"}},
		}[n-1]
	})
	s := summarise(t, view, run)
	for name, rendered := range map[string]string{"terminal": s.Terminal(), "markdown": s.Markdown()} {
		for _, want := range []string{
			"make it fast", "blocked: A write was denied.", "autosure resume fast", "40 ms → 30 ms, 25.0% better",
			"Cache the table", "a.go and 3 more",
			"Skip the check", "1 verify failed", "permission: write /etc/hosts",
			"3 rounds in 1m30s, 812345 tokens, cost not reported", "--holdout, which stayed",
			"autosure run 'make it fast' --verify 'make test' --rounds unlimited --metric ./bench --minimize --from " +
				"aaaaaaaa\n",
		} {
			if !strings.Contains(rendered, want) {
				t.Errorf("%s lacks %q:\n%s", name, want, rendered)
			}
		}
		if strings.Contains(rendered, "unseen") {
			t.Errorf("%s shows the holdout", name)
		}
	}
	run.Gain = nil
	if result := summarise(t, view, run).Result(); !strings.Contains(result, "not measured afresh") {
		t.Errorf("without fresh samples: %s", result)
	}
}

func longRun(t testing.TB, rounds int, noise string) (state.View, state.Run) {
	return journalOf(t, state.Run{Last: rounds, Metric: &state.Metric{Baseline: 1e6}}, noise,
		config.Options{Verify: noise}, func(n int) state.Round {
			r := state.Round{Verdict: state.Reverted, Reason: state.NotBetter, Summary: noise, Detail: noise,
				Metric: new(1e6 - float64(n)), Files: []string{noise, noise, noise, noise}}
			r.Denied = []string{fmt.Sprint(n, noise)}
			if n%2 == 1 {
				r.Verdict = state.Kept
			}
			if n >= 777 {
				*r.Metric -= 5000
			}
			return r
		})
}

func TestSummaryIsBounded(t *testing.T) {
	view, run := longRun(t, 10_000, "x")
	s := summarise(t, view, run)
	data, err := json.Marshal(s)
	if err != nil || len(data) > 64<<10 || s.Rounds != 10_000 || s.Kept.Total != 5000 || s.Rejected.Total != 5000 ||
		s.Blockers.Total != 10_000 {
		t.Fatalf("%d bytes, %v: %d rounds, %d kept", len(data), err, s.Rounds, s.Kept.Total)
	}
	points := s.Metric.Points
	if s.Kept.Shown[0].Round != 777 || points[0].Round != 1 || points[len(points)-1].Round != 10_000 {
		t.Errorf("the largest step or an end of the chart is missing: %+v", s.Kept.Shown[0])
	}
	view, run = longRun(t, 60, strings.Repeat("<", 1500))
	if size := len(summarise(t, view, run).Markdown()); size > 60_000 {
		t.Errorf("text that all needs escaping gives %d bytes", size)
	}
}

func TestAnExhaustedRunSaysHowToGoOn(t *testing.T) {
	for reason, want := range map[state.Reason]string{
		state.RoundLimit: "autosure resume r --rounds MORE", state.MaxCost: "autosure resume r --max-cost MORE",
		state.NoProgress: "autosure resume r --message TEXT", state.ItemsLeft: "autosure resume r",
	} {
		needs := needsOf(Summary{Run: "r", Status: state.Exhausted, Reason: reason}, state.Run{})
		if len(needs) != 1 || needs[0].Command != want ||
			strings.Contains(needs[0].Text, "limit") != strings.HasSuffix(want, "MORE") {
			t.Errorf("%s gives %v", reason, needs)
		}
	}
}

func BenchmarkBuild10000Rounds(b *testing.B) {
	view, run := longRun(b, 10_000, "Inline the hot loop of the parser")
	for b.Loop() {
		summarise(b, view, run)
	}
}

func render(t rapid.TB, markdown string) string {
	var page bytes.Buffer
	err := goldmark.New(goldmark.WithExtensions(extension.GFM),
		goldmark.WithRendererOptions(markup.WithUnsafe())).Convert([]byte(markdown), &page)
	if err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func TestForeignTextStaysText(t *testing.T) {
	view, run := journalOf(t, state.Run{Last: 2, Ending: state.Ending{Status: state.Failed, Message: hostile}}, hostile,
		config.Options{Verify: hostile}, func(n int) state.Round {
			return state.Round{Verdict: []state.Verdict{state.Kept, state.Reverted}[n-1], Summary: hostile,
				Detail: hostile,
				Files:  []string{hostile}, Denied: []string{hostile}}
		})
	s := summarise(t, view, run)
	if found := regexp.MustCompile(`(?m)#12|@team|/issues/3|^/close|\x1b`).FindString(s.Markdown()); found != "" {
		t.Errorf("%q is live in:\n%s", found, s.Markdown())
	}
	page := render(t, s.Markdown())
	if strings.Count(page, "<pre>") != 1 || regexp.MustCompile(`<(img|a|h1)\b`).MatchString(page) {
		t.Errorf("markup got through:\n%s", page)
	}
	if strings.Contains(s.Terminal(), "\x1b") {
		t.Error("an escape reaches the terminal")
	}
}

func pieces() *rapid.Generator[string] {
	piece := rapid.SampledFrom(append(strings.Split("\\`*_[]()<>&#@!|~$-+=.:/'\"1a中 \n", ""), "www.",
		"http://a.example", "a@b.example", "&amp;", "```", "GH-"))
	return rapid.Map(rapid.SliceOfN(piece, 1, 12), func(parts []string) string { return strings.Join(parts, "") })
}

func TestInertRendersAsWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := pieces().Draw(t, "s")
		shown := strings.TrimSuffix(strings.TrimPrefix(render(t, Inert(s)), "<p>"), "</p>\n")
		if strings.Contains(shown, "<") ||
			strings.ReplaceAll(html.UnescapeString(shown), text.Joiner, "") != strings.Join(strings.Fields(s), " ") {
			t.Fatalf("%q shows as %q", s, shown)
		}
	})
}

func TestQuoteIsOneShellWord(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := pieces().Draw(t, "s")
		out, err := exec.Command("sh", "-c", "printf %s "+quote(s)).Output()
		if err != nil || string(out) != s || text.Defuse(quote(s), " ") != quote(s) ||
			strings.Contains(quote(s), "```") {
			t.Fatalf("%q is quoted as %s and read as %q, %v", s, quote(s), out, err)
		}
	})
}

func TestTheReportSpeaksTheConfiguredLanguageOrTheGoals(t *testing.T) {
	stopped := state.Run{Last: 1, Ending: state.Ending{Status: state.Stopped}}
	rejected := func(int) state.Round { return state.Round{Verdict: state.Reverted, Reason: state.NotBetter} }
	for _, c := range []struct{ configured, goal, want string }{
		{"", "让解析器更快", "没有改进"},
		{"zh", "Make it faster", "运行在结束前被停止"},
		{"en", "让解析器更快", "not better"},
		{"", "Fix the 设置 page", "1 round in"},
	} {
		view, run := journalOf(t, stopped, c.goal, config.Options{}, rejected)
		s, err := new(Reader).build(view, run, c.configured)
		if err != nil || !strings.Contains(s.Terminal(), c.want) || !strings.Contains(s.Markdown(), c.want) {
			t.Errorf("%+v: %v\n%s\n%s", c, err, s.Terminal(), s.Markdown())
		}
		if !strings.HasPrefix(s.Needs[0].Text, "The run was stopped") {
			t.Errorf("%+v: programs get %q", c, s.Needs[0].Text)
		}
	}
}
