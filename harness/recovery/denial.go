package recovery

import (
	"cmp"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/harness/shell"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/text"
)

var (
	accessError = text.LazyRegexp(`(?i)permission denied|\bEACCES\b|\bEPERM\b|` +
		`operation not permitted|access is denied|` +
		`权限不够|权限不足|权限被拒绝?|没有权限|无权限|拒绝访问|访问被拒绝|不允许的操作|操作不被?允许|拒絕不符權限|存取被拒`)
	readOnlyError = text.LazyRegexp(`(?i)read-only file ?system|\bEROFS\b|只读文件系统|唯讀檔案系統`)
	sudoError     = text.LazyRegexp(`(?i)\[sudo\] .*(password|密码)|` +
		`sudo[:：].*(password|terminal|no new privileges|密码|终端)|` +
		`sudoers|su: authentication failure|are you root\?`)
	loginError = text.LazyRegexp(`(?i)permission denied \((publickey|password)`)
	// trailer matches what runtimes and build tools print after the error itself.
	trailer = text.LazyRegexp(`(?i)^(\s+\S|\s*$|[})\]]$|exit (code|status):? ?\d+$|` +
		`\(?(command|process) (exited|failed)\b|g?make(\[\d+\])?: (\*\*\*|leaving)|` +
		`node\.js v|npm (error|err!)|caused by:$|consider using|check the permissions|` +
		`fatal: could not read from remote|please make sure you have|` +
		`and the repository exists|(process group )?pgid:|signal:|background pids:|error: \(none\))`)
	// mention matches a test that talks about a denial, or a sentence with one in its middle.
	mention = text.LazyRegexp(`(?i:assert|\bexpected\b|\bwant\b)|^FAILED |^--- FAIL|^not ok |` +
		`\b[a-z]+ ["']?(?i:permission denied)["',]* [a-z]`)
	// namedPath finds a quoted file name, or else a word with a slash in it.
	namedPath = text.LazyRegexp("['‘\"“`]([^'’\"”`]+)['’\"”`]|([^\\s:：,'\"(]*/[^\\s:：,'\")]+)")
)

// errorLines gives the lines in which an output ends, last first: its trailer and the line before that.
func errorLines(output string) (lines []string) {
	for _, line := range slices.Backward(strings.Split(text.Plain(text.Tail(output, 4096)), "\n")) {
		lines = append(lines, line)
		if !trailer().MatchString(line) {
			break
		}
	}
	return lines
}

// denialIn finds the denial in which a failed operation's output ends. One that is only mentioned
// further up, or by a failing test, is not a denial.
func denialIn(operation, output string) (found state.Denial, ok bool) {
	for _, line := range errorLines(output) {
		denial := state.Denial{Operation: operation, Kind: kindOf(line), Path: pathIn(line)}
		if denial.Kind != "" && !mention().MatchString(line) && (!ok || denial.Path != "") {
			found, ok = denial, true
		}
	}
	calls, _ := parseScript(operation)
	started := slices.ContainsFunc(calls, func(c shell.Call) bool { return c[0] == found.Path })
	if found.Kind == state.DeniedAccess && started {
		found.Kind = state.DeniedExecute
	}
	return found, ok
}

func kindOf(line string) state.DenialKind {
	switch {
	case sudoError().MatchString(line):
		return state.DeniedSudo
	case loginError().MatchString(line):
		return state.DeniedLogin
	case readOnlyError().MatchString(line):
		return state.DeniedReadOnly
	case accessError().MatchString(line):
		return state.DeniedAccess
	}
	return ""
}

// pathIn gives the last path of a line, because the first is often the program that complains.
func pathIn(line string) (path string) {
	for _, match := range namedPath().FindAllStringSubmatch(line, -1) {
		if found := cmp.Or(match[1], match[2]); kindOf(found) == "" {
			path = found
		}
	}
	return path
}

// denialOf reads a denial from the CLI's own event, or from a tool call that failed.
func denialOf(e agent.Event) (state.Denial, bool) {
	if e.Kind != agent.Denied && !e.Failed {
		return state.Denial{}, false
	}
	denial, ok := denialIn(text.Head(e.Operation(), 2000), e.Text)
	if e.Kind == agent.Denied {
		denial, ok = state.Denial{Operation: text.Head(e.Operation(), 2000), Kind: state.DeniedPolicy}, true
	}
	denial.Path = cmp.Or(e.Path, denial.Path)
	return denial, ok
}
