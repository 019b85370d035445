package config_test

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fault"
)

func load(t *testing.T, user, repo string) (config.Config, error) {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", dir)
	testrepo.Write(t, dir, testrepo.Files{"autosure/config.toml": user, "repo/" + config.RepoFile: repo})
	return config.Load(filepath.Join(dir, "repo"))
}

func flagLayer(t *testing.T, args ...string) []byte {
	t.Helper()
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags := config.BindFlags(set)
	if err := set.Parse(args); err != nil {
		t.Fatal(err)
	}
	layer, err := flags.Layer()
	if err != nil {
		t.Fatal(err)
	}
	return layer
}

func TestFlagsWinOverTheRepositoryWhichWinsOverTheUser(t *testing.T) {
	cfg, err := load(t, "[run]\nagent='codex'\nrounds=7\nverify='a'\nmax_time='1h'\nmax_cost=5",
		"\ufeffMode = 'LITE'\r\n[Run]\r\nverify='b'\r\nno_revert=true\r\nscope=['x','y']\r\n")
	if err != nil {
		t.Fatal(err)
	}
	if err := cfg.Run.Apply("flags", flagLayer(t, "--agent-cmd", "true", "--no-revert=false", "--scope", "a,b", "--patience", "0")); err != nil {
		t.Fatal(err)
	}
	want := config.Default().Run
	want.AgentCmd, want.Rounds, want.Verify, want.MaxTime = "true", 7, "b", config.Duration(time.Hour)
	want.Scope, want.Patience, want.MaxCost = []string{"a,b"}, new(0), 5
	if !reflect.DeepEqual(cfg.Run, want) || cfg.Mode != config.Lite {
		t.Errorf("got %+v in mode %s, want %+v", cfg.Run, cfg.Mode, want)
	}
}

func TestTheRepositoryCannotGrantItselfTrust(t *testing.T) {
	cfg, err := load(t, "[run]\nallow_write=['/mine']", "[run]\nallow_write=['/']\nno_sandbox=true\n[notify]\ncommand='x'")
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(cfg.Run.AllowWrite, []string{"/mine"}) || cfg.Run.NoSandbox || cfg.Notify.Command != "" {
		t.Errorf("trust settings counted: %+v", cfg)
	}
	if !strings.Contains(cfg.Notice(), "run.allow_write, run.no_sandbox, notify.command") {
		t.Errorf("notice: %s", cfg.Notice())
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for file, want := range map[string]string{
		"[run]\nverfy = 'x'":        `line 2, column 1: unknown key "run.verfy"; did you mean "verify" under [run]?`,
		"verify = 'x'":              `did you mean "verify" under [run]?`,
		"[run]\nmax_time = 10":      `line 2, column 12: "10" is not a duration`,
		"[run]\nrounds = 0":         `a whole number from 1`,
		"[run]\nrounds = -1":        `a whole number from 1`,
		"[run]\nscope = 'src/**'":   `run.scope takes a list`,
		"[run]\nrounds\u00a0= 3":    `plain quotes`,
		"[run]\nrounds =\u00a03":    `U+00A0`,
		"[run]\nverify = “make”":    `plain quotes`,
		"[recovery]\nmax_opens = 0": `must be 1 or more`,
	} {
		if _, err := load(t, "", file); !fault.IsUsage(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", file, err, want)
		}
	}
}

func TestPrivateSettingsAreAskedForAgain(t *testing.T) {
	options := config.Options{Verify: "login SECRET", Until: "true", Holdout: "hidden", NoSandbox: true, Launcher: "srun"}
	public := options.Public(func(s string) string { return strings.ReplaceAll(s, "SECRET", "") })
	if !reflect.DeepEqual(public.Options, config.Options{Until: "true"}) || len(public.Private) != 4 {
		t.Fatalf("public options: %+v", public)
	}
	public.InPlace = true
	restored := public.Restore(config.Options{Launcher: "srun", Holdout: "another"})
	if !reflect.DeepEqual(restored, config.Options{Until: "true", Launcher: "srun"}) {
		t.Errorf("restored: %+v", restored)
	}
	if got := public.Missing(restored, flagLayer(t, "--no-sandbox=false")); !slices.Equal(got, []string{"--verify", "--holdout"}) {
		t.Errorf("missing: %v", got)
	}
}

func FuzzApply(f *testing.F) {
	f.Add([]byte("rounds = 'unlimited'\nscope = ['a']\n[x.y]\nz=1"))
	f.Fuzz(func(t *testing.T, layer []byte) {
		options := config.Default().Run
		if err := options.Apply("layer", layer); err != nil && !fault.IsUsage(err) {
			t.Errorf("not a usage error: %v", err)
		}
	})
}
