// Package inbox turns files dropped in .autosure/inbox into commands, and answers them in
// .autosure/outbox. It knows nothing of the journal: its caller records a command, then calls Finish.
package inbox

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/text"
)

// Verb says what a command asks for.
type Verb string

// The verbs.
const (
	Run      Verb = "run"
	Continue Verb = "continue"
	Message  Verb = "message"
	Steer    Verb = "steer"
	Unsteer  Verb = "unsteer"
	Withdraw Verb = "withdraw"
	Status   Verb = "status"
	Stop     Verb = "stop"
	Resume   Verb = "resume"
	Propose  Verb = "propose"
	Approve  Verb = "approve"
	Reject   Verb = "reject"
	Demo     Verb = "demo"
	Accept   Verb = "accept"
	Drop     Verb = "drop"
	Rebase   Verb = "rebase"
	PR       Verb = "pr"
	Follow   Verb = "follow"
	// Feedback is what a pull request gives its run. No file can say it.
	Feedback Verb = "feedback"
)

// Unlimited is the number of rounds of a loop with no round limit.
const Unlimited = -1

// Command is one request, whichever way it was written.
type Command struct {
	Verb Verb
	// Run and Proposal are ids as typed. An empty Run means the latest.
	Run, Proposal string
	Goal          string
	// Text is the guidance of Steer and Unsteer. With any other verb it is a person's message, which comes first.
	Text string
	// Rounds is 0 when the command names no number.
	Rounds int
	// Round is the one to accept or drop. Onto is where a rebase goes, as typed.
	Round int
	Onto  string
	// Branch, if set, is the only branch on which an approval may be committed.
	Branch string
	// Withdrawn is the id of the command to take back, as the File of its Reply gave it.
	Withdrawn string
	// Options are the run options that came with the command.
	Options config.Given
}

// String gives the command on one line, the way a person would type it.
func (c Command) String() string {
	words := []string{"/autosure", string(c.Verb), cmp.Or(c.Run, c.Proposal)}
	switch c.Verb {
	case Message:
		words = []string{c.Text}
	case Demo:
		words = []string{"/autosure-demo"}
	case Steer, Unsteer:
		words[2] = c.Text
	case Accept, Drop:
		words = append(words, strconv.Itoa(c.Round))
	case Rebase:
		words = append(words, c.Onto)
	case Run, Continue:
		words[1], words[2] = "", c.Goal
		if c.Rounds > 0 {
			words[1] = strconv.Itoa(c.Rounds)
		}
	}
	return text.Line(strings.Join(words, " "), 120)
}

// Parse reads the command file called name. Its errors are bad usage, worded as a reply.
func Parse(name string, data []byte) (Command, error) {
	command, err := parse(name, data)
	if err != nil {
		return Command{}, fault.AsUsage(err)
	}
	return command, nil
}

func parse(name string, data []byte) (Command, error) {
	if len(data) > MaxSize {
		return Command{}, errTooLarge
	}
	content := text.Decode(data)
	switch {
	case strings.ContainsRune(content, 0):
		return Command{}, fault.Usage("this is not a text file; save the command as UTF-8 text")
	case trim(text.Plain(content)) == "":
		if command, ok := named(name); ok {
			return command, nil
		}
		return Command{}, fault.Usage("the file is empty; write a command or a message in it, " +
			"or name it after a command such as stop")
	case strings.EqualFold(filepath.Ext(name), ".toml"):
		return parseTOML(name, content)
	}
	return parseText(text.Plain(content))
}

// named gives the command that an empty file stands for.
func named(name string) (Command, bool) {
	stem := text.Fold(strings.TrimSuffix(name, filepath.Ext(name)))
	for _, prefix := range []string{"", "/", "/autosure "} {
		command, found, err := parseCommand(prefix + stem)
		if found && err == nil && command.Verb != Run && command.Verb != Steer && stem != "" &&
			(command.Verb != Continue || prefix == "/" || stem == string(Continue)) {
			return command, true
		}
	}
	return Command{}, false
}
