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
	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/state/text"
)

// notInFolderName is what Claude Code replaces with "-" when it names a project's folder after its path.
var notInFolderName = text.LazyRegexp(`[^a-zA-Z0-9]`)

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
	content := strings.Join(markdownAt(files, name, true), "\n")
	// CLAUDE.md is often a link to AGENTS.md, or a copy.
	if content != "" && !slices.Contains(slices.Collect(maps.Values(p.documents)), content) {
		p.documents[place+name] = content
	}
}

// markdownAt gives the texts at or below name. People link shared folders of rules into their own. Links inside those
// are not followed, as they can lead in a circle.
func markdownAt(files fs.FS, name string, followLinks bool) []string {
	var texts []string
	_ = fs.WalkDir(files, name, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // what cannot be read does not instruct the agent either
		case path.Ext(file) == ".md":
			content, _ := readText(files, file)
			texts = append(texts, content)
		case followLinks && entry.Type() == fs.ModeSymlink:
			texts = append(texts, markdownAt(files, file, false)...)
		}
		return nil
	})
	return texts
}
