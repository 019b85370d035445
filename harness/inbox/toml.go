package inbox

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
)

// commandFile is a .toml command: a verb, its arguments and any run option.
type commandFile struct {
	Command  string `toml:"command"`
	Goal     string `toml:"goal"`
	Run      string `toml:"run"`
	Text     string `toml:"text"`
	Proposal string `toml:"proposal"`
	Round    int    `toml:"round"`
	Onto     string `toml:"onto"`
	Branch   string `toml:"branch"`
	File     string `toml:"file"`
	Follow   bool   `toml:"follow"`
	// ID stands for whichever of Run and Proposal the verb takes.
	ID string `toml:"id"`
	config.Options
}

// argumentKeys are the keys of commandFile that are no run options.
var argumentKeys = []string{"goal", "run", "text", "proposal", "id", "round", "onto", "branch", "follow", "file"}

// option stands for any run option in the lists of arguments.
const option = "run options"

// Arguments lists the keys that each verb takes. The first is required if needed is set.
func Arguments(verb Verb) (keys []string, needed bool) {
	switch verb {
	case Run:
		return []string{"goal", option}, false
	case Continue: // its rounds are more rounds, and no new limit for the run
		return []string{"run", "id", "text", "rounds", option}, false
	case Resume:
		return []string{"run", "id", "text", option}, false
	case Message:
		return []string{"text", "run", "id", option}, true
	case Steer, Unsteer:
		return []string{"text", "run", "id"}, true
	case Withdraw:
		return []string{"file", "run", "id"}, true
	case Status, Stop:
		return []string{"run", "id"}, false
	case Approve:
		return []string{"proposal", "id", "branch"}, true
	case Reject:
		return []string{"proposal", "id", "text"}, true
	case Accept, Drop:
		return []string{"round", "run", "id"}, false
	case PR, Follow:
		return []string{"run", "id", "follow"}, false
	case Rebase:
		return []string{"run", "id", "onto"}, false
	case Demo:
		return []string{option}, false
	}
	return nil, false
}

func parseTOML(name, content string) (Command, error) {
	name, data := text.Line(name, 80), []byte(unfenced(content))
	entries := topLevel(data)
	// People copy the [run] section of their configuration. Its keys mean the same here.
	for _, e := range entries {
		if e.header {
			e.erase(data)
		}
	}
	var file commandFile
	if err := config.DecodeTOML(name, data, &file); err != nil {
		return Command{}, err
	}
	verb, err := file.verb()
	if err != nil {
		i := slices.IndexFunc(entries, func(e entry) bool { return e.key == "command" })
		return Command{}, config.Mistake(name, entries[i].line, fact.OfError(err))
	}
	command := file.command(verb)
	keys, needed := Arguments(verb)
	var options []string
	for _, e := range entries {
		switch {
		case e.header || e.key == "command" || slices.Contains(keys, e.key):
		case slices.Contains(keys, option) && !slices.Contains(argumentKeys, e.key):
			options = append(options, e.key)
		default:
			return Command{}, config.Mistake(name, e.line,
				fact.Of("{1} does not take {2}; it takes {3}", verb, fact.Quoted(e.key), listKeys(keys)))
		}
	}
	command.Options = config.GivenKeys(file.Options, options)
	switch {
	case needed && command.Text+command.Proposal+command.Withdrawn == "":
		return Command{}, config.Mistake(name, 0, fact.Of(`{1} needs a line {2} = "..."`, verb, keys[0]))
	case (verb == Accept || verb == Drop) && command.Round < 1:
		return Command{}, config.Mistake(name, 0,
			fact.Of("{1} needs a round's number, in a line like round = 3", verb))
	case verb == Run && command.Goal == "" && file.Plan == "" && file.Issue == "":
		return Command{}, config.Mistake(name, 0, fact.Of(`a run needs a line goal = "..."`))
	}
	return command, nil
}

func listKeys(keys []string) (list *fact.Fact) {
	for _, key := range keys {
		word := fact.Text(key) //fact:verbatim a key
		if key == option {
			word = fact.Of("run options")
		}
		if list != nil {
			word = fact.Of("{1}, {2}", list, word)
		}
		list = word
	}
	return cmp.Or(list, fact.Of("no arguments"))
}

// unfenced removes the code fence that a chat agent may leave around the whole file. Lines keep their numbers.
func unfenced(content string) string {
	before, fenced, _ := strings.Cut(content, "```")
	_, body, _ := strings.Cut(fenced, "\n")
	if body, ok := strings.CutSuffix(strings.TrimRightFunc(body, blank), "```"); ok && trim(before) == "" {
		return before + "\n" + body
	}
	return content
}

func (f commandFile) verb() (Verb, error) {
	word := cmp.Or(text.Fold(strings.TrimFunc(f.Command, filler)), string(Run))
	words := []string{
		"run", "continue", "message", "steer", "status", "stop", "pause", "resume", "propose", "approve", "reject",
		"demo", "accept", "drop", "rebase", "unsteer", "withdraw", "pr", "follow",
	}
	if nearest, edits := text.Nearest(word, words); edits > 0 {
		return "", fact.Error("there is no command {1}; did you mean {2}?",
			fact.Quoted(text.Line(word, 40)), fact.Quoted(nearest))
	}
	if word == "pause" {
		return Stop, nil
	}
	return Verb(word), nil
}

func (f commandFile) command(verb Verb) Command {
	command := Command{Verb: verb, Goal: trim(f.Goal), Text: trim(f.Text), Rounds: int(f.Rounds)}
	command.Round, command.Onto, command.Branch = f.Round, trim(f.Onto), trim(f.Branch)
	command.Withdrawn = trim(f.File)
	if verb == Approve || verb == Reject {
		command.Proposal = trim(cmp.Or(f.Proposal, f.ID))
	} else {
		command.Run = trim(cmp.Or(f.Run, f.ID))
	}
	if verb == PR && f.Follow {
		command.Verb = Follow
	}
	if verb == Continue {
		command.Rounds = cmp.Or(command.Rounds, Unlimited)
	}
	return command
}

// entry is a key, or a [run] header, with the lines from its own up to the next entry's.
type entry struct {
	key              string
	header           bool
	line, start, end int
}

// erase blanks the entry, so that what remains keeps its line numbers.
func (e entry) erase(data []byte) {
	for i := e.start; i < e.end; i++ {
		if data[i] != '\n' {
			data[i] = ' '
		}
	}
}

// topLevel lists the entries up to the first mistake, which is left for the decoder to describe.
func topLevel(data []byte) (entries []entry) {
	var parser unstable.Parser
	parser.Reset(data)
	last := entry{line: 1}
	for parser.NextExpression() {
		node := parser.Expression()
		key := node.Key()
		key.Next()
		start := bytes.LastIndexByte(data[:key.Node().Raw.Offset], '\n') + 1
		last = entry{
			key:  strings.ToLower(string(key.Node().Data)),
			line: last.line + bytes.Count(data[last.start:start], []byte("\n")), start: start, end: len(data),
		}
		last.header = node.Kind == unstable.Table && last.key == "run" && key.IsLast()
		if last.header {
			line, _, _ := bytes.Cut(data[start:], []byte("\n"))
			last.end = start + len(line)
		}
		if n := len(entries); n > 0 {
			entries[n-1].end = start
		}
		entries = append(entries, last)
	}
	return entries
}
