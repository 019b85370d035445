// Package tasks finds the requests that recur in what a model has read, and decides which deserve a skill
// of instructions, or hold a lesson for an existing skill.
package tasks

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/learn/history"
	"github.com/autosure/autosure/harness/learn/history/shell"
	"github.com/autosure/autosure/harness/learn/model"
	"github.com/autosure/autosure/harness/learn/reading"
	"github.com/autosure/autosure/state/text"
)

// maxRequests is how many of the newest requests one question can hold.
const maxRequests = 300

// Task is one kind of request, with the times that it was made.
type Task struct {
	Name string
	// Skill names the existing skill that is meant for it, if there is one.
	Skill string
	// Occasions hold one request for each separate occasion, oldest first.
	Occasions []reading.Request
	// Objection says why it is not worth a new skill, if it is not.
	Objection string
	// members names the records of all its requests.
	members map[string]bool
}

type groupAnswer struct {
	Tasks []struct {
		Name, Skill string
		Members     []int
	}
}

// Group has the model say which requests are the same task, and gives the commonest task first.
// Skills maps the names of the existing skills to their descriptions.
func Group(
	ctx context.Context, client model.Client, requests []reading.Request, skills map[string]string,
) ([]Task, error) {
	if len(requests) == 0 || len(requests) < minOccasions && len(skills) == 0 {
		return nil, nil
	}
	requests = requests[max(0, len(requests)-maxRequests):]
	answer, err := model.Ask[groupAnswer](ctx, client, model.Question{
		Name: "tasks", Key: "tasks",
		Sections: []model.Section{
			model.Named("Existing skills", skills), {Heading: "Requests", Lines: model.Numbered(requests, describe)},
		},
	})
	picker := model.NewPicker(requests)
	var all []Task
	for _, group := range answer.Tasks {
		task := Task{Name: text.Line(group.Name, 64)}
		if _, exists := skills[group.Skill]; exists {
			task.Name = group.Skill
		}
		if _, exists := skills[task.Name]; exists { // also where the model only chose the same name
			task.Skill = task.Name
		}
		task.Occasions = picker.Take(group.Members)
		all = Add(all, task)
	}
	slices.SortStableFunc(all, func(a, b Task) int { return len(b.Occasions) - len(a.Occasions) })
	return all, err
}

// Add gives the tasks with one more, which joins any of the same name.
func Add(all []Task, task Task) []Task {
	if len(task.Occasions) == 0 {
		return all
	}
	i := slices.IndexFunc(all, func(other Task) bool { return other.Name == task.Name })
	if i < 0 {
		i, all = len(all), append(all, Task{Name: task.Name, Skill: task.Skill, members: map[string]bool{}})
	}
	for _, request := range task.Occasions {
		all[i].members[request.ID] = true
	}
	all[i].Occasions = byOccasion(slices.Concat(all[i].Occasions, task.Occasions))
	return all
}

func describe(request reading.Request) string {
	var steps []string
	for _, step := range request.Steps {
		steps = append(steps, step.Text)
	}
	return request.Text + " | wording: " + text.Line(request.Wording(), 160) +
		" | steps: " + text.Line(strings.Join(steps, " "), 300)
}

// byOccasion joins the requests of each occasion: the one with most steps stands for it, with all their pitfalls.
func byOccasion(requests []reading.Request) []reading.Request {
	var records []history.Record
	for _, request := range requests {
		records = append(records, request.Record)
	}
	var joined []reading.Request
	for _, first := range history.Occasions(records) {
		same := slices.DeleteFunc(slices.Clone(requests), func(r reading.Request) bool {
			return r.Record.Occasion() != first.Occasion()
		})
		fullest := slices.MaxFunc(same, func(a, b reading.Request) int { return len(a.Steps) - len(b.Steps) })
		fullest.Pitfalls = nil
		for _, request := range same {
			fullest.Pitfalls = append(fullest.Pitfalls, request.Pitfalls...)
		}
		joined = append(joined, fullest)
	}
	return joined
}

// Permissions gives what the task's commands needed on most of its occasions.
func (t Task) Permissions() []string {
	times := map[string]int{}
	for _, occasion := range t.Occasions {
		needed := map[string]bool{}
		for _, step := range occasion.Steps {
			if step.Record.Kind != history.Ran && step.Record.Kind != history.Used {
				continue
			}
			for _, permission := range shell.Permissions(step.Record.Text) {
				needed[permission] = true
			}
		}
		for permission := range needed {
			times[permission]++
		}
	}
	maps.DeleteFunc(times, func(_ string, n int) bool { return 2*n <= len(t.Occasions) })
	return slices.Sorted(maps.Keys(times))
}

// Pitfalls gives those of all occasions.
func (t Task) Pitfalls() []reading.Point {
	var all []reading.Point
	for _, occasion := range t.Occasions {
		all = append(all, occasion.Pitfalls...)
	}
	return all
}

// Includes reports whether one of the records is a request or a step of the task.
func (t Task) Includes(records []string) bool {
	among := func(p reading.Point) bool { return slices.Contains(records, p.ID) }
	return slices.ContainsFunc(records, func(id string) bool { return t.members[id] }) ||
		slices.ContainsFunc(t.Occasions, func(r reading.Request) bool { return slices.ContainsFunc(r.Steps, among) })
}

// What an author is shown, and a judge, at most.
const maxShown, maxHeldBack = 8, 4

// Split holds back a third of the occasions that show how the task was done. They are the oldest of those
// with the fewest pitfalls, so that the author learns what went wrong.
func (t Task) Split() (shown, heldBack []reading.Request) {
	heldBack = t.WithSteps()
	slices.SortStableFunc(heldBack, func(a, b reading.Request) int { return len(a.Pitfalls) - len(b.Pitfalls) })
	heldBack = heldBack[:min(max(1, len(heldBack)/3), maxHeldBack, len(heldBack))]
	shown = slices.DeleteFunc(slices.Clone(t.Occasions), func(r reading.Request) bool {
		return slices.ContainsFunc(heldBack, func(held reading.Request) bool { return held.ID == r.ID })
	})
	return shown[max(0, len(shown)-maxShown):], heldBack
}

// Others gives the wording of the newest requests that are not the task's.
func (t Task) Others(requests []reading.Request, most int) []string {
	var others []string
	for _, request := range slices.Backward(requests) {
		if len(others) < most && !t.members[request.ID] && !slices.Contains(others, request.Wording()) {
			others = append(others, request.Wording())
		}
	}
	return others
}
