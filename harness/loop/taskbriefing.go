package loop

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
)

// What a prompt holds of a plan, beside the task itself.
const (
	maxIntro        = 6 << 10
	maxSurroundings = 6 << 10
	maxEarlierTasks = 15
	maxLaterTasks   = 8
	maxBesidePlan   = 12
)

// taskBriefing is the part of a briefing that places a task in its plan. All of it is redacted.
type taskBriefing struct {
	// File names the plan if the agent has it, and Line is where the task starts. Beside lists the documents
	// next to it.
	File   string
	Line   int
	Beside []string
	// Intro is the plan's text before its first task, and Around the headings and parents above this one.
	Intro, Around string
	// Completes lists the parents that are ticked with it.
	Completes []string
	// Tried says how an earlier try at it ended.
	Tried string
	// Done, Carried and GivenUp are the latest of the other tasks by how they stand, and Later the next ones.
	Done, Carried, GivenUp, Later []state.Item
	// Last says that no other task is left to make failing tests pass.
	Last bool
}

// brief gives the task's text and its place in the plan. tree holds the files that the agent has.
func (t *tasks) brief(item state.Item, tree git.Hash) (string, *taskBriefing) {
	if t.file.path == "" {
		return item.Name, nil
	}
	b := &taskBriefing{File: t.file.inTree, Tried: item.Detail}
	for _, other := range t.snapshot() {
		switch {
		case other.N == item.N:
		case other.Status == state.ItemDone:
			b.Done = append(b.Done, other.Item)
		case other.Status == state.ItemCarried:
			b.Carried = append(b.Carried, other.Item)
		case other.Status.GivenUp():
			b.GivenUp = append(b.GivenUp, other.Item)
		case other.Status == state.ItemPending && len(b.Later) < maxLaterTasks:
			b.Later = append(b.Later, other.Item)
		}
	}
	if i, listed := t.inPlan[item.N]; listed {
		task := t.plan.Tasks[i]
		b.Line, b.Intro = task.Line, state.Opening(t.plan.Intro, maxIntro)
		b.Around = state.Digest(strings.Join(task.Surroundings(), "\n\n"), maxSurroundings)
		for _, parent := range t.plan.Completes(i, t.indexes(slices.Concat(b.Done, b.Carried))) {
			b.Completes = append(b.Completes, state.Brief(parent, 200))
		}
	}
	latest := func(items []state.Item) []state.Item { return items[max(0, len(items)-maxEarlierTasks):] }
	b.Done, b.Carried, b.GivenUp = latest(b.Done), latest(b.Carried), latest(b.GivenUp)
	b.Last, b.Beside = len(b.Later) == 0, t.file.beside(tree)
	return cmp.Or(item.Task, item.Name), b
}

// beside lists the documents and folders next to a plan that has a folder of its own. The plans of spec-kit,
// Kiro and OpenSpec do, and are all named tasks.md. Next to any other lie unrelated plans.
func (f *planFile) beside(tree git.Hash) (names []string) {
	dir, file := path.Split(f.inTree)
	if file != "tasks.md" {
		return nil
	}
	entries, _ := f.repo.ReadDir(tree, dir) // the prompt can do without them
	for _, entry := range entries {
		name := path.Join(dir, entry.Name)
		if name != f.inTree && (entry.Mode == git.ModeDir && dir != "" || strings.HasSuffix(name, ".md")) {
			names = append(names, state.Brief(name, 200))
		}
	}
	return names[:min(len(names), maxBesidePlan)]
}

// claimed gives, for the reviewer, the text of the tasks that close together, and the kept work on which
// the first of them began.
func claimed(closing []state.Item, head git.Hash) (tasks string, since git.Hash) {
	const maxClaimed = 48 << 10
	var texts []string
	for _, item := range closing {
		texts = append(texts, state.Opening(cmp.Or(item.Task, item.Name), max(200, maxClaimed/len(closing))))
		since = cmp.Or(since, item.Since)
	}
	return strings.Join(texts, "\n\n"), cmp.Or(since, head)
}
