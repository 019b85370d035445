// Package plan lists the tasks of a run: those of a plan, read as its author meant it, or one for each
// file that a glob matches. It also ticks a plan's tasks off, and changes no other byte in doing so.
package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/text"
)

const (
	// MaxSize is the size of the largest plan, in bytes.
	MaxSize  = 1 << 20
	maxTasks = 5000
	maxText  = 32 << 10
	maxName  = 120
)

// Plan is a file of tasks.
type Plan struct {
	// Unit says what a task is in this kind of plan.
	Unit string
	// Tasks are in the order of work, with those that are ticked.
	Tasks []Task
	// Left lists the lines that look like open tasks and are none.
	Left []Left
	// Intro is the text before the first task.
	Intro string

	data    []byte
	decoded string
}

// Task is one piece of work.
type Task struct {
	// Name is its first line, made unique in its plan. Text is all of it.
	Name, Text string
	// Line is where it starts, from 1, and Under is the heading above that.
	Line  int
	Under string
	Done  bool
	// Tasks of one Wave may run side by side, once all of earlier waves have ended.
	Wave int
	// Needs indexes the tasks on which it says that it depends. They come before it.
	Needs []int

	// id is the author's number for it, and dependsOn holds those of others.
	id        string
	dependsOn []idRange
	// parallel says that it may run beside its neighbours under the same heading.
	parallel bool
	// ticks are the edits that tick it, and unticks those that empty its ticked boxes.
	ticks, unticks []edit
	// node is its place in a Markdown plan.
	node *node
}

// Left is a line that is not run.
type Left struct {
	Line int
	Text string
	// Why completes "Not run, …".
	Why *fact.Fact
}

// Read takes a plan in Markdown, or Ralph's prd.json. Its errors are usage errors.
func Read(data []byte) (*Plan, error) {
	return read(data, func(p *Plan) error {
		if isJSON(p.decoded) {
			return p.readStories()
		}
		return p.readMarkdown()
	})
}

// ReadBoxes takes each box of a Markdown plan as a task of its own, as runs did that have no record of more.
func ReadBoxes(data []byte) (*Plan, error) {
	return read(data, func(p *Plan) error {
		p.readBoxes()
		return nil
	})
}

func read(data []byte, findTasks func(*Plan) error) (*Plan, error) {
	if len(data) > MaxSize {
		return nil, fault.Usage("the plan is over 1 MiB; split it into several")
	}
	p := &Plan{data: data, decoded: text.Decode(data)}
	if err := findTasks(p); err != nil {
		return nil, err
	}
	slices.SortStableFunc(p.Left, func(a, b Left) int { return a.Line - b.Line })
	switch {
	case len(p.Tasks) > maxTasks:
		return nil, fault.Usage("the plan has over {1} tasks; split it into several", maxTasks)
	case len(p.Tasks) == 0 && len(p.Left) > 0:
		return nil, fault.Usage("the plan has no task to run.\n{1}", p.describeLeft())
	case len(p.Tasks) == 0:
		return nil, fault.Usage(`the plan has no checkbox; write each task as a line "- [ ] the task"`)
	}
	p.nameTasks()
	p.orderTasks()
	return p, nil
}

func (p *Plan) nameTasks() {
	uses := map[string]int{}
	for i := range p.Tasks {
		task := &p.Tasks[i]
		task.Text = strings.TrimSpace(text.Head(task.Text, maxText))
		first := text.Line(firstLine(task.Text), maxName)
		task.Name = first
		for uses[task.Name] > 0 {
			uses[first]++
			task.Name = fmt.Sprintf("%s (%d)", first, uses[first])
		}
		uses[task.Name]++
	}
}

func firstLine(s string) string {
	first, _, _ := strings.Cut(s, "\n")
	return first
}

// Open counts the tasks that are not ticked.
func (p *Plan) Open() (n int) {
	for _, task := range p.Tasks {
		if !task.Done {
			n++
		}
	}
	return n
}

// DescribeLeft names the lines that are not run, by reason. Of many with one reason it quotes the first few.
func (p *Plan) DescribeLeft() []string {
	return strings.FieldsFunc(p.describeLeft().String(), func(r rune) bool { return r == '\n' })
}

func (p *Plan) describeLeft() *fact.Fact {
	const quoted = 10
	var reasons, lines []*fact.Fact
	byReason := map[*fact.Fact][]Left{}
	for _, left := range p.Left {
		if byReason[left.Why] == nil {
			reasons = append(reasons, left.Why)
		}
		byReason[left.Why] = append(byReason[left.Why], left)
	}
	for _, why := range reasons {
		lines = append(lines, fact.Of("Not run, {1}:", why))
		var rest []string
		for i, left := range byReason[why] {
			if i < quoted {
				lines = append(lines, fact.Of("  line {1}: {2}", left.Line, state.Brief(left.Text, 100)))
			} else {
				rest = append(rest, fmt.Sprint(left.Line))
			}
		}
		if len(rest) > 0 {
			lines = append(lines, fact.Of("  and on lines {1}", text.Line(strings.Join(rest, ", "), 1000)))
		}
	}
	return fact.Lines(lines...)
}
