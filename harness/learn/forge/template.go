package forge

import (
	"os/exec"
	"path"

	"github.com/autosure/autosure/harness/learn/mine"
	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/templates"
)

// Template gives the package that runs the mined steps as they are. It is Shadow's control, the
// model's starting point, and the skill itself where a person allows one without a model.
func Template(spec mine.Spec, folder string) (registry.Package, error) {
	description, err := quoteYAML(spec.Purpose + " " + spec.Trigger)
	if err != nil {
		return nil, err
	}
	skill := templates.Skill{
		Name:        spec.Name,
		Description: description,
		Purpose:     spec.Purpose,
		Executor:    path.Join(folder, spec.Name, registry.Executor),
		Shell:       "/bin/sh",
		Steps:       spec.Steps,
		Success:     spec.SuccessCriteria,
		Failures:    spec.FailureModes,
	}
	for i, input := range spec.Inputs {
		skill.Inputs = append(skill.Inputs,
			templates.SkillInput{Position: i + 1, Name: input.Name, Description: input.Description})
	}
	// Agents run their commands in bash, so that is what the steps mean, wherever there is one.
	if _, err := exec.LookPath("bash"); err == nil {
		skill.Shell = "/usr/bin/env bash"
	}
	manifest, executor, err := skill.Render()
	return registry.Package{registry.Manifest: []byte(manifest), registry.Executor: []byte(executor)}, err
}
