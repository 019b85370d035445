package plan

import (
	"slices"
	"strings"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/text"
)

var (
	// taskHeading is ralphex's "Task 3" or "Iteration 3", or spec-kit's "T003" as a heading.
	taskHeading = text.LazyRegexp(`^[^\pL\pN]*(?:(?i:task|iteration|任务)[\pZ#-]*[A-Z]?\d|T-?\d{3})`)
	specKitID   = text.LazyRegexp(`^[*_\x60\[]*T-?\d{2,}`)
	// besideMark is "[P]" among the tags with which a task starts, or at its end.
	besideMark = text.LazyRegexp(`^(?:\S+\pZ+)?(?:[*\x60]*\[[^\]]*\][*\x60]*\pZ*)*[*\x60]*[\[(]P[\])]|[\[(]P[\])]$`)

	// A word counts as a label at the start or the end of a line: "Add an optional flag" is a task like any other.
	optionalLabel = text.LazyRegexp(label(`optional|可选`))
	deferredLabel = text.LazyRegexp(label(`deferred|skipped|暂缓`) + `|^(?:\S+\pZ+)?~~.*~~|\bDEFERRED\b`)
	laterHeading  = text.LazyRegexp(`(?i)^[^\pL]*(?:deferred|future|out\pZof\pZscope)(?:$|[\pZ:])`)
	// spareHeading is "Optional", or "Follow-ups (optional, not in this change)".
	spareHeading = text.LazyRegexp(`(?i)^[^\pL]*optional(?:$|[\pZ:])|\(optional[,)]`)

	// criteriaHeading is above boxes that say when the work is finished, and are not the work.
	criteriaHeading = text.LazyRegexp(`(?i)\bcriteria\b|definition\pZof\pZdone|验收标准`)
	// stageHeading looks like a task, but plans use it just as often to group their tasks.
	stageHeading = text.LazyRegexp(`(?i)^[^\pL\pN]*(?:step|phase)\pZ*\d`)
	// kiroReference is the "_Requirements: 1.2_" that Kiro writes below a task, in the plan's language.
	kiroReference = text.LazyRegexp(`^[\pZ\t]*[-*]\pZ+_[^_\n]+[:：]\pZ*\d+\.\d`)

	strayBox = text.LazyRegexp(`(?:^|[\pZ|])(?:[\[［]\pZ[\]］](?:$|[\pZ|])|[☐⬜])`)
	codeSpan = text.LazyRegexp("`[^`]*`")
)

func label(words string) string {
	word := `(?i:` + words + `)`
	aside := `[(\[（]` + word + `(?:\pZ*[-–—:：].*|\pZ(?:to|until)\pZ.*)?[)\]）]`
	start := `^(?:[*_]*[A-Z]*[\d.]+[a-z]?[*_:]*\pZ+)?(?:\[[^\]]*\]\pZ*)*[*_]*`
	return start + `(?:` + aside + `|` + word + `[*_]*[:：])|` + aside + `[*_.]*$`
}

// Why a line is not run. Each completes "Not run, …".
var (
	whyOptional = fact.Of("because it is marked optional")
	whyDeferred = fact.Of("because it is marked deferred")
	whyMarked   = fact.Of("because of the mark in its box (empty the box to have the task run)")
	whyOutside  = fact.Of("because it is outside every task heading")
	whyNoID     = fact.Of("because no task with a number like T001 is under the same heading")
	whyNoSteps  = fact.Of("because the heading has no box to say whether it is done")
	whyPartsMet = fact.Of("because all its parts are ticked")
	whyQuoted   = fact.Of("because it is in a code block or a comment")
	whyStray    = fact.Of(`because the line does not start like "- [ ] the task"`)
	whyUnclear  = fact.Of(`because its "passes" is neither true nor false`)
)

// readMarkdown tells the kind of plan from its shape, and finds its tasks.
func (p *Plan) readMarkdown() error {
	o := parseOutline(p.decoded)
	hasSteps := func(n *node) bool { return n.isTaskHeading() && (n.box != nil || n.has(isBox)) }
	numbered, others := 0, 0
	for _, n := range o.nodes {
		switch {
		case n.box == nil || n.level > 0 || n.parent.box != nil:
		case specKitID().MatchString(n.title):
			numbered++
		default:
			others++
		}
	}
	onlyCriteria := !o.root.has(func(n *node) bool { return n.box != nil && !n.underCriteria() })
	switch {
	case numbered > 0 && 2*numbered >= others:
		p.Unit = "numbered box"
		p.readNumbered(o.root)
	case o.root.has(hasSteps), !o.root.has(isBox), onlyCriteria && o.root.has((*node).isTaskHeading):
		p.Unit = "task heading"
		p.readHeadings(o.root, o.root.has(hasSteps))
	case onlyCriteria && o.root.has((*node).isProseStep) && !o.root.has(isBoxedStage):
		return fault.Usage(`the plan's steps are prose, and its only boxes are criteria for success; ` +
			`give each step a box, as in "### [ ] Step 1: Set up", or call it "### Task 1: Set up"`)
	default:
		p.Unit = "box"
		nestByNumber(o)
		reopenQueued(o)
		p.readLeaves(o.root)
		p.noteProseTasks(o)
	}
	p.noteStrays(o)
	p.readStatedDependencies(o)
	if len(p.Tasks) > 0 {
		p.Intro = p.decoded[:o.lines[p.Tasks[0].node.first].offset]
	}
	return nil
}

