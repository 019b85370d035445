package plan

import (
	"strings"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	markdown "github.com/yuin/goldmark/text"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
)

// maxDepth is how deep boxes nest. Deeper ones count as neighbours.
const maxDepth = 16

// outline is a Markdown file as a tree of headings and boxes. Lists are read by their indentation alone,
// because people's plans are often not the lists that CommonMark would make of them.
type outline struct {
	lines []line
	root  *node
	// nodes are in the order of the file.
	nodes []*node
}

type line struct {
	text string
	// offset is that of its start in the decoded file.
	offset int
	// colours are the places in the file's line of the colour codes that text lacks.
	colours [][]int
	// heading is the level of the heading that it is. quoted says that it is in a code block or a comment.
	heading int
	quoted  bool
}

// node is a heading, a box, or a heading with a box.
type node struct {
	parent   *node
	children []*node
	// Its text is lines[first:end], of which lines[first:own] come before its first child.
	lines           []line
	first, own, end int
	// level is that of a heading, and zero for any other box.
	level, indent int
	// title is its first line after any box.
	title string
	box   *box
	// labelled says that label has looked, and why is what it found.
	labelled bool
	why      *fact.Fact
}

// box is a checkbox.
type box struct {
	// mark is what stands between its brackets, without spaces. starred is Kiro's "[ ]*".
	mark    string
	starred bool
	tick    edit
}

func (b *box) ticked() bool { return b != nil && strings.ContainsAny(b.mark, "xX✓✔✅√") }

// open reports whether the box is empty, or marked as begun.
func (b *box) open() bool { return b != nil && (b.mark == "" || b.mark == "-" || b.mark == "/") }

var (
	// A letter or digit in brackets, as in "[P]" or "[1]", is no box.
	boxPattern = text.LazyRegexp(`^([\pZ\t>]*)(#+[\pZ\t]+)?((?:[-*+•–]|\d+[.)])[\pZ\t]*)?(?:\*\*)?` +
		`(\[[\pZ\t]*([xX]|[^\pL\pN\pZ\t\[\]]\x{FE0F}?)?[\pZ\t]*\])(\\?\*[\pZ\t])?`)
	// colourCode is what a terminal's output brings along when it is saved as a plan.
	colourCode  = text.LazyRegexp(`\x1b(?:\[[0-9;:]*[mK]|\(B)`)
	rulePattern = text.LazyRegexp(`^ {0,3}(-{3,}|\*{3,}|_{3,})\s*$`)
)

func parseOutline(source string) *outline {
	o := &outline{lines: splitLines(source)}
	o.root = &node{lines: o.lines, own: len(o.lines), end: len(o.lines)}
	open := o.root
	closeWhile := func(at int, closes func(*node) bool) {
		for ; open != o.root && closes(open); open = open.parent {
			open.end, open.own = at, min(open.own, at)
		}
	}
	afterBlank := false
	for i, l := range o.lines {
		n, indent := l.node(), indentOf(l.text)
		blank := strings.TrimSpace(l.text) == ""
		switch {
		case n != nil && n.level > 0:
			closeWhile(i, func(m *node) bool { return m.level == 0 || m.level >= n.level })
		case n != nil:
			closeWhile(i, func(m *node) bool { return m.level == 0 && (m.indent+1 >= indent || m.depth() >= maxDepth) })
		case blank, l.quoted && i > 0 && o.lines[i-1].quoted:
		case afterBlank, isBullet(l.text), rulePattern().MatchString(l.text):
			closeWhile(i, func(m *node) bool { return m.level == 0 && m.indent >= indent })
		}
		afterBlank = blank
		if n == nil {
			continue
		}
		n.parent, n.lines, n.indent = open, o.lines, indent
		n.first, n.own, n.end = i, len(o.lines), len(o.lines)
		open.own, open.children = min(open.own, i), append(open.children, n)
		o.nodes, open = append(o.nodes, n), n
	}
	return o
}

