package numbers

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/text"
)

const (
	thousandsComma = "thousands"
	decimalComma   = "decimal"
)

var (
	missingValue = text.LazyRegexp(`^[-+]?(?i:nan|inf(?:inity)?|null|none|n/a)\b`)
	// longTime is 1m2.5s as Go and the shell's time print it, or a clock's 1:02.5.
	longTime    = text.LazyRegexp(`^(?:(?:(\d+)h ?)?(\d+)m(?:in)? ?(\d+(?:[.,]\d+)?)s|(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)|(\d+)h ?(\d+)m(?:in)?())\b`)
	plainNumber = text.LazyRegexp(`^[-+−]?(?:\d+(?:[.,_'’\x{a0}\x{202f}\x{2009}]\d+)*|\.\d+)(?:[eE][-+−]?\d+)?`)
	// unitAfter also takes a multiplier that is followed by a rate, as in 1.2k req/s.
	unitAfter   = text.LazyRegexp(`^(?:([kKMG]) )?( *)(%|/?\pL+(?:/\pL+)?)`)
	spacedGroup = text.LazyRegexp(`^ \d{3}(?:$|\D)`)
	groupedBy   = text.LazyRegexp(`^[1-9]\d{0,2}(?:(?:,\d{3})+|(?:,\d\d)+,\d{3})$`)
)

// quantity is a number as it was printed. What a comma means is only settled against a form.
type quantity struct {
	text   string
	digits string  // the number without its unit
	scale  float64 // from a suffix such as k
	offset float64 // the hours and minutes of a long time, in seconds
	unit   string
	word   bool // NaN, null and the like
	spaced bool // more digits follow after a space
}

// cutQuantity reads the number that s starts with. Dates, versions and hashes are not numbers.
func cutQuantity(s string) (q quantity, rest string, ok bool) {
	if word := missingValue().FindString(s); word != "" {
		return quantity{text: word, word: true}, s[len(word):], true
	}
	if m := longTime().FindStringSubmatch(s); m != nil {
		hours, _ := strconv.ParseFloat(cmp.Or(m[1], m[4], m[7], "0"), 64)
		minutes, _ := strconv.ParseFloat(cmp.Or(m[2], m[5], m[8]), 64)
		seconds := strings.Replace(cmp.Or(m[3], m[6], "0"), ",", ".", 1)
		return quantity{text: m[0], digits: seconds, scale: 1, offset: 3600*hours + 60*minutes, unit: "s"}, s[len(m[0]):], true
	}
	q = quantity{digits: plainNumber().FindString(s), scale: 1}
	if q.digits == "" || strings.Count(q.digits, ".") > 1 && !groupedBy().MatchString(dotsAsCommas(q.digits)) {
		return q, s, false
	}
	rest = q.cutUnit(s[len(q.digits):])
	if after := strings.TrimPrefix(rest, "-"); after != "" && '0' <= after[0] && after[0] <= '9' {
		return q, s, false
	}
	q.text = s[:len(s)-len(rest)]
	q.spaced = q.text == q.digits && len(q.digits) <= 3 && !strings.Contains(q.digits, ".") && spacedGroup().MatchString(rest)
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
		if kind, _ := measureOf(unit); isName || kind == unit && !strings.ContainsAny(unit, "/%") && multiplier(unit) == 0 {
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
	if q.word {
		return math.NaN(), nil
	}
	if q.spaced {
		return 0, fmt.Errorf("%q is followed by a space and three digits, which may belong to it; print it without spaces", q.text)
	}
	value, err := parseDigits(q.digits, form)
	if err != nil {
		return 0, err
	}
	value = value*q.scale + q.offset
	form.Unit = cmp.Or(form.Unit, q.unit)
	if q.unit == form.Unit || value == 0 {
		return value, nil
	}
	kind, size := measureOf(q.unit)
	wantedKind, wantedSize := measureOf(form.Unit)
	if kind != wantedKind {
		return 0, fmt.Errorf("%q cannot be compared with earlier values in %s; print it in one unit", text.Line(q.text, 40), text.Line(form.Unit, 20))
	}
	// Fifteen digits undo the error of the conversion, so that 1.1s equals 1100ms.
	return strconv.ParseFloat(strconv.FormatFloat(value*size/wantedSize, 'g', 15, 64), 64)
}

// parseDigits reads 1,234.5 and 1.234,5 alike. A lone 1,234 is thousands, unless the form has
// seen a decimal comma; a number that contradicts the form shows that an earlier guess may be wrong.
func parseDigits(printed string, form *state.MetricForm) (float64, error) {
	digits := strings.NewReplacer("−", "-", "_", "", "'", "", "’", "", "\u00a0", "", "\u202f", "", "\u2009", "").Replace(printed)
	whole, _, hasPoint := strings.Cut(strings.TrimLeft(digits, "+-"), ".")
	commas, comma := strings.Count(digits, ","), ""
	switch {
	case groupedBy().MatchString(whole) && commas == strings.Count(whole, ",") && (hasPoint || commas > 1 || form.Comma != decimalComma):
		comma, digits = thousandsComma, strings.ReplaceAll(digits, ",", "")
	case commas == 1 && (!hasPoint || groupedBy().MatchString(dotsAsCommas(digits))) || strings.Count(digits, ".") > 1:
		comma, digits = decimalComma, strings.NewReplacer(".", "", ",", ".").Replace(digits)
	case form.Comma == decimalComma && hasPoint:
		comma = thousandsComma // 1.234 beside 1,5 could be either
	}
	value, err := strconv.ParseFloat(digits, 64)
	if err != nil && !math.IsInf(value, 0) || comma != "" && form.Comma != "" && comma != form.Comma {
		return 0, fmt.Errorf("the separators in %q are ambiguous; print a plain number, for example with LC_ALL=C", text.Line(printed, 40))
	}
	form.Comma = cmp.Or(form.Comma, comma)
	return value, nil
}
