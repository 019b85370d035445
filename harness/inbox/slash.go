package inbox

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
)

const maxRounds = 1_000_000

func keywords() []string {
	return []string{
		"status", "stop", "pause", "resume", "steer", "propose", "approve", "reject", "continue", "demo", "unlimited",
		"accept", "drop", "rebase", "pr", "follow",
	}
}

// parseSlash reads what follows a leading slash, which is empty if the text had none.
func parseSlash(slash, s string) (command Command, found bool, err error) {
	gap, s := take(s, func(r rune) bool { return r == ' ' })
	head, rest := take(s, func(r rune) bool { return letter(r) || r == '-' || r == '_' })
	path, _ := take(rest, func(r rune) bool { return r > ' ' && r < unicode.MaxASCII })
	if strings.Contains(path, "/") || strings.ContainsFunc(path, letter) && path[0] == '.' {
		return Command{}, false, nil
	}
	if slash == "/" && gap == "" {
		switch head {
		case "autosure":
			command, err = parseArguments(rest)
			return command, true, err
		case "autosure-demo":
			command, err = withID(Demo, rest)
			return command, true, err
		}
	}
	meant := misspelt(slash, head, rest)
	if meant == "" {
		return Command{}, false, nil
	}
	return Command{}, true, fact.Error("{1} is not a command; did you mean {2}?",
		fact.Quoted(text.Line(slash+gap+head, 40)), fact.Quoted(meant))
}

// misspelt gives the command that head was probably meant to be, or nothing if it is ordinary text.
func misspelt(slash, head, rest string) string {
	if slash == "" {
		word := text.Fold(argument(strings.TrimRightFunc(rest, filler)))
		_, err := strconv.Atoi(word)
		if head == "autosure" && (err == nil || slices.Contains(keywords(), word)) {
			return "/autosure " + word
		}
		return ""
	}
	if len(slash) > 1 {
		return ""
	}
	heads := []string{"autosure", "autosure-demo"}
	for _, word := range keywords() {
		heads = append(heads, "autosure "+word)
	}
	if nearest, edits := text.Nearest(head, heads); edits <= 2 || strings.HasPrefix(head, "autosure") {
		return "/" + nearest
	}
	return ""
}

func parseArguments(s string) (Command, error) {
	line, below, _ := strings.Cut(s, "\n")
	if argument(line) == "" {
		return Command{Verb: Continue, Rounds: Unlimited, Text: trim(below)}, nil
	}
	word, rest := take(argument(s), func(r rune) bool { return letter(r) || r == '-' || r == '+' })
	switch verb := Verb(word); verb {
	case "", "-", "+":
		return parseRounds(argument(s))
	case "unlimited":
		return withGoal(Unlimited, rest), nil
	case Continue:
		if number, _ := take(argument(rest), digit); number == "" && argument(rest) != "" {
			return Command{}, fact.Error(`continue takes only a number of rounds, as in "/autosure 5"`)
		}
		return parseArguments(argument(rest))
	case Steer:
		if argument(rest) == "" {
			return Command{}, fact.Error(`steer needs the guidance, as in "/autosure steer keep the public API"`)
		}
		return Command{Verb: Steer, Text: argument(rest)}, nil
	case "pause":
		return withID(Stop, rest)
	case Status, Stop, Resume, Propose, Approve, Reject, Demo, PR, Follow, Rebase:
		return withID(verb, rest)
	case Accept, Drop:
		return withRound(verb, rest)
	}
	return Command{}, unknownWord(s)
}

func unknownWord(s string) error {
	word, _ := take(argument(s), func(r rune) bool { return !filler(r) })
	nearest, _ := text.Nearest(word, keywords())
	return fact.Error("/autosure has no command {1}; the nearest is {2}. To start a run, "+
		`put a number of rounds first: "/autosure 10 GOAL"`, fact.Quoted(text.Line(word, 40)), fact.Quoted(nearest))
}

func parseRounds(s string) (Command, error) {
	number, rest := take(s, func(r rune) bool { return r > ' ' && r < unicode.MaxASCII && r != ':' })
	if !strings.ContainsFunc(number, digit) {
		return Command{}, unknownWord(s)
	}
	if digits, after := take(s, digit); digits != "" && strings.HasPrefix(after, "，") {
		number, rest = digits, after
	}
	rounds, err := strconv.Atoi(strings.TrimRightFunc(number, punctuation))
	if err != nil || rounds < 1 || rounds > maxRounds {
		return Command{}, fact.Error("{1} is not a number of rounds; write a whole number from 1 to {2}, "+
			`or "/autosure" alone for no limit`, fact.Quoted(text.Line(number, 40)), maxRounds)
	}
	units := []string{"round", "rounds", "more", "more rounds", "times", "轮", "次"}
	if slices.Contains(units, text.Fold(strings.TrimFunc(rest, filler))) {
		rest = ""
	}
	return withGoal(rounds, rest), nil
}

func withGoal(rounds int, rest string) Command {
	if goal := argument(rest); goal != "" {
		return Command{Verb: Run, Rounds: rounds, Goal: goal}
	}
	return Command{Verb: Continue, Rounds: rounds}
}

// withRound reads the round that follows verb, after a run's id or alone.
func withRound(verb Verb, rest string) (Command, error) {
	words := strings.FieldsFunc(width.Fold.String(strings.TrimFunc(rest, filler)), blank)
	if len(words) == 1 || len(words) == 2 {
		round, err := strconv.Atoi(words[len(words)-1])
		if err == nil && round > 0 {
			return Command{Verb: verb, Run: strings.Join(words[:len(words)-1], ""), Round: round}, nil
		}
	}
	return Command{}, fact.Error(`{1} takes a run and one round's number, as in "/autosure {1} my-run 3"`, verb)
}

// withID reads the id that may follow verb on its line. Any further lines are a message.
func withID(verb Verb, rest string) (Command, error) {
	line, below, _ := strings.Cut(rest, "\n")
	id := width.Fold.String(strings.TrimFunc(line, filler))
	command := Command{Verb: verb, Text: trim(below)}
	switch {
	case id != "" && (verb == Propose || verb == Demo):
		return Command{}, fact.Error("{1} takes nothing after it; remove {2}", verb, fact.Quoted(text.Line(id, 40)))
	case strings.ContainsFunc(id, blank):
		return Command{}, fact.Error("{1} takes one id, not {2}; put a message on a line of its own",
			verb, fact.Quoted(text.Line(id, 40)))
	case verb != Approve && verb != Reject:
		command.Run = id
	case id == "":
		return Command{}, fact.Error(`{1} needs a proposal's id; "autosure proposals" lists them`, verb)
	default:
		command.Proposal = id
	}
	return command, nil
}
