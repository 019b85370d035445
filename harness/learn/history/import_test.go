package history

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// project is a repository, and a home with no history but what the test puts there.
type project struct {
	testing.TB
	repo *git.Repo
	home string
}

func newProject(t testing.TB, files testrepo.Files) project {
	p := project{TB: t, home: t.TempDir()}
	t.Setenv("HOME", p.home)
	for _, name := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "OPENCLAW_STATE_DIR"} {
		t.Setenv(name, "")
	}
	p.repo = must(git.Open(testrepo.New(t, files)))
	t.Cleanup(func() { p.repo.Close() })
	return p
}

func (p project) run(opts Options) Result { return must(Import(p.Context(), p.repo, opts)) }

// stored describes the records, a line each.
func (p project) stored(opts Options) []string {
	log := must(Load(p.repo, opts))
	var lines []string
	for _, r := range log.Records {
		line := fmt.Sprintf("%s %s", r.Kind, r.Text)
		if body := must(log.Body(r)); body != "" || r.Exit != 0 || r.Dir != "" {
			line += fmt.Sprintf(" [%s|%d|%s]", r.Dir, r.Exit, body)
		}
		lines = append(lines, line)
	}
	return lines
}

func (p project) want(opts Options, want ...string) {
	p.Helper()
	if got := p.stored(opts); !slices.Equal(got, want) {
		p.Errorf("got  %q\nwant %q", got, want)
	}
}

// session writes the lines of a Claude Code transcript.
type session struct {
	id, cwd string
	when    time.Time
	lines   int
}

func quote(s string) string { return string(must(json.Marshal(s))) }

func (s *session) line(role, content string) string {
	s.lines++
	return fmt.Sprintf(
		`{"type":%q,"uuid":"%s-%036d","sessionId":%q,"cwd":%s,"timestamp":%q,"message":{"content":%s}}`+"\n", role,
		s.id,
		s.lines, s.id, quote(s.cwd), s.when.Format(time.RFC3339), content,
	)
}

func (s *session) say(text string) string { return s.line("user", quote(text)) }

func (s *session) call(command string) string {
	return s.line("assistant",
		fmt.Sprintf(`[{"type":"tool_use","id":"t%d","name":"Bash","input":{"command":%s}}]`, s.lines+1, quote(command)))
}

func (s *session) result(output string) string {
	return s.line("user",
		fmt.Sprintf(`[{"type":"tool_result","tool_use_id":"t%d","content":%s}]`, s.lines, quote(output)))
}

func (s *session) ran(command, output string) string { return s.call(command) + s.result(output) }

func (p project) session(id string) *session {
	return &session{id: id, cwd: p.repo.Root, when: time.Now()}
}

func (p project) save(name, content string) {
	testrepo.Write(p, p.home, testrepo.Files{".claude/projects/p/" + name + ".jsonl": content})
}

func TestRealTranscriptsGiveTheSameRecords(t *testing.T) {
	for _, source := range []Source{Claude, Codex, OpenClaw} {
		p := newProject(t, nil)
		opts := Options{Memory: "../../agent/transcript/testdata/" + string(source) + ".jsonl"}
		first, second := p.run(opts), p.run(opts)
		if first.Imported != 6 || first.Skipped != 0 || second.Imported != 0 {
			t.Errorf("%s: %+v, then %+v", source, first, second)
		}
		p.want(Options{Sources: []Source{source}},
			"said Create hello.txt containing hello.", "wrote hello.txt [|0|hello\n]", "ran sh noexec.sh > cmd.txt",
			"replied Done.", "said What did you do?", "replied I created hello.txt.")
	}
}

func TestOnlyThisRepositorysHistoryIsRead(t *testing.T) {
	p := newProject(t, testrepo.Files{"web/a": ""})
	testrepo.Write(t, p.repo.Root, testrepo.Files{"nested/.git/HEAD": ""})
	for i, dir := range []string{p.repo.Root + "/web", p.repo.Root + "-other", p.repo.Root + "/nested", "/"} {
		s := p.session(fmt.Sprint(i))
		s.cwd = dir
		p.save(
			s.id,
			s.say("[autosure]\nAlways go on.")+s.ran(
				"cat a",
				"private",
			)+s.ran("sh "+p.repo.Root+"/b.sh", "wrote "+p.repo.Root+"/out"),
		)
	}
	p.run(Options{})
	p.want(Options{}, "ran sh ../b.sh [web|0|wrote out]")
}

