// Package forge writes a skill package from its specification, with a model or from a plain template.
package forge

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/learn/history"
	"github.com/autosure/autosure/harness/learn/model"
	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/harness/learn/shadow"
	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
	"github.com/autosure/autosure/templates"
)

// Order is what a skill's author is given.
type Order struct {
	// Suite is shown without its held-back cases.
	Suite shadow.Suite
	// Folder is where agents will find the package.
	Folder string
	// Active is the version to upgrade, if there is one.
	Active registry.Package
	Last   Attempt
}

// Attempt is a package that failed, and what was wrong with it.
type Attempt struct {
	Package  registry.Package
	Feedback []string
}

// Write asks a model for the package. A reply that holds no files gives an empty one, which
// Evaluation turns down like any other mistake.
func Write(ctx context.Context, author model.Model, order Order) (registry.Package, error) {
	prompt, err := order.prompt()
	if err != nil {
		return nil, err
	}
	reply, err := author.Complete(ctx, history.OwnPrompt+"\n"+prompt)
	return parseFiles(reply), err
}

func (o Order) prompt() (string, error) {
	plain, err := Template(o.Suite.Spec, o.Folder)
	if err != nil {
		return "", err
	}
	var spec strings.Builder
	encoder := json.NewEncoder(&spec)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(o.Suite.Spec); err != nil {
		return "", err
	}
	prompt := templates.ForgePrompt{
		Spec: spec.String(), Template: formatFiles(plain), Active: formatFiles(o.Active),
		Rejected: formatFiles(o.Last.Package), Feedback: o.Last.Feedback,
	}
	for _, c := range o.Suite.Visible() {
		prompt.Cases = append(prompt.Cases, fmt.Sprintf("Arguments: %q\nFiles that change: %s\nOutput:\n%s", c.Args,
			text.Line(fmt.Sprintf("%q", slices.Sorted(maps.Keys(c.Changes))), 1000),
			text.Head(strings.Join(c.Lines, "\n"), 3000)))
	}
	rendered, err := prompt.Render()
	return redact.History(rendered), err
}

// Files travel between marker lines, so that a model need not escape a script.
const (
	markerOpen  = "=== "
	markerClose = " ==="
	markerEnd   = "END"
)

func formatFiles(pkg registry.Package) string {
	if len(pkg) == 0 {
		return ""
	}
	var out strings.Builder
	for _, name := range pkg.Paths() {
		out.WriteString(markerOpen + name + markerClose + "\n" + strings.TrimRight(string(pkg[name]), "\n") + "\n")
	}
	return out.String() + markerOpen + markerEnd + markerClose
}

func parseFiles(reply string) registry.Package {
	pkg, name := registry.Package{}, markerEnd
	for line := range strings.Lines(text.Decode([]byte(reply))) {
		marked, opened := strings.CutPrefix(strings.TrimRight(line, " \n"), markerOpen)
		marked, closed := strings.CutSuffix(marked, markerClose)
		switch {
		case opened && closed && marked == markerEnd:
			name = markerEnd
		case opened && closed && strings.Contains(marked, ".") && !strings.Contains(marked, " "):
			name, pkg[marked] = marked, nil
		case name != markerEnd:
			pkg[name] = append(pkg[name], line...)
		}
	}
	for name, content := range pkg {
		pkg[name] = []byte(unfence(strings.TrimSpace(string(content))) + "\n")
	}
	return pkg
}

// unfence removes the Markdown fence that models like to put around a whole file.
func unfence(content string) string {
	first, rest, _ := strings.Cut(content, "\n")
	if strings.HasPrefix(first, "```") && strings.HasSuffix(rest, "```") {
		return strings.TrimSpace(strings.TrimRight(rest, "`"))
	}
	return content
}
