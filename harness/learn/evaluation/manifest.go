package evaluation

import (
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	source "github.com/yuin/goldmark/text"
	"go.yaml.in/yaml/v3"

	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

// ValidName reports whether the Agent Skills format allows a name.
func ValidName(name string) bool {
	return len(name) <= 64 && regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`).MatchString(name)
}

// validFileName reports whether git can hold a file of that name, and would take no setting from it.
func validFileName(name string) bool {
	return git.ValidPath(name) && !strings.Contains("/"+strings.ToLower(name), "/.git")
}

// Description gives what a SKILL.md says of itself, and "" if that cannot be read.
func Description(manifest string) string {
	var fields struct{ Description string }
	header, _ := text.FrontMatter(manifest)
	if yaml.Unmarshal([]byte(header), &fields) != nil {
		return ""
	}
	return fields.Description
}

func (r *report) manifest(pkg registry.Package, contract Contract) {
	content := text.Decode(pkg[registry.Manifest])
	header, body := text.FrontMatter(content)
	if header == "" {
		r.fail(checkFormat, fact.Of("SKILL.md must exist and start with YAML front matter between two --- lines"))
		return
	}
	r.frontMatter(header, contract.Name)
	lines := strings.Count(strings.TrimSuffix(content, "\n"), "\n") + 1
	if lines >= 500 {
		r.fail(checkFormat, fact.Of("SKILL.md has {1} lines; it must have fewer than 500", lines))
	}
	r.inert(content)
	if contract.Instructions {
		r.instructions(body, pkg, contract.Source)
		return
	}
	if !strings.Contains(body, registry.Executor) {
		r.fail(checkSpec, fact.Of("SKILL.md does not say how to run {1}", registry.Executor))
	}
	for _, input := range contract.Inputs {
		if !strings.Contains(text.Fold(body), text.Fold(input)) {
			r.warn(checkSpec, fact.Of("SKILL.md does not describe the input {1}", input))
		}
	}
	r.body([]byte(body), pkg, contract)
}

// inert checks that a text does nothing, and hides nothing, when an agent or a reviewer loads it.
func (r *report) inert(content string) {
	if text.Plain(content) != content {
		r.fail(checkFormat, fact.Of("SKILL.md holds control characters, which can hide text from a reviewer"))
	}
	if regexp.MustCompile("(?m)(^|\\s)!`|^\\s*```!").MatchString(content) {
		r.fail(checkEscalation, fact.Of("SKILL.md holds an inline command, "+
			"which some agents run as soon as they load it"))
	}
}

func (r *report) frontMatter(header, folder string) {
	var fields map[string]yaml.Node
	if err := yaml.Unmarshal([]byte(header), &fields); err != nil {
		r.fail(checkFormat, fact.Of("the front matter of SKILL.md is not valid YAML: {1}", fact.OfError(err)))
		return
	}
	name := fields["name"].Value
	if !ValidName(name) {
		r.fail(checkFormat,
			fact.Of("the name {1} must be 1-64 lowercase letters, digits and single inner hyphens", fact.Quoted(name)))
	} else if name != folder {
		r.fail(checkFormat, fact.Of("the name {1} must equal its folder, {2}", fact.Quoted(name), fact.Quoted(folder)))
	}
	description := fields["description"]
	length := utf8.RuneCountInString(strings.TrimSpace(description.Value))
	if description.Kind != yaml.ScalarNode || length < 1 || length > 1024 {
		r.fail(checkFormat, fact.Of("the description must be a text of 1-1024 characters"))
	} else if length < 20 {
		r.warn(checkFormat, fact.Of("the description is too short to tell an agent when to use the skill"))
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		switch key {
		case "name", "description", "license", "compatibility", "metadata":
		case "allowed-tools", "hooks":
			r.fail(checkEscalation, fact.Of("the field {1} lets an agent act without asking; remove it", key))
		default:
			r.fail(checkFormat, fact.Of("the Agent Skills format has no field {1}", key))
		}
	}
}

// body checks what the instructions link to, and the commands in them, which an agent would run too.
func (r *report) body(body []byte, pkg registry.Package, contract Contract) {
	declared := strings.Join(contract.Steps, "\n")
	code, links := codeAndLinks(body)
	separates := func(c rune) bool { return strings.ContainsRune(" \t\n;|&()`\"'", c) }
	for word := range strings.FieldsFuncSeq(strings.Join(code, "\n"), separates) {
		if !strings.Contains(declared, word) {
			r.program(registry.Manifest, word, nil, contract)
			r.path(registry.Manifest, word)
		}
	}
	for _, link := range links {
		r.link(link, pkg, contract)
	}
}

// codeAndLinks gives the code spans and blocks of a Markdown text, and the targets of its links and images.
func codeAndLinks(markdown []byte) (code, links []string) {
	document := goldmark.DefaultParser().Parse(source.NewReader(markdown))
	// The walk fails only if this function does.
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Link:
			links = append(links, string(node.Destination))
		case *ast.Image:
			links = append(links, string(node.Destination))
		case *ast.FencedCodeBlock, *ast.CodeBlock:
			code = append(code, string(node.Lines().Value(markdown)))
		case *ast.Text:
			if node.Parent().Kind() == ast.KindCodeSpan {
				code = append(code, string(node.Value(markdown)))
			}
		}
		return ast.WalkContinue, nil
	})
	return code, links
}

func (r *report) link(target string, pkg registry.Package, contract Contract) {
	file, _, _ := strings.Cut(target, "#")
	switch {
	case strings.Contains(file, "://") && !contract.Network:
		r.fail(checkNetwork, fact.Of("SKILL.md links to {1}, but the skill declares no network use", target))
	case file == "" || strings.Contains(file, "://"):
	case !filepath.IsLocal(file) || strings.HasPrefix(file, "~"):
		r.fail(checkPaths, fact.Of("SKILL.md links to {1}, outside the package", target))
	case pkg[path.Clean(file)] == nil:
		r.warn(checkPaths, fact.Of("SKILL.md links to {1}, which is not in the package", target))
	}
}
