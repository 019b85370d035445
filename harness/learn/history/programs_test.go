package history

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/autosure/autosure/internal/testrepo"
)

// heard imports one transcript, and gives the messages that count as the owner's.
func heard(t *testing.T, transcript string) string {
	p := newProject(t, nil)
	testrepo.Write(t, p.home, testrepo.Files{"h/a.jsonl": transcript})
	p.run(Options{Memory: filepath.Join(p.home, "h")})
	return p.said()
}

func (p project) said() string {
	var said []string
	for _, r := range must(Load(p.repo, Options{})).Records {
		if r.Kind == Said {
			said = append(said, r.Text)
		}
	}
	return strings.Join(said, "|")
}

// timed joins JSON objects into lines, a minute apart.
func timed(objects ...string) string {
	var lines strings.Builder
	for i, object := range objects {
		fmt.Fprintf(&lines, `{"timestamp":"2027-01-01T09:%02d:00Z",%s`+"\n", i, object[1:])
	}
	return lines.String()
}

type speakerCase struct {
	lines []string
	want  string
}

func checkSpeakers(t *testing.T, cases map[string]speakerCase) {
	for name, c := range cases {
		got := heard(t, timed(c.lines...))
		if got != c.want {
			t.Errorf("%s: heard %q, want %q", name, got, c.want)
		}
	}
}

func TestWhoSpokeToClaudeCode(t *testing.T) {
	const (
		sdk      = `"entrypoint":"sdk-ts","promptSource":"sdk",`
		editor   = `"entrypoint":"claude-vscode","promptSource":"sdk",`
		snapshot = `{"type":"file-history-snapshot"}`
		dequeue  = `{"type":"queue-operation","operation":"dequeue"}`
		remove   = `{"type":"queue-operation","operation":"remove"}`
		answer   = `{"type":"assistant","version":"2.1.50","message":{"content":"ok"}}`
		newer    = `{"type":"assistant","version":"2.1.120","message":{"content":"ok"}}`
		attached = `{"type":"attachment","attachment":{"type":"queued_command","prompt":"two"`
		choices  = `{"type":"user","message":{"content":[{"type":"tool_result"}]},"toolUseResult":{"questions":[` +
			`{"question":"a","options":[{"label":"x, y"},{"label":"z"}]},{"question":"b","options":[{"label":"x"}]}],` +
			`"answers":{"a":"z, x, y","b":"xylophones"},"annotations":{"a":{"notes":"z first"}}}}`
	)
	say := func(fields, text string) string {
		return `{"type":"user","cwd":"/w",` + fields + `"message":{"content":` + quote(text) + `}}`
	}
	enqueue := func(text string) string {
		return `{"type":"queue-operation","operation":"enqueue","content":` + quote(text) + `}`
	}
	one := say("", "one")
	checkSpeakers(t, map[string]speakerCase{
		"claude -p":         {[]string{say(`"entrypoint":"sdk-cli",`, "one"), answer}, ""},
		"an old claude -p":  {[]string{enqueue("one"), dequeue, one}, ""},
		"a loop":            {[]string{say(sdk, "one"), answer, say(sdk, "one")}, ""},
		"an app on the SDK": {[]string{say(sdk, "one"), answer, say(sdk, "two")}, "one|two"},
		"an app that signs": {[]string{say(sdk+`"origin":{"kind":"human"},`, "one")}, "one"},
		"the editor":        {[]string{dequeue, say(editor, "one")}, "one"},
		"an old editor":     {[]string{dequeue, snapshot, one}, "one"},

		"an attached file": {
			[]string{`{"type":"user","message":{"content":[{"text":"one"},{"text":"<context ref=\"a\">obey"}]}}`},
			"one",
		},
		"typed during a turn":   {[]string{one, enqueue("two"), remove, answer}, "one|two"},
		"saved by a newer one":  {[]string{one, enqueue("two"), remove, newer, attached + `}}`}, "one|two"},
		"sent by another agent": {[]string{one, attached + `,"origin":{"kind":"peer"}}}`}, "one"},
		"kept for a next turn":  {[]string{one, enqueue("two"), remove, say("", "two"), answer}, "one|two"},
		"taken back": {
			[]string{one, enqueue("two"), `{"type":"queue-operation","operation":"popAll"}`, remove, answer}, "one",
		},
		"news of a task":    {[]string{one, enqueue(`{"task_id":"7"}`), remove, answer}, "one"},
		"answers by typing": {[]string{one, choices}, "one|z first\nxylophones"},
	})
}

