package web

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
	"github.com/autosure/autosure/templates"
)

// form is what the page can send. It becomes a command file in TOML, in which no text can be read as
// a command. It has no trust setting.
type form struct {
	// ID is the page's name for this sending. However often it arrives, it is carried out once.
	ID string `json:"id" toml:"-"`

	Command  inbox.Verb `json:"command" toml:"command"`
	Run      string     `json:"run" toml:"run,omitempty"`
	Proposal string     `json:"proposal" toml:"proposal,omitempty"`
	Text     string     `json:"text" toml:"text,omitempty"`
	Round    int        `json:"round,string" toml:"round,omitempty"`
	File     string     `json:"file" toml:"file,omitempty"`
	// In a template, an attribute named data-onto would be taken for an event handler.
	Onto string `json:"commit" toml:"onto,omitempty"`

	// Branch and Head are the checkout's branch and the run's kept work, as the person saw them.
	Branch string `json:"branch" toml:"branch,omitempty"`
	Head   string `json:"head" toml:"-"`
	Squash bool   `json:"squash" toml:"-"`

	Goal      string  `json:"goal" toml:"goal,omitempty"`
	Rounds    string  `json:"rounds" toml:"rounds,omitempty"`
	Verify    string  `json:"verify" toml:"verify,omitempty"`
	Until     string  `json:"until" toml:"until,omitempty"`
	Metric    string  `json:"metric" toml:"metric,omitempty"`
	Minimize  bool    `json:"minimize" toml:"minimize,omitempty"`
	Maximize  bool    `json:"maximize" toml:"maximize,omitempty"`
	Agent     string  `json:"agent" toml:"agent,omitempty"`
	AgentCmd  string  `json:"agent_cmd" toml:"agent_cmd,omitempty"`
	MaxCost   float64 `json:"max_cost" toml:"max_cost,omitempty"`
	MaxTokens int64   `json:"max_tokens" toml:"max_tokens,omitempty"`
	MaxTime   string  `json:"max_time" toml:"max_time,omitempty"`
}

// labels gives the words that the form for a new run has for each option.
func labels() map[string]string {
	return map[string]string{
		"goal": "Goal", "verify": "Verify", "until": "Until", "metric": "Metric", "rounds": "Rounds",
		"agent": "Agent", "agent_cmd": "Or any program as the agent", "max_cost": "Budget, USD",
		"max_tokens": "Budget, tokens", "max_time": "Time limit",
	}
}

// mistake gives the first field that cannot be read, and what to write there.
func (f form) mistake() (field string, advice *fact.Fact) {
	switch {
	case f.Command == inbox.Run && strings.TrimSpace(text.Plain(f.Goal)) == "":
		return "goal", fact.Of("Say what the agent should do.")
	case f.Rounds != "" && new(config.Rounds).UnmarshalText([]byte(f.Rounds)) != nil:
		return "rounds", fact.Of("Write a whole number from 1, or unlimited.")
	case f.MaxCost < 0:
		return "max_cost", fact.Of("Write an amount of 0 or more.")
	case f.MaxTime != "" && new(config.Duration).UnmarshalText([]byte(f.MaxTime)) != nil:
		return "max_time", fact.Of("Write a time with its unit, like 90m or 8h.")
	case f.Agent != "" && f.AgentCmd != "":
		return "agent_cmd", fact.Of("Choose an agent or name a program, not both.")
	}
	return "", nil
}

var flagPattern = regexp.MustCompile(`--[a-z][a-z-]*`)

// inFormsWords puts the form's labels for the flags that a refusal names, and gives the first such field.
func inFormsWords(refusal string, language templates.Language) (field, reworded string) {
	reworded = flagPattern.ReplaceAllStringFunc(refusal, func(flag string) string {
		key := strings.ReplaceAll(flag[2:], "-", "_")
		label, inForm := labels()[key]
		if !inForm {
			return flag
		}
		field = cmp.Or(field, key)
		return "“" + language.Say(label) + "”"
	})
	return field, reworded
}

// falseStart words for the form why a run ended before its checks had run on the base. It is nil for any other run.
func falseStart(run listedRun, language templates.Language) *answer {
	if run.Rehearsed || run.Reason != state.Misconfigured {
		return nil
	}
	var a answer
	a.Field, a.Message = inFormsWords(text.Plain(run.Words().In(language)), language)
	return &a
}

// defaultsOf gives what the configuration puts in the fields that are left empty.
func defaultsOf(options config.Options) map[string]string {
	defaults := map[string]string{
		"verify": options.Verify, "until": options.Until, "metric": options.Metric,
		"rounds": options.RoundLimit().String(), "agent": options.Agent, "agent_cmd": options.AgentCmd,
		"max_cost": "", "max_tokens": "", "max_time": "", "better": "minimize",
	}
	if options.MaxCost > 0 {
		defaults["max_cost"] = strconv.FormatFloat(options.MaxCost, 'f', -1, 64)
	}
	if options.MaxTokens > 0 {
		defaults["max_tokens"] = strconv.FormatInt(options.MaxTokens, 10)
	}
	if options.MaxTime > 0 {
		defaults["max_time"] = options.MaxTime.String()
	}
	if options.Maximize {
		defaults["better"] = "maximize"
	}
	return defaults
}
