package stats

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
)

// Format writes a value of the metric with its unit, and with no more digits than the noise supports.
func Format(value float64, m state.Metric) string { return withUnit(rounded(value, m.Sigma()), m.Unit) }

func withUnit(number, unit string) string {
	if unit == "" || unit == "%" {
		return number + unit
	}
	return number + " " + unit
}

// label is a number's name for a line that also shows its unit.
func label(name, unit string) string { return strings.TrimSuffix(name, "."+unit) }

// Relative gives a change as a share of where it started, with its margin, such as "−12% ±3".
// A change from zero is given in the number's unit.
func Relative(c state.Change) string {
	size, width, unit := c.To-c.From, c.Margin, c.Unit
	if c.From != 0 {
		size, width, unit = 100*size/math.Abs(c.From), 100*width/math.Abs(c.From), "%"
	}
	sign := "+"
	if size < 0 {
		sign = "−"
	}
	size = math.Abs(size)
	switch {
	case width > 0:
		// One digit of the margin is all that is known, but a leading 1 says too little.
		decimals := decimalsFor(width/2, 1)
		number := strconv.FormatFloat(size, 'f', decimals, 64)
		if trimZeros(number) == "0" {
			sign = ""
		}
		return sign + withUnit(number, unit) + " ±" + strconv.FormatFloat(width, 'f', decimals, 64)
	case size == 0:
		return withUnit("0", unit)
	}
	return sign + withUnit(trimZeros(strconv.FormatFloat(size, 'f', decimalsFor(size, 2), 64)), unit)
}

// DescribeChange gives a line such as "ms 293 → 258, −12% ±3".
func DescribeChange(c state.Change) string {
	from, to := withUnit(rounded(c.From, c.Margin), c.Unit), withUnit(rounded(c.To, c.Margin), c.Unit)
	return strings.TrimSpace(fmt.Sprintf("%s %s → %s, %s", label(c.Name, c.Unit), from, to, Relative(c)))
}

// DescribeValue gives where a change ends, such as "ms 258 ±9".
func DescribeValue(c state.Change) string {
	line := label(c.Name, c.Unit) + " " + withUnit(rounded(c.To, c.Margin), c.Unit)
	if c.Margin > 0 {
		line += " ±" + rounded(c.Margin, c.Margin)
	}
	return line
}

// DescribeChanges gives the first few changes in one line, and counts the rest.
func DescribeChanges(changes []state.Change) *fact.Fact {
	const most = 5
	var parts []string
	for _, change := range changes[:min(most, len(changes))] {
		parts = append(parts, DescribeChange(change))
	}
	first := fact.Text(strings.Join(parts, "; "))
	if len(changes) > most {
		return fact.Of("{1}; and {2} more", first, len(changes)-most)
	}
	return first
}

// DescribeGain gives the line that reports a run's result.
func DescribeGain(g state.Gain, m state.Metric) *fact.Fact {
	line := fact.Text(fmt.Sprintf("%s %s → %s", label(m.Name, m.Unit), Format(g.Base, m), Format(g.Result, m)))
	if percent, ok := g.Percent(); ok && percent >= 0 {
		line = fact.Of("{1}, {2}% better", line, Share(percent))
	} else if ok {
		line = fact.Of("{1}, {2}% worse", line, Share(-percent))
	}
	if g.Low == g.High {
		return fact.Of("{1} (measured afresh; deterministic)", line)
	}
	line = fact.Of("{1} (measured afresh; gain {2}, 95% interval {3} to {4})",
		line, Format(g.Gain, m), rounded(g.Low, m.Sigma()), rounded(g.High, m.Sigma()))
	if !g.Confirmed() {
		return fact.Of("{1}; this measurement does not confirm a gain", line)
	}
	return line
}

// Share writes a percentage that is not negative with one decimal, or with as many as show two digits of it.
func Share(percent float64) string {
	if percent == 0 || percent >= 1 {
		return strconv.FormatFloat(percent, 'f', 1, 64)
	}
	return trimZeros(strconv.FormatFloat(percent, 'f', decimalsFor(percent, 2), 64))
}

// mostDigits hides the error of binary fractions.
const mostDigits = 12

// rounded keeps the digits of value down to the second digit of its uncertainty, or all without any.
func rounded(value, uncertainty float64) string {
	size := math.Abs(value)
	if size >= 1e15 || size > 0 && size < 1e-6 {
		return strconv.FormatFloat(value, 'g', 6, 64)
	}
	if uncertainty == 0 {
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', mostDigits, 64), 64)
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return strconv.FormatFloat(value, 'f', decimalsFor(uncertainty, 2), 64)
}

// decimalsFor gives the decimal places that show so many leading digits of a positive size.
func decimalsFor(size float64, digits int) int {
	return min(mostDigits, max(0, digits-1-int(math.Floor(math.Log10(size)))))
}

func trimZeros(number string) string {
	if !strings.Contains(number, ".") {
		return number
	}
	return strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
}
