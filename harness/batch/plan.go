package batch

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	tasks "github.com/yuin/goldmark/extension/ast"
	markdown "github.com/yuin/goldmark/text"

	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/text"
)

const (
	maxPlan = 1 << 20
	maxTask = 16 << 10
)

// box is a checkbox of a plan.
type box struct {
	Item
	ticked bool
	// offset is that of its opening bracket in the decoded plan.
	offset int
}

// Plan gives an item for each unticked checkbox of a Markdown file, in order.
func Plan(plan []byte) ([]Item, error) {
	if len(plan) > maxPlan {
		return nil, fault.Usage("the plan is over 1 MiB; split it into several")
	}
	all := boxes(text.Decode(plan))
	if len(all) == 0 {
		return nil, fault.Usage(`the plan has no checkbox; write each task as a line "- [ ] the task", outside code fences`)
	}
	var items []Item
	for _, b := range all {
		if !b.ticked {
			items = append(items, b.Item)
		}
	}
	return items, nil
}

// Tick gives the plan with the box of that name ticked, and every other byte as it was.
// It is not ok when the plan no longer has that box.
func Tick(plan []byte, name string) (ticked []byte, ok bool) {
	decoded := text.Decode(plan)
	all := boxes(decoded)
	i := slices.IndexFunc(all, func(b box) bool { return b.Name == name })
	if i < 0 || all[i].ticked {
		return plan, i >= 0
	}
	// Decoding moves offsets but keeps every bracket, so the box is found by counting them.
	bracket, low := []byte("["), 0
	if bytes.HasPrefix(plan, []byte{0xff, 0xfe}) {
		bracket = []byte("[\x00")
	} else if bytes.HasPrefix(plan, []byte{0xfe, 0xff}) {
		bracket, low = []byte("\x00["), 1
	}
	before := strings.Count(decoded[:all[i].offset], "[")
	for at := 0; at+2*len(bracket) <= len(plan); at += len(bracket) {
		if bytes.HasPrefix(plan[at:], bracket) {
			if before--; before < 0 {
				ticked = bytes.Clone(plan)
				ticked[at+len(bracket)+low] = 'x'
				return ticked, true
			}
		}
	}
	return plan, false
}

func boxes(plan string) (all []box) {
	source := []byte(plan)
	document := goldmark.New(goldmark.WithExtensions(extension.TaskList)).Parser().Parse(markdown.NewReader(source))
	heading, uses := "", map[string]int{}
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if title, ok := node.(*ast.Heading); ok && entering {
			heading = text.Line(string(title.Lines().Value(source)), 200)
		}
		checkbox, ok := node.(*tasks.TaskCheckBox)
		if !ok || !entering {
			return ast.WalkContinue, nil
		}
		line := node.Parent().Lines().At(0)
		offset := line.Start + strings.IndexByte(plan[line.Start:], '[')
		first := text.Line(plan[min(offset+3, line.Stop):line.Stop], 120)
		if first == "" || plan[offset+1] == '\n' {
			return ast.WalkContinue, nil
		}
		name := first
		for uses[name] > 0 {
			uses[first]++
			name = fmt.Sprintf("%s (%d)", first, uses[first])
		}
		uses[name]++
		task := strings.TrimSpace(text.Head(plan[offset+3:end(node.Parent().Parent())], maxTask))
		if heading != "" {
			task += "\n\n(In the plan under: " + heading + ")"
		}
		all = append(all, box{Item{Name: name, Task: task}, checkbox.IsChecked, offset})
		return ast.WalkContinue, nil
	})
	return all
}

// end gives the offset after the last line of text in a block.
func end(block ast.Node) int {
	for child := block.LastChild(); child != nil && child.Type() == ast.TypeBlock; child = child.PreviousSibling() {
		if stop := end(child); stop > 0 {
			return stop
		}
	}
	if lines := block.Lines(); lines.Len() > 0 {
		return lines.At(lines.Len() - 1).Stop
	}
	return 0
}