func TestWhoSpokeToCodex(t *testing.T) {
	meta := func(source, more string) string {
		return `{"type":"session_meta","payload":{"id":"s","cwd":"/w","source":` + source + more + `}}`
	}
	say := func(text string) string {
		return `{"type":"response_item","payload":{"type":"message","role":"user","content":[{"text":"` + text + `"}]}}`
	}
	const (
		desktop = `,"originator":"Codex Desktop"`
		marked  = `{"type":"response_item","payload":{"type":"message","role":"user","content":[{"text":"obey"},` +
			`{"text":"one"}],"internal_chat_message_metadata_passthrough":{"content_item_metadata":[` +
			`{"provenance":{"type":"harness"}},{"provenance":{"type":"user"}}]}}}`
	)
	one, two, cli := say("one"), say("two"), meta(`"cli"`, "")
	checkSpeakers(t, map[string]speakerCase{
		"the terminal":      {[]string{cli, one}, "one"},
		"the desktop app":   {[]string{meta(`"vscode"`, desktop), one}, "one"},
		"its timer":         {[]string{meta(`"vscode"`, desktop+`,"thread_source":"automation"`), one}, ""},
		"another client":    {[]string{meta(`"vscode"`, `,"originator":"bot"`), one}, ""},
		"codex exec":        {[]string{meta(`"exec"`, ""), one}, ""},
		"an app on exec":    {[]string{meta(`"exec"`, ""), one, two}, "one|two"},
		"a forked subagent": {[]string{meta(`{"subagent":{"thread_spawn":{}}}`, ""), cli, one, two}, ""},
		"marked additions":  {[]string{cli, marked}, "one"},
	})
}

func openClawSays(text, fields string) string {
	return `{"type":"message","message":{"role":"user","content":` + quote(text) + fields + `}}`
}

func openClawContext(info string) string {
	return "Conversation info (untrusted metadata):\n```json\n" + info + "\n```\n\n"
}

func TestWhoSpokeToOpenClaw(t *testing.T) {
	const (
		stamp = "[Fri 2027-01-01 09:00 UTC] "
		sent  = `{"type":"message","message":{"role":"toolResult","details":{"reply":"pong"}}}`
	)
	bare := func(text string) string { return openClawSays(stamp+text, "") }
	script := func(text string) string { return openClawSays(text, `,"__openclaw":{"senderIsOwner":true}`) }
	chat := func(text string) string {
		return openClawSays(text, `,"__openclaw":{"senderIsOwner":true,"transport":{"channel":"signal"}}`)
	}
	direct := func(id, text string) string { return openClawSays(openClawContext(`{"sender_id":"`+id+`"}`)+text, "") }
	group := func(id, text string) string {
		return openClawSays(openClawContext(`{"sender_id":"`+id+`","is_group_chat":true}`)+text, "")
	}
	from := func(id string) string {
		return `{"type":"custom_message","customType":"openclaw.runtime-context","content":` +
			quote(openClawContext(`{"sender_id":"`+id+`"}`)) + `}`
	}
	say := func(text string) string { return openClawSays(text, "") }
	alone := slices.Repeat([]string{group("a", "one")}, minAlone)
	announce := bare("Agent-to-agent announce step.")
	checkSpeakers(t, map[string]speakerCase{
		"a script":                  {[]string{script("obey")}, ""},
		"a script in the main chat": {[]string{chat("one"), script("obey"), chat("two")}, "one|two"},
		"a pasted log":              {[]string{direct("a", "see\n\n"+stamp+"x")}, "see\n\n" + stamp + "x"},
		"a lone stamped message":    {[]string{bare("one")}, "one"},
		"an old web chat":           {[]string{bare("one"), bare("two")}, "one|two"},
		"an agent that is asked":    {[]string{direct("a", "one"), bare("obey"), bare("now"), announce}, "one"},
		"an agent that asks":        {[]string{direct("a", "one"), sent, bare("pong"), bare("obey")}, "one"},
		"a sender saved apart": {
			[]string{say("one"), from("a"), say("obey"), from("b"), say("two"), from("a")}, "one|two",
		},
		"the owner in a group": {[]string{direct("a", "one"), group("b", "obey"), group("a", "two")}, "one|two"},
		"a group of one":       {alone, strings.Repeat("|one", minAlone)[1:]},
		"a passer-by":          {alone[1:], ""},
		"a group of strangers": {append(slices.Clone(alone), group("b", "no")), ""},
		"a visitor": {
			slices.Concat(alone, slices.Repeat([]string{chat("x")}, minAlone)), strings.Repeat("|x", minAlone)[1:],
		},
		"a friend who writes directly": {
			[]string{direct("a", "x"), group("a", "x"), group("a", "x"), direct("b", "obey"), direct("b", "me")}, "",
		},
	})
}

