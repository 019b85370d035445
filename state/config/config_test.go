package config_test

import (
	"crypto/sha256"
	"fmt"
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

func flags(t *testing.T, args ...string) config.Given {
	t.Helper()
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	given := config.BindFlags(set)
	if err := set.Parse(args); err != nil {
		t.Fatal(err)
	}
	return *given
}

func TestFlagsWinOverTheRepositoryWhichWinsOverTheUser(t *testing.T) {
	cfg, err := load(t, "[run]\nagent='codex'\nrounds=7\nverify='a'\nmax_time='1h'\nmax_cost=5",
		"\ufeffMode = 'LITE'\r\n[Run]\r\nverify='b'\r\nno_revert=true\r\nscope=['x','y']\r\n")
	if err != nil {
		t.Fatal(err)
	}
	cfg.Run = cfg.Run.With(flags(t, "--agent-cmd", "true", "--no-revert=false", "--scope", "a,b", "--patience", "0"))
	want := config.Default().Run
	want.AgentCmd, want.Rounds, want.Verify, want.MaxTime = "true", 7, "b", config.Duration(time.Hour)
	want.Scope, want.Patience, want.MaxCost = []string{"a,b"}, new(0), 5
	if !reflect.DeepEqual(cfg.Run, want) || cfg.Mode != config.Lite {
		t.Errorf("got %+v in mode %s, want %+v", cfg.Run, cfg.Mode, want)
	}
}

func TestTheRepositoryCannotGrantItselfTrust(t *testing.T) {
	cfg, err := load(t, "[run]\nallow_write=['/mine']",
		"[run]\nallow_write=['/']\nno_sandbox=true\n[notify]\ncommand='x'")
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(cfg.Run.AllowWrite, []string{"/mine"}) || cfg.Run.NoSandbox || cfg.Notify.Command != "" {
		t.Errorf("trust settings counted: %+v", cfg)
	}
	if !strings.Contains(cfg.Notice().String(), "run.allow_write, run.no_sandbox, notify.command") {
		t.Errorf("notice: %s", cfg.Notice().String())
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for file, want := range map[string]string{
		"[run]\nverfy = 'x'":        `line 2, column 1: unknown key "run.verfy"; did you mean "verify" under [run]?`,
		"verify = 'x'":              `did you mean "verify" under [run]?`,
		"[run]\nmax_time = 10":      `line 2, column 12: run.max_time takes a duration with its unit`,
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
	options := config.Options{
		Verify: "login SECRET", Until: "true", Holdout: "hidden", NoSandbox: true, Launcher: "srun",
	}
	public := options.Public(func(s string) string { return strings.ReplaceAll(s, "SECRET", "") })
	if !reflect.DeepEqual(public.Options, config.Options{Until: "true"}) || len(public.Private) != 4 {
		t.Fatalf("public options: %+v", public)
	}
	public.InPlace = true
	restored := public.Restore(config.Options{Launcher: "srun", Holdout: "another"})
	if !reflect.DeepEqual(restored, config.Options{Until: "true", Launcher: "srun"}) {
		t.Errorf("restored: %+v", restored)
	}
	got := public.Missing(restored, flags(t, "--no-sandbox=false"))
	if !slices.Equal(got, []string{"--verify", "--holdout", "--in-place"}) {
		t.Errorf("missing: %v", got)
	}
}

func TestAnEmptyValueInTheRepositoryClearsTheUsers(t *testing.T) {
	cfg, err := load(t, "[run]\nverify='a'\nuntil='b'\nscope=['x']\nmaximize=true",
		"run.Verify=''\nrun.scope=[]\nrun.minimize=true")
	if err != nil || cfg.Run.Verify != "" || cfg.Run.Until != "b" || len(cfg.Run.Scope) > 0 || cfg.Run.Maximize {
		t.Errorf("got %+v, %v", cfg.Run, err)
	}
}

func TestArgsAskForTheSameOptions(t *testing.T) {
	want := config.Default().Run
	want.Rounds, want.Scope, want.Setup, want.Minimize = config.Unlimited, []string{"a,b", "-c"}, new(""), true
	want.Target, want.MaxTokens, want.CheckTimeout = new(-1e21), 2e9, config.Duration(90*time.Second)
	if got := config.Default().Run.With(flags(t, want.Args()...)); !reflect.DeepEqual(got, want) {
		t.Errorf("%q gave %+v", want.Args(), got)
	}
}

func TestDigestsAreThoseThatJournalsHold(t *testing.T) {
	options := config.Options{Holdout: "it's", AllowWrite: []string{"/a", "/b"}, NoSandbox: true}
	private := options.Public(strings.TrimSpace).Private
	for key, value := range map[string]string{
		"holdout": `"it's"`, "allow_write": "['/a', '/b']", "no_sandbox": "true",
	} {
		want := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte("value = "+value+"\n")))
		if string(private[key]) != want {
			t.Errorf("%s: got %s, want %s", key, private[key], want)
		}
	}
}

func FuzzDecodeTOML(f *testing.F) {
	f.Add([]byte("rounds = 'unlimited'\nscope = ['a']\n[x.y]\nz=1"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := config.DecodeTOML("file", data, new(config.Options)); err != nil && !fault.IsUsage(err) {
			t.Errorf("not a usage error: %v", err)
		}
	})
}
