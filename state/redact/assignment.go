package redact

import (
	"slices"
	"strings"
)

// The same words name secrets in commands and settings, and variables in code and prose. The form of
// the assignment and the look of the value tell them apart.

// name gives the whole name that ends in the keyword, and what joins it to the value.
func (p placed) name() (name, joint string) {
	start := len(p.before)
	for start > 0 && len(p.before)-start < nameReach && (isWord(p.before[start-1]) || p.before[start-1] == '-') {
		start--
	}
	if start > 0 && start < len(p.before) && p.before[start-1] == '\\' {
		start++ // the letter of an escape such as \n
	}
	end := 0
	for end < len(p.lead) && isLetter(p.lead[end]) {
		end++
	}
	return p.before[start:] + p.lead[:end], p.lead[end:]
}

func (p placed) quoted() bool {
	return strings.HasSuffix(p.lead, `"`) || strings.HasSuffix(p.lead, "'")
}

// isCode reports whether a bare value is an expression or a path rather than a literal.
func (p placed) isCode() bool {
	if strings.IndexByte("/~=-", p.value[0]) >= 0 && !looksGenerated(p.value) || strings.HasPrefix(p.value, "./") {
		return true
	}
	return !p.quoted() && (strings.HasPrefix(p.after, "(") || strings.Contains(p.value, "["))
}

func isVariable(name, joint string) bool {
	return name == strings.ToUpper(name) && strings.TrimRight(joint, `\"'`) == "="
}

func isPassword(p placed) bool {
	name, joint := p.name()
	lower := strings.ToLower(name)
	if p.isCode() || isSetting(p.value) {
		return false
	}
	if strings.HasSuffix(lower, "pass") || strings.HasSuffix(lower, "pwd") {
		// Alone, these are a test result and the working directory.
		short := strings.TrimSuffix(strings.TrimSuffix(lower, "pass"), "pwd")
		if short != "--" && (!strings.HasSuffix(short, "_") || !isVariable(name, joint)) ||
			only(p.value, "0123456789") {
			return false
		}
	}
	bare := strings.TrimRight(joint, `\"'`)
	switch {
	case strings.HasPrefix(name, "--"):
		return !strings.HasPrefix(name, "--no-") && !strings.HasPrefix(name, "--ask-") &&
			(bare != " " || p.quoted() || !isProse(p.value))
	case isVariable(name, joint):
		return true
	case bare == " " || bare == " is ":
		return len(p.value) >= 6 && hasDigit(p.value) && !only(p.value, "0123456789.-:") &&
			(bare != " " || looksGenerated(p.value)) && !isIdentifier(p.value)
	case p.quoted():
		return len(p.value) >= 4 && !strings.Contains(strings.ToLower(p.value), "password") &&
			!strings.Contains(p.value, " ") || hasDigit(p.value) && len(p.value) >= 6
	case bare == "=" && strings.ContainsAny(p.before[max(0, len(p.before)-1):], "?&;"):
		return true
	}
	return len(p.value) >= 6 && !isWords(strings.TrimRight(p.value, ":!?*}]"))
}

func isNamedToken(p placed) bool {
	name, joint := p.name()
	lower := strings.ToLower(name)
	if rest, ok := strings.CutSuffix(lower, "key"); ok && !namesSecretKey(rest) {
		return false
	}
	if p.isCode() || isSetting(p.value) || len(p.value) < 8 || strings.Contains(p.value, " ") {
		return false
	}
	bare := strings.TrimRight(joint, `\"'`)
	if isVariable(name, joint) || strings.HasPrefix(name, "--") {
		return notWords(p) && !strings.Contains(p.value, "=") || looksGenerated(p.value) ||
			bare == "=" && len(p.value) >= 16
	}
	if (bare == " " || bare == " is ") && isIdentifier(p.value) {
		return false
	}
	return len(p.value) >= 16 && hasDigit(p.value) && (isUUID(p.value) || looksGenerated(p.value))
}

// namesSecretKey reports whether the text before "key", in small letters, makes it a secret and not an index.
func namesSecretKey(before string) bool {
	return slices.ContainsFunc(
		[]string{"api", "access", "secret", "private", "auth", "app", "master", "signing", "encryption", "license"},
		func(kind string) bool { return strings.HasSuffix(strings.TrimRight(before, "_- "), kind) })
}

// isSetting reports whether a value switches something on or off, or names a type.
func isSetting(v string) bool {
	return slices.Contains(strings.Fields("0 1 true false yes no on off none null nil undefined string str required"),
		strings.ToLower(v))
}

// isProse reports whether the word after an option continues a sentence about that option.
func isProse(v string) bool {
	return v[0] >= 0x80 || slices.Contains(strings.Fields(
		"flag flags option options argument arg parameter switch value password and or to is in on for from with was "+
			"when if as so that the should must instead"),
		strings.ToLower(strings.TrimRight(v, ".:")))
}
