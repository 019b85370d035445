package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/harness/learn/history/shell"
	"github.com/autosure/autosure/harness/report"
	_ "github.com/autosure/autosure/internal/seeded"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/text"
	"github.com/autosure/autosure/templates"
)

const hostile = `"><img src=x onerror=alert(1)></title></script>`

// serverOf gives a server whose journal holds one run, with words in every field that foreign text can reach.
func serverOf(t testing.TB, rounds int, words string) client {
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
	cookie, key, _ := server.access.redeem(server.access.newToken())
	return client{server, cookie, key}
}

// client is a server with a session on it.
type client struct {
	*Server
	cookie, key string
}

func (s client) ask(method, path, body string, alter func(*http.Request)) *httptest.ResponseRecorder {
	request := httptest.NewRequest(method, "http://"+s.guard.host()+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+s.key)
	request.AddCookie(&http.Cookie{Name: cookieName(request), Value: s.cookie})
	if alter != nil {
		alter(request)
	}
	response := httptest.NewRecorder()
	s.handler().ServeHTTP(response, request)
	return response
}

func (s client) main(t testing.TB, query string) string {
	t.Helper()
	var u update
	response := s.ask("GET", "/api/page?"+query, "", nil)
	if err := json.Unmarshal(response.Body.Bytes(), &u); err != nil {
		t.Fatal(response.Body)
	}
	return u.Regions["side"] + u.Regions["main"] + u.Regions["round"]
}

func TestOnlyThePageIsAnswered(t *testing.T) {
	s := serverOf(t, 1, "x")
	if !s.Loopback() {
		t.Error("an empty host is not loopback")
	}
	for name, alter := range map[string]func(*http.Request){
		"only the cookie": func(r *http.Request) { r.Header.Del("Authorization") },
		"only the key":    func(r *http.Request) { r.Header.Del("Cookie") },
		"a wrong key":     func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+s.key[1:]) },
		"a foreign name":  func(r *http.Request) { r.Host = "localhost.example" },
		"another port":    func(r *http.Request) { r.Header.Set("Origin", "http://127.0.0.1:1") },
		"no real origin":  func(r *http.Request) { r.Header.Set("Origin", "null") },
	} {
		for _, target := range []string{
			"GET /api/page", "GET /api/diff", "POST /api/command", "POST /api/settle", "POST /api/dismiss",
			"POST /api/withdraw", "POST /api/aside", "POST /api/address", "POST /api/session",
		} {
			method, path, _ := strings.Cut(target, " ")
			got := s.ask(method, path, `{"command":"stop"}`, alter)
			if got.Code != http.StatusForbidden && got.Code != http.StatusUnauthorized {
				t.Errorf("%s with %s: %d", target, name, got.Code)
			}
		}
	}
	for _, body := range []string{
		`{"command":"run","goal":"g","no_sandbox":true}`, `{"command":"steer"}`, `{"command":"stop","id":"../../../x"}`,
		`{"command":"steer","text":"` + strings.Repeat("x", inbox.MaxSize) + `"}`,
	} {
		if got := s.ask("POST", "/api/command", body, nil); got.Code != http.StatusBadRequest {
			t.Errorf("%.60s: %d", body, got.Code)
		}
	}
	if dropped := s.receipts.box.Unanswered(); len(dropped) > 0 {
		t.Errorf("refused requests dropped %v", dropped)
	}
	got := s.ask("GET", "/", "", func(r *http.Request) { r.Host = "localhost:9" })
	policy := got.Header().Get("Content-Security-Policy")
	if got.Code != http.StatusOK || got.Header().Get("Set-Cookie") != "" ||
		!strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("through a tunnel: %d %v", got.Code, got.Header())
	}
}

func TestAPageThatStaysOpenShowsWhatANewOneWould(t *testing.T) {
	s := serverOf(t, 250, "x")
	for _, step := range []struct {
		round  int
		change func(*state.Run)
	}{
		{}, {round: 400}, {round: 399}, {round: 260}, {round: 1},
		{change: func(run *state.Run) { run.Dropped = []int{3} }},
		{change: func(run *state.Run) { run.Metric.Baseline = 900 }},
	} {
		s.main(t, "")
		s.record(t, step.round, step.change)
		view, run, _ := s.project.Find("")
		got, err := s.reader.Of(s.project, view, run)
		want, _ := report.Of(s.project, view, run)
		if err != nil || got.Markdown() != want.Markdown() || !reflect.DeepEqual(got.Metric, want.Metric) ||
			!slices.Equal(got.RoundNumbers(state.Kept), want.RoundNumbers(state.Kept)) {
			t.Fatalf("after round %d: %v\n%s\nwant\n%s", step.round, err, got.Markdown(), want.Markdown())
		}
	}
}

