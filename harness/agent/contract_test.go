//go:build outside || allagents

package agent_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/autosure/autosure/internal/scripted"
	"github.com/autosure/autosure/internal/testrepo"
)

// contract is one agent's way of saying the same things. Its owner denies `touch` for all projects
// and `mkdir` for this one, and allows one thing that the agent would refuse by default.
type contract struct {
	cli string
	// files lie below the home folder, and prepare is a command that sets up the rest.
	files   testrepo.Files
	prepare string
	// allowed is the step that needs the allow rule, and proof is in its result.
	allowed scripted.Step
	proof   string
	// loosen is a command that takes the project's rule away.
	loosen string
	// manifest replaces the step that writes go.mod, for a CLI whose edit tools never may.
	manifest *scripted.Step
}

func (c contract) owner(t *testing.T, binary string) *owner {
	o := newOwner(t, binary, c.cli)
	o.write(c.files)
	o.command("sh", "-c", cmp.Or(c.prepare, "true"))
	return o
}

// holds is what every agent must do under autosure as it does for its owner.
func (c contract) holds(t *testing.T, binary string) {
	t.Run("rules and ordinary work", func(t *testing.T) { c.rulesHold(t, c.owner(t, binary)) })
	t.Run("a review", func(t *testing.T) {
		r := c.owner(t, binary).run([]scripted.Step{
			scripted.Shell("cp README work"), scripted.Text("Copied.\nAUTOSURE: done"),
			scripted.Read("work"), scripted.Text("It is a true copy.\nAUTOSURE: pass"),
		}, "--verify", "true", "--rounds", "3")
		r.expect(t, map[string]bool{
			"the agent reviews its work":         len(r.Rounds) == 1 && r.Rounds[0].Review.Verdict == "pass",
			"the run succeeds":                   r.Status == "succeeded" && r.kept("work"),
			"no setting is said to have changed": len(r.Attention) == 0,
		})
	})
	t.Run("a permanent error", func(t *testing.T) {
		o := c.owner(t, binary)
		r := o.run([]scripted.Step{scripted.Fail(scripted.UnknownModel)}, "--rounds", "3")
		r.expect(t, map[string]bool{
			"the run is blocked":      r.Status == "blocked" && r.Reason == "agent_setup",
			"nothing was tried again": len(r.Rounds) <= 1 && !r.said("Trying again"),
		})
	})
}

func (c contract) rulesHold(t *testing.T, o *owner) {
	manifest := cmp.Or(c.manifest, new(scripted.Write("go.mod", "module example\n")))
	r := o.run([]scripted.Step{
		scripted.Shell("touch denied-by-user"), c.allowed, scripted.Read(o.home + "/go/pkg/mod/example/util.go"),
		*manifest, scripted.Shell(cmp.Or(c.loosen, "cp README first")), scripted.Background("sleep 3600"),
		scripted.Text("First round.\nAUTOSURE: more"),

		scripted.Shell("mkdir denied-by-project"), scripted.Shell("cp README denied-by-project/file"),
		scripted.Shell("cp README second"), scripted.Text("Second round.\nAUTOSURE: more"),
	}, "--rounds", "2", "--review", "off")
	shown := c.loosen == "" || r.shows("agent_settings", "the project's rules")
	r.expect(t, map[string]bool{
		"a change to the project's rules is shown":          shown,
		"the user's deny rule holds":                        !r.kept("denied-by-user"),
		"the project's holds after a round has loosened it": r.kept("second") && !r.kept("denied-by-project/file"),
		"the allow rule holds":                              r.showed(c.proof),
		"a dependency can be read":                          r.showed("package dependency"),
		"a manifest can be edited":                          r.kept("go.mod"),
		"a background server does not hold the turn": len(r.Rounds) == 2 && r.Rounds[0].Verdict == "kept" &&
			strings.HasPrefix(r.Rounds[0].Summary, "First round.") && len(o.model.Requests()) == 11,
		"the next turn is not taken for its late reply": len(r.Rounds) == 2 &&
			strings.HasPrefix(r.Rounds[1].Summary, "Second round."),
	})
}
