package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/harness/report"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/templates"
)

const hostile = `"><img src=x onerror=alert(1)></title></script>`

// serverOf gives a server whose journal holds one run, with words in every field that foreign text can reach.
func serverOf(t testing.TB, rounds int, words string) *Server {
	t.Helper()
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	project, err := state.OpenProject(testrepo.New(t, nil))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { project.Close() })
	run := state.Run{
		ID: "fast", Title: words,
		Ending: state.Ending{Status: state.Blocked, Reason: state.Reason(words), Message: words},
		Last:   rounds, Steer: []string{words}, Batch: state.Batch{Total: 1},
		Usage: state.Usage{Tokens: 812345, Cost: new(1.25)},
		Metric: &state.Metric{MetricForm: state.MetricForm{Name: words, Unit: words}, Baseline: 50, Best: 30,
			Noise: state.Noise{Variance: 0.1}},
	}
	err = project.Journal.Append(func(tx *state.Tx) error {
		tx.PutGoal(run.ID, words+"\nmore")
		tx.PutOptions(run.ID, config.Options{
			Verify: words, Minimize: true, MaxCost: 5, MaxTokens: 2e6, MaxTime: config.Duration(time.Hour),
		})
		tx.PutItem(run.ID, state.Item{N: 1, Name: words, Status: state.ItemFailed})
		run.Notes++
		tx.PutNote(run.ID, state.Note{N: run.Notes, Cause: state.Cause(words), Error: words, Action: words})
		tx.PutProposal(state.Proposal{
			ID: "p", Kind: state.ProposalSkill, State: state.ProposalPending, Name: words, Problem: words,
		})
		for n := 1; n <= rounds; n++ {
			round := state.Round{
				N: n, Verdict: state.Kept, Summary: words, Files: []string{words},
				Metric: new(50 - 20*math.Sqrt(float64(n)/float64(rounds))),
			}
			if n%3 > 0 {
				round.Verdict, round.Reason = state.Reverted, state.NotBetter
				round.Detail, round.Output, round.Tools = words, words, []string{words}
				*round.Metric += float64(n % 7)
			}
			tx.PutRound(run.ID, round)
		}
		tx.PutRun(run)
		if err := tx.MakeLatest(run.ID); err != nil {
			return err
		}
		return tx.Record(state.Event{Kind: state.EventStart, Subject: "Start"})
	})
	if err != nil {
		t.Fatal(err)
	}
	server, err := Listen(project, ":0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.listener.Close() })
	return server
}

func (s *Server) ask(method, path, body string, alter func(*http.Request)) *httptest.ResponseRecorder {
	request := httptest.NewRequest(method, "http://"+s.guard.host()+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+s.guard.token)
	if alter != nil {
		alter(request)
	}
	response := httptest.NewRecorder()
	s.handler().ServeHTTP(response, request)
	return response
}

func (s *Server) main(t testing.TB, query string) string {
	t.Helper()
	var u update
	response := s.ask("GET", "/api/page?"+query, "", nil)
	if err := json.Unmarshal(response.Body.Bytes(), &u); err != nil {
		t.Fatal(response.Body)
	}
	return u.Regions["side"] + u.Regions["main"]
}

func TestOnlyThePageIsAnswered(t *testing.T) {
	s := serverOf(t, 1, "x")
	if !s.Loopback() {
		t.Error("an empty host is not loopback")
	}
	for name, alter := range map[string]func(*http.Request){
		"no token":       func(r *http.Request) { r.Header.Del("Authorization") },
		"a wrong token":  func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+s.guard.token[1:]) },
		"a foreign name": func(r *http.Request) { r.Host = "localhost.example" },
		"another port":   func(r *http.Request) { r.Header.Set("Origin", "http://127.0.0.1:1") },
		"no real origin": func(r *http.Request) { r.Header.Set("Origin", "null") },
	} {
		for _, target := range []string{
			"GET /", "GET /api/page", "GET /api/round", "GET /api/diff", "POST /api/command",
		} {
			method, path, _ := strings.Cut(target, " ")
			got := s.ask(method, path, `{"command":"stop"}`, alter)
			if got.Code != http.StatusForbidden || strings.Contains(got.Body.String(), s.guard.token) {
				t.Errorf("%s with %s: %d", target, name, got.Code)
			}
		}
	}
	for _, body := range []string{
		`{"command":"run","goal":"g","no_sandbox":true}`, `{"command":"run"}`,
		`{"command":"steer","text":"` + strings.Repeat("x", inbox.MaxSize) + `"}`,
	} {
		if got := s.ask("POST", "/api/command", body, nil); got.Code != http.StatusBadRequest {
			t.Errorf("%.60s: %d", body, got.Code)
		}
	}
	if dropped, _ := os.ReadDir(s.project.Repo.Root + "/.autosure/inbox"); len(dropped) > 0 {
		t.Errorf("refused requests dropped %v", dropped)
	}
	got := s.ask("GET", "/", "", func(r *http.Request) { r.Host = "localhost:9" })
	policy := got.Header().Get("Content-Security-Policy")
	if got.Code != http.StatusOK || got.Header().Get("Set-Cookie") != "" ||
		!strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("through a tunnel: %d %v", got.Code, got.Header())
	}
}

