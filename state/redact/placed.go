package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/autosure/autosure/state/text"
)

// placedRule finds a secret by where it stands rather than by its shape.
type placedRule struct {
	id       string
	keywords []string
	pattern  func() *regexp.Regexp // anchored at the keyword; the first group that takes part is the secret
	accept   func(placed) bool     // nil accepts every match
}

// placed is a match with its surroundings.
type placed struct {
	before string // all text up to the keyword
	lead   string // from the keyword to the value
	value  string
	after  string
}

const (
	// value is a quoted string, also inside JSON, or a bare word.
	value = `(?:\\?"([^"\\\n]{1,200})\\?"|'([^'"\\\n]{1,200})'|([^\s"'\\\x60;&|<>,()，。；）]{1,400}))`
	// sameCommand reaches to a later argument of one command.
	sameCommand = `(?:[^\n;|&]|\\\n)*?[ \t]`
	// urlPart is the alphabet of a path segment or query value.
	urlPart = `[\w%.~+=:@-]`
	cookie  = `[\w.-]+=[^\s;'"\\\x60]*`
	// cookies is a list of them. Browsers send more than the standard allows, such as JSON.
	cookies = `(?:\\?["'])?((?:(?:` + cookie + `|[\w.-]+=\{[^\s;']*\}); *)*` + cookie + `)`
)

type placedRuleSet struct {
	rules []placedRule
	index keywords
}

var placedRules = sync.OnceValue(func() *placedRuleSet {
	rule := func(id, words, expr string, accept func(placed) bool) placedRule {
		return placedRule{id, strings.Fields(words), text.LazyRegexp(`^(?:` + expr + `)`), accept}
	}
	set := &placedRuleSet{rules: []placedRule{
		rule("private-key", "-----begin",
			`(-----BEGIN[ A-Z0-9_-]*PRIVATE KEY(?: BLOCK)?-----`+
				`(?:(?:\s|\\+[nr])+[+>-]?(?:[A-Za-z0-9+/=]{16,}|[\w-]+: [\w ,.-]+))+`+
				`(?:(?:[\sA-Za-z0-9+/=]|\\+[nr]){0,80}-----END[ A-Z0-9_-]*-----)?)`, nil),
		rule("address-password", "://", `://[^\s/:"'\\]*:([^\s/"'\\]+)@[\w\[]`, nil),
		rule("address-token", "://", `://([\w-]{20,})[@]`, generated),
		rule("address-query", "key= sig= signature= code= auth=", `(?i:key|sig|signature|code|auth)=(`+urlPart+`{16,})`,
			inQuery),
		rule("webhook-path", "hook", `(?i:hook)[\w.:-]*/((?:`+urlPart+`|/)+)`, inWebhook),
		rule("webhook-path", "hc-ping.com/ api.day.app/ ftqq.com/ /with/key/",
			`(?:hc-ping\.com|api\.day\.app|ftqq\.com|/with/key)/([\w-]{16,})`, nil),
		rule("webhook-path", "ntfy.sh/ /api/push/", `(?:ntfy\.sh|/api/push)/([\w-]{8,})`, generated),
		rule("webhook-path", "/bot", `/bot(\d{6,}:[\w-]{20,})`, nil),
		rule("authorization", "authorization",
			`(?i)authorization\\?["']?[:=] *\\?["']?(?:(?:bearer|basic|token|bot) +)?([\w.~+/=-]{8,})`, notWords),
		rule("authorization", "bearer", `(?i)bearer +([\w.~+/=-]{16,})`, generated),
		rule("cookie", "cookie", `(?i:cookie)(?:\\?["']?:)?(?:\s|\\n)*`+cookies, generated),
		rule("cookie", "-b", `-b +`+cookies, func(p placed) bool { return startsWord(p) && generated(p) }),
		rule("api-key", "sk-", `(sk-[\w-]{20,})`, func(p placed) bool { return startsWord(p) && generated(p) }),
		rule("command-password", "mysql mariadb", `(?:mysql|mariadb)\w*`+sameCommand+`-p`+value, startsWord),
		rule("command-password", "sshpass", `sshpass +-p *`+value, nil),
		rule("command-password", "login mongo",
			`(?:login|mongo(?:sh|dump|restore|export|import)?)(?:[ \t]`+sameCommand+`|[ \t])-p +`+value, isLogin),
		rule("command-password", "redis-cli", `redis-cli`+sameCommand+`-a +`+value, nil),
		rule("command-password", "zip", `zip(?:[ \t]`+sameCommand+`|[ \t])-P +`+value, isZip),
		rule("command-password", "openssl", `openssl`+sameCommand+`\\?["']?pass:`+value, nil),
		rule("command-password", "smbclient", `smbclient`+sameCommand+`-U *\\?["']?[^\s%]+%`+value, nil),
		rule("command-password", "curl",
			`curl`+sameCommand+`(?:-[a-zA-Z]*u|--user|--proxy-user)[ =]?\\?["']?[^\s:"']*:([^\s"'\\]+)`, nil),
		rule("password", "pass pwd", `(?i:pass(?:word|wd|phrase)?|pwd)`+assigned+value, isPassword),
		rule("password", "密码 口令 密钥 令牌", `(?:密码|口令|密钥|令牌)[ *]*(?:[:：=]|是|为)[ *\x60]*([!#-&*-+\--:=?-Z^_a-z~]{4,})`, nil),
		rule("token", "token secret key", `(?i:token|secret|key)`+assigned+value, isNamedToken),
	}}
	for i, r := range set.rules {
		for _, word := range r.keywords {
			set.index.add(word, i)
		}
	}
	return set
})

