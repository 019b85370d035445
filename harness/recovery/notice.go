package recovery

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/autosure/autosure/harness/shell"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
	"github.com/autosure/autosure/templates"
)

// Language gives the configured language, or else that of the instruction: "en" or "zh".
func Language(configured, instruction string) string {
	return string(templates.LanguageOf(configured, instruction))
}

var (
	// folders matches a path up to its last part.
	folders   = pattern(`(?:[A-Za-z]:)?[^\s'"=<>]*[/\\]([^\s'"/\\]+)[/\\]?`)
	errorCode = pattern(`(?i)\b(EACCES|EPERM|EROFS|errno \d+)\b`)
)

// Notice tells a person about a denial in three lines: what failed, why, and the smallest grant.
// It holds no stack, error code or full path.
func Notice(language string, d state.Denial) string {
	words := templates.Language(language)
	operation := shell.Inner(d.Operation)
	short := func(s string) string {
		line, _, _ := strings.Cut(redact.Text(s), "\n")
		return text.Line(errorCode().ReplaceAllString(folders().ReplaceAllString(line, "$1"), ""), 60)
	}
	name := words.Say("denied_something")
	if d.Path != "" {
		name = `"` + short(path.Base(d.Path)) + `"`
	}
	what := "denied_operation"
	if operation == "" {
		what = "denied_use"
	}
	kind := "denied_" + string(cmp.Or(d.Kind, state.DeniedAccess))
	return words.Say(what, "{operation}", short(operation), "{name}", name) + "\n" +
		words.Say(kind, "{name}", name)
}

// ResumePrompt asks the agent to go on after a failure of this cause.
func ResumePrompt(language string, cause state.Cause) string {
	words, key := templates.Language(language), "resume_"+string(cause)
	if !words.Has(key) {
		key = "resume_any"
	}
	return words.Say(key) + " " + words.Say("resume_rules")
}

// Explain says in a line or two why a run waits, has failed or is blocked, and what to do. detail
// is the turn's error. For a denial, use Notice.
func Explain(language string, a Action, detail string) string {
	key := "blocked_" + string(a.Cause)
	switch a.Kind {
	case Wait:
		key = "wait_" + string(a.Reason)
	case FailRun:
		key = "failed_" + cmp.Or(string(a.Reason), "streak")
	case FailRound, SkipItem:
		key = "failed_round"
		if a.Opened {
			key = "wait_" + string(CircuitOpen)
		}
	}
	words, cause := templates.Language(language), "cause_"+string(a.Cause)
	if !words.Has(cause) {
		cause = "cause_agent_error"
	}
	until := a.Until.Local().Format(time.DateTime + " MST")
	message := ""
	if words.Has(key) {
		message = words.Say(key, "{cause}", words.Say(cause), "{until}", until)
	}
	if a.Kind == FailRun && !a.Until.IsZero() {
		message += " " + words.Say("limit_resets", "{until}", until)
	}
	if detail != "" {
		message += "\n" + text.Line(redact.Text(detail), 300)
	}
	return message
}

// PauseNotice tells that the watcher has paused, and how to go on.
func PauseNotice(language string) string { return templates.Language(language).Say("watcher_paused") }

// Preflight refuses a check or set-up command that needs sudo. option is its flag, such as "--verify".
func Preflight(option, command string) error {
	calls, _ := parseScript(command)
	if i := slices.IndexFunc(calls, shell.Call.Elevates); i >= 0 {
		return fault.Usage(fmt.Sprintf("%s needs %s, and an unattended run never asks for more rights. "+
			"Run that step yourself beforehand, or grant your own account the access that it needs, and take %[2]s out", option, calls[i].Program()))
	}
	return nil
}

// Usable refuses a run that cannot read and write the files and folders that it needs. One that
// does not exist yet passes.
func Usable(names ...string) error {
	for _, name := range names {
		if err := unix.Access(name, unix.R_OK|unix.W_OK); err != nil && !os.IsNotExist(err) {
			return fault.Usage(fmt.Sprintf("the run must read and write %s and cannot (%v); grant your account that access and start again", name, err))
		}
	}
	return nil
}