func TestForeignTextStaysText(t *testing.T) {
	s := serverOf(t, 3, hostile)
	view, run, _ := s.project.Find("")
	summary, err := report.Of(s.project, view, run)
	var file strings.Builder
	if err != nil || WriteReport(&file, summary, config.Options{}) != nil {
		t.Fatal("no report", err)
	}
	for name, html := range map[string]string{
		"run": s.main(t, ""), "reverted": s.main(t, "show=reverted&lang=zh"), "proposal": s.main(t, "proposal="),
		"round": s.ask("GET", "/api/round?round=1", "", nil).Body.String(), "report": file.String(),
	} {
		if strings.Contains(html, "<img") || strings.Contains(html, "ZgotmplZ") ||
			!strings.Contains(html, "&lt;img src=x") {
			t.Errorf("%s:\n%s", name, html)
		}
	}
	html := s.main(t, "")
	if !strings.Contains(html, `<progress value="1.25" max="5"`) || !strings.Contains(html, "812k / 2.00M") {
		t.Errorf("spend is not set against the budget:\n%s", html)
	}
}

func TestRoundsArePaged(t *testing.T) {
	s := serverOf(t, 60, "x")
	for query, want := range map[string]string{
		"": "36 to 60 of 60", "upto=35": "11 to 35 of 60", "upto=-4": "1 to 25 of 60", "upto=900": "36 to 60 of 60",
	} {
		html := s.main(t, query)
		if !strings.Contains(html, want) || strings.Count(html, "<li data-key") != roundsPerPage {
			t.Errorf("%q does not show %s", query, want)
		}
	}
	if html := s.main(t, "run=fist"); !strings.Contains(html, "did you mean") {
		t.Errorf("an unknown run gives %s", html)
	}
}

func TestCommandsGoToTheRunInView(t *testing.T) {
	s := serverOf(t, 1, "x")
	for _, id := range []state.ID{"older", "newer"} {
		held, err := s.project.Home.RunLock(id).Take("")
		if err == nil {
			defer held.Release(false)
			err = s.project.Journal.Append(func(tx *state.Tx) error {
				tx.PutGoal(id, "x")
				tx.PutOptions(id, config.Options{})
				tx.PutRun(state.Run{ID: id, Ending: state.Ending{Status: state.Running}})
				return errors.Join(tx.MakeLatest(id), tx.Record(state.Event{Kind: state.EventStart, Subject: "Start"}))
			})
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	for id, want := range map[string][2]state.ID{"newer": {"", ""}, "older": {"older", "older"}, "fast": {"fast", ""}} {
		var u update
		err := json.Unmarshal(s.ask("GET", "/api/page?run="+id, "", nil).Body.Bytes(), &u)
		if err != nil || [2]state.ID{u.Run, u.Stop} != want || u.Dot != "running" ||
			!strings.Contains(u.Regions["standing"], id) {
			t.Errorf("with %s in view: run %q, stop %q, dot %s, %s, %v",
				id, u.Run, u.Stop, u.Dot, u.Regions["standing"], err)
		}
	}
}

func TestTypedTextStaysText(t *testing.T) {
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{
		"\n", "\r", "/autosure stop", `"`, "'''", `\`, "no_sandbox = true", "[run]", "\x00", "停止迭代", " ",
	}))
	rapid.Check(t, func(t *rapid.T) {
		typed := "/" + strings.Join(pieces.Draw(t, "typed"), "") + "."
		for _, f := range []form{{Command: inbox.Message, Text: typed}, {Command: inbox.Steer, Text: typed},
			{Command: inbox.Reject, Proposal: "p", Text: typed}, {Command: inbox.Run, Goal: typed}} {
			data, ext, _ := f.file()
			got, err := inbox.Parse("form."+ext, data)
			if err != nil || got.Verb != f.Command || got.Text+got.Goal != typed || !got.Options.Empty() {
				t.Fatalf("%s became %+v, %v", data, got, err)
			}
		}
	})
	for want, f := range map[string]form{"/autosure stop": {Command: inbox.Stop},
		"/autosure 3": {Command: inbox.Continue, Rounds: "3"}, "/autosure": {Command: inbox.Continue}} {
		if data, _, _ := f.file(); string(data) != want {
			t.Errorf("the capsule sends %q for %q", data, want)
		}
	}
}

func TestChartHoldsEveryPoint(t *testing.T) {
	values := rapid.Float64Range(-1e18, 1e18)
	rapid.Check(t, func(t *rapid.T) {
		m := report.Metric{Baseline: values.Draw(t, "baseline"), Sigma: rapid.Float64Range(0, 100).Draw(t, "sigma")}
		for i, value := range rapid.SliceOf(values).Draw(t, "values") {
			m.Points = append(m.Points, report.Point{Round: i + 1, Value: value, Kept: i%3 == 1})
		}
		svg := string(story{Summary: report.Summary{Metric: &m}}.Chart())
		if strings.Contains(svg, "NaN") || strings.Contains(svg, "Inf") || strings.Contains(svg, `cy="-`) ||
			strings.Count(svg, "data-round") != len(m.Points) {
			t.Fatal(svg)
		}
	})
}

func TestEveryPhraseHasItsChinese(t *testing.T) {
	for _, match := range regexp.MustCompile(`[{(][tn] "([^"]+)"`).FindAllStringSubmatch(join("assets/*.html"), -1) {
		if !templates.Chinese.Has(match[1]) {
			t.Errorf("zh.toml lacks %q", match[1])
		}
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// Two rounds in three are reverted, which makes two events, so 60 rounds are 100 events.
func BenchmarkPage(b *testing.B) {
	for _, rounds := range []int{60, 10_000, 60_000} {
		b.Run(fmt.Sprint(rounds), func(b *testing.B) {
			s := serverOf(b, rounds, "Inline the hot loop")
			runtime.GC()
			began := cpuTime()
			b.ReportAllocs()
			for b.Loop() {
				s.main(b, "")
			}
			b.ReportMetric((cpuTime()-began).Seconds()*1000/float64(b.N), "cpu-ms/op")
		})
	}
}