func (n *node) underCriteria() bool {
	above := n.section()
	for above.level > 1 && !criteriaHeading().MatchString(above.title) {
		above = above.section()
	}
	return above.level > 1
}

// isProseStep reports whether the node is a heading that looks like a task, and has nothing to tick.
func (n *node) isProseStep() bool {
	return (n.isTaskHeading() || n.level > 1 && stageHeading().MatchString(n.title)) && n.box == nil && !n.has(isBox)
}

// isBoxedStage reports whether the node is a step that has criteria of its own, which then stand for it.
func isBoxedStage(n *node) bool {
	return n.level > 1 && stageHeading().MatchString(n.title) && !n.underCriteria() && n.has(isBox)
}

// reopenQueued opens the boxes that Kiro has marked "[~]" on queueing them. In other plans people mean "deferred".
func reopenQueued(o *outline) {
	if !slices.ContainsFunc(o.lines, func(l line) bool { return kiroReference().MatchString(l.text) }) {
		return
	}
	for _, n := range o.nodes {
		if n.box != nil && n.box.mark == "~" {
			n.box.mark = ""
		}
	}
}

// noteProseTasks names the headings that look like tasks in a plan whose tasks are its boxes.
func (p *Plan) noteProseTasks(o *outline) {
	o.root.walk(func(n *node) bool {
		prose := n.isProseStep()
		if prose {
			p.Left = append(p.Left, Left{n.first + 1, n.title, whyNoSteps})
		}
		return !prose
	})
}

func (n *node) isTaskHeading() bool {
	return n.level > 0 && (n.box != nil || taskHeading().MatchString(n.title))
}

// readHeadings reads a ralphex plan. Where it has no box at all, its headings are tasks that nothing ticks.
func (p *Plan) readHeadings(root *node, boxed bool) {
	root.walk(func(n *node) bool {
		switch {
		case !n.isTaskHeading():
			p.leave(n, whyOutside)
		case p.setAside(n, true):
			return false
		case n.has((*node).isTaskHeading):
			// It groups other tasks. Steps of its own come before them.
			if slices.ContainsFunc(n.children, isPlainBox) {
				p.addWhole(n, isPlainBox)
			}
			p.readHeadings(&node{children: slices.DeleteFunc(slices.Clone(n.children), isPlainBox)}, boxed)
			return false
		case boxed && n.box == nil && !n.has(isBox):
			p.Left = append(p.Left, Left{n.first + 1, n.title, whyNoSteps})
		default:
			p.addWhole(n, func(*node) bool { return true })
			return false
		}
		return true
	})
}

func isBox(n *node) bool { return n.box != nil }

func isPlainBox(n *node) bool { return n.level == 0 }

// readNumbered reads a spec-kit plan. Its checklists about the plan itself have no numbers, and are left.
func (p *Plan) readNumbered(root *node) {
	isNumbered := func(n *node) bool { return n.box != nil && specKitID().MatchString(n.title) }
	holdsTasks := map[*node]bool{}
	root.walk(func(n *node) bool {
		holdsTasks[n.section()] = holdsTasks[n.section()] || isNumbered(n)
		return true
	})
	root.walk(func(n *node) bool {
		switch {
		case n.box == nil:
		case !holdsTasks[n.section()]:
			p.leave(n, whyNoID)
		case p.setAside(n, false): // its template calls the heading above any tests optional
			return false
		case !n.has(isNumbered):
			p.addWhole(n, func(*node) bool { return true })
			return false
		}
		return true
	})
}

// readLeaves reads a Kiro or OpenSpec plan, or a checklist. A box whose parts are all set aside is a task itself.
func (p *Plan) readLeaves(root *node) {
	isPart := func(n *node) bool { return n.box != nil && n.whyAside(false) == nil }
	root.walk(func(n *node) bool {
		switch {
		case n.box == nil:
		case p.setAside(n, true):
			return false
		case !slices.ContainsFunc(n.children, isPart):
			p.add(n, n.textTo(n.end), []*box{n.box})
		case !n.has(func(m *node) bool { return isPart(m) && !m.box.ticked() }):
			p.leave(n, whyPartsMet)
		}
		return true
	})
}

// nestByNumber makes "2.1" a part of the "2." before it, where Kiro has not indented it. So is a "2." that
// Kiro has written twice.
func nestByNumber(o *outline) {
	for _, parent := range append([]*node{o.root}, o.nodes...) {
		var kept []*node
		for _, n := range parent.children {
			if last := len(kept) - 1; last >= 0 && isPartOf(n, kept[last]) {
				n.parent, kept[last].children = kept[last], append(kept[last].children, n)
			} else {
				kept = append(kept, n)
			}
		}
		parent.children = kept
	}
}