func TestTheChinesePageHasNoEnglishOfOurOwn(t *testing.T) {
	s := serverOf(t, 1, "x")
	for _, plan := range []string{"", "TODO.md"} {
		err := s.project.Journal.Append(func(tx *state.Tx) error {
			run, err := tx.Find("")
			run.Title = state.DefaultGoal(plan).String()
			tx.PutRun(run)
			tx.PutGoal(run.ID, run.Title)
			tx.PutOptions(run.ID, config.Options{Plan: plan})
			return errors.Join(err, tx.Record(state.Event{Subject: "Start"}))
		})
		if page := s.main(t, "lang=zh"); err != nil || !regexp.MustCompile(`<h1>\p{Han}`).MatchString(page) {
			t.Errorf("with the plan %q: %v\n%s", plan, err, page)
		}
	}
	for target, alter := range map[string]func(*http.Request){
		"GET /":             func(r *http.Request) { r.Host = "localhost.example" },
		"GET /api/diff":     func(r *http.Request) { r.Header.Set("Origin", "null") },
		"GET /api/page":     func(r *http.Request) { r.Header.Del("Cookie") },
		"POST /api/session": nil,
	} {
		method, path, _ := strings.Cut(target, " ")
		if got := s.ask(method, path+"?lang=zh", "", alter); got.Code < 400 || !text.Chinese(got.Body.String()) {
			t.Errorf("%s: %d %s", target, got.Code, got.Body)
		}
	}
}

