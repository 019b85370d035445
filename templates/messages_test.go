package templates

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestTheCataloguesAgree(t *testing.T) {
	placeholders := func(message string) []string {
		return slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`\{\w+\}`).FindAllString(message, -1))))
	}
	for key := range English.catalogue() {
		if !Chinese.Has(strings.TrimSuffix(key, " (one)")) {
			t.Errorf("zh.toml lacks %q", key)
		}
	}
	for key, chinese := range Chinese.catalogue() {
		if english := English.Say(key); !slices.Equal(placeholders(chinese), placeholders(english)) {
			t.Errorf("%q and %q have different placeholders", english, chinese)
		}
	}
}

func TestWording(t *testing.T) {
	for _, c := range [][2]string{
		{English.Count("{1} rounds", 1), "1 round"},
		{English.Count("{1} rounds", 2), "2 rounds"},
		{Chinese.Count("{1} rounds", 1), "1 轮"},
		{Chinese.Word("verify_failed"), "验证失败"},
		{Chinese.Say("In no catalogue: {a}", "{a}", "{b}", "{b}", "x"), "In no catalogue: {b}"},
		{Language("").Say("cause_timeout"), "the turn ran out of time"},
		{string(LanguageOf("en", "修复解析器")), "en"},
		{string(LanguageOf("zh", "fix the parser")), "zh"},
		{string(LanguageOf("", "修复解析器")), "zh"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
