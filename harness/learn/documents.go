package learn

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/agent/transcript"
	"github.com/autosure/autosure/harness/learn/history/words"
	"github.com/autosure/autosure/harness/learn/registry"
)

// notInFolderName is what Claude Code replaces with "-" when it names a project's folder after its path.
var notInFolderName = words.Pattern(`[^a-zA-Z0-9]`)

// findDocuments reads the standing instructions that the agent programs load for this checkout.
func (p *proposer) findDocuments(checkout fs.FS) {
	p.documents = map[string]string{}
	// OpenClaw gives its agent the last three too. They are only read.
	for _, name := range append(registry.Documents(), "MEMORY.md", "TOOLS.md", "HEARTBEAT.md") {
		p.addDocument("", checkout, path.Join(p.cfg.Propose.DocumentsDir, name))
	}
	for _, name := range []string{"CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", ".claude/rules"} {
		p.addDocument("", checkout, name)
	}
	claude := transcript.ClaudeHome()
	project := filepath.Join(claude, "projects", notInFolderName().ReplaceAllString(p.Repo.Root, "-"))
	p.addDocument("~/.claude/", os.DirFS(claude), "CLAUDE.md")
	p.addDocument("~/.claude/", os.DirFS(claude), "rules")
	p.addDocument("~/.claude/projects/*/", os.DirFS(project), "memory/MEMORY.md")
	p.addDocument("~/.codex/", os.DirFS(transcript.CodexHome()), "AGENTS.md")
}

// addDocument reads a Markdown file, or all those below a folder as one. Most do not exist.
func (p *proposer) addDocument(place string, files fs.FS, name string) {
	var parts []string
	_ = fs.WalkDir(files, name, func(file string, _ fs.DirEntry, _ error) error {
		if path.Ext(file) == ".md" {
			part, _ := readText(files, file)
			parts = append(parts, part)
		}
		return nil
	})
	content := strings.Join(parts, "\n")
	// CLAUDE.md is often a link to AGENTS.md, or a copy.
	if content != "" && !slices.Contains(slices.Collect(maps.Values(p.documents)), content) {
		p.documents[place+name] = content
	}
}
