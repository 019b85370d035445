package inbox

import (
	"slices"
	"strings"
	"unicode"

	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
)

// parseText finds a command at the start of the text or on its last line. Anything else is a message.
func parseText(content string) (Command, error) {
	body := trim(content)
	firstLine := 1 + strings.Count(content[:len(content)-len(strings.TrimLeftFunc(content, blank))], "\n")
	command, found, err := parseCommand(body)
	if err != nil {
		return Command{}, fact.Error("line {1}: {2}", firstLine, err)
	}
	cut := strings.LastIndexByte(body, '\n')
	if cut >= 0 {
		lastLine := firstLine + strings.Count(body, "\n")
		last, isCommand, err := parseCommand(trim(body[cut:]))
		switch {
		case isCommand && found:
			return Command{}, fact.Error("line {1}: a file holds one command; send this one in a file of its own",
				lastLine)
		case err != nil:
			return Command{}, fact.Error("line {1}: {2}", lastLine, err)
		case isCommand:
			last.Text = trim(trim(body[:cut]) + "\n" + last.Text)
			return last, nil
		}
	}
	if found {
		return command, nil
	}
	return Command{Verb: Message, Text: body}, nil
}

// parseCommand reads text that may start with a command. A misspelt command is found, with an error.
func parseCommand(s string) (command Command, found bool, err error) {
	slash, s := take(s, func(r rune) bool { return r == '/' || r == '\\' })
	word, rest := take(s, func(r rune) bool { return unicode.IsLetter(r) || r == '_' })
	switch {
	case word == "停止迭代":
		line, _, _ := strings.Cut(rest, "\n")
		endsID := func(r rune) bool { return blank(r) || unicode.Is(unicode.Han, r) }
		if id := argument(line); strings.ContainsFunc(id, endsID) {
			return Command{}, false, nil
		}
		command, err = withID(Stop, rest)
		return command, true, err
	case slices.Contains([]string{"autoresearch", "自动迭代", "自动循环", "跑起来别停"}, word) && endsWord(rest):
		command, err = verifiedRun(word, argument(rest))
		return command, true, err
	}
	return parseSlash(slash, s)
}

// endsWord reports whether rest leaves the keyword before it standing alone, and not as the start
// of a sentence or a file name.
func endsWord(rest string) bool {
	next := []rune(rest[:min(len(rest), 4)])
	return argument(rest) == "" || blank(next[0]) || fold(next[0]) == ':' || strings.ContainsRune("\"“「『＂", next[0])
}

func verifiedRun(keyword, s string) (Command, error) {
	example := fact.Of(`write {1} "make the parser faster" go test ./...`, keyword)
	goal, verify, ok := quoted(s)
	if !ok {
		return Command{}, fact.Error("the goal has no closing quote; {1}", example)
	}
	// An ASCII full stop may belong to the command, as in ./... or "pytest .", so it stays.
	verify = trim(strings.TrimRight(strings.TrimLeft(verify, ",，、"), "。！？，"))
	inner, after, ok := quoted(verify)
	if ok && verify != "" && closer([]rune(verify)[0]) != 0 && argument(after) == "" {
		verify = inner
	} else if strings.Contains(verify, "\n") {
		return Command{}, fact.Error("the command that verifies the work must fit on one line; {1}", example)
	}
	if goal == "" || verify == "" {
		return Command{}, fact.Error("{1} needs a goal and a command that verifies the work; {2}", keyword, example)
	}
	return Command{Verb: Run, Goal: goal, Options: config.Give(config.Options{Verify: verify})}, nil
}
