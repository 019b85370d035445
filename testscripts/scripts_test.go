// Package testscripts drives the real binary through the scenarios in its folders.
//
// A script starts in $WORK with a scratch $HOME. Besides testscript's own commands it has:
//
//	repo [DIR]            make DIR (default repo) a repository with its files committed, and enter it
//	exits CODE CMD ARG... run a program that must exit with CODE
//	await SHELL           wait until a shell command succeeds
package testscripts

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/autosure/autosure/internal/testbin"
)

func TestMain(m *testing.M) { testbin.Main(m) }

func TestScripts(t *testing.T) {
	scripts, err := filepath.Glob("*/*.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for i, script := range scripts {
		scripts[i] = filepath.Dir(script)
	}
	for _, topic := range slices.Compact(scripts) {
		t.Run(topic, func(t *testing.T) {
			t.Parallel()
			testscript.Run(t, params(topic))
		})
	}
}

func params(dir string) testscript.Params {
	return testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			source, err := filepath.Abs("..")
			home := filepath.Join(env.WorkDir, "home")
			env.Vars = append(append(env.Vars, testbin.Env(home)...), "SOURCE="+source)
			return errors.Join(err, os.MkdirAll(home, 0o755))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"repo": repo, "exits": exits, "await": await},
	}
}

func repo(ts *testscript.TestScript, _ bool, args []string) {
	dir := ts.MkAbs(append(args, "repo")[0])
	ts.Check(os.MkdirAll(dir, 0o755))
	ts.Check(ts.Chdir(dir))
	ts.Check(ts.Exec("sh", "-ec", `
		find . -name '*.sh' -type f -exec chmod +x {} +
		git init -q -b main
		git config user.name Test
		git config user.email test@example.invalid
		git add -A
		git commit -q --allow-empty -m 'Add files'`))
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

func await(ts *testscript.TestScript, _ bool, args []string) {
	deadline := time.Now().Add(2 * time.Minute)
	for ts.Exec("sh", "-c", "{ "+args[0]+"\n} >/dev/null 2>&1") != nil {
		if time.Now().After(deadline) {
			ts.Fatalf("still failing: %s", args[0])
		}
		time.Sleep(30 * time.Millisecond)
	}
}
