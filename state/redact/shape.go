package redact

import (
	"math"
	"strings"
)

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isAlnum(c byte) bool  { return alnumBytes[c] }
func isWord(c byte) bool   { return isAlnum(c) || c == '_' }

// isToken reports whether c is in the alphabet of keys and tokens.
func isToken(c byte) bool { return tokenBytes[c] }

// Every byte of a text is tested several times, and a table is quicker than comparisons.
var alnumBytes, tokenBytes, base64Bytes = alnumAnd(""), alnumAnd("_-.+/=~"), alnumAnd("+/")

// alnumAnd gives the set of letters, digits and these marks.
func alnumAnd(marks string) (set [256]bool) {
	for c := range byte(0x80) {
		set[c] = isLetter(c) || isDigit(c) || strings.IndexByte(marks, c) >= 0
	}
	return set
}

func hasDigit(s string) bool { return strings.ContainsAny(s, "0123456789") }

// only reports whether every byte of s is in set.
func only(s, set string) bool { return strings.Trim(s, set) == "" }

// isWords reports whether s is made of letters and the marks that join words in a name.
func isWords(s string) bool {
	return only(strings.ToLower(s), "abcdefghijklmnopqrstuvwxyz_-. ")
}

const hexDigits = "0123456789abcdef"

func isUUID(s string) bool {
	return len(s) == 36 && strings.Count(s, "-") == 4 && s[8] == '-' && only(strings.ToLower(s), hexDigits+"-")
}

// isIdentifier reports whether s is shaped like a commit hash, short or full, or a UUID.
func isIdentifier(s string) bool {
	return isUUID(s) || (len(s) <= 12 || len(s) == 40 || len(s) == 64) && only(s, hexDigits)
}

// looksGenerated reports whether s has a stretch that no person would type as a name: eight or more
// letters and digits that keep changing between digits, capitals and small letters.
func looksGenerated(s string) bool {
	length, changes := 0, 0
	for i := range len(s) {
		c := s[i]
		if !isLetter(c) && !isDigit(c) {
			length, changes = 0, 0
			continue
		}
		length++
		if length > 1 && (isDigit(c) != isDigit(s[i-1]) || c <= 'Z' && s[i-1] >= 'a') {
			changes++
		}
		if length >= 8 && changes >= 3 && changes*5 >= length {
			return true
		}
	}
	return false
}

// entropy is Shannon's, in bits per byte.
func entropy(s string) float64 {
	var counts [256]int
	for i := range len(s) {
		counts[s[i]]++
	}
	bits := 0.0
	for _, n := range counts {
		if n > 0 {
			p := float64(n) / float64(len(s))
			bits -= p * math.Log2(p)
		}
	}
	return bits
}
