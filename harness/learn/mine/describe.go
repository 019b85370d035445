package mine

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/learn/history"
	"github.com/autosure/autosure/harness/learn/history/shell"
	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
)

const (
	maxCases     = 8
	maxCaseFiles = 20
	// maxName leaves room for a suffix within the 64 characters that a skill's name may have.
	maxName = 48
)

// spec describes the workflow from the given runs. It has no cases yet.
func (w workflow) spec(runs []run) (*Spec, template) {
	var all [][]shell.Step
	for _, r := range runs {
		all = append(all, w.steps(r))
	}
	t := generalise(all)
	s := &Spec{Name: nameOf(all[0]), Inputs: []Input{}, Outputs: append(unique(t.writes), "standard output")}
	var heads, names []string
	for i, step := range t.steps {
		s.Steps, heads = append(s.Steps, inTempDir(step).String()), append(
			heads,
			"`"+strings.Join(headOf(all[0][i]), " ")+"`",
		)
	}
	for _, in := range t.inputs {
		s.Inputs, names = append(s.Inputs, in.Input), append(names, strings.ReplaceAll(in.Name, "_", " "))
	}
	s.Purpose = "Run " + strings.Join(heads, ", then ")
	if len(names) > 0 {
		s.Purpose += ", for a given " + strings.Join(names, ", ")
	}
	s.Purpose += "."
	s.Trigger = "Use when these steps are needed together."
	common := w.requestWords()
	if len(common) > 1 {
		s.Trigger = "Use for requests about: " + strings.Join(common.Phrases(), ", ") + "."
	}
	s.Tools, s.Permissions = needsOf(all, t)
	s.SuccessCriteria = []string{
		"Every step exits with status 0.",
		"It prints and writes what the recorded commands did for the same inputs.",
	}
	s.FailureModes = w.failureModes(heads, len(names) > 0)
	return s, t
}

// inTempDir moves a step's scratch files from /tmp to $TMPDIR. Shadow and the fence each give a
// private one, and Shadow lets nothing be written in the machine's.
func inTempDir(step shell.Step) shell.Step {
	step.Words = slices.Clone(step.Words)
	for i, w := range step.Words {
		if w.Literal {
			w.Text = `"` + escape(w.Text) + `"`
		}
		if rest, ok := strings.CutPrefix(w.Text, `"/tmp/`); ok {
			step.Words[i] = shell.Word{Role: w.Role, Text: `"${TMPDIR:-/tmp}/` + rest}
		}
	}
	return step
}

func unique(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }

func needsOf(runs [][]shell.Step, t template) (tools []string, p Permissions) {
	for _, step := range slices.Concat(runs...) {
		needs := step.Needs()
		tools, p.Risks, p.Network = append(tools, needs.Tools...), append(p.Risks, needs.Risks...), p.Network ||
			needs.Network
	}
	for _, step := range t.steps {
		// With an empty or careless input, this would delete something else.
		head := headOf(step)
		if len(head) > 0 && head[0] == "rm" && shell.HasOption(step.Calls[len(step.Calls)-1], 'r', "--recursive") &&
			strings.Contains(step.String(), ` "${`) {
			p.Risks = append(p.Risks, "deletes whatever folder it is given (rm -r)")
		}
	}
	// A program can write without saying so on its command line.
	p.Write, p.Risks = true, unique(p.Risks)
	return unique(tools), p
}

func (w workflow) failureModes(heads []string, hasInputs bool) []string {
	var seen []string
	for _, r := range w.runs {
		for i, a := range r {
			exit := cmp.Or(w.actions[a].exit, w.actions[a].stumbled)
			if exit != 0 {
				seen = append(seen, fmt.Sprintf("%s has failed before, with status %d.", heads[i], exit))
			}
		}
	}
	modes := append(unique(seen), "A step fails: stop there and exit with its status.")
	if hasInputs {
		modes = append(modes, "An input is missing: say which, and run nothing.")
	}
	return modes
}

