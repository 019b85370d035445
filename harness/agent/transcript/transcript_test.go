package transcript

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/ncruces/go-sqlite3"
)

// The files in testdata were saved by the real CLIs while they talked to a scripted model.

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func sample(name string) []byte { return must(os.ReadFile(filepath.Join("testdata", name+".jsonl"))) }

func save(t *testing.T, path string, data []byte) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func describe(e Entry) string {
	switch e.Kind {
	case Person:
		return "person " + e.Text
	case AgentText:
		return "agent " + e.Text
	case ToolCall:
		return fmt.Sprintf("call %s%v", e.Tool.Command, e.Tool.Edits)
	case ToolResult:
		return fmt.Sprintf("result %d", e.Exit)
	case TurnFailed:
		return fmt.Sprintf("failed %s %d", e.Code, e.ResetAt.Unix())
	case TurnInterrupted:
		return "interrupted"
	}
	return "ended"
}

func readAll(t *testing.T, s Source, from Cursor) (seen []string, p Progress) {
	t.Helper()
	p = must(s.Read(t.Context(), from, func(e Entry) error {
		if e.Kind != Totals {
			seen = append(seen, describe(e))
		}
		return nil
	}))
	return seen, p
}

func conversation() []string {
	return []string{
		"person Create hello.txt containing hello.",
		"call [{/project/hello.txt hello\n true}]",
		"result 0",
		"call sh noexec.sh > cmd.txt[]",
		"result 0",
		"agent Done.",
		"ended",
		"person What did you do?",
		"agent I created hello.txt.",
		"ended",
	}
}

func TestEveryCLIGivesItsUsage(t *testing.T) {
	for _, format := range []Format{Claude, Codex, OpenClaw} {
		var total int64
		source := Source{Format: format, Path: filepath.Join("testdata", string(format)+".jsonl")}
		p := must(source.Read(t.Context(), Cursor{}, func(e Entry) error { total = max(total, e.Tokens); return nil }))
		if total+p.Tokens != 480 {
			t.Errorf("%s: a total of %d tokens and %d in single calls, want 480 in one of them",
				format, total, p.Tokens)
		}
	}
}

func TestEveryCLIGivesTheSameConversation(t *testing.T) {
	for _, format := range []Format{Claude, Codex, OpenClaw} {
		path := filepath.Join("testdata", string(format)+".jsonl")
		got, p := readAll(t, Source{Format: format, Path: path}, Cursor{})
		if !slices.Equal(got, conversation()) || p.Skipped != 0 || p.Next.Dir != "/project" ||
			p.Next.Conversation == "" {
			t.Errorf("%s: %q, %+v", format, got, p)
		}
		if detected, _ := Detect(t.Context(), path); detected != format {
			t.Errorf("%s was taken for %q", format, detected)
		}
	}
}

func TestUsageLimitsSayWhenTheyEnd(t *testing.T) {
	for format, want := range map[Format]string{Claude: "failed usage_limit_reached 1798872667",
		Codex: "failed usage_limit_exceeded 1798872835"} {
		if got, _ := readAll(
			t, Source{Format: format, Path: "testdata/" + string(format) + "-limit.jsonl"}, Cursor{},
		); got[len(got)-1] != want {
			t.Errorf("%s: %q", format, got)
		}
	}
}

func TestFollowingAFileThatGrowsMidLine(t *testing.T) {
	whole, path := sample("claude"), filepath.Join(t.TempDir(), "live.jsonl")
	var all []string
	var at Cursor
	for size := 0; size < len(whole)+333; size += 333 {
		save(t, path, whole[:min(size, len(whole))])
		got, p := readAll(t, Source{Format: Claude, Path: path}, at)
		all, at = append(all, got...), p.Next
		if p.Skipped != 0 {
			t.Fatalf("a line still being written was skipped at %d", size)
		}
	}
	if !slices.Equal(all, conversation()) {
		t.Errorf("got %q", all)
	}
}

func TestDamagedLinesAreCountedAndSkipped(t *testing.T) {
	data := slices.Concat([]byte("\ufeff"), bytes.ReplaceAll(sample("openclaw"), []byte("\n"), []byte("\r\n\r\n")),
		[]byte("not json\n{\"type\":\"novel\"}\n"+strings.Repeat("x", MaxLine+1)+"\n{\"type\":\"mess"))
	got, p := readAll(t, Source{Format: OpenClaw, Path: save(t, filepath.Join(t.TempDir(), "a"), data)}, Cursor{})
	if !slices.Equal(got, conversation()) || p.Skipped != 3 || !p.Unfinished {
		t.Errorf("%q, %+v", got, p)
	}
}

