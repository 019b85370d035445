package setup

import (
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/text"
	"github.com/autosure/autosure/templates"
)

const (
	// Codex and OpenClaw look in the first folder, and Claude Code in the second.
	sharedSkill   = ".agents/skills/autosure"
	claudeSkill   = ".claude/skills/autosure"
	skillTemplate = "skill/SKILL.md"
)

// Skill is a copy of the Agent Skill in a checkout.
type Skill struct {
	Folder string
	// Version is zero for a copy that states none, or cannot be read.
	Version int
	// Edited says that its text is not what this autosure would write.
	Edited bool
}

// Skills gives the copies that the checkout has, and the version that this autosure writes.
func Skills(root string) (installed []Skill, current int, err error) {
	own, err := templates.Setup(skillTemplate, Options{})
	if err != nil {
		return nil, 0, err
	}
	for _, folder := range []string{sharedSkill, claudeSkill} {
		data, err := config.ReadFile(filepath.Join(root, folder, "SKILL.md"))
		if !errors.Is(err, fs.ErrNotExist) {
			content := text.Decode(data)
			installed = append(installed, Skill{Folder: folder, Version: versionOf(content), Edited: content != own})
		}
	}
	return installed, versionOf(own), nil
}

func versionOf(skill string) (version int) {
	if match := regexp.MustCompile(`(?m)^\s+version:\s*["']?(\d+)`).FindStringSubmatch(skill); match != nil {
		version, _ = strconv.Atoi(match[1]) // a number too large to read is still newer
	}
	return version
}
