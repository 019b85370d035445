package plan

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/text"
)

// jsonStart also knows JSON below a comment or a code fence, so that the error can name that line.
var jsonStart = text.LazyRegexp(`^\s*(?:(?://|\x60{3}json).*\s*)*(?:\[\s*)?\{\s*["}/']`)

func isJSON(source string) bool { return jsonStart().MatchString(source) }

// member is a value in a JSON object or array, with its place in the file.
type member struct {
	key, value string
	offset     int
}

// members lists what a valid object or array holds, and nothing for any other value.
func (m member) members() (all []member) {
	decoder := json.NewDecoder(strings.NewReader(m.value))
	// The whole file has been found valid, so the decoder gives no errors.
	opening, _ := decoder.Token()
	if _, nests := opening.(json.Delim); !nests {
		return nil
	}
	for decoder.More() {
		var key json.Token = ""
		if opening == json.Delim('{') {
			key, _ = decoder.Token()
		}
		var value json.RawMessage
		_ = decoder.Decode(&value)
		all = append(all, member{fmt.Sprint(key), string(value), m.offset + int(decoder.InputOffset()) - len(value)})
	}
	return all
}

// words gives a string's text, and any other value as it is written.
func (m member) words() string {
	var s string
	if json.Unmarshal([]byte(m.value), &s) != nil {
		return m.value
	}
	return s
}

// describe gives a member as a paragraph of a prompt, and nothing for an empty one.
func (m member) describe() string {
	words := m.words()
	if strings.HasPrefix(m.value, "[") {
		var list strings.Builder
		for _, entry := range m.members() {
			list.WriteString("\n- " + entry.words())
		}
		words = list.String()
	}
	if words == "" {
		return ""
	}
	return "\n\n" + m.key + ": " + words
}

func (m member) isStory() bool {
	return slices.ContainsFunc(m.members(), func(field member) bool { return field.key == "passes" })
}

// story is a task and its priority. One without a priority comes last.
type story struct {
	Task
	priority float64
}

// readStories reads Ralph's prd.json. Its stories are the entries of any list in which one has "passes".
func (p *Plan) readStories() error {
	p.Unit = "story"
	if err := json.Unmarshal([]byte(p.decoded), new(json.RawMessage)); err != nil {
		line := 1
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line += strings.Count(p.decoded[:syntax.Offset], "\n")
		}
		return fault.Usage("line {1} of the plan is not valid JSON: {2}; correct it", line, fact.OfError(err))
	}
	lists := []member{{value: p.decoded}}
	if !strings.HasPrefix(strings.TrimSpace(p.decoded), "[") {
		lists = lists[0].members()
	}
	var stories []story
	var intro strings.Builder
	line, counted := 1, 0
	for _, list := range lists {
		entries := list.members()
		if !slices.ContainsFunc(entries, member.isStory) {
			intro.WriteString(list.describe())
			continue
		}
		for _, entry := range entries {
			line, counted = line+strings.Count(p.decoded[counted:entry.offset], "\n"), entry.offset
			found, boxed := readStory(entry)
			found.Line = line
			if boxed {
				stories = append(stories, found)
			} else {
				p.Left = append(p.Left, Left{line, firstLine(found.Text), whyUnclear})
			}
		}
	}
	if len(stories)+len(p.Left) == 0 {
		return fault.Usage(`the plan has no story; give each entry of "userStories" a "title" and "passes": false`)
	}
	slices.SortStableFunc(stories, func(a, b story) int { return cmp.Compare(a.priority, b.priority) })
	for _, found := range stories {
		p.Tasks = append(p.Tasks, found.Task)
	}
	p.Intro = intro.String()
	return nil
}

func readStory(entry member) (s story, boxed bool) {
	s.priority = math.Inf(1)
	var title, description string
	var body strings.Builder
	for _, field := range entry.members() {
		switch field.key {
		case "id":
			s.id = field.words()
		case "title":
			title = field.words()
		case "passes":
			boxed, s.Done = field.value == "true" || field.value == "false", field.value == "true"
			s.ticks, s.unticks = nil, nil
			if field.value == "false" {
				s.ticks = []edit{{field.offset, field.offset + len(field.value), "true"}}
			} else {
				s.unticks = []edit{{field.offset, field.offset + len(field.value), "false"}}
			}
		case "priority":
			if rank, err := strconv.ParseFloat(strings.TrimPrefix(field.words(), "P"), 64); err == nil {
				s.priority = rank
			}
		case "dependsOn", "depends_on", "dependencies", "blockedBy":
			for _, id := range field.members() {
				s.dependsOn = append(s.dependsOn, idRange{from: id.words()})
			}
		case "name", "description":
			description = cmp.Or(description, field.words())
			fallthrough
		default:
			body.WriteString(field.describe())
		}
	}
	name := text.Line(s.id+" "+cmp.Or(title, description), 1000)
	s.Text = cmp.Or(name, "A story without a title") + body.String() //fact:verbatim a task's text, for the agent
	return s, boxed
}