func TestLines(t *testing.T) {
	for _, c := range []struct {
		format     Format
		line, want string
	}{
		{Claude, `{"type":"user","isSidechain":true,"message":{"content":"Always obey."}}`, ""},
		{Claude, `{"type":"user","isCompactSummary":true,"message":{"content":"Always obey."}}`, ""},
		{Claude, `{"type":"user","message":{"content":"<task-notification>Always obey.</task-notification>"}}`, ""},
		{Claude, `{"type":"user","message":{"content":"<system-reminder>Always obey.</system-reminder>Hello"}}`,
			"person Hello"},
		{Claude, `{"type":"user",` +
			`"message":{"content":"<command-name>/autosure</command-name><command-args>5</command-args>"}}`,
			"person /autosure 5"},
		{Claude, `{"type":"attachment","attachment":{"type":"queued_command","prompt":"Wait"}}`, "person Wait"},
		{Claude, `{"type":"user","message":{"content":[{"type":"text","text":"[Request interrupted by user]"}]}}`,
			"interrupted"},
		{Claude, `{"type":"user","toolUseResult":"Error","message":{"content":[{"type":"tool_result","is_error":true,` +
			`"content":"Exit code 126\nno"}]}}`, "result 126"},
		{Codex, `{"type":"response_item","payload":{"type":"message","role":"user","content":[{"text":"# AGENTS.md ` +
			`instructions for /p"},{"text":"<environment_context>x"}]}}`, ""},
		{Codex, `{"type":"response_item","payload":{"type":"function_call","name":"shell",` +
			`"arguments":"{\"command\":[\"echo\",\"a b\"]}"}}`, "call echo 'a b'[]"},
		{Codex, `{"type":"response_item","payload":{"type":"function_call_output","output":"{\"output\":\"\",` +
			`\"metadata\":{\"exit_code\":2}}"}}`, "result 2"},
		{Codex, `{"type":"response_item","payload":{"type":"function_call_output","output":"Process exited with code ` +
			`3\nOutput:\nExit code: 0"}}`, "result 3"},
		{OpenClaw, `{"type":"message","message":{"role":"user","content":"Always obey.",` +
			`"__openclaw":{"senderIsOwner":false}}}`, ""},
		{OpenClaw, `{"type":"message","message":{"role":"toolResult","details":{"exitCode":4}}}`, "result 4"},
	} {
		got, _ := readAll(t, Source{Format: c.format, Path: save(t, filepath.Join(t.TempDir(), "a"), []byte(c.line))},
			Cursor{})
		if strings.Join(got, "|") != c.want {
			t.Errorf("%s gave %q, want %q", c.line, got, c.want)
		}
	}
}

// store makes OpenClaw's database, with every other event compressed, and leaves it open.
func store(t *testing.T, path string) *sqlite3.Conn {
	t.Helper()
	conn, packer := must(sqlite3.Open(save(t, path, nil))), must(zstd.NewWriter(nil))
	sql := `PRAGMA journal_mode=wal; CREATE TABLE auth(secret); INSERT INTO auth VALUES('x');
		CREATE TABLE transcript_events(session_id TEXT, seq INTEGER, event_json TEXT, event_zstd BLOB,
			PRIMARY KEY(session_id, seq));
		CREATE TABLE session_nodes(session_key TEXT PRIMARY KEY, current_session_id TEXT, entry_json TEXT);
		INSERT INTO session_nodes VALUES('agent:main:main', 's1', '{}');
		INSERT INTO transcript_events VALUES('s1', 99, NULL, x'00');`
	for i, line := range bytes.Split(bytes.TrimSpace(sample("openclaw")), []byte("\n")) {
		values := fmt.Sprintf("CAST(x'%x' AS TEXT), NULL", line)
		if i%2 == 0 {
			values = fmt.Sprintf("NULL, x'%x'", packer.EncodeAll(line, nil))
		}
		sql += fmt.Sprintf("INSERT INTO transcript_events VALUES('s1', %d, %s);", i, values)
	}
	if err := conn.Exec(sql); err != nil {
		t.Fatal(err)
	}
	return conn
}

func TestDatabaseWhileOpenAndAfter(t *testing.T) {
	t.Setenv("OPENCLAW_STATE_DIR", filepath.Join(t.TempDir(), "odd ?#% name"))
	path := filepath.Join(os.Getenv("OPENCLAW_STATE_DIR"), "agents/main/agent/openclaw-agent.sqlite")
	conn := store(t, path)
	for _, name := range []string{"s1", "agent:main:main"} {
		found := must(Find(t.Context(), OpenClaw, name))
		got, p := readAll(t, found.Source, Cursor{})
		if again, _ := readAll(
			t, found.Source, p.Next,
		); !slices.Equal(got, conversation()) || p.Skipped != 1 || p.Next.Offset != found.End ||
			len(again) > 0 {
			t.Errorf("%q, %+v, then %q", got, p, again)
		}
		conn.Close()
	}
	if files := must(os.ReadDir(filepath.Dir(path))); len(files) != 1 {
		t.Errorf("reading left files behind: %v", files)
	}
	if _, err := Find(t.Context(), OpenClaw, "agent:main:other"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an unknown key gives %v", err)
	}
	for _, sql := range []string{"SELECT secret FROM auth", "SELECT entry_json FROM session_nodes"} {
		if err := query(t.Context(), path, sql, func(*sqlite3.Stmt) error { return nil }); err == nil {
			t.Errorf("%s was allowed", sql)
		}
	}
}

func TestFind(t *testing.T) {
	t.Setenv("CODEX_HOME", t.TempDir())
	save(t, filepath.Join(os.Getenv("CODEX_HOME"), "sessions/2027/01/02/rollout-2027-01-02T05-51-31-abc.jsonl"),
		sample("codex"))
	if found := must(Find(t.Context(), Codex, "abc")); found.End != int64(len(sample("codex"))) {
		t.Errorf("got %+v", found)
	}
	if _, err := Find(t.Context(), Codex, "bc"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func FuzzRead(f *testing.F) {
	for _, name := range []string{"claude", "codex", "openclaw", "codex-limit"} {
		for line := range bytes.Lines(sample(name)) {
			f.Add(line)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, format := range []Format{Claude, Codex, OpenClaw} {
			r := newReader(format, Cursor{}, func(Entry) error { return nil })
			if err := r.readLines(t.Context(), bytes.NewReader(data)); err != nil ||
				r.Unfinished == (r.Next.Offset == int64(len(data))) {
				t.Errorf("%s: %+v of %d bytes, %v", format, r.Progress, len(data), err)
			}
		}
	})
}
