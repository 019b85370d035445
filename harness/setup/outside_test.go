//go:build outside

package setup

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/autosure/autosure/internal/scripted"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state/config"
)

// TestOutsideSkill has the real CLIs find the skill when a person names it, and only then.
// A stand-in for autosure keeps what it is sent.
func TestOutsideSkill(t *testing.T) {
	const typed = `5 rename "a" to $(b)`
	for cli, c := range map[string]struct {
		args []string
		name string
	}{
		"claude": {[]string{"-p"}, "/autosure"},
		"codex":  {[]string{"exec", "--sandbox", "workspace-write"}, "$autosure"},
	} {
		t.Run(cli, func(t *testing.T) {
			root := testrepo.New(t, testrepo.Files{"file": ""})
			files, err := Plan(root, Options{Mode: config.Full, Skill: true})
			if err == nil {
				err = Write(root, files)
			}
			if err != nil {
				t.Fatal(err)
			}
			model := scripted.Serve(t)
			env := model.Environ(t, cli)
			bin, _, _ := strings.Cut(value(env, "PATH"), ":")
			// Codex runs commands in a login shell, which sets PATH afresh.
			testrepo.Write(t, value(env, "HOME"), testrepo.Files{".profile": "PATH=" + value(env, "PATH")})
			err = os.WriteFile(filepath.Join(bin, "autosure"), []byte("#!/bin/sh\ncat >sent\n"), 0o755)
			if err != nil {
				t.Fatal(err)
			}
			ask := func(prompt string, steps ...scripted.Step) string {
				model.Script(append(steps, scripted.Text("Done."))...)
				cmd := exec.CommandContext(t.Context(), filepath.Join(bin, cli), append(c.args, prompt)...)
				cmd.Dir, cmd.Env = root, env
				if out, err := cmd.CombinedOutput(); err != nil || len(model.Requests()) == 0 {
					t.Fatalf("%v\n%s", err, out)
				}
				return strings.Join(model.Requests(), "\n")
			}
			if strings.Contains(ask("Fix the tests."), "Passes an /autosure command") {
				t.Error("the model is offered the skill unasked")
			}
			_, command, _ := strings.Cut(files[2].Content, "```sh\n")
			command, _, _ = strings.Cut(command, "```")
			requests := ask(c.name+" "+typed,
				scripted.Shell(strings.NewReplacer("FOLDER", root, "ARGUMENTS", typed).Replace(command)))
			for _, want := range []string{
				"Send one command, show the reply", `5 rename \"a\" to $(b)`, "skills/autosure",
			} {
				if !strings.Contains(requests, want) {
					t.Errorf("the model was not shown %q", want)
				}
			}
			if sent, _ := os.ReadFile(filepath.Join(root, "sent")); string(sent) != "/autosure "+typed+"\n" {
				t.Errorf("autosure was sent %q", sent)
			}
		})
	}
}

func value(env []string, name string) string {
	for _, entry := range env {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
