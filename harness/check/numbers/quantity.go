package numbers

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
)

var (
	missingValue = text.LazyRegexp(`^[-+]?(?i:nan|inf(?:inity)?|null|none|n/a)\b`)
	// longTime is 1m2.5s as Go and the shell's time print it, a clock's 1:02.5, or 1h 2min.
	longTime = text.LazyRegexp(`^(?:(?:(\d+)h ?)?(\d+)m(?:in)? ?(\d+(?:[.,]\d+)?)s` +
		`|(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)` +
		`|(\d+)h ?(\d+)m(?:in)?)\b`)
	plainNumber = text.LazyRegexp(`^[-+−]?(?:\d+(?:[.,_'’\x{a0}\x{202f}\x{2009}]\d+)*|\.\d+)(?:[eE][-+−]?\d+)?`)
	// unitAfter also takes a multiplier that is followed by a rate, as in 1.2k req/s.
	unitAfter = text.LazyRegexp(`^(?:([kKMG]) )?( *)(%|/?\pL+(?:/\pL+)?)`)
	outOf     = text.LazyRegexp(`^ ?/ ?\d+(?:[.,]\d+)*`)
	groupedBy = text.LazyRegexp(`^[1-9]\d{0,2}(?:(?:,\d{3})+|(?:,\d\d)+,\d{3})$`)
	// plainDigits drops the separators that can only group thousands.
	plainDigits = strings.NewReplacer("−", "-", "_", "", "'", "", "’", "", "\u00a0", "", "\u202f", "", "\u2009", "")
)

// quantity is a number as it was printed. What a comma means is only settled against a form.
type quantity struct {
	text       string
	digits     string  // the number without its unit; empty if text is no number
	notANumber bool    // text is NaN, null or the like
	scale      float64 // from a suffix such as k
	offset     float64 // the hours and minutes of a long time, in seconds
	unit       string
	noun       string // the word after a number that has no unit, as in "12 errors"
	outOf      string // the "/10" of "8/10", without which two such numbers cannot be compared
}

// wholeQuantity reads a text that should be one number, and is unreadable otherwise.
func wholeQuantity(s string) quantity {
	if q, rest, ok := cutQuantity(s); ok && rest == "" {
		return q
	}
	return quantity{text: s}
}

// withUnit reads a number of a table that gives the unit apart.
func withUnit(number, unit string) quantity {
	q := wholeQuantity(number)
	q.text, q.unit = strings.TrimSpace(number+" "+unit), unit
	return q
}

// cutQuantity reads the number that s starts with. Dates, versions and hashes are not numbers.
func cutQuantity(s string) (q quantity, rest string, ok bool) {
	if word := missingValue().FindString(s); word != "" {
		return quantity{text: word, notANumber: true}, s[len(word):], true
	}
	if m := longTime().FindStringSubmatch(s); m != nil {
		hours, _ := strconv.ParseFloat(cmp.Or(m[1], m[4], m[7], "0"), 64)
		minutes, _ := strconv.ParseFloat(cmp.Or(m[2], m[5], m[8]), 64)
		seconds := strings.Replace(cmp.Or(m[3], m[6], "0"), ",", ".", 1)
		q = quantity{text: m[0], digits: seconds, scale: 1, offset: 3600*hours + 60*minutes, unit: "s"}
		return q, s[len(m[0]):], true
	}
	q = quantity{digits: plainNumber().FindString(s), scale: 1}
	if q.digits == "" || strings.Count(q.digits, ".") > 1 && !groupedBy().MatchString(dotsAsCommas(q.digits)) {
		return q, s, false
	}
	rest = q.cutUnit(s[len(q.digits):])
	if after := strings.TrimPrefix(rest, "-"); after != "" && '0' <= after[0] && after[0] <= '9' {
		return q, s, false
	}
	q.text, q.outOf = s[:len(s)-len(rest)], strings.ReplaceAll(outOf().FindString(rest), " ", "")
	return q, rest, true
}

func dotsAsCommas(digits string) string {
	whole, _, _ := strings.Cut(strings.TrimLeft(digits, "+-−"), ",")
	return strings.ReplaceAll(whole, ".", ",")
}