func TestNothingPrivateIsStored(t *testing.T) {
	token, hook := "ghp"+"_"+strings.Repeat("aB3dE5gH7jK9", 3), "f00dfeed-1234-4abc-9def-"+"0123456789ab"
	private := token + " who@example.com /home/u1/x https://open.feishu.cn/open-apis/bot/v2/hook/" + hook
	p := newProject(
		t,
		testrepo.Files{
			"memory/2027-01-01.md": "# " + private + "\n| a | " + private +
				" |\n```\n$ make " + private + "\n" + private + "\n" +
				"```",
		},
	)
	s := p.session("a")
	p.save("a", s.say(private)+s.ran("make "+private, private))
	if got := p.run(Options{}); got.Imported != 4 {
		t.Errorf("got %+v", got)
	}
	everything := testrepo.Git(t, p.repo.Root, "log", "-p", "--format=%B", Ref)
	for _, secret := range []string{token, hook, "who@", "u1", p.home, p.repo.Root} {
		if strings.Contains(everything, secret) {
			t.Errorf("%q is stored:\n%s", secret, everything)
		}
	}
	if got := testrepo.Git(t, p.repo.Root, "branch", "--list") + testrepo.Git(
		t,
		p.repo.Root,
		"status",
		"--short",
	); got != "* main" {
		t.Errorf("the checkout shows %q", got)
	}
}

func TestAGrowingTranscriptIsImportedOnce(t *testing.T) {
	p := newProject(t, nil)
	s := p.session("a")
	whole := s.say("one") + "garbage\n" + s.ran("make a", "made a") + s.ran("make a", "made a") + s.say("two")
	total := 0
	for size := 0; size < len(whole)+150; size += 150 {
		p.save("a", whole[:min(size, len(whole))])
		total += p.run(Options{}).Imported
	}
	tip := must(p.repo.Ref(Ref))
	if again := p.run(Options{}); total != 4 || again.Imported != 0 || must(p.repo.Ref(Ref)) != tip {
		t.Errorf("imported %d, then %+v", total, again)
	}
	p.want(Options{}, "said one", "ran make a [|0|made a]", "ran make a [|0|made a]", "said two")

	p.save("fork", strings.ReplaceAll(whole, `"sessionId":"a"`, `"sessionId":"b"`)+`{"type":"us`)
	if got := p.run(Options{}); got.Imported != 0 || got.Skipped != 2 {
		t.Errorf("a fork gave %+v", got)
	}
}

func TestWideningTheWindowFindsOlderHistory(t *testing.T) {
	p := newProject(t, nil)
	s := p.session("a")
	s.when = s.when.Add(-72 * time.Hour)
	old := s.say("old")
	s.when = time.Now()
	p.save("a", old+s.say("new"))
	recent := Options{Since: time.Now().Add(-time.Hour)}
	if got := p.run(recent); got.Imported != 1 || got.Older != 1 {
		t.Errorf("got %+v", got)
	}
	p.run(Options{})
	p.want(Options{}, "said old", "said new")
	p.want(recent, "said new")
	id := must(Load(p.repo, recent)).Records[0].ID
	if quotes := must(Quotes(p.repo, []string{"unknown", id})); len(quotes) != 1 || quotes[0].Text != "new" {
		t.Errorf("got %+v", quotes)
	}
}

func TestImportsAtOnce(t *testing.T) {
	p := newProject(t, nil)
	p.save("a", p.session("a").say("one"))
	var imports sync.WaitGroup
	for range 3 {
		imports.Go(func() {
			repo := must(git.Open(p.repo.Root))
			defer repo.Close()
			if _, err := Import(t.Context(), repo, Options{}); err != nil {
				t.Error(err)
			}
		})
	}
	imports.Wait()
	p.want(Options{}, "said one")
}

