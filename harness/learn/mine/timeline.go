package mine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/learn/history"
	"github.com/autosure/autosure/harness/learn/history/shell"
)

const (
	// maxGap is how many steps, looks aside, may come between two steps of a workflow.
	maxGap = 12
	// maxCommands is how many of the newest commands are mined.
	maxCommands = 20_000
)

// action is one time that a step ran.
type action struct {
	step   shell.Step
	shape  int // index into timeline.shapes
	record int // index into the log
	// siblings counts the steps of the same shell call, this one and looks included.
	siblings int
	// request is the index of the person's latest message, or -1.
	request      int
	conversation string
	exit         int
	// stumbled is the exit status of a failure just before, which this action made good.
	stumbled int
	// values are the parts of its arguments that not every action of its shape has.
	values []string
	// isNovel says that one of them occurs in no other action of its shape.
	isNovel bool
}

// timeline is all work in history, conversation by conversation.
type timeline struct {
	log     *history.Log
	actions []action
	shapes  []shape
}

type shape struct {
	text    string
	actions []int
}

func newTimeline(log *history.Log) *timeline {
	t := &timeline{log: log}
	actions := t.parse()
	index := map[string]int{}
	for i, text := range shapesOf(actions) {
		if _, ok := index[text]; !ok {
			index[text], t.shapes = len(t.shapes), append(t.shapes, shape{text: text})
		}
		actions[i].shape = index[text]
	}
	for i, a := range actions {
		if !isRedone(actions[i:]) {
			t.shapes[a.shape].actions = append(t.shapes[a.shape].actions, len(t.actions))
			t.actions = append(t.actions, a)
		}
	}
	for _, s := range t.shapes {
		t.findValues(s)
	}
	return t
}

func (t *timeline) parse() []action {
	records := t.log.Records
	var commands []int
	for i, r := range records {
		if r.Kind == history.Ran {
			commands = append(commands, i)
		}
	}
	if len(commands) > maxCommands {
		slices.SortStableFunc(commands, func(a, b int) int { return records[b].When.Compare(records[a].When) })
		commands = commands[:maxCommands]
		slices.Sort(commands)
	}
	var actions []action
	request, seen := -1, 0
	for _, i := range commands {
		r := records[i]
		for ; seen < i; seen++ {
			if records[seen].Kind == history.Said {
				request = seen
			}
		}
		if request >= 0 && records[request].Conversation != r.Conversation {
			request = -1
		}
		steps := shell.Parse(r.Text, r.Dir)
		for _, step := range steps {
			if !step.Looks() {
				actions = append(actions,
					action{
						step: step, record: i, siblings: len(steps), request: request, conversation: r.Conversation,
						exit: r.Exit,
					})
			}
		}
	}
	return actions
}

// isRedone reports whether the first action gives way to a later one: it failed and was tried again
// soon, or the very same command follows at once.
func isRedone(actions []action) bool {
	a := actions[0]
	for i := 1; i < min(len(actions), maxGap+2) && actions[i].conversation == a.conversation; i++ {
		next := &actions[i]
		if next.shape == a.shape &&
			(a.exit != 0 && next.record != a.record || i == 1 && slices.Equal(next.step.Words, a.step.Words)) {
			next.stumbled = cmp.Or(a.stumbled, a.exit)
			return true
		}
	}
	return false
}

func (t *timeline) findValues(s shape) {
	uses := map[string]int{}
	for _, i := range s.actions {
		a := &t.actions[i]
		for _, w := range a.step.Words {
			for _, atom := range atoms(w.Text) {
				if w.Literal && isAlnum(atom[0]) && !slices.Contains(a.values, atom) {
					a.values = append(a.values, atom)
					uses[atom]++
				}
			}
		}
	}
	for _, i := range s.actions {
		a := &t.actions[i]
		a.values = slices.DeleteFunc(a.values, func(v string) bool { return uses[v] == len(s.actions) })
		a.isNovel = slices.ContainsFunc(a.values, func(v string) bool { return uses[v] == 1 })
		// v1.2 and 1.2 are the same version.
		for j, v := range a.values {
			if len(v) > 1 && isDigit(v[1]) {
				a.values[j] = strings.TrimPrefix(v, "v")
			}
		}
	}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isAlnum(c byte) bool { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' || c >= 0x80 }

// atoms splits a word into names, numbers and single separators. A date or a version stays whole.
func atoms(word string) []string {
	var parts []string
	for word != "" {
		n := 1
		for isAlnum(word[0]) && n < len(word) &&
			(isAlnum(word[n]) || strings.IndexByte(".-:", word[n]) >= 0 && isDigit(word[n-1]) && n+1 < len(word) &&
				isDigit(word[n+1])) {
			n++
		}
		parts, word = append(parts, word[:n]), word[n:]
	}
	return parts
}
