package pattern

import "strings"

// outcome tells a caller that tries longer matches for a star whether that can still help.
type outcome int

const (
	matched outcome = iota
	failed
	failedInName // only a star that crosses folders can help
	exhausted    // the text ran out, so no longer match can help
)

// glob matches bytes as git does. Stars and classes stop at a slash; two stars between slashes do not.
func glob(pattern string, p int, text string) outcome {
	for ; p < len(pattern); p, text = p+1, text[1:] {
		if pattern[p] == '*' {
			return star(pattern, p, text)
		}
		if text == "" {
			return exhausted
		}
		ok := false
		switch pattern[p] {
		case '?':
			ok = text[0] != '/'
		case '[':
			p, ok = class(pattern, p+1, text[0])
		case '\\':
			p++
			ok = p < len(pattern) && pattern[p] == text[0]
		default:
			ok = pattern[p] == text[0]
		}
		if !ok {
			return failed
		}
	}
	if text != "" {
		return failed
	}
	return matched
}

func star(pattern string, start int, text string) outcome {
	rest := strings.TrimLeft(pattern[start:], "*")
	next := len(pattern) - len(rest)
	crosses := next-start > 1 && (start == 0 || pattern[start-1] == '/') &&
		(rest == "" || rest[0] == '/' || strings.HasPrefix(rest, `\/`))
	if crosses && strings.HasPrefix(rest, "/") && glob(pattern, next+1, text) == matched {
		return matched
	}
	for ; ; text = text[1:] {
		result := glob(pattern, next, text)
		switch {
		case result == matched || result == exhausted || result == failedInName && !crosses:
			return result
		case text == "":
			return exhausted
		case text[0] == '/' && !crosses:
			return failedInName
		}
	}
}

// class matches c against the bracket expression whose body starts at p, and gives the position of its end.
func class(pattern string, p int, c byte) (end int, ok bool) {
	negated := p < len(pattern) && (pattern[p] == '!' || pattern[p] == '^')
	if negated {
		p++
	}
	var previous byte // the start of a range, if one may follow
	for first := p; p < len(pattern); p++ {
		if pattern[p] == ']' && p > first {
			return p, ok != negated && c != '/'
		}
		name, _, closed := strings.Cut(pattern[p:], "]")
		if closed && len(name) > 2 && strings.HasPrefix(name, "[:") && strings.HasSuffix(name, ":") {
			ranges := namedClass(name[2 : len(name)-1])
			if ranges == "" {
				return p, false
			}
			for ; ranges != ""; ranges = ranges[2:] {
				ok = ok || ranges[0] <= c && c <= ranges[1]
			}
			p, previous = p+len(name), 0
			continue
		}
		ranged := pattern[p] == '-' && previous != 0 && p+1 < len(pattern) && pattern[p+1] != ']'
		if ranged {
			p++
		}
		if pattern[p] == '\\' && p+1 < len(pattern) {
			p++
		}
		if ranged {
			ok, previous = ok || previous <= c && c <= pattern[p], 0
		} else {
			ok, previous = ok || c == pattern[p], pattern[p]
		}
	}
	return p, false
}

// namedClass gives a POSIX class as pairs of first and last bytes.
func namedClass(name string) string {
	return map[string]string{
		"alnum": "09AZaz", "alpha": "AZaz", "blank": "  \t\t", "cntrl": "\x00\x1f\x7f\x7f", "digit": "09",
		"graph": "!~", "lower": "az", "print": " ~", "punct": "!/:@[`{~", "space": "  \t\n\r\r",
		"upper": "AZ", "xdigit": "09AFaf",
	}[name]
}
