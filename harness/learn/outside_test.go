//go:build outside

package learn

import (
	"os"
	"strings"
	"testing"

	"github.com/autosure/autosure/internal/scripted"
	"github.com/autosure/autosure/internal/testrepo"
)

func TestOutsideAnAgentCLIWritesTheSkill(t *testing.T) {
	const reply = "=== SKILL.md ===\n---\nname: check-totals-headline\ndescription: Makes the expense report for a " +
		"month.\n---\n" +
		"Run scripts/run.sh with the month.\n=== scripts/run.sh ===\n#!/bin/sh\nset -e\n" + steps
	for _, cli := range []string{"claude", "codex"} {
		t.Run(cli, func(t *testing.T) {
			model := scripted.Serve(t, scripted.Write("reply.txt", reply), scripted.Text("Done."))
			env := model.Environ(t, cli)
			l := newLedger(t).withoutRules()
			testrepo.Commit(t, l.root, testrepo.Files{
				".autosure/config.toml": "[propose]\nhours = 1000000\nmax_read_kb = 0\n",
			})
			scripted.Enter(t, env)
			testrepo.Write(t, os.Getenv("HOME"), testrepo.Files{
				".config/autosure/config.toml": "[run]\nagent = '" + cli +
					"'\n[privacy]\nallow_network_export = true\n",
			})
			if p := l.propose(ProposalReady).Proposals[0]; p.Author != "agent/"+cli || len(p.EvaluationAttempts) != 1 {
				t.Errorf("%+v", p)
			}
			if sent := strings.Join(model.Requests(), ""); !strings.Contains(sent, "2026-05") ||
				strings.Contains(sent, "data/"+heldBackMonth) {
				t.Error("the model should see the visible cases and no other")
			}
		})
	}
}