func isPartOf(n, whole *node) bool {
	id := idOf(whole.title)
	return n.box != nil && whole.box != nil && id != "" && whole.depth() < maxDepth &&
		(strings.HasPrefix(idOf(n.title), id+".") || n.title == whole.textTo(whole.end))
}

// readBoxes makes a task of every box that is empty or ticked.
func (p *Plan) readBoxes() {
	p.Unit = "box"
	for _, n := range parseOutline(p.decoded).nodes {
		if n.box == nil || n.box.mark != "" && !n.box.ticked() {
			continue
		}
		if n.box.starred {
			n.title = "* " + n.title
		}
		p.add(n, n.textTo(n.end), []*box{n.box})
		p.Tasks[len(p.Tasks)-1].node = nil // so that its tick is not its parent's too
	}
}

// addWhole adds a task whose steps are the boxes below it, as far as within says.
func (p *Plan) addWhole(n *node, within func(*node) bool) {
	var boxes []*box
	if n.box != nil {
		boxes = append(boxes, n.box)
	}
	end, aside := n.end, false
	n.walk(func(step *node) bool {
		switch {
		case !within(step):
			end = min(end, step.first)
			return false
		case step.box == nil:
		case step.box.ticked(), step.box.open() && !step.box.starred:
			boxes = append(boxes, step.box)
		default:
			aside = true
			p.leave(step, step.whyAside(false))
		}
		return true
	})
	if len(boxes) > 0 || !aside {
		p.add(n, n.textTo(end), boxes)
	}
}

func (p *Plan) add(n *node, body string, boxes []*box) {
	task := Task{
		Text: body, Line: n.first + 1, Under: text.Line(n.section().title, 200),
		id: idOf(n.title), parallel: besideMark().MatchString(n.title), node: n,
	}
	for _, b := range boxes {
		if b.ticked() {
			task.unticks = append(task.unticks, b.untick())
		} else {
			task.ticks = append(task.ticks, b.tick)
		}
	}
	task.Done = len(boxes) > 0 && len(task.ticks) == 0
	p.Tasks = append(p.Tasks, task)
}

// whyAside says why the author does not want the node worked on now, if that is so. With byHeading, a
// heading above it may call it optional.
func (n *node) whyAside(byHeading bool) *fact.Fact {
	switch {
	case n.box.ticked():
		return nil
	case n.box != nil && n.box.mark == "~", deferredLabel().MatchString(n.title):
		return whyDeferred
	case n.box != nil && !n.box.open():
		return whyMarked
	case n.box != nil && n.box.starred, optionalLabel().MatchString(n.title):
		return whyOptional
	}
	// The title of the whole file says nothing about a part of it.
	for above := n.section(); above.level > 1; above = above.section() {
		if why := above.label(); why == whyDeferred || why != nil && byHeading {
			return why
		}
	}
	return nil
}

// label says whether a heading calls what is under it deferred or optional.
func (n *node) label() *fact.Fact {
	if !n.labelled {
		switch {
		case laterHeading().MatchString(n.title), deferredLabel().MatchString(n.title):
			n.why = whyDeferred
		case spareHeading().MatchString(n.title), optionalLabel().MatchString(n.title):
			n.why = whyOptional
		}
		n.labelled = true
	}
	return n.why
}

// setAside leaves a node that is optional or deferred, with all below it, and reports whether it did.
func (p *Plan) setAside(n *node, byHeading bool) bool {
	why := n.whyAside(byHeading)
	if why == nil {
		return false
	}
	if n.box == nil && !n.has(isBox) {
		p.Left = append(p.Left, Left{n.first + 1, n.lines[n.first].text, why})
	}
	p.leave(n, why)
	n.walk(func(part *node) bool {
		p.leave(part, why)
		return true
	})
	return true
}

// leave names a box that is not run, unless it is ticked.
func (p *Plan) leave(n *node, why *fact.Fact) {
	if n.box != nil && !n.box.ticked() {
		p.Left = append(p.Left, Left{n.first + 1, n.lines[n.first].text, why})
	}
}

// noteStrays names the empty boxes that are no part of the outline.
func (p *Plan) noteStrays(o *outline) {
	for i, l := range o.lines {
		b, _ := l.box()
		switch {
		case l.quoted && b.open():
			p.Left = append(p.Left, Left{i + 1, l.text, whyQuoted})
		case !l.quoted && b == nil && strayBox().MatchString(codeSpan().ReplaceAllString(l.text, "")):
			p.Left = append(p.Left, Left{i + 1, l.text, whyStray})
		}
	}
}

// Surroundings gives the headings and boxes above a task, outermost first, each with the text that introduces it.
func (t Task) Surroundings() (above []string) {
	if t.node == nil {
		return nil
	}
	for n := t.node.parent; n.parent != nil; n = n.parent {
		if n.level != 1 { // the plan's title and what follows it are its Intro
			above = append(above, strings.TrimSpace(strings.Repeat("#", n.level)+" "+n.textTo(n.own)))
		}
	}
	slices.Reverse(above)
	return above
}
