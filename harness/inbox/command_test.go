package inbox_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fault"
)

func typed() map[string]inbox.Command {
	verify := func(command string) config.Given { return config.Give(config.Options{Verify: command}) }
	five := inbox.Command{Verb: inbox.Continue, Rounds: 5}
	stop := inbox.Command{Verb: inbox.Stop}
	verified := inbox.Command{Verb: inbox.Run, Goal: "fix the parser", Options: verify("go test ./...")}
	return map[string]inbox.Command{
		"/autosure 5": five, "/autosure5": five, "\ufeff\r\n /AutoSure\t5.\r\n\r\n": five, "／ａｕｔｏｓｕｒｅ　５！": five,
		"/autosure 5 rounds": five, "/autosure 5轮。": five, "\u200b/autosure\u00a05": five, "/autosure continue 5": five,
		"\xff\xfe/\x00a\x00u\x00t\x00o\x00s\x00u\x00r\x00e\x005\x00": five,
		"\x1b[1m/autosure stop\x1b[0m":                               stop, "/autosure stop": stop,
		"/autosure PAUSE!": stop, "停止迭代": stop, "停止迭代。": stop, "/autosure：ｓｔｏｐ": stop,

		"/autosure":                      {Verb: inbox.Continue, Rounds: inbox.Unlimited},
		"/autosure!":                     {Verb: inbox.Continue, Rounds: inbox.Unlimited},
		"/autosure 3 Fix Ｘ.\nAnd Y.":     {Verb: inbox.Run, Rounds: 3, Goal: "Fix Ｘ.\nAnd Y."},
		"/autosure 3, fix it":            {Verb: inbox.Run, Rounds: 3, Goal: "fix it"},
		"/autosure 3 .gitignore is bad":  {Verb: inbox.Run, Rounds: 3, Goal: ".gitignore is bad"},
		"/autosure3修复a/b":                {Verb: inbox.Run, Rounds: 3, Goal: "修复a/b"},
		"/autosure 3，fix":                {Verb: inbox.Run, Rounds: 3, Goal: "fix"},
		"/autosure unlimited tidy":       {Verb: inbox.Run, Rounds: inbox.Unlimited, Goal: "tidy"},
		"/autosure status my-run?":       {Verb: inbox.Status, Run: "my-run"},
		"/autosure resume ｒ１":            {Verb: inbox.Resume, Run: "r1"},
		"/autosure steer: Keep the API.": {Verb: inbox.Steer, Text: "Keep the API."},
		"/autosure accept r ３。":          {Verb: inbox.Accept, Run: "r", Round: 3},
		"/autosure drop 2":               {Verb: inbox.Drop, Round: 2},
		"/autosure rebase r":             {Verb: inbox.Rebase, Run: "r"},
		"/autosure propose":              {Verb: inbox.Propose},
		"/autosure approve p-1.":         {Verb: inbox.Approve, Proposal: "p-1"},
		"/autosure reject p-1":           {Verb: inbox.Reject, Proposal: "p-1"},
		"/Autosure-Demo。":                {Verb: inbox.Demo},

		"Tidy up.\r\n\r\n/autosure 5\r\n":   {Verb: inbox.Continue, Rounds: 5, Text: "Tidy up."},
		"Slower.\n/autosure steer no cache": {Verb: inbox.Steer, Text: "Slower.\nno cache"},
		"/autosure stop\nWrong file.":       {Verb: inbox.Stop, Text: "Wrong file."},

		`autoresearch "fix the parser" go test ./...`:   verified,
		`AutoResearch 'fix the parser' "go test ./..."`: verified,
		`自动迭代　“fix the parser”　go test ./...。`:          verified,
		`自动循环：「fix the parser」「go test ./...」`:          verified,
		`跑起来别停 提速 make`:                                 {Verb: inbox.Run, Goal: "提速", Options: verify("make")},
		`autoresearch 'don't crash' "a b" && "c"`: {Verb: inbox.Run, Goal: "don't crash",
			Options: verify(`"a b" && "c"`)},
	}
}

func TestTextIsReadAsPeopleTypeIt(t *testing.T) {
	for text, want := range typed() {
		if got, err := inbox.Parse("note", []byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %#v, %v; want %#v", text, got, err, want)
		}
	}
}

func TestOtherTextIsAMessage(t *testing.T) {
	for _, text := range []string{
		"stop", "please run /autosure 5 later", "see\n/autosure 5\nabove", "> /autosure 5", "```\n/autosure 5\n```",
		"/autosure/main.go is broken", "/autosure.go is broken", "/usr/bin is odd", "/compact", "autosure is slow",
		"自动迭代是什么？", "停止迭代之后会怎样", "停止迭代 是什么意思", "autoresearch.md is stale", "// autosure does this",
	} {
		if got, err := inbox.Parse("note", []byte(text)); err != nil || got.Verb != inbox.Message || got.Text != text {
			t.Errorf("%q: got %#v, %v", text, got, err)
		}
	}
}

