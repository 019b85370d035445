package config

import (
	"strings"
	"testing"
)

func TestParseGuard(t *testing.T) {
	for typed, want := range map[string]Guard{
		"mb<=+5%":               {Name: "mb", Limit: "+5%", Relative: true, Share: 0.05},
		" ops >= -2.5 % ":       {Name: "ops", Lower: true, Limit: "-2.5 %", Relative: true, Share: -0.025},
		"total lines>80%":       {Name: "total lines", Lower: true, Strict: true, Limit: "80%"},
		"reward≥−3":             {Name: "reward", Lower: true, Limit: "-3"},
		"内存＜＝２ＧＢ":               {Name: "内存", Limit: "2GB"},
		"sort > 10 items hz>=5": {Name: "sort > 10 items hz", Lower: true, Limit: "5"},
		"BenchmarkA/n=1<.5ms":   {Name: "BenchmarkA/n=1", Strict: true, Limit: ".5ms"},
	} {
		if got, err := ParseGuard(typed); err != nil || got != want {
			t.Errorf("%q: got %#v, %v", typed, got, err)
		}
	}
	for _, typed := range []string{"", "mb", "mb=5", "mb=<5", "<=5", "mb<=", "mb<=much", "mb<=+5x%", "mb<=+5"} {
		if got, err := ParseGuard(typed); err == nil || !strings.Contains(err.Error(), "--guard") {
			t.Errorf("%q: got %#v, %v", typed, got, err)
		}
	}
}

func FuzzParseGuard(f *testing.F) {
	f.Add("a > b hz>=-2.5%")
	f.Fuzz(func(t *testing.T, typed string) {
		guard, err := ParseGuard(typed)
		if again, _ := ParseGuard(guard.String()); err == nil && again != guard {
			t.Errorf("%#v was read back as %#v", guard, again)
		}
	})
}
