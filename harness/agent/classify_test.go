package agent

import (
	"strings"
	"testing"
	"time"

	"github.com/autosure/autosure/state"
)

func TestClassify(t *testing.T) {
	for cause, messages := range map[state.Cause][]string{
		state.CauseRateLimit: {"HTTP 429", "429", "RateLimitError: slow down",
			"Claude AI usage limit reached|1798872667", "请求过于频繁",
			"You exceeded your current quota, please check your plan and billing details. Please retry in 3s."},
		state.CauseBilling: {"Error code: 429 - insufficient_quota", "status 402", "Insufficient Balance",
			"You hit your spend cap"},
		state.CauseSetup: {"ProviderModelNotFoundError: x", "Unknown model: a/b"},
		state.CauseAuth: {"401 Unauthorized", "AuthenticationError: bad key", "OPENAI_API_KEY is not set",
			"Please log in", "Please log out and sign in again.",
			"Your access token could not be refreshed because your refresh token was already used."},
		state.CauseOverload: {"API Error: 529", "HTTP/1.1 502", "Overloaded", "connect ECONNREFUSED 127.0.0.1:1"},
		state.CauseContext: {"context_length_exceeded", "prompt is too long",
			"This model's maximum context length is 8192 tokens"},
		state.CausePermission: {"EACCES: open '/etc/x'", "touch: 无法创建 '/x': 权限不够", "sudo: a password is required",
			"cp: /srv/billing/x: Permission denied"},
		state.CauseTimeout: {"request timed out", "context deadline exceeded"},
		state.CauseTool:    {"tool call failed"},
		state.CauseAgent: {"", `File "agent.py", line 429, in main`, "processed 500 files", "exit code 1",
			"panic in billing.go:12",
			"  File \"x/rate_limit.py\", line 3, in get\n    get(url, timeout=5)\nKeyError: 'a'"},
	} {
		for _, message := range messages {
			if got := Classify(message); got != cause {
				t.Errorf("%q: %s, want %s", message, got, cause)
			}
		}
	}
}

func TestResetTime(t *testing.T) {
	now := time.Date(2027, 1, 2, 22, 0, 0, 0, time.FixedZone("", 8*60*60))
	for message, want := range map[string]time.Duration{
		"Please try again in 1.5s.":                 1500 * time.Millisecond,
		"try again in 6m30s":                        390 * time.Second,
		"retry in 250ms":                            250 * time.Millisecond,
		"Try again in 1 day, 2 hours and 5 min":     26*time.Hour + 5*time.Minute,
		"Retry-After: 120":                          2 * time.Minute,
		"Retry after about 1 minute":                time.Minute,
		"resets at 2027-01-02T15:00:00Z":            time.Hour,
		"regain access on 2027-01-03 at 00:00 UTC.": 10 * time.Hour,
		"You will regain access on 2027-01-04.":     26 * time.Hour,
		"limit reached|1798902000":                  time.Hour,
		"or try again at 6:53 AM.":                  8*time.Hour + 54*time.Minute,
		"try again at 10:00 PM":                     time.Minute,
		"try again at Jan 4th, 2027 12:10 AM":       26*time.Hour + 11*time.Minute,
		"resets 3pm (UTC)":                          time.Hour + time.Minute,
		"resets Jan 3, 10pm":                        24*time.Hour + time.Minute,
	} {
		if got := resetTime(message, now).Sub(now); got != want {
			t.Errorf("%q: in %v, want %v", message, got, want)
		}
	}
	for _, message := range []string{"Please try again later.", "retry 3 of 5", "retry after "} {
		if got := resetTime(message, now); !got.IsZero() {
			t.Errorf("%q: %v, want no time", message, got)
		}
	}
}

func FuzzMessages(f *testing.F) {
	f.Add("End with:\nAUTOSURE: done")
	f.Add("429: try again at Jan 4th, 2027 12:10 AM (UTC) or in 3m?")
	f.Fuzz(func(t *testing.T, message string) {
		if Classify(message) == "" {
			t.Error("an error has no cause")
		}
		resetTime(message, time.Now())
		prompt := strings.ToValidUTF8(message, "") + "\n" + "AUTOSURE: done"
		echo := attempt{Turn: Turn{Prompt: prompt}, message: prompt}
		if out := echo.outcome(); out.Claim != "" || out.Question {
			t.Errorf("an echo of the prompt gave %+v", out)
		}
	})
}
