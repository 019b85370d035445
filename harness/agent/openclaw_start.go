package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fspath"
)

func openclawHome() string { return homePath("OPENCLAW_STATE_DIR", ".openclaw") }

func openclawConfig() string {
	return cmp.Or(os.Getenv("OPENCLAW_CONFIG_PATH"), filepath.Join(openclawHome(), "openclaw.json"))
}

func openclawProduct() product {
	return product{
		name: "openclaw", npmPackage: "openclaw", oldest: "2026.9.6", adapt: newOpenClaw,
		settings: settings{user: []string{openclawConfig(), filepath.Join(openclawHome(), "hooks")}},
	}
}

// layeredConfig writes a configuration that is the user's own, on top of autosure's defaults and with the
// workspace as the folder to work in. It gives the variables that make OpenClaw read it.
func (o openclaw) layeredConfig(scratch, workspace string) (env []string, err error) {
	defaults, layered := filepath.Join(scratch, "defaults.json"), filepath.Join(scratch, "layered.json")
	layers := []string{defaults}
	if exists(openclawConfig()) {
		layers = append(layers, openclawConfig())
	}
	included, _ := json.Marshal(layers) // strings always encode
	cwd, _ := json.Marshal(workspace)
	// Inside the fence the file tools need no limit of their own, and reading a library is ordinary work.
	err = errors.Join(
		os.WriteFile(defaults, fmt.Appendf(nil, `{"tools": {"fs": {"workspaceOnly": %t}}}`, !o.Fenced), 0o600),
		os.WriteFile(layered,
			fmt.Appendf(nil, `{"$include": %s, "agents": {"defaults": {"cwd": %s}}}`, included, cwd), 0o600))
	roots := append(filepath.SplitList(os.Getenv("OPENCLAW_INCLUDE_ROOTS")),
		filepath.Dir(openclawConfig()), filepath.Dir(fspath.Real(openclawConfig())))
	return []string{
		"OPENCLAW_CONFIG_PATH=" + layered, "OPENCLAW_STATE_DIR=" + openclawHome(),
		"OPENCLAW_INCLUDE_ROOTS=" + strings.Join(roots, ":"),
	}, err
}

// copyApprovals gives a scratch state folder the user's rules for commands, which OpenClaw keeps with its state.
func (o openclaw) copyApprovals(ctx context.Context, a *attempt, stateDir string) error {
	approvals := func(stdin string, env []string, args ...string) (string, error) {
		stdout := process.NewTail(maxLine)
		argv := slices.Concat([]string{o.program, "approvals"}, args)
		end := a.run(ctx, launch{argv: argv, env: env, stdin: strings.NewReader(stdin), stdout: stdout})
		if end.code != 0 {
			return "", fact.Error("openclaw approvals {1}: {2}", args[0], lastLines(end.stderr, 1))
		}
		return stdout.String(), nil
	}
	printed, err := approvals("", nil, "get", "--json")
	if err != nil {
		return err
	}
	var stored struct {
		Exists bool
		File   map[string]json.RawMessage
	}
	if err := json.Unmarshal([]byte(lastDocument(printed)), &stored); err != nil || !stored.Exists {
		return err
	}
	delete(stored.File, "socket")
	rules, _ := json.Marshal(stored.File) // it was read as JSON
	_, err = approvals(string(rules), []string{"OPENCLAW_STATE_DIR=" + stateDir}, "set", "--stdin")
	return err
}

// lastDocument gives the JSON document in OpenClaw's output, which a plugin's stray line may precede.
func lastDocument(stdout string) string { return stdout[strings.LastIndex(stdout, "\n{")+1:] }
