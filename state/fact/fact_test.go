package fact_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/templates"
)

func TestWording(t *testing.T) {
	ran := func(n int) *fact.Fact { return fact.Of("Ran {1}, as asked.", fact.Of("{1} rounds", n)) }
	stopping := fact.Of("Stopping {1}.", "fast")
	for _, c := range []struct {
		fact             *fact.Fact
		english, chinese string
	}{
		{nil, "", ""},
		{ran(1), "Ran 1 round, as asked.", "已按要求运行 1 轮。"},
		{fact.Join(ran(2), nil, fact.Of("Stopped.")), "Ran 2 rounds, as asked. Stopped.", "已按要求运行 2 轮。已停止。"},
		{fact.Lines(fact.Word("verify_failed"), fact.Text("Stopped.")), "verify failed\nStopped.", "验证失败\nStopped."},
		{fact.Of("{1}: {2}", "{2}", ""), "{2}: ", "{2}："},
		{
			fact.Of("It edits {1}.", slices.Repeat([]string{"a"}, 14)),
			"It edits a, a, a, a, a, a, a, a, a, a, a, a, and 2 more.",
			"它修改了 a, a, a, a, a, a, a, a, a, a, a, a，及另外 2 个。",
		},
		{fact.OfError(fault.Refusal(stopping)), "Stopping fast.", "正在停止 fast。"},
		{fact.OfError(fmt.Errorf("why: %w", stopping.Err())), "why: Stopping fast.", "“why: Stopping fast.”"},
		{fact.OfError(errors.Join(stopping.Err(), io.EOF)), "Stopping fast.\nEOF", "正在停止 fast。\n“EOF”"},
		{fact.OfError(fault.Usage("{1}: {2}", fact.Quoted("a\n"), io.EOF)), `"a\n": EOF`, `"a\n"：“EOF”`},
		{fact.Stored(stopping, "Stopping fast."), "Stopping fast.", "正在停止 fast。"},
		{fact.Stored(nil, "Stopped."), "Stopped.", "“Stopped.”"},
		{fact.Stored(fact.Join(stopping, fact.Of("A later key")), "As stored."), "As stored.", "“As stored.”"},
	} {
		english, chinese := c.fact.String(), c.fact.In(templates.Chinese)
		if english != c.english || chinese != c.chinese {
			t.Errorf("got %q and %q, want %q and %q", english, chinese, c.english, c.chinese)
		}
	}
}

func TestAnErrorWrapsItsValues(t *testing.T) {
	err := fact.Error("{1}: {2}", io.EOF, fault.Usage("Stopped."))
	if !errors.Is(err, io.EOF) || !fault.IsUsage(err) {
		t.Errorf("%v has lost a cause", err)
	}
	if told := fact.Error("{1}.", fact.OfError(err)); fault.IsUsage(told) {
		t.Errorf("%v wraps what it was only to tell of", told)
	}
}
