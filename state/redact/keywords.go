package redact

import "strings"

// keywords finds, in one pass and in any letter case, which rules could match where. A regular
// expression is compiled and run only for those.
type keywords struct {
	pairs   [1 << 16 / 64]uint64 // which two bytes start a keyword
	buckets map[uint16][]keyword
}

type keyword struct {
	word string
	rule int
}

// add registers a word of at least two bytes.
func (k *keywords) add(word string, rule int) {
	if k.buckets == nil {
		k.buckets = map[uint16][]keyword{}
	}
	p := pair(word, 0)
	k.pairs[p/64] |= 1 << (p % 64)
	k.buckets[p] = append(k.buckets[p], keyword{word, rule})
}

// each calls found for every keyword in s, from left to right.
func (k *keywords) each(s string, found func(rule, at int)) {
	for i := 0; i+1 < len(s); i++ {
		p := pair(s, i)
		if k.pairs[p/64]&(1<<(p%64)) == 0 {
			continue
		}
		for _, w := range k.buckets[p] {
			end := i + len(w.word)
			if end <= len(s) && s[end-1]|0x20 == w.word[len(w.word)-1]|0x20 && strings.EqualFold(s[i:end], w.word) {
				found(w.rule, i)
			}
		}
	}
}

// pair packs two bytes so that the case of a letter makes no difference.
func pair(s string, i int) uint16 { return uint16(s[i]|0x20)<<8 | uint16(s[i+1]|0x20) }
