package remote

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/autosure/autosure/internal/testbin"
)

func TestMain(m *testing.M) { testbin.Main(m) }

// scriptParams is for scripts that drive the real binary. They have $AGENT, which is testdata/agent.sh, and
// these commands:
//
//	await SHELL  wait until a shell command succeeds
//	setenv NAME  put what the last command printed into a variable
func scriptParams(glob string, setup func(*testscript.Env)) testscript.Params {
	files, _ := filepath.Glob(glob)
	return testscript.Params{
		Files: files, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			source, err := filepath.Abs("../..")
			home := filepath.Join(env.WorkDir, "home")
			env.Vars = append(append(env.Vars, testbin.Env(home)...), "SOURCE="+source)
			env.Setenv("AGENT", "sh '"+source+"/harness/remote/testdata/agent.sh'")
			setup(env)
			return errors.Join(err, os.MkdirAll(filepath.Join(env.WorkDir, "prompts"), 0o755))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"setenv": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
			},
			"await": func(ts *testscript.TestScript, _ bool, args []string) {
				eventually(ts, args[0], func() bool {
					return ts.Exec("sh", "-c", "exec >/dev/null 2>&1\n"+args[0]) == nil
				})
			},
		},
	}
}

func eventually(ts *testscript.TestScript, what string, holds func() bool) {
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("still waiting for: %s", what)
		}
	}
}
