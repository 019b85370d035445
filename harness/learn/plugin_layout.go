package learn

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/state/text"
)

// pluginLayout says where a plugin keeps its skills and commands. Each is a path or a list of paths, and Commands may
// also be an object with the commands by name.
type pluginLayout struct {
	Name                     string
	Source, Skills, Commands json.RawMessage
}

// pathsIn reads a path or a list of paths. Anything else gives none.
func pathsIn(value json.RawMessage) []string {
	var paths []string
	var one string
	if json.Unmarshal(value, &paths) != nil && json.Unmarshal(value, &one) == nil {
		paths = []string{one}
	}
	for i := range paths {
		paths[i] = path.Clean(paths[i])
	}
	return paths
}

// skills gives the plugin's skills and commands, under the names by which Claude Code offers them.
func (p plugin) skills() []skill {
	files := os.DirFS(p.dir)
	folders := slices.Concat(pathsIn(p.manifest.Skills), pathsIn(p.listing.Skills))
	// Plugins that share their marketplace's root each list their own part of its skills folder.
	if p.listing.Skills == nil || !slices.Equal(pathsIn(p.listing.Source), []string{"."}) {
		folders = append(folders, "skills")
	}
	var skills []skill
	for _, folder := range folders {
		skills = append(skills, p.skillsAt(files, folder, skillsIn(files, []string{folder}, nil))...)
	}
	if len(skills) == 0 {
		skills = p.skillsAt(files, ".", nil)
	}
	if p.manifest.Commands == nil {
		skills = append(skills, skillsIn(files, nil, []string{"commands"})...)
	}
	skills = slices.Concat(skills, p.commands(files, p.manifest.Commands), p.commands(files, p.listing.Commands))
	for i := range skills {
		skills[i].Name = cmp.Or(p.manifest.Name, p.name) + ":" + skills[i].Name
	}
	return skills
}

// skillsAt gives the skill that a folder itself is, or else those inside it.
func (p plugin) skillsAt(files fs.FS, folder string, inside []skill) []skill {
	s, exists := readSkill(files, path.Base(folder), path.Join(folder, registry.Manifest))
	if !exists {
		return inside
	}
	if folder == "." {
		var fields struct{ Name string }
		header, _ := text.FrontMatter(s.manifest)
		_ = yaml.Unmarshal([]byte(header), &fields) // a broken header gives no name
		s.Name = cmp.Or(fields.Name, p.name)
	}
	return []skill{s}
}

func (p plugin) commands(files fs.FS, declared json.RawMessage) []skill {
	var skills []skill
	for _, place := range pathsIn(declared) {
		if s, isFile := readSkill(files, strings.TrimSuffix(path.Base(place), ".md"), place); isFile {
			skills = append(skills, s)
		} else {
			skills = append(skills, p.skillsAt(files, place, skillsIn(files, nil, []string{place}))...)
		}
	}
	var named map[string]struct{ Source, Content, Description string }
	_ = json.Unmarshal(declared, &named) // paths name none
	for _, name := range slices.Sorted(maps.Keys(named)) {
		command := named[name]
		s, exists := readSkill(files, name, path.Clean(command.Source))
		if command.Content != "" {
			s, exists = newSkill(name, ".", command.Content), true
		}
		if exists {
			s.Description = cmp.Or(command.Description, s.Description)
			skills = append(skills, s)
		}
	}
	return skills
}
