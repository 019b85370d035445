package config_test

import (
	"slices"
	"testing"

	"github.com/autosure/autosure/state/config"
)

func TestJournalCannotNameAnACPCommand(t *testing.T) {
	stored := config.Public{Options: config.Options{Agent: "acp:tool serve", FallbackAgent: "codex"}}
	restored := stored.Restore(config.Options{})
	if restored.Agent != "" || restored.FallbackAgent != "" {
		t.Errorf("the journal chose %q and %q", restored.Agent, restored.FallbackAgent)
	}
	if got := stored.Missing(restored, config.Given{}); !slices.Equal(got, []string{"--agent", "--fallback-agent"}) {
		t.Errorf("the person is asked for %v", got)
	}
	if got := stored.Restore(stored.Options); got.Agent != "acp:tool serve" || got.FallbackAgent != "codex" {
		t.Errorf("the person's own settings gave %q and %q", got.Agent, got.FallbackAgent)
	}
	named := config.Options{Agent: "codex"}.Public(func(s string) string { return s })
	if got := named.Restore(config.Options{}).Agent; got != "codex" {
		t.Errorf("an agent's name became %q", got)
	}
}
