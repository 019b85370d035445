// Package words compares short texts in English and Chinese by the words they share.
package words

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/autosure/autosure/state/text"
)

const (
	fillers = " a an the to of for in on at by with and or but is are was were be been it its this that these " +
		"those i me my we our you your he she they them his her their user please can could would should will do " +
		"does did so as from into then than again also just ask asked asks want wanted wants request requested " +
		"need needs needed today now let us up "
	chineseFillers = "的了吗呢吧啊把被和与及在是我你他她它们这那个请帮给又再就都也很"
)

// Set is the words of a text that carry its meaning, in order of first use.
type Set []string

// Of gives the words of s, folded. Chinese has no spaces, so each pair of neighbouring characters
// counts as a word. Numbers are left out: they are what varies between two forms of one request.
func Of(s string) Set {
	var set Set
	add := func(word string) {
		if !slices.Contains(set, word) {
			set = append(set, word)
		}
	}
	s = strings.ReplaceAll(text.Fold(s), "用户", " ")
	endsWord := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) || isHan(r) }
	for _, word := range strings.FieldsFunc(s, endsWord) {
		if len(word) > 1 && !strings.ContainsAny(word[:2], "0123456789") && !strings.Contains(fillers, " "+word+" ") {
			add(word)
		}
	}
	endsRun := func(r rune) bool { return !isHan(r) || strings.ContainsRune(chineseFillers, r) }
	for _, run := range strings.FieldsFunc(s, endsRun) {
		chars := []rune(run)
		for i := 1; i < len(chars); i++ {
			add(string(chars[i-1 : i+1]))
		}
	}
	return set
}

func isHan(r rune) bool { return r >= 0x2e80 && unicode.Is(unicode.Han, r) }

// Has reports whether the set holds word, with any common English ending.
func (s Set) Has(word string) bool {
	word = Stem(word)
	return slices.ContainsFunc(s, func(w string) bool { return w[0] == word[0] && Stem(w) == word })
}

// Phrases gives the first few words for people to read, with overlapping pairs of Chinese characters joined again.
func (s Set) Phrases() []string {
	var phrases []string
	for _, word := range s {
		first, size := utf8.DecodeRuneInString(word)
		last := len(phrases) - 1
		if last >= 0 && isHan(first) && strings.HasSuffix(phrases[last], word[:size]) {
			phrases[last] += word[size:]
		} else {
			phrases = append(phrases, word)
		}
	}
	return phrases[:min(len(phrases), 8)]
}

// Stem drops a common English ending.
func Stem(word string) string {
	for _, ending := range []string{"ing", "ed", "es", "ly", "s", "e"} {
		stem, ok := strings.CutSuffix(word, ending)
		if ok && len(stem) >= 3 {
			return stem
		}
	}
	return word
}

// Within gives the share of s that other holds too, and 0 if s is empty.
func (s Set) Within(other Set) float64 {
	shared := 0
	for _, w := range s {
		if other.Has(w) {
			shared++
		}
	}
	return float64(shared) / float64(max(1, len(s)))
}

// Common gives the words that more than half of the sets hold.
func Common(sets []Set) Set {
	var common Set
	for _, set := range sets {
		for _, w := range set {
			holders := 0
			for _, other := range sets {
				if other.Has(w) {
					holders++
				}
			}
			if holders*2 > len(sets) && !common.Has(w) {
				common = append(common, w)
			}
		}
	}
	return common
}
