package history

import (
	"testing"
	"time"
)

func TestWhatWasStoredUnderWeakerRulesIsRedactedWhenRead(t *testing.T) {
	p := newProject(t, nil)
	w, now := newWriter(must(openStore(p.repo))), time.Now()
	for place, r := range []Record{
		{ID: "a", Kind: Said, Text: "临时密码Wren7749"},
		{ID: "b", Kind: Ran, Text: "./login Wren7749", Body: "tried Wren7749"},
	} {
		r.Source, r.When, r.Place = Claude, now, int64(place)
		if err := w.add(r, day(now)); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.commit(nil); err != nil {
		t.Fatal(err)
	}
	p.want(Options{}, "said 临时密码[REDACTED]", "ran ./login [REDACTED] [|0|tried [REDACTED]]")
	if got := must(Quotes(p.repo, []string{"a"}))[0].Text; got != "临时密码[REDACTED]" {
		t.Errorf("the quote is %q", got)
	}
}

func TestAStoredSecretIsRemovedFromTheRecordsBeforeIt(t *testing.T) {
	p := newProject(t, nil)
	w, now := newWriter(must(openStore(p.repo))), time.Now()
	for place, said := range []string{"try Stilt3318", "临时密码Stilt3318"} {
		r := Record{ID: said, Kind: Said, Text: said, Source: Claude, When: now, Place: int64(place)}
		if err := w.add(r, day(now)); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.commit(nil); err != nil {
		t.Fatal(err)
	}
	p.want(Options{}, "said try [REDACTED]", "said 临时密码[REDACTED]")
}
