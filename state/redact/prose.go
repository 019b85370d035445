package redact

import (
	"iter"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/autosure/autosure/state/text"
)

// In a sentence or a note, anything can stand between a label and its value: nothing, markup, a few words, a line
// break. So the value is the first word after the label that has the shape of one, and the further away it stands, the
// more it must look the part.

const (
	// proseReach is how many characters may stand between a label and its value.
	proseReach = 32
	// minPassword is the length of the shortest word whose shape says anything.
	minPassword = 7
	// maxWord is the length of the longest word that is weighed.
	maxWord = 200
	// markup may stand around a label or a value, and says nothing.
	markup = " \t\r\n*`\"'“”:：=([（-—是为"
	// symbols are in passwords, and seldom in names.
	symbols = "!@#$%^&?"
)

// mention is a word after a label.
type mention struct {
	before string // the text up to the label
	gap    string // between the label and the word
	word   string
	after  string
}

// adjacent reports whether the word follows the label directly.
func (m mention) adjacent() bool { return only(m.gap, markup) }

// setOff reports whether the word is given as a value: quoted, or alone after a colon.
func (m mention) setOff() bool {
	line, _, _ := strings.Cut(m.after, "\n")
	quoted := line != "" && strings.IndexByte("`\"", line[0]) >= 0 && strings.HasSuffix(m.gap, line[:1])
	return quoted || strings.HasSuffix(m.gap, "“") && strings.HasPrefix(line, "”") ||
		strings.ContainsAny(m.gap, ":：\n") && only(line, " \r*")
}

type proseLabel struct {
	word   string
	accept func(mention) bool
}

type proseLabelSet struct {
	labels []proseLabel
	index  keywords
}

var proseLabels = sync.OnceValue(func() *proseLabelSet {
	set := &proseLabelSet{}
	add := func(accept func(mention) bool, words ...string) {
		for _, word := range words {
			set.index.add(word, len(set.labels))
			set.labels = append(set.labels, proseLabel{word, accept})
		}
	}
	add(mentionsPassword, "password", "passwd", "passphrase", "密码", "密碼", "口令", "授权码")
	add(mentionsLogin, "pass", "pwd", " / ", EmailMark)
	add(mentionsToken, "token", "secret", "bearer", "密钥", "令牌")
	add(mentionsKey, "key")
	return set
})

// inGroups matches the way in which mail providers show a password for an app.
var inGroups = text.LazyRegexp(`^[a-z]{4}(?: [a-z]{4}){3}\b`)

func proseSecrets(s string) []span {
	var spans []span
	set := proseLabels()
	set.index.each(s, func(i, at int) {
		label := set.labels[i]
		from := at + len(label.word)
		if !strings.EqualFold(s[at:from], label.word) || isLetter(s[at]) && from < len(s) && isWord(s[from]) {
			return
		}
		rest := s[from:min(len(s), from+utf8.UTFMax*proseReach+maxWord)]
		for start, end := range words(rest) {
			m := mention{before: s[:at], gap: rest[:start], word: rest[start:end], after: rest[end:]}
			if !m.inReach() {
				return
			}
			if len(m.word) == 4 && inGroups().MatchString(rest[start:]) {
				end = start + len("abcd efgh ijkl mnop")
				m.word = strings.ReplaceAll(rest[start:end], " ", "")
			}
			if !m.isOther() && label.accept(m) {
				spans = append(spans, span{from + start, from + end, m.rule(label)})
				return
			}
		}
	})
	return spans
}

// seriesRule names a value that is more likely one of a series of names, as in "esp32 / esp8266", than a password.
const seriesRule = "series"

func (m mention) rule(label proseLabel) string {
	name := strings.TrimRight(m.before, "0123456789")
	series := strings.TrimRight(m.word, "0123456789")
	if label.word == " / " && name != m.before && strings.HasSuffix(name, series) {
		return seriesRule
	}
	return "prose"
}

// inReach reports whether the label still speaks of the word: its sentence, cell or quoted field goes on, and has given
// no value yet. On a later line, only a word that is set off at its start counts.
func (m mention) inReach() bool {
	sameLine, below, broken := strings.Cut(m.gap, "\n")
	return utf8.RuneCountInString(m.gap) <= proseReach && !strings.ContainsAny(sameLine, "。；;|") &&
		!strings.Contains(sameLine, ". ") && !strings.Contains(sameLine, `",`) && !strings.Contains(m.gap, Mark) &&
		(!broken || only(below, " \r\n`") && m.setOff())
}

