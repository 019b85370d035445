package redact

import (
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/autosure/autosure/state/text"
)

const (
	// minValue is the length below which removing a value everywhere would damage more text than it protects.
	minValue = 6
	// distinctLength is the length from which a variable's value is unlikely to occur by chance.
	distinctLength = 16
)

// Value is something in a private file that must not be repeated elsewhere.
type Value struct {
	Text string
	// Certain is false for a value that could be ordinary, such as a default password that the project documents.
	Certain bool
}

// setting is a value with the name that it is given, which may be empty.
type setting struct{ name, value string }

var (
	// settingLine matches dotenv, INI, TOML, properties, .npmrc and flat YAML, also when commented out.
	settingLine = text.LazyRegexp(
		`(?m)^[ \t#;-]*(?:export[ \t]+)?["']?([\w.@/-]+(?::[\w.@/:-]+)?)["']?[ \t]*(?:=|:[ \t])[ \t]*` +
			`("(?:[^"\\]|\\.)*"|'[^']*'|.*)`)
	// namedLiteral matches a string that follows a name in code, or the text of an XML element.
	namedLiteral = text.LazyRegexp(`([\w.-]+)["'\]]*[ \t]*(?:=>|:=|[=:,])[ \t]*("(?:[^"\\\n]|\\.)*"|'[^'\n]*')|` +
		`<([\w.-]+)>([^<\n]+)</`)
	lineComment = text.LazyRegexp(`[ \t]+[#;].*`)
	// wordWithNumber matches the stuff of typed passwords, such as hunter22.
	wordWithNumber = text.LazyRegexp(`[A-Za-z]{4}[!@#$%&*]?\d{2}|\d{2}[A-Za-z]{4}`)
)

// IsPrivateFile reports whether a file's name alone says that it holds credentials.
func IsPrivateFile(name string) bool {
	base := path.Base(name)
	return isDotenv(base) || slices.Contains([]string{".npmrc", ".netrc", ".pem", ".key"}, path.Ext(base))
}

func isDotenv(base string) bool {
	return strings.HasPrefix(base, ".env") || strings.HasSuffix(base, ".env") || base == ".dev.vars"
}

// isSettingsFile reports whether a file's unquoted values are literals, as they are not in code.
func isSettingsFile(base string) bool {
	extension := path.Ext(strings.TrimSuffix(strings.TrimPrefix(base, "."), ".local"))
	return IsPrivateFile(base) || slices.Contains([]string{
		"", ".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".cnf", ".conf", ".properties", ".tfvars", ".txt", ".sh",
	}, extension)
}

// ValuesIn picks the values to keep secret from the text of a private file. It leaves out switches, small numbers,
// paths, plain addresses, and words that no name calls a secret.
func ValuesIn(name, content string) []Value {
	base := strings.ToLower(path.Base(name))
	content = strings.ReplaceAll(content, "\r\n", "\n")
	settings := literalsIn(content)
	if isSettingsFile(base) {
		settings = slices.Concat(settings, linesIn(content), documentsIn(base, content), foundIn(base, content))
	}

	// A word that is also a user's name or part of a variable's name, as "postgres" often is, hides nothing.
	ordinary := map[string]bool{}
	for _, s := range settings {
		for _, word := range strings.FieldsFunc(strings.ToLower(s.name), func(r rune) bool {
			return r < 'a' || r > 'z'
		}) {
			ordinary[word] = true
		}
		if s.name != "" && !isSecretName(s.name) && isWords(s.value) {
			ordinary[strings.ToLower(s.value)] = true
		}
	}

	var values []Value
	for _, s := range settings {
		for _, part := range s.parts() {
			named := isSecretName(part.name)
			if named && ordinary[strings.ToLower(part.value)] || !part.isPrivate(named, isDotenv(base)) {
				continue
			}
			values = append(values, Value{Text: part.value, Certain: named && looksGenerated(part.value)})
		}
	}
	return values
}

func literalsIn(content string) []setting {
	var settings []setting
	for _, m := range namedLiteral().FindAllStringSubmatch(content, -1) {
		settings = append(settings, setting{m[1] + m[3], unquote(m[2]) + m[4]})
	}
	return settings
}

func linesIn(content string) []setting {
	var settings []setting
	for _, m := range settingLine().FindAllStringSubmatch(content, -1) {
		value := unquote(m[2])
		if value == m[2] {
			value = lineComment().ReplaceAllString(value, "")
		} else {
			settings = append(settings, setting{m[1], m[2][1 : len(m[2])-1]}) // not every reader undoes escapes
		}
		settings = append(settings, setting{m[1], value})
	}
	return settings
}

