package pattern

import "strings"

// Conversion says what git may do to a file's bytes. It errs towards more: whoever
// sees a conversion asks git, which knows about precedence and unset attributes.
type Conversion uint8

// The conversions that attributes can turn on.
const (
	ToLF     Conversion = 1 << iota // CRLF may become LF on the way in
	ToCRLF                          // LF may become CRLF on the way out
	Filtered                        // anything may happen, both ways
	LFS                             // and the filter is Git LFS
)

type attribute struct {
	pattern
	everything bool
	conversion Conversion
}

// Attributes holds the lines of one attributes file that may convert content.
type Attributes struct {
	lines []attribute
	fold  bool
}

// NewAttributes reads an attributes file. With fold, letter case does not count.
func NewAttributes(text string, fold bool) Attributes {
	a := Attributes{fold: fold}
	for _, line := range lines(text) {
		fields := strings.Fields(line)
		if len(fields) < 2 || fields[0][0] == '#' {
			continue
		}
		// A macro or a quoted pattern is not worth following: it counts for every path.
		everything := fields[0][0] == '"' || strings.HasPrefix(fields[0], "[attr]")
		rule := attribute{pattern: parse(lower(fields[0], fold)), everything: everything}
		for _, field := range fields[1:] {
			rule.conversion |= conversionOf(field)
		}
		if rule.everything {
			rule.conversion &^= LFS
		}
		if rule.conversion != 0 {
			a.lines = append(a.lines, rule)
		}
	}
	return a
}

func conversionOf(field string) Conversion {
	name, _, _ := strings.Cut(field, "=")
	switch {
	case field == "filter=lfs":
		return Filtered | LFS
	case name == "filter" || name == "ident" || name == "working-tree-encoding":
		return Filtered
	case field == "eol=crlf":
		return ToLF | ToCRLF
	case name == "text" || name == "eol" || name == "crlf":
		return ToLF
	}
	return 0
}

// Of gives the conversions for a path relative to the file's folder.
func (a Attributes) Of(path string) (c Conversion) {
	for _, line := range a.lines {
		if line.everything || line.matches(lower(path, a.fold), false) {
			c |= line.conversion
		}
	}
	return c
}