// cases picks runs with inputs not seen yet, then the rest.
func (w workflow) cases(runs []run, t template) ([]Case, error) {
	var fresh, repeated []int
	seen := map[string]bool{}
	for i := range runs {
		key := ""
		for _, in := range t.inputs {
			key += in.values[i] + "\x00"
		}
		if seen[key] {
			repeated = append(repeated, i)
		} else {
			fresh, seen[key] = append(fresh, i), true
		}
	}
	var cases []Case
	for _, i := range append(fresh, repeated...)[:min(len(runs), maxCases)] {
		first := w.record(runs[i][0])
		c := Case{
			ID:           first.ID,
			Conversation: first.Conversation,
			When:         first.When,
			Commit:       first.Commit,
			Inputs:       map[string]string{},
		}
		if slices.ContainsFunc(cases, func(other Case) bool { return other.ID == c.ID }) {
			c.ID = history.Digest(c.ID, fmt.Sprint(len(cases))) // one shell call held several runs
		}
		for _, in := range t.inputs {
			c.Inputs[in.Name] = in.values[i]
		}
		var err error
		c.Commands, err = w.commands(runs[i])
		if err != nil {
			return nil, err
		}
		c.Files, err = w.filesBefore(runs[i])
		if err != nil {
			return nil, err
		}
		cases = append(cases, c)
	}
	return cases, nil
}

// commands gives a run's shell calls. The output of a call that also did other things cannot be
// told apart, and is left out.
func (w workflow) commands(r run) ([]Command, error) {
	var commands []Command
	for len(r) > 0 {
		first, n := w.actions[r[0]], 1
		for n < len(r) && w.actions[r[n]].record == first.record {
			n++
		}
		var texts []string
		for _, step := range w.steps(r[:n]) {
			if n > 1 && (step.Main > 0 || strings.Contains(step.String(), "\n") ||
				strings.Contains(step.String(), "||")) {
				texts = append(texts, "(\n"+step.String()+"\n)")
			} else {
				texts = append(texts, step.String())
			}
		}
		record := w.record(r[0])
		c := Command{
			Text: strings.Join(texts, " && "),
			Cut:  record.Cut || n < first.siblings || strings.Contains(record.Text, "2>&1 |"),
		}
		if n == first.siblings {
			var err error
			c.Output, err = w.log.Body(record)
			if err != nil {
				return nil, err
			}
		}
		commands, r = append(commands, c), r[n:]
	}
	return commands, nil
}

// filesBefore gives the files whose content at the end of a run is known from its conversation.
func (w workflow) filesBefore(r run) (map[string]string, error) {
	last := w.actions[r[len(r)-1]]
	latest := map[string]history.Record{}
	for i := last.record; i >= 0 && w.log.Records[i].Conversation == last.conversation &&
		len(latest) < maxCaseFiles; i-- {
		record := w.log.Records[i]
		_, known := latest[record.Text]
		if !known && (record.Kind == history.Wrote || record.Kind == history.Changed) {
			latest[record.Text] = record
		}
	}
	files := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(latest)) {
		content, err := w.log.Body(latest[name])
		if err != nil {
			return nil, err
		}
		if latest[name].Kind == history.Wrote && !redact.Altered(name) {
			files[name] = content
		}
	}
	return files, nil
}

// nameOf names a workflow after its first and last steps that say something.
func nameOf(steps []shell.Step) string {
	var telling, plain []string
	for _, step := range steps {
		head := headOf(step)
		if len(head) == 0 {
			continue
		}
		last := path.Base(head[len(head)-1])
		name := slug(strings.TrimSuffix(last, path.Ext(last)))
		plain = append(plain, name)
		if !isRoutine(step) && !shell.Among(last, plainTools) {
			telling = append(telling, name)
		}
	}
	if len(telling) == 0 || len(telling) == 1 && !strings.Contains(telling[0], "-") {
		telling = plain
	}
	if len(telling) > 3 {
		telling = []string{telling[0], telling[len(telling)-1]}
	}
	var parts []string
	for _, part := range strings.Split(strings.Join(telling, "-"), "-") {
		if !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	return cmp.Or(slug(strings.Join(parts, "-")), "workflow")
}

// slug gives a valid skill name made of the ASCII letters and digits of s, or "".
func slug(s string) string {
	name := ""
	for _, part := range strings.FieldsFunc(text.Fold(s), func(r rune) bool { return r >= 0x80 || !isAlnum(byte(r)) }) {
		if name != "" && len(name)+len(part) >= maxName {
			break
		}
		name += "-" + text.Head(part, maxName)
	}
	return strings.TrimPrefix(name, "-")
}

// firstLine is where a message says what it wants.
func firstLine(message string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	return text.Head(line, 300)
}