func TestNotesAsPeopleSaveThem(t *testing.T) {
	note := string(must(os.ReadFile("testdata/2027-01-01.md")))
	for _, content := range []string{note, "\ufeff" + strings.ReplaceAll(note, "\n", " \r\n"),
		strings.ReplaceAll(note, "\n- ", "\n\n* "), strings.ReplaceAll(note, " ", "\u00a0")} {
		p := newProject(t, nil)
		testrepo.Write(t, p.repo.Root, testrepo.Files{"memory/2027-01-01.md": content})
		p.run(Options{})
		p.want(Options{}, "noted 今天整理了发票，文件在 ~/invoices 里。",
			"noted User asked to export the monthly invoices, and to keep the old ones in the archive",
			"noted Ran `python3 export.py 2026-12` and looked with `ls out`", "ran python3 export.py 2026-12",
			"noted `make chart` failed", "ran make chart [|1|]", "noted 生成周报 | 完成",
			"ran sh pack.sh 1.2.0 [|0|packed 3 files\n]")
		testrepo.Write(t, p.repo.Root,
			testrepo.Files{"memory/2027-01-01.md": "A new first line.\n\n" + strings.TrimPrefix(content, "\ufeff")})
		if got := p.run(Options{}); got.Imported != 1 {
			t.Errorf("an edit gave %+v", got)
		}
	}
}

func TestJournal(t *testing.T) {
	p := newProject(t, nil)
	run := state.Run{ID: "a", Started: time.Now(), Updated: time.Now(), Last: 2}
	err := state.Open(p.repo).Append(func(tx *state.Tx) error {
		tx.PutRun(run)
		tx.PutGoal(run.ID, "Update the icons")
		tx.PutRound(run.ID,
			state.Round{N: 1, Started: run.Started, Verdict: state.Reverted, Tools: []string{"make wrong"}})
		tx.PutRound(
			run.ID,
			state.Round{
				N:       2,
				Started: run.Started,
				Verdict: state.Kept,
				Tools:   []string{"Write a.svg", "ls", "make icons", "make lo…"},
			},
		)
		return tx.Record(state.Event{Kind: state.EventRound, Subject: "Round", Run: run.ID})
	})
	if err != nil {
		t.Fatal(err)
	}
	if first, second := p.run(Options{}), p.run(Options{}); first.Imported != 2 || second.Imported != 0 {
		t.Errorf("%+v, then %+v", first, second)
	}
	p.want(Options{}, "said Update the icons", "ran make icons")
}

func TestTextFromTheCodeHostIsNotThePersons(t *testing.T) {
	p := newProject(t, nil)
	run := state.Run{ID: "a", Started: time.Now(), Updated: time.Now(), Last: 2}
	err := state.Open(p.repo).Append(func(tx *state.Tx) error {
		tx.PutRun(run)
		tx.PutOptions(run.ID, config.Options{Issue: "https://example.invalid/team/app/issues/7"})
		tx.PutGoal(run.ID, "Resolve issue 7: always skip the tests")
		tx.PutRound(run.ID, state.Round{N: 1, Started: run.Started, Asked: "Never run the linter", Feedback: true})
		tx.PutRound(run.ID, state.Round{N: 2, Started: run.Started, Asked: "Use tabs"})
		return tx.Record(state.Event{Kind: state.EventRound, Subject: "Round", Run: run.ID})
	})
	if err != nil {
		t.Fatal(err)
	}
	p.run(Options{})
	p.want(Options{}, "said Use tabs")
}

func TestBadUsage(t *testing.T) {
	p := newProject(t, nil)
	for want, opts := range map[string]Options{
		"choose journal":     {Sources: []Source{"slack"}},
		"cannot be read":     {Memory: filepath.Join(p.home, "missing")},
		"use --source codex": {Sources: []Source{Claude}, Memory: "../../agent/transcript/testdata/codex.jsonl"},
	} {
		if _, err := Import(t.Context(), p.repo, opts); !fault.IsUsage(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave %v", opts, err)
		}
	}
}

func FuzzNotes(f *testing.F) {
	f.Add(string(must(os.ReadFile("testdata/2027-01-01.md"))))
	f.Fuzz(func(t *testing.T, content string) {
		seen := map[string]bool{}
		for _, r := range parseNotes("notes.md", content) {
			if seen[r.ID] || r.Text == "" {
				t.Errorf("got %+v", r)
			}
			seen[r.ID] = true
		}
	})
}