// cutUnit takes letters that touch the number. After a space it takes only a known unit or a rate,
// since other words are prose or the next name.
func (q *quantity) cutUnit(s string) (rest string) {
	m := unitAfter().FindStringSubmatch(s)
	if m == nil {
		return s
	}
	prefix, unit, rest := m[1], m[3], s[len(m[0]):]
	if prefix != "" || m[2] != "" {
		isName := strings.HasPrefix(rest, "_") || strings.IndexAny(strings.TrimLeft(rest, " "), ":=") == 0
		kind, _ := measureOf(unit)
		isUnit := kind != unit || strings.ContainsAny(unit, "/%") || multiplier(unit) != 0
		if isName || !isUnit {
			unit, rest = "", s[len(prefix):]
		}
	}
	if multiplier(unit) != 0 {
		prefix, unit = unit, ""
	}
	q.unit, q.scale = unit, cmp.Or(multiplier(prefix), 1)
	return rest
}

// in gives the value in the form's unit, and fixes what the form leaves open.
func (q quantity) in(form *state.MetricForm) (float64, error) {
	if q.digits == "" {
		return math.NaN(), nil
	}
	value, err := parseDigits(q.digits, form)
	if err != nil {
		return 0, err
	}
	value = value*q.scale + q.offset
	if form.Kind == "" {
		form.Unit = cmp.Or(form.Unit, q.unit)
		form.Kind, form.Scale = quantity{unit: form.Unit, noun: q.noun, outOf: q.outOf}.kind()
	}
	kind, scale := q.kind()
	switch {
	case value == 0 && q.unit == "" && q.noun == "": // tools such as du print no unit after a zero
		return 0, nil
	case kind != form.Kind:
		return 0, fact.Error("{1} cannot be compared with the base's value, which {2}; print it in one form",
			fact.Quoted(text.Line(q.text+q.outOf+" "+q.noun, 40)), describeUnit(*form))
	case scale == form.Scale:
		return value, nil
	}
	// Fifteen digits undo the error of the conversion, so that 1.1s equals 1100ms.
	return strconv.ParseFloat(strconv.FormatFloat(value*scale/form.Scale, 'g', 15, 64), 64)
}

// kind gives what the quantity measures or counts, and the size of its unit. Three letters of a noun tell
// "errors" from "warnings", and not from "error".
func (q quantity) kind() (state.Fingerprint, float64) {
	kind, scale := measureOf(q.unit)
	noun := []rune(strings.ToLower(q.noun))
	return state.FingerprintOf(kind + " " + string(noun[:min(3, len(noun))]) + q.outOf), scale
}

func describeUnit(form state.MetricForm) *fact.Fact {
	if form.Unit != "" {
		return fact.Of("is in {1}", text.Line(form.Unit, 20))
	}
	if plain, _ := (quantity{}).kind(); form.Kind == plain {
		return fact.Of("has no unit")
	}
	return fact.Of("counts something else")
}

// parseDigits reads 1,234.5 and 1.234,5 alike. A lone 1,234 is thousands, unless the form has
// seen a decimal comma; a number that contradicts the form shows that an earlier guess may be wrong.
func parseDigits(printed string, form *state.MetricForm) (float64, error) {
	digits := plainDigits.Replace(printed)
	whole, _, hasPoint := strings.Cut(strings.TrimLeft(digits, "+-"), ".")
	commas := strings.Count(digits, ",")
	commasGroup := commas == strings.Count(whole, ",") && groupedBy().MatchString(whole)
	var comma state.Comma
	switch {
	case commasGroup && (hasPoint || commas > 1 || form.Comma != state.DecimalComma):
		comma, digits = state.ThousandsComma, strings.ReplaceAll(digits, ",", "")
	case commas == 1 && (!hasPoint || groupedBy().MatchString(dotsAsCommas(digits))), strings.Count(digits, ".") > 1:
		comma, digits = state.DecimalComma, strings.NewReplacer(".", "", ",", ".").Replace(digits)
	case form.Comma == state.DecimalComma && hasPoint:
		comma = state.ThousandsComma // 1.234 beside 1,5 could be either
	}
	value, err := strconv.ParseFloat(digits, 64)
	if err != nil && !math.IsInf(value, 0) || comma != "" && form.Comma != "" && comma != form.Comma {
		return 0, fact.Error("the separators in {1} are ambiguous; print a plain number, for example with LC_ALL=C",
			fact.Quoted(text.Line(printed, 40)))
	}
	form.Comma = cmp.Or(form.Comma, comma)
	return value, nil
}
