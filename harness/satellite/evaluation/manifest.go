package evaluation

import (
	"fmt"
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

	"github.com/autosure/autosure/harness/satellite/registry"
	"github.com/autosure/autosure/state/text"
)

// ValidName reports whether the Agent Skills format allows a name.
func ValidName(name string) bool {
	return len(name) <= 64 && regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`).MatchString(name)
}

// inside reports whether a file of that name stays within the package, and out of git's own files.
func inside(name string) bool {
	return filepath.IsLocal(name) && name == path.Clean(name) && !strings.Contains("/"+strings.ToLower(name), "/.git")
}

func split(manifest string) (header, body string, ok bool) {
	rest, opened := strings.CutPrefix(manifest, "---\n")
	header, body, closed := strings.Cut(rest+"\n", "\n---\n")
	return header, body, opened && closed
}

// Description gives what a package says of itself, and "" if that cannot be read.
func Description(pkg registry.Package) string {
	var fields struct{ Description string }
	if header, _, ok := split(text.Decode(pkg[registry.Manifest])); !ok || yaml.Unmarshal([]byte(header), &fields) != nil {
		return ""
	}
	return fields.Description
}

func (r *report) manifest(pkg registry.Package, contract Contract) {
	content := text.Decode(pkg[registry.Manifest])
	header, body, ok := split(content)
	if !ok {
		r.fail(checkFormat, "SKILL.md must exist and start with YAML front matter between two --- lines")
		return
	}
	r.frontMatter(header, contract.Name)
	if lines := strings.Count(strings.TrimSuffix(content, "\n"), "\n") + 1; lines >= 500 {
		r.fail(checkFormat, fmt.Sprintf("SKILL.md has %d lines; it must have fewer than 500", lines))
	}
	if text.Plain(content) != content {
		r.fail(checkFormat, "SKILL.md holds control characters, which can hide text from a reviewer")
	}
	if !strings.Contains(body, registry.Executor) {
		r.fail(checkSpec, "SKILL.md does not say how to run "+registry.Executor)
	}
	for _, input := range contract.Inputs {
		if !strings.Contains(text.Fold(body), text.Fold(input)) {
			r.warn(checkSpec, "SKILL.md does not describe the input "+input)
		}
	}
	if regexp.MustCompile("(?m)(^|\\s)!`|^\\s*```!").MatchString(body) {
		r.fail(checkEscalation, "SKILL.md holds an inline command, which some agents run as soon as they load it")
	}
	r.body([]byte(body), pkg, contract)
}

func (r *report) frontMatter(header, folder string) {
	var fields map[string]yaml.Node
	if err := yaml.Unmarshal([]byte(header), &fields); err != nil {
		r.fail(checkFormat, "the front matter of SKILL.md is not valid YAML: "+err.Error())
		return
	}
	if name := fields["name"].Value; !ValidName(name) {
		r.fail(checkFormat, fmt.Sprintf("the name %q must be 1-64 lowercase letters, digits and single inner hyphens", name))
	} else if name != folder {
		r.fail(checkFormat, fmt.Sprintf("the name %q must equal its folder, %q", name, folder))
	}
	description := fields["description"]
	if length := utf8.RuneCountInString(strings.TrimSpace(description.Value)); description.Kind != yaml.ScalarNode || length < 1 || length > 1024 {
		r.fail(checkFormat, "the description must be a text of 1-1024 characters")
	} else if length < 20 {
		r.warn(checkFormat, "the description is too short to tell an agent when to use the skill")
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		switch key {
		case "name", "description", "license", "compatibility", "metadata":
		case "allowed-tools", "hooks":
			r.fail(checkEscalation, "the field "+key+" lets an agent act without asking; remove it")
		default:
			r.fail(checkFormat, "the Agent Skills format has no field "+key)
		}
	}
}

// body checks what the instructions link to, and the commands in them, which an agent would run too.
func (r *report) body(body []byte, pkg registry.Package, contract Contract) {
	declared := strings.Join(contract.Steps, "\n")
	code := func(snippet []byte) {
		for word := range strings.FieldsFuncSeq(string(snippet), func(c rune) bool { return strings.ContainsRune(" \t\n;|&()`\"'", c) }) {
			if !strings.Contains(declared, word) {
				r.program(registry.Manifest, word, nil, contract)
				r.path(registry.Manifest, word)
			}
		}
	}
	// The walk fails only if this function does.
	_ = ast.Walk(goldmark.DefaultParser().Parse(source.NewReader(body)), func(node ast.Node, _ bool) (ast.WalkStatus, error) {
		switch node := node.(type) {
		case *ast.Link:
			r.link(string(node.Destination), pkg, contract)
		case *ast.Image:
			r.link(string(node.Destination), pkg, contract)
		case *ast.FencedCodeBlock, *ast.CodeBlock:
			code(node.Lines().Value(body))
		case *ast.Text:
			if node.Parent().Kind() == ast.KindCodeSpan {
				code(node.Value(body))
			}
		}
		return ast.WalkContinue, nil
	})
}

func (r *report) link(target string, pkg registry.Package, contract Contract) {
	file, _, _ := strings.Cut(target, "#")
	switch {
	case strings.Contains(file, "://") && !contract.Network:
		r.fail(checkNetwork, "SKILL.md links to "+target+", but the skill declares no network use")
	case file == "" || strings.Contains(file, "://"):
	case !filepath.IsLocal(file) || strings.HasPrefix(file, "~"):
		r.fail(checkPaths, "SKILL.md links to "+target+", outside the package")
	case pkg[path.Clean(file)] == nil:
		r.warn(checkPaths, "SKILL.md links to "+target+", which is not in the package")
	}
}
