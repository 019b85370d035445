// Package roman writes Roman numerals.
package roman

import "strings"

var symbols = []struct {
	value int
	text  string
}{
	{1000, "M"}, {500, "D"}, {100, "C"}, {50, "L"}, {10, "X"}, {5, "V"}, {1, "I"},
}

// Format writes a number from 1 to 3999.
func Format(n int) string {
	var numeral strings.Builder
	for _, symbol := range symbols {
		for ; n >= symbol.value; n -= symbol.value {
			numeral.WriteString(symbol.text)
		}
	}
	return numeral.String()
}
