package learn

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/learn/history"
	"github.com/autosure/autosure/harness/learn/model"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/fspath"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

const maxReplays = 50

// Options say what to learn from. Whatever is left out comes from the configuration.
type Options struct {
	Hours   int
	Sources []string
	// Memory is a file or folder to read instead of the usual places.
	Memory string
	Ask    string
	// SkillsDirs are absolute, or relative to the repository.
	SkillsDirs []string
	// Identity is the path of IDENTITY.md, beside which the other cognition documents lie.
	Identity string
	// Staging and RegistryDir get copies of the pending packages and of their registry entries.
	Staging, RegistryDir string
	Provider, Model      string
	RunID                string
	// Replay is how many recorded rounds to run with and without each skill.
	Replay int
	// Progress, if set, is told what is going on. Total is 0 for work that has no measure.
	Progress func(stage string, done, total int64)
	// Announce, if set, is told what is about to be sent to a model.
	Announce func(string)
}

// apply lays the options over the configuration, and resolves its folders.
func (o Options) apply(cfg config.Config, root string) (_ config.Config, err error) {
	settings, generation := &cfg.Propose, &cfg.SkillGeneration
	settings.Hours = cmp.Or(o.Hours, settings.Hours)
	generation.Provider = cmp.Or(o.Provider, generation.Provider)
	generation.Model = cmp.Or(o.Model, os.Getenv("SATELLITE_LLM_MODEL"), generation.Model)
	if len(o.Sources) > 0 {
		settings.Sources = o.Sources
	}
	switch {
	case settings.Hours < 1 || settings.Hours > config.MaxHours:
		return cfg, fault.Usage("--hours must be from 1 to {1}", config.MaxHours)
	case o.Replay < 0 || o.Replay > maxReplays:
		return cfg, fault.Usage("--replay must be from 0 to {1}", maxReplays)
	case len(o.RunID) > 100 || text.Line(o.RunID, 100) != o.RunID:
		return cfg, fault.Usage("--run-id must be one plain line of at most 100 bytes")
	}
	folders := settings.SkillsDirs
	if len(o.SkillsDirs) > 0 {
		folders = o.SkillsDirs
	}
	if folders == nil {
		folders = o.defaultSkillsDirs(root)
	}
	if o.Identity != "" {
		if filepath.Base(o.Identity) != "IDENTITY.md" {
			return cfg, fault.Usage("--identity takes the path of IDENTITY.md, beside which the other documents lie")
		}
		settings.DocumentsDir, err = filepath.Abs(filepath.Dir(o.Identity))
		if err != nil {
			return cfg, err
		}
	}
	settings.SkillsDirs = nil
	for _, folder := range folders {
		folder, err = folderInCheckout(root, folder)
		switch {
		case err != nil:
			return cfg, err
		case folder == ".":
			return cfg, fault.Usage("skills need a folder of their own; name one such as .agents/skills")
		case !slices.Contains(settings.SkillsDirs, folder):
			settings.SkillsDirs = append(settings.SkillsDirs, folder)
		}
	}
	settings.DocumentsDir, err = folderInCheckout(root, settings.DocumentsDir)
	if err != nil {
		return cfg, err
	}
	return cfg, cmp.Or(model.CheckProvider(generation.Provider), o.checkExports(root, settings.SkillsDirs))
}

// defaultSkillsDirs gives OpenClaw's folder in one of its workspaces, and elsewhere those of the coding agents.
func (o Options) defaultSkillsDirs(root string) []string {
	exists := func(name string) bool {
		_, err := os.Lstat(filepath.Join(root, name))
		return err == nil
	}
	if o.Identity != "" || exists(".openclaw") || exists("openclaw-workspace-state.json") || exists("HEARTBEAT.md") {
		return []string{"skills"}
	}
	return []string{".agents/skills", ".claude/skills"}
}

// folderInCheckout gives a folder's real path from the root. Links count for where they lead, so a
// .claude/skills that points at .agents/skills is the same folder.
func folderInCheckout(root, folder string) (string, error) {
	path := config.ExpandHome(folder)
	if !filepath.IsAbs(path) {
		path = filepath.Join(root, path)
	}
	path = fspath.Real(path)
	info, err := os.Stat(path)
	usable := errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir()
	relative, ok := fspath.Rel(path, root)
	if ok && usable && (relative == "." || git.ValidPath(relative)) {
		return relative, nil
	}
	return "", fault.Usage("{1} is not a folder among this repository's files; "+
		"skills and rules are published by commit, so name one inside {2}", folder, root)
}

func sources(names []string) []history.Source {
	var all []history.Source
	for _, name := range names {
		all = append(all, history.Source(strings.TrimSpace(text.Fold(name))))
	}
	return all
}
