package plan

import (
	"slices"

	"github.com/autosure/autosure/state/text"
)

// maxNeeds is how many tasks one may name. Of a longer range the last count; the order still holds for all.
const maxNeeds = 200

// idPattern is an author's number for a task: T001, US-002, 2.1, or the 3 of "Task 3".
const idPattern = `(?:(?i:tasks?|iteration|任务)[\pZ#-]*)?((?:[A-Z]{1,8}-?)?\d+(?:\.\d+)*[a-z]?)\b`

var (
	leadingID = text.LazyRegexp(`^[^\pL\pN]*` + idPattern + `[^\pL\pN]*`)
	// nextID is an entry of a list such as "T001, T003-T005 and T009".
	nextID = text.LazyRegexp(`^(?:[\pZ,、&+*_:：\x60(\[]|and\b)*` + idPattern +
		`(?:\pZ*(?:[-–~]|\.\.|to|through)\pZ*` + idPattern + `)?`)
	dependsOn = text.LazyRegexp(`(?i)\b(?:depends(?:\pZon)?|dependenc(?:y|ies)[*_]*:|blocked\pZby)|依[赖賴]于?`)
	// stated is a line of a section on dependencies: "T012 depends on T010", or "T008 blocks T009".
	stated = text.LazyRegexp(`^[-*\pZ]*(T-?\d+[a-z]?)[*\pZ]*(?:\([^)]*\)\pZ*)?(depends on|blocks)`)
)

// idRange is the tasks from one number to another. Most are one task.
type idRange struct{ from, to string }

func idOf(title string) string {
	if found := leadingID().FindStringSubmatch(title); found != nil {
		return found[1]
	}
	return ""
}

// idsAt reads the list of numbers with which s starts.
func idsAt(s string) (ids []idRange) {
	for len(ids) < maxNeeds {
		found := nextID().FindStringSubmatch(s)
		if found == nil {
			break
		}
		ids, s = append(ids, idRange{found[1], found[2]}), s[len(found[0]):]
	}
	return ids
}

// readStatedDependencies finds what each task says that it depends on, and what the plan says of it elsewhere.
func (p *Plan) readStatedDependencies(o *outline) {
	for i := range p.Tasks {
		task := &p.Tasks[i]
		for _, at := range dependsOn().FindAllStringIndex(task.Text, 10) {
			task.dependsOn = append(task.dependsOn, idsAt(task.Text[at[1]:])...)
		}
	}
	index := p.indexByID()
	add := func(id string, needs ...idRange) {
		if i, ok := index[id]; ok && len(p.Tasks[i].dependsOn) < maxNeeds {
			p.Tasks[i].dependsOn = append(p.Tasks[i].dependsOn, needs...)
		}
	}
	for _, l := range o.lines {
		found := stated().FindStringSubmatch(l.text)
		if found == nil {
			continue
		}
		others := idsAt(l.text[len(found[0]):])
		if found[2] != "blocks" {
			add(found[1], others...)
			continue
		}
		for _, blocked := range p.resolve(others, index) {
			add(p.Tasks[blocked].id, idRange{from: found[1]})
		}
	}
}

func (p *Plan) indexByID() map[string]int {
	index := map[string]int{}
	for i, task := range slices.Backward(p.Tasks) {
		if task.id != "" {
			index[task.id] = i
		}
	}
	return index
}

// resolve gives the indexes of the tasks with these numbers. A number that no task has is passed over.
func (p *Plan) resolve(ids []idRange, index map[string]int) (tasks []int) {
	for _, id := range ids {
		from, known := index[id.from]
		if !known {
			continue
		}
		to := max(from, index[id.to])
		for i := max(from, to-maxNeeds+1); i <= to && len(tasks) < maxNeeds; i++ {
			tasks = append(tasks, i)
		}
	}
	return tasks
}

// orderTasks keeps the plan's order, but puts a task after those that it needs, and then numbers the waves.
// Of a circle of needs, the one that closes it is passed over.
func (p *Plan) orderTasks() {
	index := p.indexByID()
	ordered := make([]Task, 0, len(p.Tasks))
	entered, placed := make([]bool, len(p.Tasks)), map[int]int{}
	var place func(int)
	place = func(i int) {
		if entered[i] {
			return
		}
		entered[i] = true
		task := p.Tasks[i]
		for _, need := range p.resolve(task.dependsOn, index) {
			place(need)
			if at, ok := placed[need]; ok {
				task.Needs = append(task.Needs, at)
			}
		}
		slices.Sort(task.Needs)
		task.Needs = slices.Compact(task.Needs)
		if last := len(ordered) - 1; last >= 0 {
			task.Wave = ordered[last].Wave
			if !task.parallel || !ordered[last].parallel || task.Under != ordered[last].Under {
				task.Wave++
			}
		}
		placed[i], ordered = len(ordered), append(ordered, task)
	}
	for i := range p.Tasks {
		place(i)
	}
	p.Tasks = ordered
}
