package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/width"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
)

// screen prints what hosted runs say. On a terminal it keeps one live line below that.
type screen struct {
	out io.Writer
	// watching names the run in each line, and tells how each has ended.
	watching bool

	mu       sync.Mutex
	main     state.ID
	live     map[state.ID]state.Live
	failures map[state.ID]error
	began    time.Time
	drawn    bool
	tick     *time.Timer
}

func newScreen(out io.Writer, watching bool) *screen {
	return &screen{
		out: out, watching: watching, live: map[state.ID]state.Live{}, failures: map[state.ID]error{},
		began: time.Now(),
	}
}

// focus says which run needs no name in front of its lines.
func (s *screen) focus(id state.ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.main = id
}

func (s *screen) Say(run state.ID, line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if run != "" && (s.watching || s.main != "" && run != s.main) {
		line = string(run) + ": " + line
	}
	if s.watching {
		line = time.Now().Format(time.TimeOnly) + " " + line
	}
	s.erase()
	fmt.Fprintln(s.out, redact.Text(text.Plain(line)))
	s.draw()
}

func (s *screen) Show(run state.ID, live state.Live) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.live[run] = live
	if len(live.Slots) == 0 {
		delete(s.live, run)
	}
	s.draw()
}

func (s *screen) Ended(run state.Run, err error) {
	switch {
	case !s.watching:
		s.mu.Lock()
		defer s.mu.Unlock()
		s.failures[run.ID] = err
	case !run.Active():
		s.Say(run.ID, string(run.Status)+". "+run.Message)
	case err != nil:
		s.Say(run.ID, "interrupted: "+err.Error())
	}
}

func (s *screen) failure(id state.ID) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failures[id]
}

func (s *screen) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.live)
	s.draw()
}

func (s *screen) erase() {
	if s.drawn {
		fmt.Fprint(s.out, "\r\x1b[K")
	}
	s.drawn = false
}

// draw writes the live line, and again each second while there is one, for the clock's sake.
func (s *screen) draw() {
	s.erase()
	if s.tick != nil {
		s.tick.Stop()
	}
	columns := terminalWidth(s.out)
	if len(s.live) == 0 || columns == 0 {
		return
	}
	ids := slices.Sorted(maps.Keys(s.live))
	live := s.live[ids[0]]
	parts, slot := []string{}, live.Slots[0]
	if slot.Round > 0 {
		parts = append(parts, fmt.Sprint("round ", slot.Round))
	}
	if more := len(live.Slots) + len(ids) - 2; more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	since := s.began
	if s.watching {
		since = slot.Since
	}
	parts = append(parts, time.Since(since).Round(time.Second).String())
	if spent := live.Usage.String(); spent != "" {
		parts = append(parts, spent)
	}
	fmt.Fprint(s.out, fit(strings.Join(append(parts, slot.Doing), " · "), columns-1))
	s.drawn = true
	s.tick = time.AfterFunc(time.Second, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.draw()
	})
}

// fit cuts a line to so many columns, so that it never wraps.
func fit(line string, columns int) string {
	for i, r := range line {
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			columns--
		}
		columns--
		if columns < 0 {
			return line[:i]
		}
	}
	return line
}
