package protect

import (
	"regexp"
	"slices"
	"strings"

	"github.com/autosure/autosure/state/text"
)

var settingLine = text.LazyRegexp(`^[\w"'. -]+[=:]`)

// setting is a section's heading or one of its keys, in a TOML or INI file.
type setting struct {
	section string
	// flat is "section." for a heading, and otherwise "section.key=value" without its layout.
	flat string
	// source is its lines, with the comments and blank lines that follow them.
	source string
}

func (s setting) heading() bool { return s.flat == s.section }

// settings splits a TOML or INI file. The first entry stands for the heading of what comes before any section.
func settings(document string) []setting {
	entries := []setting{{}}
	bare := strings.NewReplacer(" ", "", "\t", "", `"`, "", "'", "")
	for source := range strings.Lines(document) {
		source = strings.TrimSuffix(source, "\n") + "\n"
		last := &entries[len(entries)-1]
		switch line := strings.TrimSpace(source); {
		case line == "" || line[0] == '#' || line[0] == ';':
			last.source += source
		case last.open():
			last.flat += line
			last.source += source
		case line[0] == '[':
			name, _, _ := strings.Cut(bare.Replace(line), "]")
			section := strings.TrimLeft(name, "[") + "."
			entries = append(entries, setting{section, section, source})
		case settingLine().MatchString(line):
			key, value, _ := strings.Cut(line, "=")
			entries = append(entries,
				setting{last.section, last.section + bare.Replace(key) + "=" + strings.TrimSpace(value), source})
		default:
			last.flat += line
			last.source += source
		}
	}
	return entries
}

// open reports whether the value is an array or a long string that goes on in the next line.
func (s setting) open() bool {
	_, value, _ := strings.Cut(s.flat, "=")
	if strings.HasPrefix(value, `"""`) {
		return strings.Count(value, `"""`) == 1
	}
	return strings.HasPrefix(value, "[") && strings.Count(value, "[") > strings.Count(value, "]")
}

// graftSettings treats the settings whose flat form matches as the checks' part.
func graftSettings(steers *regexp.Regexp) grafter {
	steering := func(document string) []setting {
		return slices.DeleteFunc(settings(document), func(s setting) bool { return !steers.MatchString(s.flat) })
	}
	return func(code, checks string) (string, bool) {
		wanted := steering(checks)
		if slices.EqualFunc(wanted, steering(code), func(a, b setting) bool { return a.flat == b.flat }) {
			return code, false
		}
		var grafted strings.Builder
		for _, entry := range settings(code) {
			if steers.MatchString(entry.flat) {
				continue
			}
			grafted.WriteString(entry.source)
			if entry.heading() {
				wanted = slices.DeleteFunc(wanted, func(s setting) bool {
					if s.section == entry.section {
						grafted.WriteString(s.source)
					}
					return s.section == entry.section
				})
			}
		}
		section := ""
		for _, entry := range wanted {
			if !entry.heading() && entry.section != section {
				grafted.WriteString("[" + strings.TrimSuffix(entry.section, ".") + "]\n")
			}
			section = entry.section
			grafted.WriteString(entry.source)
		}
		return grafted.String(), true
	}
}
