package numbers

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/autosure/autosure/state/text"
)

const (
	currencies = "$€£¥"
	// maxName and maxWords bound a name, in bytes and in words.
	maxName, maxWords = 160, 6
)

var (
	// fieldStart is a separator and then a word, as in "mean 12 ms, max 30 ms".
	fieldStart = text.LazyRegexp(`(?:[,;:|\t]|\. | - )\s*["']?\pL`)
	clockTime  = text.LazyRegexp(`^\d\d:\d\d:\d\d`)
)

// placed is a reading with the text between it and the number before it.
type placed struct {
	reading
	before string
}

// scanLine reads one line of text.
func scanLine(line string) []reading {
	rest, isDeclared := strings.CutPrefix(line, "METRIC ")
	var found []reading
	if q, after, ok := cutQuantity(strings.TrimLeft(rest, " "+currencies)); ok && strings.TrimSpace(after) == "" {
		found = []reading{{name: bareName, format: labelled, quantity: q}}
	} else {
		found = markCrowded(findNumbers(rest), line)
	}
	if isDeclared {
		for i := range found {
			found[i].format = declared
		}
	}
	return found
}

// findNumbers names each number of a line after the words before it. A label that no number follows is a
// reading too, so that an earlier line cannot stand in for it.
func findNumbers(line string) []placed {
	var found []placed
	for at, previous := 0, ' '; at < len(line); {
		r, size := utf8.DecodeRuneInString(line[at:])
		if startsNumber(previous, r) {
			if number, rest, ok := cutNumber(line[:at], line[at:]); ok {
				found = append(found, placed{number, line[:at]})
				line, at, previous = rest, 0, '0'
				continue
			}
		}
		at, previous = at+size, r
		if r == ':' || r == '=' {
			if label, ok := labelWithoutNumber(line[:at], line[at:]); ok {
				found = append(found, placed{reading: label})
			}
		}
	}
	return found
}

func startsNumber(previous, r rune) bool {
	boundary := unicode.IsSpace(previous) || strings.ContainsRune(`:="'([|±`+currencies, previous)
	return boundary && strings.ContainsRune("0123456789+-−.nNiI", r)
}

// nameBefore gives the words that before ends in, and whether a colon or an equals sign makes them a label.
// It scans by hand, since a regular expression that is anchored only at its end is a hundred times slower.
func nameBefore(before string) (name string, isLabel bool) {
	before = strings.TrimRight(text.Tail(before, maxName), " \t\"'"+currencies)
	isLabel = strings.HasSuffix(before, ":") || strings.HasSuffix(before, "=")
	if isLabel {
		before = strings.TrimRight(before[:len(before)-1], " \t\"'")
	}
	for rest, words := before, 0; words < maxWords; words++ {
		rest = withoutBrackets(rest)
		head := strings.TrimRightFunc(rest, isInWord)
		letter := strings.IndexFunc(rest[len(head):], unicode.IsLetter)
		if letter < 0 {
			break
		}
		name = before[len(head)+letter:]
		if letter > 0 || !strings.HasSuffix(head, " ") {
			break
		}
		rest = head[:len(head)-1]
	}
	if name == "" {
		return bareName, false
	}
	return strings.TrimRight(name, "."), isLabel
}

func isInWord(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsNumber(r) || strings.ContainsRune("_./@%-", r)
}

// withoutBrackets drops a short text in round brackets from the end of s, as in "time (ms)".
func withoutBrackets(s string) string {
	const longest = 20
	if !strings.HasSuffix(s, ")") {
		return s
	}
	open := strings.LastIndex(s, " (")
	if open < 0 || len(s)-open > longest+len(" ()") {
		return s
	}
	return s[:open]
}

func cutNumber(before, s string) (number reading, rest string, ok bool) {
	number.quantity, rest, ok = cutQuantity(s)
	if !ok {
		return number, s, false
	}
	name, isLabel := nameBefore(before)
	number.name, number.format = name, inProse
	if isLabel {
		number.format = labelled
	}
	if number.unit == "" {
		number.noun = wordAfter(text.Head(rest, maxName))
	}
	// "INF" and "none" are everyday words, and only values where a label points at them.
	return number, rest, isLabel || !number.notANumber
}

// wordAfter gives the word that follows a number after a space, unless it begins the next label.
func wordAfter(rest string) string {
	words := strings.TrimLeft(rest, " ")
	if words == rest {
		return ""
	}
	if sign := strings.IndexAny(words, ":="); sign >= 0 {
		if name, isLabel := nameBefore(words[:sign+1]); isLabel && strings.HasPrefix(words, name) {
			return ""
		}
	}
	return strings.TrimSuffix(words, strings.TrimLeftFunc(words, unicode.IsLetter))
}

func labelWithoutNumber(before, after string) (reading, bool) {
	after = strings.TrimLeft(after, " \t\"'"+currencies)
	if _, _, ok := cutQuantity(after); ok {
		return reading{}, false
	}
	name, isLabel := nameBefore(before)
	return reading{name: name, format: labelled, quantity: quantity{text: text.Head(after, 40)}}, isLabel
}

// markCrowded splits a line's numbers into fields, and marks those of a field that does not say which is which.
// Brackets and margins, as in "12 ± 3 (best 9)", are asides that leave the number before them clear.
func markCrowded(numbers []placed, line string) []reading {
	found := make([]reading, len(numbers))
	var field, aside []*reading
	end := func(group *[]*reading) {
		if !namesEach(*group) {
			for _, r := range *group {
				r.crowded = line
			}
		}
		*group = nil
	}
	depth := 0
	for i, number := range numbers {
		found[i] = number.reading
		for _, r := range number.before {
			if r == '(' || r == '[' {
				depth++
			} else if (r == ')' || r == ']') && depth > 0 {
				depth--
				end(&aside)
			}
		}
		before := strings.TrimSpace(number.before)
		isMargin := strings.HasSuffix(before, "±") || strings.HasSuffix(before, "+/-")
		isTimestamp := number.name == bareName && clockTime().MatchString(number.text)
		if isMargin || isTimestamp {
			found[i].role = detail
		}
		if isMargin || isTimestamp || number.digits == "" {
			continue
		}
		group := &field
		if depth > 0 {
			group = &aside
		}
		if number.format == labelled || fieldStart().MatchString(number.before) {
			end(group)
		}
		*group = append(*group, &found[i])
	}
	end(&field)
	end(&aside)
	return found
}

// namesEach reports whether the words of a field can only belong to the numbers after them. That holds for
// "step 10 loss 0.5", and not for "12 errors 3 warnings" or "found 12 errors 3 warnings".
func namesEach(field []*reading) bool {
	if len(field) < 2 {
		return true
	}
	nameless := slices.ContainsFunc(field, func(r *reading) bool { return r.name == bareName })
	return !nameless && field[len(field)-1].noun == ""
}