// assigned is what stands between a name and its value.
const assigned = `(?:(?:\\?["']|\*\*)?[ \t]*(?::=|=>|[:=：])(?:\*\*)?[ \t]*\x60?| is | )`

// The text that one match may cover is bounded, which keeps a scan linear.
const (
	keyReach     = 16 << 10
	commandReach = 700
)

func placedSecrets(s string) []span {
	var spans []span
	set := placedRules()
	set.index.each(s, func(i, at int) {
		rule, rest := set.rules[i], s[at:min(len(s), at+keyReach)]
		if rule.id != "private-key" && rule.id != "cookie" {
			rest = rest[:min(len(rest), commandReach)]
		}
		m := rule.pattern().FindStringSubmatchIndex(rest)
		if m == nil {
			return
		}
		start, end := secretGroup(m, 0)
		p := placed{before: s[:at], lead: rest[:start], value: rest[start:end], after: rest[end:]}
		if !isPlaceholder(p.value) && (rule.accept == nil || rule.accept(p)) {
			spans = append(spans, span{at + start, at + end, rule.id})
		}
	})
	return spans
}

// isPlaceholder reports whether a value only stands for a secret: a variable, a template or a mask.
func isPlaceholder(v string) bool {
	if strings.HasPrefix(v, Mark) || only(v, "*xX.… ") {
		return true
	}
	if v[0] == '$' {
		return len(v) < 3 || !isDigit(v[1])
	}
	return strings.IndexByte("<{[", v[0]) >= 0 || v[0] == '%' && (len(v) == 2 || v[len(v)-1] == '%' || v[1] == '(')
}

func generated(p placed) bool { return looksGenerated(p.value) }
func notWords(p placed) bool {
	return !isWords(p.value) || looksGenerated(p.value) && !strings.Contains(p.value, ".")
}
func startsWord(p placed) bool {
	return p.before == "" || !isWord(p.before[len(p.before)-1]) || strings.HasSuffix(p.before, `\n`)
}

// address gives the part of the surrounding web address that precedes the keyword, if there is one.
func (p placed) address() (string, bool) {
	near := p.before[max(0, len(p.before)-300):]
	near = near[strings.LastIndexAny(near, " \t\n\"'")+1:]
	return near, strings.Contains(near, "://")
}

func inQuery(p placed) bool {
	address, ok := p.address()
	return ok && strings.Contains(address, "?") && (isUUID(p.value) || looksGenerated(p.value))
}

func inWebhook(p placed) bool {
	address, ok := p.address()
	if !ok && !strings.HasPrefix(p.lead, "hooks.") || strings.Contains(address, "/blob/") {
		return false
	}
	segments := strings.Split(p.value, "/")
	return !slices.Contains(segments, "commit") && !slices.Contains(segments, "blob") &&
		!slices.Contains(segments, "tree") &&
		slices.ContainsFunc(segments, func(s string) bool {
			return isUUID(s) || looksGenerated(s) || len(s) >= 16 && (!isWords(s) || !strings.ContainsAny(s, "-_."))
		})
}

// isZip keeps the programs zip and unzip apart from a file's extension.
func isZip(p placed) bool {
	p.before = strings.TrimSuffix(p.before, "un")
	return startsWord(p) && !strings.HasSuffix(p.before, ".")
}

// isLogin keeps "-p" of a registry login or a MongoDB client apart from a port or a package.
func isLogin(p placed) bool {
	if strings.HasPrefix(p.lead, "mongo") {
		return startsWord(p) && !only(p.value, "0123456789:")
	}
	return slices.ContainsFunc([]string{"docker ", "podman ", "registry ", "az ", "oc ", "cf ", "skopeo "},
		func(tool string) bool { return strings.HasSuffix(p.before, tool) })
}
