package agent_test

import (
	"os"
	"slices"
	"testing"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/harness/process"
)

func TestMain(m *testing.M) {
	process.Main()
	if os.Getenv(fakeACPVariable) != "" {
		serveFakeACP()
		return
	}
	os.Exit(m.Run())
}

// rig is an agent with a workspace to run turns in.
type rig struct {
	t          *testing.T
	agent      agent.Agent
	supervisor *process.Supervisor
	dir        string
	events     []agent.Event // of the last turn
}

func newRig(t *testing.T, options agent.Options) *rig {
	t.Helper()
	return newRigIn(t, t.TempDir(), options)
}

func newRigIn(t *testing.T, dir string, options agent.Options, never ...string) *rig {
	t.Helper()
	chosen, err := agent.New(options)
	if err != nil {
		t.Fatal(err)
	}
	var fence *process.Fence
	if options.Fenced {
		fence = &process.Fence{Write: append(chosen.Info().StateDirs, dir), Never: never}
	}
	supervisor, err := process.Start(process.Options{Fence: fence})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { supervisor.Close() })
	return &rig{t: t, agent: chosen, supervisor: supervisor, dir: dir}
}

func (b *rig) run(turn agent.Turn) agent.Outcome {
	return b.agent.Turn(b.t.Context(), b.fill(turn))
}

func (b *rig) fill(turn agent.Turn) agent.Turn {
	b.events = nil
	also := turn.OnEvent
	turn.Supervisor, turn.Dir = b.supervisor, b.dir
	turn.OnEvent = func(e agent.Event) {
		b.events = append(b.events, e)
		if also != nil {
			also(e)
		}
	}
	return turn
}

func (b *rig) seen(kind agent.Kind) []agent.Event {
	return slices.DeleteFunc(slices.Clone(b.events), func(e agent.Event) bool { return e.Kind != kind })
}

// costs reports whether a cost is known and is the wanted one, to a millionth of a dollar.
func costs(got *float64, want float64) bool {
	return got != nil && *got > want-1e-6 && *got < want+1e-6
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
