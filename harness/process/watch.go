package process

import (
	"context"
	"syscall"
	"time"
)

// A hung program's timers still cost a little. It takes busyCPU within one
// busyWindow, about 1% of a core, to count as work.
const (
	busyCPU    = 20 * time.Millisecond
	busyWindow = 2 * time.Second
)

// watch decides when one running command has to be stopped.
type watch struct {
	spec           Spec
	keeper, leader int
	begun          <-chan struct{} // not nil for a launcher
	queued         time.Duration   // time before the launched job began

	all, tools meter
}

// meter remembers how much CPU time some processes had used at the start of a window.
type meter struct{ start, used time.Duration }

// wait returns the keeper's last report, or else the reason to stop the command.
func (w *watch) wait(ctx context.Context, reports <-chan report) (end End, last report, alive bool) {
	queue := w.begun
	timer := time.NewTimer(w.interval(queue != nil))
	defer timer.Stop()
	for {
		select {
		case last, alive = <-reports:
			return Exited, last, alive
		case <-ctx.Done():
			return Canceled, last, true
		case <-queue:
			queue, w.queued = nil, w.spec.Pulse.elapsed()
		case <-timer.C:
			end = w.overdue(queue != nil)
			if end != Exited {
				return end, last, true
			}
		}
		timer.Reset(w.interval(queue != nil))
	}
}

func (w *watch) elapsed() time.Duration { return w.spec.Pulse.elapsed() - w.queued }

func (w *watch) interval(inQueue bool) time.Duration {
	next := time.Second
	if w.spec.Stall > 0 {
		next = min(next, w.spec.Stall/4)
	}
	if w.spec.Timeout > 0 && !inQueue {
		next = min(next, w.spec.Timeout-w.elapsed())
	}
	return max(next, 10*time.Millisecond)
}

// overdue returns Exited while the command may go on.
func (w *watch) overdue(inQueue bool) End {
	// A launched job's CPU use cannot be seen from here, so it never counts as stalled.
	if w.begun != nil {
		w.spec.Pulse.beat(true)
	} else {
		w.sample()
	}
	switch {
	case w.spec.Timeout > 0 && !inQueue && w.elapsed() >= w.spec.Timeout:
		return TimedOut
	case w.spec.Stall > 0 && w.begun == nil && w.spec.Pulse.Quiet() >= w.spec.Stall:
		return Stalled
	}
	return Exited
}

// sample includes the keeper, which inherits the CPU time of the orphans that it reaps.
func (w *watch) sample() {
	now, pids := w.elapsed(), append(w.processes(), w.keeper)
	all := w.all.busy(now, cpuTime(pids))
	tools := w.tools.busy(now, cpuTime(w.spec.Pulse.tools(pids)))
	if all || tools {
		w.spec.Pulse.beat(tools)
	}
}

func (m *meter) busy(now, used time.Duration) bool {
	busy := (used - m.used).Abs() >= busyCPU
	if busy || now-m.start >= busyWindow {
		m.start, m.used = now, used
	}
	return busy
}

func (w *watch) processes() []int { return descendants(w.keeper, w.leader) }

// killStrays is the last resort after the keeper has died, in case the guard could not act for it.
func (w *watch) killStrays() {
	if w.leader > 0 {
		_ = syscall.Kill(-w.leader, syscall.SIGKILL)
	}
}
