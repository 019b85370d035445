package templates

import (
	"embed"
	"strings"
	"text/template"
)

//go:embed forge
var forgeFiles embed.FS

// Skill fills the plain skill package.
type Skill struct {
	// Description is already quoted for YAML.
	Name, Description, Purpose string
	// Executor is the script's path from the repository's root, and Shell follows its #!.
	Executor, Shell          string
	Inputs                   []SkillInput
	Steps, Success, Failures []string
}

// SkillInput is one argument of the executor.
type SkillInput struct {
	Position          int
	Name, Description string
}

// Render gives SKILL.md and the executor script.
func (s Skill) Render() (manifest, executor string, err error) {
	manifest, err = renderForge("skill.md", s)
	if err != nil {
		return "", "", err
	}
	executor, err = renderForge("executor.txt", s)
	return manifest, executor, err
}

// ForgePrompt asks a model for a skill package.
type ForgePrompt struct {
	Spec, Template, Active, Rejected string
	Cases, Feedback                  []string
}

// Render gives the prompt.
func (p ForgePrompt) Render() (string, error) { return renderForge("prompt.md", p) }

func renderForge[Data Skill | ForgePrompt | Instructions](name string, data Data) (string, error) {
	parsed, err := template.ParseFS(forgeFiles, "forge/"+name)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = parsed.Execute(&out, data)
	return out.String(), err
}

// Question gives the fixed part of a question to a model about history.
func Question(name string) (string, error) {
	text, err := forgeFiles.ReadFile("forge/questions/" + name + ".md")
	return string(text), err
}

// Instructions fills the SKILL.md of a skill that has no script.
type Instructions struct {
	// Description is already quoted for YAML.
	Name, Description            string
	Steps, Pitfalls, Permissions []string
}

// Render gives SKILL.md.
func (s Instructions) Render() (string, error) { return renderForge("instructions.md", s) }
