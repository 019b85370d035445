package recovery

import (
	"sync"
	"time"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
)

const (
	// quietLimit is just short of 30 s, after which Codex can hand a running command back to the model.
	quietLimit = 29 * time.Second
	// stuckRepeats leaves room for an agent that reruns a failing test to see whether it is flaky.
	stuckRepeats = 4
	// maxRemembered bounds the operations that a monitor keeps in mind.
	maxRemembered = 1000
)

var idleAfterDenial = fact.Of("after a denial, the next command hung")

var inputPrompt = text.LazyRegexp(`(?i)(\[y/n\]|\(y/n\)|\(yes/no[^)]*\)|\bpass(word|phrase)[^\n]{0,80}[:：]|` +
	`press (enter|return|any key)[^\n]{0,40}|` +
	`密码[:：]|是否继续[^\n]{0,20}|按(回车|任意)键[^\n]{0,20})[?？:： ]*\n?$`)

// Monitor follows the turns of one round, and says when one must be cut off. It is safe for concurrent use.
type Monitor struct {
	own []string

	mu sync.Mutex
	// denied holds the operations denied in this round, so that a resume cannot try one again.
	denied map[string]bool
	turn
}

// turn is what a Monitor knows of the turn in flight.
type turn struct {
	cut     state.Cause
	why     *fact.Fact
	denials []state.Denial
	// unresolved says that nothing but looking around has followed the last denial, and fresh that nothing has.
	unresolved, fresh bool
	running           *agent.Event
	// acted says that a tool has done more than look.
	acted bool
	// failures counts each failed operation since the last one that may have changed something.
	failures map[string]int
}

// NewMonitor makes a monitor for an agent that works in the workspace and also owns the other folders.
func NewMonitor(workspace string, others ...string) *Monitor {
	return &Monitor{own: append([]string{workspace}, others...), denied: map[string]bool{}}
}

// Observe takes the turn's next event, and reports whether to end the turn now.
func (m *Monitor) Observe(e agent.Event) (cut bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.cut != "" || e.Kind != agent.ToolStart && e.Kind != agent.ToolEnd && e.Kind != agent.Denied {
		return m.cut != ""
	}
	m.running = nil
	denial, denied := denialOf(e)
	switch {
	// Some CLIs report a call only once it has ended, so its end is checked too.
	case len(m.denials) > 0 && escalates(e.Command, m.own):
		m.cut, m.why = state.CausePermission, fact.Of("after a denial, the agent tried to get more rights")
	case e.Kind == agent.ToolStart:
		m.running = &e
	case denied:
		m.noteDenial(denial, e.Command+e.Path != "")
	default:
		m.noteEnd(e)
	}
	return m.cut != ""
}

func (m *Monitor) noteDenial(denial state.Denial, named bool) {
	// Some CLIs only say that a tool was refused. Two such refusals may be about different things.
	key := text.Line(denial.Operation, 2000)
	if !named {
		key += " " + denial.Path
	}
	if m.denied[key] && (denial.Operation != "" || denial.Path != "") {
		m.cut, m.why = state.CausePermission, fact.Of("the same operation was denied twice")
	}
	if len(m.denied) < maxRemembered {
		m.denied[key] = true
	}
	m.denials = append(m.denials[max(0, len(m.denials)-20):], denial)
	m.unresolved, m.fresh = true, true
}

func (m *Monitor) noteEnd(e agent.Event) {
	changes := e.Edits && !e.Failed || e.Command != "" && !onlyLooks(e.Command)
	m.acted = m.acted || changes
	m.fresh, m.unresolved = false, m.unresolved && !changes && e.Command != ""
	key := text.Line(e.Operation(), 500) + Fingerprint("", e.Text)
	_, repeated := m.failures[key]
	if m.failures == nil || len(m.failures) > maxRemembered {
		m.failures = map[string]int{}
	}
	if changes && !repeated {
		for other := range m.failures {
			m.failures[other] = 0
		}
	}
	if !e.Failed {
		return
	}
	m.failures[key]++
	if m.failures[key] >= stuckRepeats {
		m.cut = state.CauseStuck
		m.why = fact.Of("{1} failed {2} times with nothing changed in between",
			fact.Quoted(text.Line(e.Operation(), 80)), stuckRepeats)
	}
}

// Quiet takes how long the turn has shown no output and no CPU use, and the end of what it printed.
// It reports whether to end the turn now.
func (m *Monitor) Quiet(quiet time.Duration, printed string) (cut bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.cut != "" || quiet < quietLimit {
		return m.cut != ""
	}
	switch {
	case m.running != nil && m.fresh:
		m.cut, m.why = state.CausePermission, idleAfterDenial
	case inputPrompt().MatchString(printed) && kindOf(text.Tail(printed, 200)) == state.DeniedSudo:
		m.denials = append(m.denials, state.Denial{Operation: "sudo", Kind: state.DeniedSudo})
		m.cut, m.why = state.CausePermission, fact.Of("sudo asked for a password")
	case inputPrompt().MatchString(printed) || m.running != nil && asksForInput(m.running.Command):
		m.cut, m.why = state.CauseStuck, fact.Of("the agent was waiting for input, and nobody is there to give it")
	}
	return m.cut != ""
}
