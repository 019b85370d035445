package run_test

import (
	"slices"
	"testing"
	"time"

	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/state/config"
)

func TestGuidanceIsTakenBackByItsWords(t *testing.T) {
	s := after(started(config.Options{}), run.Steer{Text: "keep it\r\nsmall"})
	s = after(s, run.Steer{Text: "keep it"})
	s = after(s, run.Unsteer{Text: "keep it\nsmall"})
	if !slices.Equal(s.Steer, []string{"keep it"}) {
		t.Errorf("the guidance is %q", s.Steer)
	}
	_, actions := run.Next(s, run.Unsteer{Text: "keep"}, time.Now())
	if _, refused := run.Find[run.Refuse](actions); !refused {
		t.Error("a part of a piece was not refused")
	}
}
