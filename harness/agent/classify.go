package agent

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/text"
)

type wording struct {
	cause   state.Cause
	pattern *regexp.Regexp
}

// wordings are tried in order. Vendors mention billing in rate-limit errors and status 429 in
// billing errors, so the phrases that settle it come first.
var wordings = sync.OnceValue(func() []wording {
	rule := func(cause state.Cause, phrases ...string) wording {
		return wording{cause, regexp.MustCompile(`(?i)` + strings.Join(phrases, "|"))}
	}
	return []wording{
		rule(state.CauseContext, `context[ _-]?(window|length|overflow|limit)`, `maximum context`,
			`(prompt|input)[ _](is )?too[ _](long|large)`, `input token count.*exceeds`, `request_too_large`,
			`上下文.{0,8}(超|溢出|过长)`),
		rule(state.CauseRateLimit, `usage[ _]limit`, `hit your .{0,20}limit`,
			`(hour|daily|weekly|session) (limit|quota)`, `resource[ _]exhausted`,
			`quota.*(retry (in|after)|resets?\b|per (minute|day))`),
		rule(state.CauseBilling, `billing[ _](error|details|issue|problem|account|hard|to be|is |not )`,
			`credit balance`, `insufficient[ _](quota|credits?|balance|funds)`, `payment required`, `out of credits`,
			`spend cap`, `余额不足|欠费`),
		rule(state.CauseRateLimit, `rate[ _-]?limit`, `too many requests`, `quota (exceeded|exhausted)`,
			`限流|速率限制|请求过于频繁`),
		rule(state.CauseAuth, `unauthori[sz]ed`, `unauthenticated`, `authentication[ _]?(failed|error|required)`,
			`not (logged|signed) in`, `please (run /|log ?|sign )(log)?in`, `sign in again`, `set an auth method`,
			`(invalid|incorrect|missing|no|expired)[ _](x-)?(api[ _-]?key|authentication|credentials?)`,
			`api[ _-]?key (is )?(not valid|invalid|missing|not set|expired)`,
			`(missing environment variable|must specify).*(key|token)`,
			`token (has )?(expired|been revoked|could not be refreshed)`, `认证失败|鉴权失败|未登录`),
		rule(state.CauseSetup, `model[ _]?(was )?not[ _]?found`, `unknown model`, `issue with the selected model`),
		rule(state.CauseOverload, `overloaded`, `at capacity`, `high demand`, `(service|temporarily) unavailable`,
			`internal (server )?error`, `bad gateway`, `connection (refused|reset|dropped|error)`,
			`econn(refused|reset)`, `stream disconnected before completion: (transport|stream|error)`,
			`waiting for network`, `fetch failed`, `过载|服务繁忙`),
		rule(state.CausePermission, `permission denied`, `\b(eacces|eperm|erofs)\b`, `operation not permitted`,
			`access is denied`, `read-only file system`, `\[sudo\] password`, `sudo: .*(password|terminal) is required`,
			`权限不够|权限不足|没有权限|权限被拒绝|拒绝访问|不允许的操作|只读文件系统`),
		rule(state.CauseTimeout, `timed[ _]out`, `\btimeout\b`, `deadline exceeded`, `etimedout`, `超时`),
		rule(state.CauseTool, `tool[ _](call |use |execution )?(error|failed)`),
	}
})

var (
	// A number alone may be a line number or a count, so a status needs a word before it.
	statusInText = text.LazyRegexp(
		`(?i)(?:^|\b(?:http(?:/[\d.]+)?|status(?:[ _]?code)?|error(?: code)?|code)["':= ]+)([45]\d\d)\b`)
	// A stack trace or a path can hold any word, such as billing or timeout, without meaning it.
	sourceInText = text.LazyRegexp(`^\s+[^\s"].*|[\w.-]*(/[\w.-]+){2,}|[\w./-]+\.(go|py|m?js|ts|rb|rs|sh)\b`)
)

// statusIn gives the HTTP status that a message names, or zero.
func statusIn(message string) int {
	if match := statusInText().FindStringSubmatch(message); match != nil {
		return int(number(match[1]))
	}
	return 0
}

// Classify gives the cause that an agent's own error message names, or CauseAgent. The last line
// that names one decides. Never pass it the text of a file or of a tool's output.
func Classify(message string) state.Cause {
	for _, line := range slices.Backward(strings.Split(message, "\n")) {
		line = sourceInText().ReplaceAllString(line, "")
		for _, w := range wordings() {
			if w.pattern.MatchString(line) {
				return w.cause
			}
		}
		if cause := statusCause(statusIn(line)); cause != state.CauseAgent {
			return cause
		}
	}
	return state.CauseAgent
}

// classifyCode is Classify for an error that came with the CLI's own name for it.
func classifyCode(code string, status int, message string) state.Cause {
	switch code {
	case "authentication_failed", "no_credential", "unauthorized":
		return state.CauseAuth
	case "billing_error":
		return state.CauseBilling
	case "model_not_found":
		return state.CauseSetup
	case "rate_limit", "usage_limit_reached":
		return state.CauseRateLimit
	case "prompt_too_long", "context_window_exceeded", "context_overflow":
		return state.CauseContext
	}
	cause := classifyStatus(status, message)
	outages := []string{"server_error", "overloaded", "server_overloaded", "connection_failed"}
	if cause == state.CauseAgent && slices.Contains(outages, code) {
		return state.CauseOverload
	}
	return cause
}

// classifyStatus is Classify for an error that came with an HTTP status. The words outrank the
// status only where one status has several meanings.
func classifyStatus(status int, message string) state.Cause {
	worded, coded := Classify(message), statusCause(status)
	if worded == state.CauseAgent && (status == http.StatusBadRequest || status == http.StatusNotFound) {
		return state.CauseSetup // the same request gets the same answer, whatever the vendor calls it
	}
	if coded == state.CauseAgent || worded == state.CauseBilling || worded == state.CauseContext {
		return worded
	}
	return coded
}

func statusCause(status int) state.Cause {
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return state.CauseAuth
	case status == http.StatusPaymentRequired:
		return state.CauseBilling
	case status == http.StatusRequestTimeout:
		return state.CauseTimeout
	case status == http.StatusRequestEntityTooLarge:
		return state.CauseContext
	case status == http.StatusTooManyRequests:
		return state.CauseRateLimit
	case status >= http.StatusInternalServerError:
		return state.CauseOverload
	}
	return state.CauseAgent
}
