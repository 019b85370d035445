package forge

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/learn/evaluation"
	"github.com/autosure/autosure/harness/learn/history/shell"
	"github.com/autosure/autosure/harness/learn/model"
	"github.com/autosure/autosure/harness/learn/reading"
	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/state/text"
	"github.com/autosure/autosure/templates"
)

const maxLessons = 3

// Brief is what the author of a skill of instructions is given.
type Brief struct {
	Name string
	// Occasions leaves out those that are held back.
	Occasions []reading.Request
	// Permissions are those that history shows the task to need.
	Permissions []string
}

// Sections gives the occasions as the author sees them.
func (b Brief) Sections() []model.Section {
	var sections []model.Section
	for _, occasion := range b.Occasions {
		section := model.Section{Heading: "An occasion of " + b.Name, Lines: []string{"Request: " + occasion.Wording()}}
		for _, step := range occasion.Steps {
			section.Lines = append(section.Lines, "Step: "+step.Explained())
		}
		for _, pitfall := range occasion.Pitfalls {
			section.Lines = append(section.Lines, "Pitfall: "+pitfall.Explained())
		}
		sections = append(sections, section)
	}
	return sections
}

type instructionsAnswer struct {
	Description            string
	Steps, Pitfalls, Needs []string
}

// WriteInstructions asks a model for a skill with no script. The package declares what history, the
// author and the commands in its own text say that it needs.
func WriteInstructions(ctx context.Context, client model.Client, brief Brief, last Attempt) (registry.Package, error) {
	answer, err := model.Ask[instructionsAnswer](ctx, client, model.Question{
		Name: "write", Key: "steps",
		Sections: append(brief.Sections(),
			model.Document("Your last attempt", string(last.Package[registry.Manifest])),
			model.Section{Heading: "Why it failed; correct that", Lines: last.Feedback}),
	})
	if err != nil {
		return nil, err
	}
	description, err := quoteYAML(answer.Description)
	if err != nil {
		return nil, err
	}
	skill := templates.Instructions{
		Name: brief.Name, Description: description, Steps: oneLineEach(answer.Steps),
		Pitfalls: oneLineEach(answer.Pitfalls),
	}
	needs := slices.Concat(brief.Permissions, evaluation.Needs(strings.Join(skill.Steps, "\n\n")))
	for _, need := range answer.Needs {
		if permission, ok := declarable()[need]; ok {
			needs = append(needs, permission)
		}
	}
	skill.Permissions = slices.Compact(slices.Sorted(slices.Values(needs)))
	for i, step := range skill.Steps {
		skill.Steps[i] = fmt.Sprintf("%d. %s", i+1, step)
	}
	manifest, err := skill.Render()
	return registry.Package{registry.Manifest: []byte(manifest)}, err
}

func declarable() map[string]string {
	return map[string]string{
		"network": shell.UsesNetwork, "push": shell.Pushes, "messages": "sends or posts messages",
		"sudo": shell.UsesSudo, "secret": shell.NeedsSecret,
	}
}

// quoteYAML gives a description as a JSON string, which is a YAML string too, whatever is in it.
func quoteYAML(description string) (string, error) {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(text.Line(description, 1024))
	return strings.TrimSpace(quoted.String()), err
}

func oneLineEach(items []string) []string {
	var lines []string
	for _, item := range items {
		line := text.Line(item, 1000)
		if line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// Lesson is a line for an existing skill, with what it was learned from.
type Lesson struct {
	Text string
	From []reading.Point
}

type lessonsAnswer struct {
	Lessons []struct {
		Members []int
		Text    string
	}
}

// WriteLessons asks a model what a skill should learn from the pitfalls that history shows. Documents are
// the agent's standing instructions by path, which a lesson need not repeat.
func WriteLessons(
	ctx context.Context, client model.Client, skill string, pitfalls []reading.Point, documents map[string]string,
) ([]Lesson, error) {
	answer, err := model.Ask[lessonsAnswer](ctx, client, model.Question{
		Name: "lessons", Key: "lessons",
		Sections: append(model.Documents(documents), model.Document("The skill", skill),
			model.Section{Heading: "Observations", Lines: model.Numbered(pitfalls, reading.Point.Explained)}),
	})
	picker := model.NewPicker(pitfalls)
	var lessons []Lesson
	for _, written := range answer.Lessons {
		from := picker.Take(written.Members)
		source := skill + strings.Join(model.Numbered(from, reading.Point.Explained), "\n")
		if len(from) > 0 && len(lessons) < maxLessons && reading.Grounded(written.Text, source) {
			lessons = append(lessons, Lesson{text.Line(written.Text, reading.MaxText), from})
		}
	}
	return lessons, err
}