func TestMistakesNameThePlaceAndTheNearestWord(t *testing.T) {
	for _, c := range [][3]string{
		{"a", "/autosrue 5", `line 1: "/autosrue" is not a command; did you mean "/autosure"?`},
		{"a", "\nhello\n/autosure stpo", `line 3: /autosure has no command "stpo"; the nearest is "stop"`},
		{"a", "/autosurestop", `"/autosure stop"`},
		{"a", "/ autosure 5", `did you mean "/autosure"`},
		{"a", "autosure stop", `did you mean "/autosure stop"`},
		{"a", "/autosure-dmeo", `"/autosure-demo"`},
		{"a", "/autosure fix the tests", `"/autosure 10 GOAL"`},
		{"a", "/autosure 0", "whole number"},
		{"a", "/autosure -3", "whole number"},
		{"a", "/autosure-3", "not a command"},
		{"a", "/autosure 2.5", "whole number"},
		{"a", "/autosure 1,000", "whole number"},
		{"a", "/autosure 99999999999999999999", "whole number"},
		{"a", "/autosure approve", "needs a proposal's id"},
		{"a", "/autosure drop the cache", "one round's number"},
		{"a.toml", "command = 'accept'", "round = 3"},
		{"a", "/autosure steer", "needs the guidance"},
		{"a", "/autosure stop\n/autosure 5", "line 2: a file holds one command"},
		{"a", "autoresearch faster", "needs a goal and a command"},
		{"a", `autoresearch "faster make`, "no closing quote"},
		{"a", "\x89PNG\x00", "not a text file"},
		{"a", " \n", "empty"},
		{"a", strings.Repeat("x", inbox.MaxSize+1), "over 1 MiB"},
		{"a.toml", "goal = 'x'\nverfy = 'y'", `line 2, column 1: unknown key "verfy"; did you mean "verify"?`},
		{"a.toml", "\ncommand = 'stpo'", `line 2: there is no command "stpo"; did you mean "stop"?`},
		{"a.toml", "command = 'stop'\nrounds = 2", `line 2: stop does not take "rounds"`},
		{"a.toml", "verify = 'make'", `needs a line goal`},
		{"a.toml", "command = 'steer'", `needs a line text`},
	} {
		if _, err := inbox.Parse(c[0], []byte(c[1])); !fault.IsUsage(err) || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%.40q: got %v, want %s", c[1], err, c[2])
		}
	}
}

func TestAnEmptyFileIsTheCommandItIsNamedAfter(t *testing.T) {
	for name, want := range map[string]string{
		"stop": "/autosure stop", "PAUSE.txt": "/autosure stop", "status.toml": "/autosure status",
		"停止迭代":      "/autosure stop",
		"autosure5": "/autosure 5", "continue": "/autosure", "autosure-demo": "/autosure-demo", "5": "", "note.txt": "",
		"approve": "",
	} {
		if got, err := inbox.Parse(name, nil); (err != nil) != (want == "") || err == nil && got.String() != want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestTOMLCommandsCarryTheirOptions(t *testing.T) {
	file := "\ufeffGoal = '''\r\nfaster\r\nrounds = 9\r\n''' # why\r\n[run]\r\nrounds = 4\r\nscope = [\r\n'a',\r\n]\r\n"
	got, err := inbox.Parse("JOB.TOML", []byte(file))
	if err != nil || got.Verb != inbox.Run || got.Goal != "faster\nrounds = 9" || got.Rounds != 4 {
		t.Fatalf("got %#v, %v", got, err)
	}
	options := config.Options{Verify: "make"}.With(got.Options)
	if !reflect.DeepEqual(options, config.Options{Verify: "make", Rounds: 4, Scope: []string{"a"}}) {
		t.Errorf("got %+v, %v", options, err)
	}
	got, err = inbox.Parse("a.toml", []byte("command = 'continue'\nrounds = 3"))
	if err != nil || got.Rounds != 3 || !got.Options.Empty() {
		t.Errorf("more rounds would change the run's options: %#v, %v", got, err)
	}
	for file, want := range map[string]string{
		"command = 'continue'\nrounds = 2\nsession = 's'\nin_place = true": "/autosure 2",
		"command = 'Pause'\nrun = 'r'":                                     "/autosure stop r",
		"```toml\ncommand = 'stop.'\n```\n":                                "/autosure stop",
		"command = 'approve'\nid = 'p'":                                    "/autosure approve p",
		"command = 'message'\ntext = '/autosure stpo'":                     "/autosure stpo",
	} {
		if got, err := inbox.Parse("a.toml", []byte(file)); err != nil || got.String() != want {
			t.Errorf("%q: got %q, %v", file, got, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range typed() {
		f.Add("note", []byte(text))
	}
	f.Add("a.toml", []byte("command = 'continue'\n[run]\nrounds = 2\nscope = ['a']"))
	f.Add("a.toml", []byte("\"goal\" = 'x'\nverify = 'y'"))
	f.Fuzz(func(t *testing.T, name string, data []byte) {
		got, err := inbox.Parse(name, data)
		if err != nil {
			if !fault.IsUsage(err) || len(err.Error()) > 2000 || strings.ContainsAny(err.Error(), "\x1b\n") {
				t.Fatalf("not a one-line usage error: %q", err)
			}
			return
		}
		if got.Verb == "" || got.Rounds < inbox.Unlimited || got.Verb == inbox.Message && got.Text == "" {
			t.Errorf("incomplete command %#v", got)
		}
	})
}
