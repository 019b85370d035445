package agent

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/harness/shell"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/text"
)

// command is any program as the agent: the prompt on stdin, the summary on stdout, and after a
// non-zero exit the cause on stderr or in the last line of stdout.
type command struct {
	script, model string
}

func newCommand(options Options) (Agent, error) {
	script, err := shellScript("--agent-cmd", options.Command, options.Args)
	if err != nil {
		return nil, err
	}
	return runner{adapter: command{script, options.Model}}, nil
}

func (command) Info() Info { return Info{Name: "command"} }

func (c command) play(ctx context.Context, a *attempt) {
	path, remove, err := a.promptFile()
	defer remove()
	if err != nil {
		a.failFor(state.CauseAgent, cannotPrepare(err))
		return
	}
	env := []string{"AUTOSURE_PROMPT_FILE=" + path}
	if c.model != "" {
		env = append(env, "AUTOSURE_MODEL="+c.model)
	}
	stdout := &narrator{attempt: a, tail: process.NewTail(maxMessage)}
	end := a.run(ctx, launch{argv: process.Shell(c.script), env: env, stdout: stdout})
	a.message, a.narrated = stdout.tail.String(), true
	if end.code != 0 {
		a.died(end)
		serviceErrorOnStdout(a)
	}
	a.out.SawOutput = a.out.SawOutput || end.stderr != ""
}

// serviceErrorOnStdout looks in the last line of stdout for a cause that stderr did not name. Agent CLIs
// print their service's errors there, as if they were the answer. Any other cause may be the program's subject.
func serviceErrorOnStdout(a *attempt) {
	line := lastLines(text.Plain(a.message), 1)
	if a.out.Cause != state.CauseAgent || strings.Contains(a.Prompt, line) {
		return
	}
	switch cause := Classify(line); cause {
	case state.CauseRateLimit, state.CauseOverload, state.CauseContext,
		state.CauseAuth, state.CauseBilling, state.CauseSetup:
		a.fail(cause, line)
	}
}

// closingWords gives the summary in a program's output: all of it if it is as short as a message,
// and otherwise its last paragraph, or failing that its last line.
func closingWords(output string) string {
	const messageSize = 16 << 10
	for _, boundary := range []string{"\n\n", "\n"} {
		if at := strings.LastIndex(output, boundary); at >= 0 && len(output) > messageSize {
			output = strings.TrimSpace(output[at:])
		}
	}
	return output
}

// narrator keeps the end of a program's output, and reports its latest line a few times a second.
type narrator struct {
	attempt *attempt
	tail    *process.Tail
	next    time.Time
}

func (n *narrator) Write(p []byte) (int, error) {
	if now := time.Now(); now.After(n.next) || !n.attempt.out.SawOutput {
		n.attempt.said(lastLines(string(p[max(0, len(p)-256):]), 1))
		n.next = now.Add(100 * time.Millisecond)
	}
	return n.tail.Write(p)
}

// shellScript appends args to a user's command, and refuses one whose program is plainly missing.
func shellScript(flag, script string, args []string) (string, error) {
	script = strings.TrimSpace(script)
	if script == "" {
		return "", fault.Usage("{1} is empty: give the command that starts the agent", flag)
	}
	if program := shell.FirstProgram(script); program != "" && WorkspaceProgram(script) == "" {
		if _, err := exec.LookPath(program); err != nil {
			return "", fault.Usage("{1} starts {2}, which is not installed or not executable: install it, "+
				"or correct the command", flag, fact.Quoted(text.Line(program, 200)))
		}
	}
	for _, arg := range args {
		script += " " + shell.Quote(arg)
	}
	return script, nil
}

// WorkspaceProgram gives the relative path that a script must start first, if there is one.
func WorkspaceProgram(script string) string {
	if program := shell.FirstProgram(script); strings.Contains(program, "/") && !filepath.IsAbs(program) {
		return program
	}
	return ""
}
