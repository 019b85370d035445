package redact

import (
	"iter"
	"strings"
)

// Programs that print a private key put something before each line: a time, a container's name, pytest's "E". So a
// key is found by its lines, which are Base64 of a usual width, and not by what joins them. Its BEGIN and END lines
// say what it is, but a cut may have taken either.

const (
	privateKeyRule = "private-key"
	// keyWidth is the least width of a key's full line. PEM has 64, OpenSSH 70 and MIME 76.
	keyWidth = 60
	// prefixReach is how much may stand between two lines of a key.
	prefixReach = 120
	// maxKeyGap is how many other lines may interrupt a key: its headers, or another program's output.
	maxKeyGap = 10
)

// keyScan follows the lines of one text.
type keyScan struct {
	s     string
	spans []span
	// block is where the spans of the current key begin, and gap counts the lines since its last line or its BEGIN.
	block, gap int
	// begun says that a private key's BEGIN line opened the block.
	begun bool
	// column is where the key's last full line began in its line.
	column int
	// loose is the latest word that may turn out to be a key's short first or last line.
	loose span
}

func keyLineSecrets(s string) []span {
	if !hasWideWord(s) {
		return nil
	}
	k := keyScan{s: s, gap: maxKeyGap + 1}
	for start, end := range lines(s) {
		k.line(start, end)
	}
	return k.spans
}

func inKeyLine(c byte) bool { return isBase64(c) || c == '=' }

// hasWideWord reports whether s could hold a key's full line. It reads backwards, so it skips most of ordinary text.
func hasWideWord(s string) bool {
	for start := 0; start+keyWidth <= len(s); {
		i := start + keyWidth
		for i > start && inKeyLine(s[i-1]) {
			i--
		}
		if i == start {
			return true
		}
		start = i
	}
	return false
}

// lines yields the start and end of each line of s. Inside a quoted string, \n ends one too.
func lines(s string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		start := 0
		for i := range len(s) {
			if s[i] == '\n' || s[i] == 'n' && i > 0 && s[i-1] == '\\' {
				if !yield(start, i) {
					return
				}
				start = i + 1
			}
		}
		yield(start, len(s))
	}
}

func (k *keyScan) line(from, to int) {
	line := k.s[from:to]
	if strings.Contains(line, "-----") && k.marker(line) {
		return
	}
	k.gap++
	for start, end := range stretches(line, inKeyLine) {
		word := span{start: from + start, end: from + end}
		switch {
		case k.isFullLine(word):
			k.addFullLine(word)
			k.column = start
		case !k.open():
			if word.width() >= k.loose.width() || word.start-k.loose.end > prefixReach {
				k.loose = word
			}
		case max(start-k.column, k.column-start) > 1: // a line's number may have gained a digit
		case k.gap <= 2 && isKeyRest(k.text(word)):
			k.add(word)
			k.loose = span{}
		default:
			k.loose = word
		}
	}
}

// open reports whether a key's lines have been seen, and more may follow.
func (k *keyScan) open() bool { return k.gap <= maxKeyGap && len(k.spans) > k.block }

func (k *keyScan) addFullLine(word span) {
	if k.gap > maxKeyGap {
		k.block, k.begun = len(k.spans), false
		if word.start-k.loose.end <= prefixReach && isKeyRest(k.text(k.loose)) {
			k.add(k.loose)
		}
	}
	k.add(word)
	k.gap, k.loose = 0, span{}
}

// marker takes note of a BEGIN or END line, and reports whether it was one.
func (k *keyScan) marker(line string) bool {
	private := strings.Contains(line, "PRIVATE KEY")
	switch {
	case strings.Contains(line, "-----BEGIN"):
		k.block, k.gap, k.begun = len(k.spans), 0, private
	case strings.Contains(line, "-----END"):
		if private && k.open() {
			if k.loose.end > 0 {
				k.add(k.loose)
			}
			for i := k.block; i < len(k.spans); i++ {
				k.spans[i].rule = privateKeyRule
			}
		}
		k.gap = maxKeyGap + 1
	default:
		return false
	}
	k.loose = span{}
	return true
}

// isFullLine reports whether a word is a key's full line. Within a key it takes less to count.
func (k *keyScan) isFullLine(word span) bool {
	text := k.text(word)
	if len(text) < keyWidth || strings.Contains(strings.TrimRight(text, "="), "=") {
		return false
	}
	if k.begun && k.gap <= maxKeyGap || k.open() && k.spans[len(k.spans)-1].width() == word.width() {
		return looksGenerated(text) && !only(text, hexDigits) || strings.Contains(text, "AAAA")
	}
	return isRandomAt(k.s, word.start, word.end)
}

// isKeyRest reports whether the last word of a line next to a key's full line is part of the key too.
func isKeyRest(word string) bool {
	return len(word) >= 4 && strings.HasSuffix(word, "=") || looksGenerated(word) && !only(word, hexDigits)
}

func (k *keyScan) text(word span) string { return k.s[word.start:word.end] }

func (k *keyScan) add(word span) {
	word.rule = randomRule
	if k.begun {
		word.rule = privateKeyRule
	}
	k.spans = append(k.spans, word)
}
