package learn

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/agent/transcript"
	"github.com/autosure/autosure/harness/learn/evaluation"
	"github.com/autosure/autosure/harness/learn/mine"
	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/harness/learn/shadow"
	"github.com/autosure/autosure/state/fspath"
	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
)

// What exists is read from the checkout, as an agent finds it: a workspace may have no commit at all.
// A link that leads out of the checkout is not followed, since what is read here can go to a model.

// maxKnownFile is the size of the largest skill or document that is read.
const maxKnownFile = 1 << 20

// skill is one that the agent has, whoever wrote it.
type skill struct {
	mine.Skill
	// file is its SKILL.md or command file, and manifest that file's text.
	file, manifest string
	// inHome marks one of the user's own for all projects, or a plugin's. Its file then starts with ~ or /.
	inHome bool
	// entry has an active version if autosure published the skill.
	entry registry.Entry
}

func (s skill) published() bool { return s.entry.Active != 0 }

func readText(files fs.FS, name string) (string, bool) {
	info, err := fs.Stat(files, name)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxKnownFile {
		return "", false
	}
	data, err := fs.ReadFile(files, name)
	return text.Decode(data), err == nil
}

// survey finds the skills and the standing instructions that the checkout has.
func (p *proposer) survey() error {
	root, err := os.OpenRoot(p.Repo.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	p.findDocuments(root.FS())
	if err := p.findSkills(root.FS()); err != nil {
		return err
	}
	p.findHomeSkills(root.FS())
	return nil
}

func usualSkillsDirs() []string {
	return []string{"skills", ".agents/skills", ".claude/skills", ".codex/skills"}
}

func (p *proposer) findSkills(files fs.FS) (err error) {
	folders := slices.Concat(p.cfg.Propose.SkillsDirs, usualSkillsDirs())
	for _, s := range skillsIn(files, folders, []string{".claude/commands", ".codex/prompts"}) {
		if _, known := p.skillNamed(s.Name); known {
			continue
		}
		// A line is committed to the file itself, and not to a link on the way to it.
		s.file, _ = fspath.Rel(fspath.Real(filepath.Join(p.Repo.Root, s.file)), p.Repo.Root)
		s.entry, err = registry.Read(p.Repo, p.tree, s.Name)
		if err != nil {
			return err
		}
		if current, active := s.entry.Current(); active {
			suite, _, err := shadow.Load(p.Repo, current.Proposal)
			if err != nil {
				return err
			}
			s.Fingerprint, s.Steps = current.Fingerprint, suite.Spec.Steps
		}
		p.skills = append(p.skills, s)
	}
	return nil
}

// findHomeSkills adds the skills that the agent programs load from outside the checkout: the user's own for all
// projects, and those of plugins. Links there are followed. A model is shown only the names and descriptions.
func (p *proposer) findHomeSkills(checkout fs.FS) {
	commandFolders := []string{"commands", "prompts"}
	for _, home := range transcript.Homes() {
		// OpenClaw links the skills of its enabled plugins into plugin-skills.
		p.addHomeSkills(home, skillsIn(os.DirFS(home), []string{"skills", "plugin-skills"}, commandFolders))
	}
	for _, plugin := range slices.Concat(claudePlugins(checkout), codexPlugins()) {
		p.addHomeSkills(plugin.dir, plugin.skills())
	}
}

func (p *proposer) addHomeSkills(dir string, skills []skill) {
	for _, s := range skills {
		if _, known := p.skillNamed(s.Name); !known {
			s.file, s.inHome = redact.History(filepath.Join(dir, s.file)), true
			p.skills = append(p.skills, s)
		}
	}
}

// skillsIn reads the folders of skills, and those of command files. Most of them do not exist.
func skillsIn(files fs.FS, skillFolders, commandFolders []string) []skill {
	var skills []skill
	add := func(name, file string) {
		if s, exists := readSkill(files, name, file); exists {
			skills = append(skills, s)
		}
	}
	for _, folder := range skillFolders {
		entries, _ := fs.ReadDir(files, folder)
		for _, entry := range entries {
			add(entry.Name(), path.Join(folder, entry.Name(), registry.Manifest))
		}
	}
	for _, folder := range commandFolders {
		inside, err := fs.Sub(files, folder)
		if err != nil {
			continue // a plugin's manifest names a path outside the plugin
		}
		top, _ := fs.Glob(inside, "*.md") // the patterns are well formed
		nested, _ := fs.Glob(inside, "*/*.md")
		for _, file := range slices.Concat(top, nested) {
			add(strings.ReplaceAll(strings.TrimSuffix(file, ".md"), "/", ":"), path.Join(folder, file))
		}
	}
	return skills
}

func newSkill(name, file, manifest string) skill {
	s := skill{Skill: mine.Skill{Name: name, Text: manifest}, file: file, manifest: manifest}
	_, body := text.FrontMatter(manifest)
	s.Description = cmp.Or(evaluation.Description(manifest), text.Line(redact.History(text.Head(body, 4<<10)), 200))
	return s
}

func readSkill(files fs.FS, name, file string) (skill, bool) {
	manifest, exists := readText(files, file)
	s := newSkill(name, file, manifest)
	scripts, _ := fs.ReadDir(files, path.Join(path.Dir(file), "scripts")) // a skill need have none
	for _, script := range scripts {
		if path.Ext(script.Name()) == ".sh" {
			content, _ := readText(files, path.Join(path.Dir(file), "scripts", script.Name()))
			s.Text += "\n" + content
		}
	}
	return s, exists
}

func (p *proposer) skillNamed(name string) (skill, bool) {
	i := slices.IndexFunc(p.skills, func(s skill) bool { return s.Name == name })
	if i < 0 {
		return skill{}, false
	}
	return p.skills[i], true
}

func (p *proposer) skillDescriptions() map[string]string {
	descriptions := map[string]string{}
	for _, s := range p.skills {
		descriptions[s.Name] = s.Description
	}
	return descriptions
}