func TestLargeValuesAreScaledAndKeepTheirDigits(t *testing.T) {
	for _, c := range []struct {
		value, sigma float64
		unit, want   string
	}{
		{99999, 0, "ms", "99999 ms"}, {123456789, 2e6, "ns/op", "123.5M ns/op"}, {1234567, 0, "B", "1.234567M B"},
		{-250000, 0, "", "-250k"}, {4e12, 0, "", "4T"}, {1e15, 0, "", "1e+15"},
	} {
		if got := (report.Metric{Unit: c.unit, Sigma: c.sigma}).Format(c.value); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestForeignTextStaysText(t *testing.T) {
	s := serverOf(t, 3, hostile)
	view, run, _ := s.project.Find("")
	whole, err := report.WholeOf(s.project, view, run)
	var file strings.Builder
	if err != nil || WriteReport(&file, whole) != nil {
		t.Fatal("no report", err)
	}
	for name, html := range map[string]string{
		"run": s.main(t, ""), "reverted": s.main(t, "tab=progress&show=reverted&lang=zh"),
		"proposal": s.main(t, "proposal="), "round": s.main(t, "round=1"), "report": file.String(),
	} {
		if strings.Contains(html, "<img") || strings.Contains(html, "ZgotmplZ") ||
			!strings.Contains(html, "&lt;img src=x") {
			t.Errorf("%s:\n%s", name, html)
		}
	}
	html := s.main(t, "tab=progress")
	if !strings.Contains(html, `<progress value="1.25" max="5"`) || !strings.Contains(html, "812k / 2.00M") {
		t.Errorf("spend is not set against the budget:\n%s", html)
	}
}

func TestRoundsArePaged(t *testing.T) {
	s := serverOf(t, 300, "x")
	for query, want := range map[string]string{
		"tab=progress": "25 from 300 to 276", "tab=progress&upto=35": "25 from 35 to 11",
		"tab=progress&upto=-4": "1 from 1 to 1", "tab=progress&upto=900": "25 from 300 to 276",
		"tab=progress&show=kept&upto=200": "25 from 198 to 126", "tab=progress&show=reverted&upto=4": "3 from 4 to 1",
	} {
		rows := regexp.MustCompile(`<li data-key="(\d+)"`).FindAllStringSubmatch(s.main(t, query), -1)
		if got := fmt.Sprintf("%d from %s to %s", len(rows), rows[0][1], rows[len(rows)-1][1]); got != want {
			t.Errorf("%q shows %s, not %s", query, got, want)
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
	for id, stopped := range map[state.ID]string{"newer": "newer", "older": "older", "fast": "newer"} {
		var u update
		err := json.Unmarshal(s.ask("GET", "/api/page?run="+string(id), "", nil).Body.Bytes(), &u)
		stop := fmt.Sprintf(`data-command="stop" data-run="%s" class="stop">Stop %[1]s<`, stopped)
		more := fmt.Sprintf(`data-command="continue" data-run="%s"`, id)
		controls := u.Regions["controls"]
		if err != nil || u.Run != id || !strings.Contains(controls, stop) || !strings.Contains(controls, more) {
			t.Errorf("with %s in view: run %q, %s, %v", id, u.Run, controls, err)
		}
	}
}

func TestACommandIsSentOnceOrNever(t *testing.T) {
	s := serverOf(t, 1, "x")
	const arrived, late = `{"command":"continue","id":"arrived-1"}`, `{"command":"continue","id":"too-late-1"}`
	// No watcher answers, so the requests end when their sender leaves.
	gone, leave := context.WithCancel(t.Context())
	leave()
	send := func(path, body string) string {
		return s.ask("POST", path, body, func(r *http.Request) { *r = *r.WithContext(gone) }).Body.String()
	}
	send("/api/command", arrived)
	first := s.receipts.box.Unanswered()
	s.receipts = openReceipts(s.project) // as after a restart
	send("/api/command", arrived)
	if got := send("/api/settle", arrived); !strings.Contains(got, `"waiting":true`) {
		t.Errorf("a command that waits is settled as %s", got)
	}
	if got := send("/api/settle", late) + send("/api/command", late); strings.Count(got, "was not sent") != 2 {
		t.Errorf("a command that was given up is answered with %s", got)
	}
	if now := s.receipts.box.Unanswered(); len(first) != 1 || len(now) != 1 || now[0].ID != first[0].ID {
		t.Errorf("the inbox held %v, and now holds %v", first, now)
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
			data, _ := f.file()
			got, err := inbox.Parse("form.toml", data)
			if err != nil || got.Verb != f.Command || got.Text+got.Goal != typed || !got.Options.Empty() {
				t.Fatalf("%s became %+v, %v", data, got, err)
			}
		}
	})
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

func TestEveryPermissionHasItsChinese(t *testing.T) {
	const script = "curl h; git push; cat ~/x; kill 1; shred x; rm -r $X; git clean -f"
	declared := shell.Permissions(script)
	for _, one := range declared {
		if words := permission(one, templates.Chinese); strings.Contains(words, "“") {
			t.Errorf("zh.toml lacks %q", words)
		}
	}
	if len(declared) != 7 {
		t.Errorf("the script needs %q", declared)
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkPage gives the CPU time of the update that follows a new round.
// Two rounds in three are reverted, which makes two events, so 60 rounds are 100 events.
func BenchmarkPage(b *testing.B) {
	for _, rounds := range []int{60, 10_000, 60_000} {
		b.Run(fmt.Sprint(rounds), func(b *testing.B) {
			s := serverOf(b, rounds, "Inline the hot loop")
			for _, query := range []string{"tab=review", "tab=progress"} {
				b.Run(query, func(b *testing.B) {
					s.main(b, query)
					runtime.GC()
					var spent time.Duration
					for b.Loop() {
						s.record(b, 0, nil)
						began := cpuTime()
						s.main(b, query)
						spent += cpuTime() - began
					}
					b.ReportMetric(spent.Seconds()*1000/float64(b.N), "cpu-ms/op")
				})
			}
		})
	}
}

// record commits a kept round of that number, or with 0 the next, and a change to the run.
func (s client) record(t testing.TB, n int, change func(*state.Run)) {
	t.Helper()
	err := s.project.Journal.Append(func(tx *state.Tx) error {
		run, err := tx.Find("")
		n := cmp.Or(n, run.Last+1)
		run.Last = max(run.Last, n)
		if change != nil {
			change(&run)
		}
		tx.PutRun(run)
		tx.PutRound(run.ID, state.Round{N: n, Verdict: state.Kept, Summary: fmt.Sprint("Step ", n), Metric: new(29.0)})
		return errors.Join(err, tx.Record(state.Event{Kind: state.EventRound, Subject: "A round"}))
	})
	if err != nil {
		t.Fatal(err)
	}
}

func BenchmarkReportOf10000Rounds(b *testing.B) {
	s := serverOf(b, 10_000, "Inline the hot loop of the parser")
	view, run, _ := s.project.Find("")
	var file bytes.Buffer
	for b.Loop() {
		file.Reset()
		whole, err := report.WholeOf(s.project, view, run)
		if err != nil || WriteReport(&file, whole) != nil {
			b.Fatal("no report", err)
		}
	}
	b.ReportMetric(float64(file.Len())/1e6, "MB")
}
