package redact

import (
	"iter"
	"strings"

	"github.com/autosure/autosure/state/text"
)

// A token with no label and no known shape gives itself away by being random. A stretch of text is weighed under two
// explanations: a person named something, or each character was drawn from an alphabet. It is a token if the second
// is far more likely.

const (
	randomRule = "random"
	// minRandom is the length of the shortest stretch that can count.
	minRandom = 20
	// minEvidence is how many bits more likely than a name the stretch must be.
	minEvidence = 10
	// labelReach is how far before a digest its label may start.
	labelReach = 40
)

// alphabet is one kind that tokens are drawn from.
type alphabet struct {
	bits    float64 // for one character
	classes [4]bool // which it has
}

var alphabets = [...]alphabet{
	{6, [4]bool{lowerClass: true, upperClass: true, digitClass: true, markClass: true}},
	{5.2, [4]bool{lowerClass: true, digitClass: true}},
	// More than a capital really takes, because constants are full of abbreviations.
	{5.7, [4]bool{upperClass: true, digitClass: true}},
}

// tally describes the part of a stretch that is being weighed.
type tally struct {
	start     int
	evidence  float64
	classes   [4]int
	beyondHex int
}

// fits reports whether a part of this length has as many letters of each kind as a draw from the alphabet would.
func (t tally) fits(a alphabet, length int) bool {
	mixed := a.classes[lowerClass] && a.classes[upperClass]
	return t.beyondHex*4 >= length && (!mixed || min(t.classes[lowerClass], t.classes[upperClass])*8 >= length)
}

// digestBefore matches text that announces a digest: go.sum, lock files, wheels, fingerprints.
var digestBefore = text.LazyRegexp(
	`(?i)(?:\bh1:|(?:sha-?\d+|md5|blake\w+|hash|checksum|digest|integrity|etag)\W{1,8})$`)

// accountBefore matches the number with which some tokens start, as those of Telegram's bots do.
var accountBefore = text.LazyRegexp(`\b\d{8,12}:$`)

func isBase64(c byte) bool { return base64Bytes[c] }

func randomSecrets(s string) []span {
	var spans []span
	for start, end := range stretches(s, func(c byte) bool { return isBase64(c) || c == '-' || c == '_' }) {
		if end-start < minRandom || !isRandomAt(s, start, end) {
			continue
		}
		start -= len(accountBefore().FindString(s[max(0, start-labelReach):start]))
		for pad := 0; pad < 2 && end < len(s) && s[end] == '='; pad++ {
			end++
		}
		spans = append(spans, span{start, end, randomRule})
	}
	return spans
}

// stretches yields the start and end of each longest stretch of bytes that belong. An escape such as \n or \u003c is
// part of none, so that replacing a stretch leaves a quoted string well formed.
func stretches(s string, belongs func(byte) bool) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for i := 0; i < len(s); {
			start := i
			for i < len(s) && belongs(s[i]) {
				i++
			}
			if i > start && !yield(start, i) {
				return
			}
			i += escapeLength(s[i:])
		}
	}
}

// escapeLength gives the length of the escape that s starts with, or else 1.
func escapeLength(s string) int {
	switch {
	case len(s) < 2 || s[0] != '\\':
		return 1
	case s[1] == 'u' && len(s) >= 6 && only(strings.ToLower(s[2:6]), hexDigits):
		return 6
	case strings.IndexByte(`\/bfnrt`, s[1]) >= 0:
		return 2
	}
	return 1
}

// randomPart finds the most random part of a stretch, if that is random enough. Hexadecimal never is: a token cannot
// be told from a hash or a UUID.
func randomPart(s string) (start, end int, found bool) {
	best := float64(minEvidence)
	for _, a := range alphabets {
		var t tally
		for i := 1; i < len(s); i++ {
			class, length := classOf(s[i]), i+1-t.start
			t.evidence += nameBits(s, i) - a.bits
			t.classes[class]++
			if isLetter(s[i]) && s[i]|0x20 > 'f' {
				t.beyondHex++
			}
			switch {
			case !a.classes[class] || t.evidence < 0 && length > minRandom/2:
				t = tally{start: i}
			case t.evidence > best && length >= minRandom && t.fits(a, length):
				start, end, best, found = t.start, i+1, t.evidence, true
			}
		}
	}
	return start, end, found
}

// isPathAround reports whether a stretch with a random part is a path or an address, in which one name is generated.
// Base64 has slashes too, but is random throughout.
func isPathAround(s string, start, end, randomLength int) bool {
	stretch := s[start:end]
	if !strings.Contains(stretch, "/") {
		return false
	}
	address, inAddress := placed{before: s[:start]}.address()
	inName := start > 0 && s[start-1] == '.' || end+1 < len(s) && s[end] == '.' && isLetter(s[end+1])
	absolute := stretch[0] == '/' && strings.Count(stretch, "/") >= 3 && !strings.Contains(stretch, "+")
	return inAddress && !strings.Contains(address, "?") || inName || absolute ||
		strings.ContainsAny(stretch, "-_") || randomLength*3 < len(stretch)
}

// isRandomAt reports whether the stretch s[start:end] is random, and neither a digest nor a path.
func isRandomAt(s string, start, end int) bool {
	from, to, found := randomPart(s[start:end])
	return found && !hasDigestLabel(s[start:end]) && !digestBefore().MatchString(s[max(0, start-labelReach):start]) &&
		!isPathAround(s, start, end, to-from)
}
