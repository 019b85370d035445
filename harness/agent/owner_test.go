//go:build outside || allagents

package agent_test

import (
	"context"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/autosure/autosure/internal/scripted"
	"github.com/autosure/autosure/internal/testrepo"
)

// binaryVariable hands the built program to a test that runs as another user, who may have no Go.
const binaryVariable = "AUTOSURE_TEST_BINARY"

// asPlainUser runs the body with a built autosure, as a user who is not root. Under root it starts this
// test again as nobody, from a home of its own.
func asPlainUser(t *testing.T, body func(binary string)) {
	t.Helper()
	if binary := os.Getenv(binaryVariable); binary != "" {
		body(binary)
		return
	}
	if os.Geteuid() != 0 {
		body(build(t, t.TempDir()))
		return
	}
	const nobody = 65534
	home, err := os.MkdirTemp("/home", "plain")
	must(t, err)
	defer os.RemoveAll(home)
	self, err := os.Executable()
	must(t, err)
	must(t, exec.CommandContext(t.Context(), "cp", self, home+"/test").Run())
	must(t, os.Chown(home, nobody, nobody))
	pattern := "^" + regexp.QuoteMeta(t.Name()) + "$"
	if _, subtests, ok := strings.Cut(flag.Lookup("test.run").Value.String(), "/"); ok {
		pattern += "/" + subtests
	}
	again := exec.CommandContext(t.Context(), home+"/test", "-test.v", "-test.run="+pattern)
	again.Dir = home
	again.Env = []string{
		"HOME=" + home, "PATH=" + os.Getenv("PATH"), "TOOLS=" + os.Getenv("TOOLS"),
		binaryVariable + "=" + build(t, home),
	}
	again.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	out, err := again.CombinedOutput()
	t.Logf("as nobody:\n%s", out)
	if err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()+"/") {
		t.Errorf("the test did not pass as nobody: %v", err)
	}
}

func build(t *testing.T, dir string) string {
	t.Helper()
	binary := filepath.Join(dir, "autosure")
	out, err := exec.CommandContext(t.Context(), "go", "build", "-o", binary, "../../cmd/autosure").CombinedOutput()
	if err != nil {
		t.Fatalf("build: %v\n%s", err, out)
	}
	return binary
}

// owner is a person with a real agent CLI, and a checkout under their home folder.
type owner struct {
	t                           *testing.T
	binary, cli, home, checkout string
	env                         []string
	model                       *scripted.Server
}

// mcpServer offers one tool, ping, which answers "pong from" its argument.
const mcpServer = `require("readline").createInterface({input: process.stdin}).on("line", (line) => {
  const {id, method} = JSON.parse(line);
  const result = {
    "initialize": {protocolVersion: "2024-11-05", capabilities: {tools: {}}, serverInfo: {name: "s", version: "1"}},
    "tools/list": {tools: [{name: "ping", description: "Ping", inputSchema: {type: "object"}}]},
    "tools/call": {content: [{type: "text", text: "pong from " + process.argv[2]}]},
  }[method] ?? {};
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, result}));
});
`

func newOwner(t *testing.T, binary, cli string) *owner {
	t.Helper()
	o := &owner{t: t, binary: binary, cli: cli, model: scripted.Serve(t)}
	o.env = o.model.Environ(t, cli)
	for _, entry := range o.env {
		if home, ok := strings.CutPrefix(entry, "HOME="); ok {
			o.home, o.checkout = home, filepath.Join(home, "project")
		}
	}
	o.write(testrepo.Files{
		"project/README": "project\n", "project/.gitignore": "*.local.*\n.env\n", "mcp.js": mcpServer,
		".gitconfig":                 "[user]\nname = Test\nemail = test@example.invalid\n",
		"go/pkg/mod/example/util.go": "package dependency\n",
	})
	o.command("git", "init", "-q", "-b", "main")
	return o
}

// write adds files below the home folder, or adds to those that are there. $HOME in them is filled in.
func (o *owner) write(files testrepo.Files) {
	for name, content := range files {
		before, _ := os.ReadFile(filepath.Join(o.home, name))
		testrepo.Write(o.t, o.home, testrepo.Files{name: string(before) + strings.ReplaceAll(content, "$HOME", o.home)})
	}
}

// command runs a program in the checkout, with the owner's own PATH.
func (o *owner) command(args ...string) string {
	o.t.Helper()
	cmd := exec.CommandContext(o.t.Context(), "/usr/bin/env", args...)
	cmd.Dir, cmd.Env = o.checkout, o.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		o.t.Fatalf("%v: %v\n%s", args, err, out)
	}
	return string(out)
}

// report is what a run says of itself, and what it kept and showed the model.
type report struct {
	Status, Reason, Branch string
	Rounds                 []struct {
		Verdict, Summary string
		Review           struct{ Verdict string }
	}
	Attention []struct{ Kind, Detail string }

	progress, shown string
	files           []string
}

// run commits the checkout, and runs autosure there while the model follows the steps.
func (o *owner) run(steps []scripted.Step, args ...string) report {
	o.t.Helper()
	o.command("sh", "-c", "git add -A && git commit -q --allow-empty -m project")
	o.model.Script(steps...)
	ctx, cancel := context.WithTimeout(o.t.Context(), 6*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, o.binary,
		slices.Concat([]string{"run", "improve the project", "--agent", o.cli, "--json", "--rounds", "1"}, args)...)
	var progress strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = o.checkout, o.env, &progress
	out, _ := cmd.Output() // the report says how it ended
	r := report{progress: progress.String(), shown: strings.Join(o.model.Requests(), "\n")}
	o.t.Log(r.progress)
	if json.Unmarshal(out, &r) == nil && r.Branch != "" {
		r.files = strings.Fields(o.command("git", "ls-tree", "-r", "--name-only", r.Branch))
	}
	return r
}

// expect takes what must have happened, each under the words for it.
func (r report) expect(t *testing.T, facts map[string]bool) {
	t.Helper()
	for fact, holds := range facts {
		if !holds {
			t.Errorf("want: %s\nthe run is %s (%s), with rounds %+v and files %v",
				fact, r.Status, r.Reason, r.Rounds, r.files)
		}
	}
}

// shows reports whether the attention list has an entry of the kind, with these words.
func (r report) shows(kind, words string) bool {
	return slices.ContainsFunc(r.Attention, func(a struct{ Kind, Detail string }) bool {
		return a.Kind == kind && strings.Contains(a.Detail, words)
	})
}

func (r report) kept(name string) bool { return slices.Contains(r.files, name) }
func (r report) showed(s string) bool  { return strings.Contains(r.shown, s) }
func (r report) said(s string) bool    { return strings.Contains(r.progress, s) }
