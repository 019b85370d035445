package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"

	"github.com/autosure/autosure/state/text"
)

// Only the rule file of gitleaks is used. Its detector compiles every rule at once and honours
// inline exemptions; neither suits text that an agent wrote and that is scanned on every commit.

const (
	genericRule = "generic-api-key"
	// namePrefix opens the rules for assignments. It adds nothing to what they find and most of their cost.
	namePrefix = `[\w.-]{0,50}?`
	// nameReach is how far before a token the name that it is assigned to may start.
	nameReach = 80
)

type knownRule struct {
	ID, Regex, Path string
	SecretGroup     int
	Entropy         float64
	Keywords        []string
	Allowlists      []allowlist

	pattern func() *regexp.Regexp
}

type allowlist struct {
	RegexTarget               string
	Paths, Regexes, Stopwords []string

	pattern func() *regexp.Regexp
}

type ruleFile struct {
	Allowlist allowlist
	Rules     []knownRule

	index keywords
}

var knownRules = sync.OnceValue(func() *ruleFile {
	var file ruleFile
	if err := toml.Unmarshal([]byte(gitleaks.DefaultConfig), &file); err != nil {
		panic("the embedded gitleaks rules do not parse: " + err.Error())
	}
	file.Allowlist.prepare()
	for i := range file.Rules {
		rule := &file.Rules[i]
		// Rules for one kind of file need a path, and those for curl span more than a token: placed.go covers them.
		if rule.Path != "" || strings.HasPrefix(rule.ID, "curl-") {
			continue
		}
		// Slack's numbers have outgrown the 13 digits that the rules allow.
		rule.pattern = text.LazyRegexp(
			strings.NewReplacer(namePrefix, "", "[0-9]{10,13}", "[0-9]{10,}").Replace(rule.Regex))
		for j := range rule.Allowlists {
			rule.Allowlists[j].prepare()
		}
		for _, word := range rule.Keywords {
			file.index.add(word, i)
		}
	}
	return &file
})

func (a *allowlist) prepare() {
	a.pattern = text.LazyRegexp("(?:" + strings.Join(a.Regexes, ")|(?:") + ")")
}

// allows reports whether a match is a known false alarm. Exemptions by path or by the rest of the
// line are not honoured: whoever writes the line could claim them.
func (a *allowlist) allows(secret, match string) bool {
	if len(a.Paths) > 0 || a.RegexTarget == "line" {
		return false
	}
	// A long generated token can hold a short stop word by chance.
	lower, generated := strings.ToLower(secret), len(secret) >= 20 && looksGenerated(secret)
	if slices.ContainsFunc(a.Stopwords, func(w string) bool {
		return (len(w) > 5 || !generated) && strings.Contains(lower, w)
	}) {
		return true
	}
	if a.RegexTarget != "match" {
		match = secret
	}
	return len(a.Regexes) > 0 && a.pattern().MatchString(match)
}

// knownSecrets applies gitleaks' rules around every stretch of s that could be a token.
func knownSecrets(s string) []span {
	var spans []span
	var tried []int
	for start, end := nextToken(s, 0); start < len(s); start, end = nextToken(s, end) {
		// Some tokens have a colon, bar or at sign inside.
		for end < len(s) && (isToken(s[end]) || strings.IndexByte(":|%@", s[end]) >= 0) {
			end++
		}
		from, file := max(0, start-nameReach), knownRules()
		// An escaped line break or tab would otherwise hide the start of the token after it.
		window := strings.ReplaceAll(strings.ReplaceAll(s[from:end], `\n`, " \n"), `\t`, "  ")
		tried = tried[:0]
		file.index.each(window, func(rule, _ int) {
			if slices.Contains(tried, rule) {
				return
			}
			tried = append(tried, rule)
			for _, sp := range file.apply(&file.Rules[rule], window) {
				if from+sp.end > start {
					spans = append(spans, span{from + sp.start, from + sp.end, sp.rule})
				}
			}
		})
	}
	return spans
}

// nextToken finds the next stretch of token characters that has a digit or several capitals and is
// long enough to be a key.
func nextToken(s string, from int) (start, end int) {
	for start = from; start < len(s); start = end + 1 {
		digits, capitals := 0, 0
		for end = start; end < len(s) && isToken(s[end]); end++ {
			if isDigit(s[end]) {
				digits++
			} else if 'A' <= s[end] && s[end] <= 'Z' {
				capitals++
			}
		}
		n := end - start
		if n >= 10 && digits > 0 || n >= 16 && capitals > 3 || n >= 32 && !strings.ContainsAny(s[start:end], "/.") {
			return start, end
		}
	}
	return len(s), len(s)
}

func (f *ruleFile) apply(rule *knownRule, window string) []span {
	if rule.ID == genericRule && !looksGenerated(window) {
		return nil
	}
	var spans []span
	for _, m := range rule.pattern().FindAllStringSubmatchIndex(window, -1) {
		start, end := secretGroup(m, rule.SecretGroup)
		if strings.HasPrefix(rule.ID, "jwt-") || strings.HasSuffix(rule.ID, "-webhook") {
			start, end = m[0], m[1] // their groups are not the secret
		}
		name := m[0]
		for name > 0 && (isWord(window[name-1]) || window[name-1] == '-' || window[name-1] == '.') {
			name--
		}
		secret := strings.TrimRight(window[start:end], `\`)
		if f.isSecret(rule, secret, window[name:start], window[name:m[1]]) {
			spans = append(spans, span{start, start + len(secret), rule.ID})
		}
	}
	return spans
}

// secretGroup gives the wanted group of a match, else the first that took part, else the whole.
func secretGroup(m []int, wanted int) (start, end int) {
	for g := max(wanted, 1); 2*g < len(m); g++ {
		if m[2*g+1] > m[2*g] {
			return m[2*g], m[2*g+1]
		}
	}
	return m[0], m[1]
}

func (f *ruleFile) isSecret(rule *knownRule, secret, name, match string) bool {
	if entropy(secret) <= rule.Entropy || rule.ID == genericRule && !looksGenerated(secret) {
		return false
	}
	if isIdentifier(secret) {
		// A hash after a word such as "auth" or a vendor's name is usually just a hash.
		name = strings.ToLower(name)
		named := strings.Contains(name, "key") || strings.Contains(name, "token") || strings.Contains(name, "secret")
		if rule.ID == genericRule || !named {
			return false
		}
	}
	return !f.Allowlist.allows(secret, match) &&
		!slices.ContainsFunc(rule.Allowlists, func(a allowlist) bool { return a.allows(secret, match) })
}