// isOther reports whether the word is something else: a call, a path, a host, or a token that was cut short.
func (m mention) isOther() bool {
	return strings.HasPrefix(m.after, "(") || strings.HasPrefix(m.after, "..") || strings.Contains(m.word, "..") ||
		strings.Contains(m.word, "/") || hasExtension(m.word) || strings.Contains(m.word, Mark) || isPlaceholder(m.word)
}

// hasExtension reports whether a word ends like a file, a host or a version.
func hasExtension(word string) bool {
	dot := strings.LastIndexByte(word, '.')
	return dot >= 0 && len(word)-dot <= 6 && word[dot:] == strings.ToLower(word[dot:])
}

func mentionsPassword(m mention) bool {
	switch {
	case looksLikePassword(m.word):
		return m.adjacent() || !isIdentifier(m.word)
	case !m.adjacent() || isSetting(m.word) || saysPassword(m.word):
		return false
	case m.setOff():
		plainWord := !strings.ContainsAny(m.word, "_.-[") && !strings.Contains(m.gap, "\n")
		return len(m.word) >= 4 && (hasDigit(m.word) || plainWord)
	}
	return len(m.word) > minPassword && hasDigit(m.word) && !strings.ContainsAny(m.word, "_.-") ||
		len(m.word) >= 6 && only(m.word, "0123456789")
}

func saysPassword(word string) bool { return strings.Contains(strings.ToLower(word), "password") }

// mentionsLogin weighs what follows a label that mostly means something else, as in "tests pass" and "name / word".
func mentionsLogin(m mention) bool {
	return m.adjacent() && looksLikePassword(m.word) && !isIdentifier(m.word)
}

// mentionsToken takes a commit's hash or a UUID only right after the label.
func mentionsToken(m mention) bool {
	if name, ok := strings.CutSuffix(m.gap, ":"); ok && name != "" && isLetter(name[len(name)-1]) {
		return false // the end of a name such as agent:main:ID
	}
	if isUUID(m.word) || len(m.word) == 40 && isIdentifier(m.word) {
		return m.adjacent()
	}
	for start, end := range stretches(m.word, isAlnum) {
		piece := m.word[start:end]
		if len(piece) >= 16 && hasDigit(piece) && looksGenerated(piece) {
			return true
		}
	}
	return false
}

// mentionsKey takes a hash or a UUID only for a kind of key that is secret.
func mentionsKey(m mention) bool {
	return mentionsToken(m) && (startsWord(placed{before: m.before}) && !isIdentifier(m.word) ||
		namesSecretKey(strings.ToLower(m.before[max(0, len(m.before)-nameReach):])))
}

// looksLikePassword reports whether a word is one that people choose or are given as a password, and that few names
// resemble: letters with a number, or with a digit and a symbol, generated ones, or letters that spell nothing.
func looksLikePassword(word string) bool {
	var count [4]int
	for i := range len(word) {
		count[classOf(word[i])]++
	}
	digits := count[digitClass]
	switch {
	case len(word) < minPassword || count[lowerClass] == 0 || word[0] == '@' || strings.ContainsAny(word, "./"):
		return false
	case count[markClass] > 0:
		return digits > 0 && strings.ContainsAny(word, symbols)
	}
	return digits >= 3 && !isDigit(word[0]) || digits >= 2 && looksGenerated(word) || spellsNothing(word)
}

// spellsNothing reports whether a word is a dozen or more letters and digits that were likelier drawn than written.
func spellsNothing(word string) bool {
	if len(word) < 12 {
		return false
	}
	// A little more than a draw takes, to spare abbreviations and the long words of other languages.
	evidence, drawBits := 0.0, 5.2
	if word != strings.ToLower(word) {
		drawBits = 6.5
	}
	for i := 1; i < len(word); i++ {
		if !isAlnum(word[i]) {
			return false
		}
		evidence += nameBits(word, i) - drawBits
	}
	return evidence > 0
}

var valueBytes = alnumAnd(symbols + "*+-./[]_~")

// words yields the start and end of each word of s that could be a value, without the markup around it.
func words(s string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for start, end := range stretches(s, func(c byte) bool { return valueBytes[c] }) {
			for start < end && (s[start] == '*' || s[start] == '-') {
				start++
			}
			for start < end && strings.IndexByte("*.?", s[end-1]) >= 0 {
				end--
			}
			if end-start > 2 && s[start] == '[' && s[end-1] == ']' && !Altered(s[start:end]) {
				start, end = start+1, end-1
			}
			if start < end && !yield(start, end) {
				return
			}
		}
	}
}
