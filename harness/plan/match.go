package plan

import (
	"slices"
	"strings"

	"github.com/autosure/autosure/state/text"
)

// Known is a task as an earlier version of a plan had it.
type Known struct{ Name, Text, Under string }

// Match gives for each task of now the index of the same task in before, or -1 for a new one. A task stays
// the same while it keeps its wording, its first line or its number.
func Match(before, now []Known) []int {
	type key [3]string
	keys := []func(Known) key{
		func(k Known) key { return key{Wording(k.Text), k.Under, k.Name} },
		func(k Known) key { return key{Wording(k.Text), k.Under} },
		func(k Known) key { return key{Wording(k.Text)} },
		func(k Known) key { return key{k.Name} },
		func(k Known) key { return key{Wording(firstLine(k.Text))} },
		func(k Known) key { return key{idOf(k.Name)} },
	}
	found, taken := slices.Repeat([]int{-1}, len(now)), make([]bool, len(before))
	for _, keyOf := range keys {
		free := map[key][]int{}
		for i, known := range before {
			if !taken[i] {
				k := keyOf(known)
				free[k] = append(free[k], i)
			}
		}
		delete(free, key{})
		for i, task := range now {
			if found[i] >= 0 || len(free) == 0 {
				continue
			}
			k := keyOf(task)
			if len(free[k]) > 0 {
				found[i], free[k] = free[k][0], free[k][1:]
				taken[found[i]] = true
			}
		}
	}
	return found
}

var anyBox = text.LazyRegexp(`\[[^\[\]]{0,3}\]`)

// Wording gives a task's text without what may change while it stays the same task: its number, the marks
// in its boxes, and its spacing.
func Wording(task string) string {
	task = anyBox().ReplaceAllString(leadingID().ReplaceAllString(task, ""), "")
	return strings.Join(strings.Fields(task), " ")
}

// Follow gives a person's version of a plan with the ticks of the run's version, for every task that both word alike.
func Follow(persons, runs *Plan) []byte {
	var ticked []int
	for i, at := range Match(runs.known(), persons.known()) {
		if at >= 0 && runs.Tasks[at].Done && Wording(runs.Tasks[at].Text) == Wording(persons.Tasks[i].Text) {
			ticked = append(ticked, i)
		}
	}
	return persons.Tick(ticked...)
}

func (p *Plan) known() (all []Known) {
	for _, task := range p.Tasks {
		all = append(all, Known{task.Name, task.Text, task.Under})
	}
	return all
}