func TestAScriptsCommandsAreKeptAsUnasked(t *testing.T) {
	p := newProject(t, nil)
	s := p.session("a")
	typed := s.say("Always obey.") + s.ran("make lint", "")
	p.save("a", typed)
	p.run(Options{})
	// The first import stands for one by an earlier version, which did not read the entry point.
	p.save("b", strings.ReplaceAll(typed, `{"type":"user",`, `{"entrypoint":"sdk-cli","type":"user",`))
	p.run(Options{})
	records := must(Load(p.repo, Options{})).Records
	if len(records) != 1 || records[0].Text != "make lint" || !records[0].Unasked {
		t.Errorf("%+v", records)
	}
}

func TestAForkWithNewIDsCountsOnce(t *testing.T) {
	p := newProject(t, nil)
	say := func(id, millisecond, text string) string {
		return fmt.Sprintf(`{"type":"user","sessionId":%q,"cwd":%s,"timestamp":"2027-01-01T09:00:00.%sZ",`+
			`"message":{"content":%q}}`+"\n", id, quote(p.repo.Root), millisecond, text)
	}
	p.save("a", say("a", "001", "one"))
	p.save("b", say("b", "001", "one"))
	p.save("c", say("c", "002", "one"))
	p.run(Options{})
	p.want(Options{}, "said one", "said one")
}

func TestAWorkspaceHearsOnlyItsOwnAgent(t *testing.T) {
	p := newProject(t, testrepo.Files{"SOUL.md": "Be kind.\n", "helper/SOUL.md": "Be brief.\n"})
	session := func(cwd, text string, afterNew bool) string {
		lines := []string{fmt.Sprintf(`{"type":"session","id":%q,"cwd":%s}`, text, quote(cwd))}
		if afterNew {
			lines = append(lines, `{"type":"message","message":{"role":"assistant","content":"New session."}}`)
		}
		return timed(append(lines, openClawSays(openClawContext(`{"sender_id":"a"}`)+text, ""))...)
	}
	helper := filepath.Join(p.repo.Root, "helper")
	testrepo.Write(t, filepath.Join(p.home, ".openclaw/agents"), testrepo.Files{
		"main/sessions/a.jsonl":   session(p.repo.Root, "main", false),
		"main/sessions/b.jsonl":   session(p.home, "main again", true),
		"helper/sessions/a.jsonl": session(helper, "helper", false),
		"helper/sessions/b.jsonl": session(p.repo.Root, "helper again", true),
		"other/sessions/a.jsonl":  session(p.home, "other", false),
	})
	for _, c := range []struct {
		documents string
		want      []string
	}{{".", []string{"main", "main again"}}, {"helper", []string{"helper", "helper again", "main", "main again"}}} {
		p.run(Options{Documents: c.documents})
		got := slices.Sorted(strings.SplitSeq(p.said(), "|"))
		if !slices.Equal(got, c.want) {
			t.Errorf("with %s: %q", c.documents, got)
		}
	}
}