// splitLines also marks headings, code and comments, which a Markdown parser finds.
func splitLines(source string) []line {
	var lines []line
	var simple []byte
	at := map[int]int{}
	offset := 0
	for l := range strings.Lines(source) {
		at[len(simple)] = len(lines)
		plain := colourCode().ReplaceAllString(strings.TrimSuffix(l, "\n"), "")
		lines = append(lines, line{text: plain, offset: offset, colours: colourCode().FindAllStringIndex(l, -1)})
		simple = append(simple, simplified(plain)+"\n"...)
		offset += len(l)
	}
	lineAt := func(offset int) *line {
		for offset > 0 && simple[offset-1] != '\n' {
			offset--
		}
		return &lines[at[offset]]
	}
	_ = ast.Walk(goldmark.DefaultParser().Parse(markdown.NewReader(simple)),
		func(n ast.Node, entering bool) (ast.WalkStatus, error) {
			if !entering || n.Type() != ast.TypeBlock || n.Lines().Len() == 0 {
				return ast.WalkContinue, nil
			}
			html, isHTML := n.(*ast.HTMLBlock)
			comment := isHTML && html.HTMLBlockType == ast.HTMLBlockType2
			if comment && html.HasClosure() {
				lineAt(html.ClosureLine.Start).quoted = true
			}
			if heading, ok := n.(*ast.Heading); ok {
				lineAt(n.Lines().At(0).Start).heading = heading.Level
			}
			if comment || n.Kind() == ast.KindFencedCodeBlock || n.Kind() == ast.KindCodeBlock {
				for i := range n.Lines().Len() {
					lineAt(n.Lines().At(i).Start).quoted = true
				}
			}
			return ast.WalkContinue, nil
		})
	return lines
}

// simplified gives a line as the parser gets it: with a plain space after a heading's marks, and short,
// since the parser's time grows with the square of a line's nesting.
func simplified(l string) string {
	const limit = 100
	short := strings.Replace(text.Head(l, limit), "#\u00a0", "# ", 1)
	if len(l) > limit && strings.Contains(l[limit-len("--"):], "-->") {
		short += "-->"
	}
	return short
}

// node gives the heading or box that the line starts, or nil.
func (l line) node() *node {
	if l.quoted {
		return nil
	}
	b, title := l.box()
	switch {
	case b != nil && strings.HasPrefix(strings.TrimSpace(l.text), "#"):
		return &node{level: l.heading, title: title, box: b}
	case b != nil:
		return &node{title: title, box: b}
	case l.heading > 0:
		return &node{level: l.heading, title: strings.TrimSpace(strings.Trim(l.text, "# \t"))}
	}
	return nil
}

// box gives the box with which the line starts, if there is one, and the text after it.
func (l line) box() (*box, string) {
	at := boxPattern().FindStringSubmatchIndex(l.text)
	if at == nil {
		return nil, ""
	}
	start, end := at[8], at[9]
	b := &box{starred: at[12] >= 0, tick: edit{l.place(start), l.place(end-1) + 1, "[x]"}}
	if at[10] >= 0 {
		b.mark = l.text[at[10]:at[11]]
	}
	title := strings.TrimSpace(l.text[at[1]:])
	isLink := strings.HasPrefix(l.text[end:], "(") && b.mark != "" ||
		strings.HasPrefix(l.text[end:], ":")
	listed := at[4] >= 0 || at[6] >= 0
	if isLink || text.Line(title, maxName) == "" || !listed && (end-start == len("[]") || b.mark != "" && !b.ticked()) {
		return nil, ""
	}
	return b, title
}

// place gives the offset in the decoded file of a byte of the line's text.
func (l line) place(at int) int {
	for _, code := range l.colours {
		if code[0] <= at {
			at += code[1] - code[0]
		}
	}
	return l.offset + at
}

func indentOf(s string) (columns int) {
	for _, r := range s {
		switch {
		case r == '\t':
			columns += 4 - columns%4
		case r == '>':
			columns = -1 // a quotation starts afresh, after its space
		case unicode.IsSpace(r):
			columns++
		default:
			return max(0, columns)
		}
	}
	return columns
}

func isBullet(s string) bool {
	s = strings.TrimSpace(s)
	return strings.HasPrefix(s, "- ") || strings.HasPrefix(s, "* ") || strings.HasPrefix(s, "+ ")
}

func (n *node) depth() (depth int) {
	for ; n.level == 0 && n.parent != nil; n = n.parent {
		depth++
	}
	return depth
}

// section gives the nearest heading above the node, or the root.
func (n *node) section() *node {
	n = n.parent
	for n.level == 0 && n.parent != nil {
		n = n.parent
	}
	return n
}

// textTo gives the node's title and its further lines before end, up to the limit of a task's text.
func (n *node) textTo(end int) string {
	var out strings.Builder
	out.WriteString(n.title)
	for _, l := range n.lines[n.first+1 : end] {
		if out.Len() > maxText {
			break
		}
		out.WriteString("\n" + l.text)
	}
	return strings.TrimSuffix(strings.TrimSpace(out.String()), "\n---")
}

// walk visits the nodes below n, and those below each for which visit says so.
func (n *node) walk(visit func(*node) bool) {
	for _, child := range n.children {
		if visit(child) {
			child.walk(visit)
		}
	}
}

// has reports whether any node below n is as wanted.
func (n *node) has(wanted func(*node) bool) (found bool) {
	n.walk(func(m *node) bool {
		found = found || wanted(m)
		return !found
	})
	return found
}