func unquote(s string) string {
	if len(s) < 2 || s[0] != s[len(s)-1] || s[0] != '"' && s[0] != '\'' {
		return s
	}
	if plain, err := strconv.Unquote(s); err == nil {
		return plain
	}
	return s[1 : len(s)-1]
}

// documentsIn reads JSON and YAML, as far as they are well formed.
func documentsIn(base, content string) []setting {
	if !slices.Contains([]string{".json", ".yaml", ".yml"}, path.Ext(base)) {
		return nil
	}
	var settings []setting
	var walk func(name string, node *yaml.Node)
	walk = func(name string, node *yaml.Node) {
		if node.Kind == yaml.ScalarNode {
			settings = append(settings, setting{name, node.Value})
		}
		for i, child := range node.Content {
			if node.Kind != yaml.MappingNode {
				walk(name, child)
			} else if i%2 == 1 {
				walk(node.Content[i-1].Value, child)
			}
		}
	}
	for decoder := yaml.NewDecoder(strings.NewReader(content)); ; {
		var document yaml.Node
		if decoder.Decode(&document) != nil {
			return settings
		}
		walk("", &document)
	}
}

// foundIn gives what the rules find in a file, and the whole of a file that is one word.
func foundIn(base, content string) []setting {
	var settings []setting
	hasCertificate := strings.Contains(content, "CERTIFICATE-----")
	for _, found := range scan(content) {
		value := content[found.start:found.end]
		switch found.rule {
		case CopiedRule:
		case randomRule:
			if !hasCertificate {
				settings = append(settings, setting{"", value})
			}
		default:
			settings = append(settings, setting{"secret", value})
		}
	}
	word := strings.TrimSpace(content)
	if !strings.ContainsAny(strings.TrimRight(word, "="), " \t\n={") {
		settings = append(settings, setting{strings.TrimSuffix(base, ".txt"), word})
	}
	return settings
}

// parts splits a value into what can turn up separately: its lines, or the credentials in an address.
func (s setting) parts() []setting {
	if strings.Contains(s.value, "-----BEGIN") && !strings.Contains(s.value, "PRIVATE KEY") {
		return nil // a certificate or a public key
	}
	var parts []setting
	for line := range strings.Lines(strings.ReplaceAll(s.value, `\n`, "\n")) {
		line = strings.TrimSpace(line)
		address, err := url.Parse(line)
		switch {
		case strings.HasPrefix(line, "-----"):
		case err != nil || address.Host == "":
			parts = append(parts, setting{s.name, line})
		default:
			password, _ := address.User.Password()
			parts = append(parts, setting{"password", password}, setting{"", address.User.Username()})
			for segment := range strings.SplitSeq(address.Path, "/") {
				if len(segment) >= distinctLength && looksGenerated(segment) {
					parts = append(parts, setting{"", segment})
				}
			}
			for name, values := range address.Query() {
				parts = append(parts, setting{name, values[0]})
			}
		}
	}
	return parts
}

// isPrivate decides on one value. A dotenv file holds little but what is private, so its values need less to count.
func (s setting) isPrivate(named, dotenv bool) bool {
	v := s.value
	switch {
	case len(v) < minValue || isSetting(v) || isReference(v) || isPath(v) || hasDigestLabel(v):
		return false
	case only(v, "0123456789"):
		return named || dotenv && len(v) >= distinctLength
	case only(v, "0123456789.,:^~<>=*x -"): // a version, a date or a host's address
		return false
	case named:
		return true
	case dotenv:
		return looksGenerated(v) || len(v) >= distinctLength || len(v) >= 8 && wordWithNumber().MatchString(v)
	}
	return looksGenerated(v) && !strings.Contains(v, " ")
}

var reference = text.LazyRegexp(`^(?:\$\{.*\}|\$\(.*\)|\$[A-Z_]+|\{\{.*\}\}|<.*>|%.*%|[*xX.]+)$`)

// isReference reports whether the whole of a value only stands for another.
func isReference(v string) bool { return reference().MatchString(v) }

var digestLabel = text.LazyRegexp(`^(?i:sha\d+[-:=]|h1:|md5[-:])`)

func hasDigestLabel(v string) bool { return digestLabel().MatchString(v) }
