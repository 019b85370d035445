package recovery

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/autosure/autosure/harness/shell"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
	"github.com/autosure/autosure/templates"
)

// noticeWidth bounds the operation and the file name in a notice.
const noticeWidth = 60

// Notice tells a person about a denial in three lines: what failed, why, and the smallest grant.
// It holds no stack, error code or full path.
func Notice(d state.Denial) *fact.Fact {
	name := fact.Named("denied_something")
	if d.Path != "" {
		name = fact.Text(`"` + text.Line(redact.Text(path.Base(d.Path)), noticeWidth) + `"`) //fact:verbatim a name
	}
	operation, whole := quotable(d.Operation)
	var what *fact.Fact
	switch {
	case d.Path != "" && (operation == "" || !whole || strings.HasSuffix(operation, " "+d.Path)):
		what = fact.Named("denied_use", name)
	case operation != "":
		what = fact.Named("denied_operation", fact.Text(operation)) //fact:verbatim the agent's command
	default:
		what = fact.Named("denied_unknown")
	}
	return fact.Lines(what, fact.Named("denied_"+string(cmp.Or(d.Kind, state.DeniedAccess)), name))
}

// quotable gives an operation in words that the agent really used: all of them if they are few and hold no
// path, or else the first words of a single command. Of a longer script, the part that was denied is not known.
func quotable(operation string) (words string, whole bool) {
	operation = strings.TrimSpace(redact.Text(shell.Inner(operation)))
	if len(operation) <= noticeWidth && !strings.ContainsAny(operation, "/\\\n") {
		return text.Line(operation, noticeWidth), true
	}
	if calls, _ := parseScript(operation); len(calls) != 1 {
		return "", false
	}
	for word := range strings.FieldsSeq(operation) {
		if strings.ContainsAny(word, `/\`) || len(words)+len(word) > noticeWidth {
			break
		}
		words += word + " "
	}
	if words == "" {
		return "", false
	}
	return text.Line(words+"…", 2*noticeWidth), false
}

// ResumePrompt asks the agent to go on after a failure of this cause.
func ResumePrompt(words templates.Language, cause state.Cause) string {
	key := "resume_" + string(cause)
	if !words.Has(key) {
		key = "resume_any"
	}
	return words.Say(key) + " " + words.Say("resume_rules")
}

// Explain says in a line or two why a run waits, has failed or is blocked, and what to do. detail
// is the turn's error. For a denial, use Notice.
func Explain(a Action, detail *fact.Fact) *fact.Fact {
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
	cause := cmp.Or(fact.Named("cause_"+string(a.Cause)), fact.Named("cause_agent_error"))
	until := fact.Text(a.Until.Local().Format(time.DateTime + " MST"))
	message := fact.Named(key, cause, until)
	if a.Kind == FailRun && !a.Until.IsZero() {
		message = fact.Join(message, fact.Named("limit_resets", until))
	}
	return fact.Lines(message, state.Within(detail, state.Brief, 300))
}

// Preflight refuses a check or set-up command that needs sudo. option is its flag, such as "--verify".
func Preflight(option, command string) error {
	calls, _ := parseScript(command)
	if i := slices.IndexFunc(calls, shell.Call.Elevates); i >= 0 {
		return fault.Usage("{1} needs {2}, and an unattended run never asks for more rights. "+
			"Run that step yourself beforehand, or grant your own account the access that it needs, and take {2} out",
			option, calls[i].Program())
	}
	return nil
}

// Usable refuses a run that cannot read and write the files and folders that it needs. One that
// does not exist yet passes.
func Usable(names ...string) error {
	for _, name := range names {
		if err := unix.Access(name, unix.R_OK|unix.W_OK); err != nil && !os.IsNotExist(err) {
			return fault.Usage("the run must read and write {1} and cannot ({2}); "+
				"grant your account that access and start again", name, fact.OfError(err))
		}
	}
	return nil
}
