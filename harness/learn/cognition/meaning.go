package cognition

import (
	"math"
	"strings"

	"github.com/autosure/autosure/harness/learn/history/words"
	"github.com/autosure/autosure/state/text"
)

const (
	// sameWords is the share of one sentence's words that another must have to say the same.
	sameWords = 0.8
	// A sentence with this share and number of another's words may be a paraphrase of it.
	likeWords, minLikeWords = 0.4, 3
)

var (
	negation = text.LazyRegexp(`(?i)\b(?:never|not|don['’]t|doesn['’]t|no|avoid|stop)\b|不|禁止|别`)
	emphasis = text.LazyRegexp(`(?i)\b(?:always|ever|must)\b|以后|永远|始终|一律|每次|必须|都`)
	boundary = text.LazyRegexp(`[.!?;]+(?:\s+|$)|[。！？；]+`)
	// wrapping is a line break before a small letter, where a sentence goes on.
	wrapping = text.LazyRegexp(`\n[ \t]*([a-z])`)
)

// meaning is as much of a sentence's sense as its words show. Only a model sees through a paraphrase.
type meaning struct {
	words    words.Set
	negative bool
}

func meaningOf(sentence string) meaning {
	plain := emphasis().ReplaceAllString(negation().ReplaceAllString(sentence, " "), " ")
	return meaning{words.Of(plain), negation().MatchString(sentence)}
}

func (m meaning) saidBy(other meaning) bool  { return m.negative == other.negative && m.isAbout(other) }
func (m meaning) isAbout(other meaning) bool { return m.words.Within(other.words) >= sameWords }

func (m meaning) resembles(other meaning) bool {
	share := m.words.Within(other.words)
	shared := int(math.Round(share * float64(len(m.words))))
	return m.saidBy(other) || m.negative == other.negative && share >= likeWords && shared >= minLikeWords
}

// sentencesIn gives the meaning of each line of the documents, and of each sentence.
func sentencesIn(documents map[string]string) []meaning {
	var all []meaning
	for _, document := range documents {
		for line := range strings.Lines(wrapping().ReplaceAllString(document, " $1")) {
			for _, sentence := range append(boundary().Split(line, -1), line) {
				all = append(all, meaningOf(sentence))
			}
		}
	}
	return all
}
