package recovery

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
)

// Turn runs one turn of the agent and cuts it off when the monitor says so. Pass the outcome to
// Conclude once it is known whether files changed.
func (m *Monitor) Turn(ctx context.Context, a agent.Agent, t agent.Turn) agent.Outcome {
	ctx, cut := context.WithCancel(ctx)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer cut()
	printed, forward := process.NewTail(512), t.OnEvent
	t.Pulse = cmp.Or(t.Pulse, new(process.Pulse))
	t.Log = io.MultiWriter(printed, cmp.Or(t.Log, io.Discard))
	t.OnEvent = func(e agent.Event) {
		if e.Kind == agent.Started {
			t.Pulse.Settle()
		}
		t.Pulse.Progress()
		if m.Observe(e) {
			cut()
		}
		if forward != nil {
			forward(e)
		}
	}
	watching.Go(func() {
		for !m.Quiet(t.Pulse.Idle(), printed.String()) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(500 * time.Millisecond):
			}
		}
		cut()
	})
	return a.Turn(ctx, t)
}

// Finding is how a turn ended, with what the monitor saw taken into account.
type Finding struct {
	// Cause and Why replace the cause and the error of the outcome.
	Cause state.Cause
	Why   *fact.Fact
	// Denial is set when Cause is permission.
	Denial state.Denial
	// Noted lists the denials of a turn that goes on in spite of them.
	Noted []state.Denial
}

// Conclude judges the turn that has ended, and makes the monitor ready for a resume. changed says
// whether the round has changed any file. nonAction is the setting resume_non_action.
func (m *Monitor) Conclude(outcome agent.Outcome, changed, nonAction bool) Finding {
	m.mu.Lock()
	defer m.mu.Unlock()
	seen := m.turn
	m.turn = turn{}
	finding := Finding{Cause: outcome.Cause, Why: outcome.Why()}
	// An outage that follows a harmless denial is still an outage.
	ownEnd := slices.Contains([]state.Cause{"", state.CauseTool, state.CauseAgent}, outcome.Cause)
	switch {
	case seen.cut != "":
		finding = Finding{Cause: seen.cut, Why: seen.why}
	case outcome.Cause == state.CauseStalled && seen.running != nil && seen.fresh:
		finding = Finding{Cause: state.CausePermission, Why: idleAfterDenial}
	case seen.unresolved && !changed && ownEnd:
		finding = Finding{Cause: state.CausePermission, Why: fact.Of("the turn ended on a denial")}
	case nonAction && outcome.Cause == "" && !changed && !seen.acted && outcome.Claim == "" && !outcome.Question &&
		promises(outcome.Summary):
		finding = Finding{Cause: state.CauseNonAction, Why: fact.Of("the agent said that it would act, " +
			"and did nothing")}
	}
	switch {
	case finding.Cause != state.CausePermission:
		for _, denial := range seen.denials {
			denial.Operation = cmp.Or(denial.Operation, state.UnnamedCall)
			finding.Noted = append(finding.Noted, denial)
		}
	case len(seen.denials) > 0:
		finding.Denial = seen.denials[len(seen.denials)-1]
	default:
		finding.Denial = denialInError(outcome.Error)
	}
	return finding
}

// denialInError reads the last words of a program that has no events. They do not say what it ran.
func denialInError(message string) state.Denial {
	denial, _ := denialIn("", message)
	denial.Kind = cmp.Or(denial.Kind, kindOf(message), state.DeniedAccess)
	return denial
}

var (
	promise = text.LazyRegexp(`(?i)\b(i['’]ll|i will|i['’]m (going|about) to|i am (going|about) to|` +
		`let me|let['’]s)\s|` +
		`我(将|会|来|这就|现在|马上|先|接下来|准备)|让我|接下来我?|马上(开始|处理|去)`)
	noPromise = text.LazyRegexp(`(?i)let me know|\b(will|['’]ll) (not|wait|leave|stop|need)\b|\bif you\b|如果|如需|不会|等待`)
)

// promises reports whether a message ends by announcing work.
func promises(summary string) bool {
	end := text.Tail(strings.TrimSpace(summary), 300)
	return promise().MatchString(end) && !noPromise().MatchString(end)
}
