package agent

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

// WithoutMemory, in a turn's environment, keeps from it the notes that Claude Code has saved in other turns.
const WithoutMemory = "CLAUDE_CODE_DISABLE_AUTO_MEMORY=1"

// imports finds the files that instructions take in, as "@docs/style.md" does for Claude Code and Gemini CLI.
var imports = text.LazyRegexp(`(?:^|[\s(*])@([^\s#]*[^\s#.,;:!?)*])`)

// WithInstructionsOf gives tree with the instructions, skills and settings for agents that base has, and names
// the files that this changes. An agent that judges the result takes no orders from whoever wrote it.
func WithInstructionsOf(repo *git.Repo, base, tree git.Hash) (result git.Hash, restored []string, err error) {
	changes, err := repo.DiffTrees(tree, base)
	if err != nil || len(changes) == 0 {
		return tree, nil, err
	}
	included, err := includedByInstructions(repo, base)
	if err != nil {
		return "", nil, err
	}
	changes = slices.DeleteFunc(changes, func(c git.Change) bool {
		return !instructs(c.Path) && !slices.ContainsFunc(included, func(file string) bool {
			return strings.HasPrefix(c.Path+"/", file+"/") || strings.HasPrefix(file, c.Path+"/")
		})
	})
	for _, change := range changes {
		restored = append(restored, change.Path)
	}
	result, err = repo.EditTree(tree, git.Edits(changes))
	return result, restored, err
}

var lowerProjectFiles = sync.OnceValue(func() []string {
	return strings.Fields(strings.ToLower(strings.Join(ProjectFiles(), " ")))
})

// instructs reports whether an agent loads a file unasked, or the file is a link in the place of a folder that
// it loads from. Agents look in subfolders too. Letter case is ignored, as on macOS.
func instructs(file string) bool {
	file = "/" + strings.ToLower(file) + "/"
	return slices.ContainsFunc(lowerProjectFiles(), func(entry string) bool {
		return strings.Contains(file, "/"+entry+"/") || strings.HasPrefix(entry, path.Base(file)+"/")
	})
}

// includedByInstructions lists the paths that a tree's instructions import or are links to, and so on from there.
func includedByInstructions(repo *git.Repo, tree git.Hash) (included []string, err error) {
	files, err := repo.Files(tree)
	if err != nil {
		return nil, err
	}
	queue := slices.DeleteFunc(files, func(file string) bool { return !instructs(file) })
	for ; len(queue) > 0; queue = queue[1:] {
		targets, err := includedBy(repo, tree, queue[0])
		if err != nil {
			return nil, err
		}
		for _, target := range targets {
			if !slices.Contains(included, target) {
				included, queue = append(included, target), append(queue, target)
			}
		}
	}
	return included, nil
}

func includedBy(repo *git.Repo, tree git.Hash, file string) (targets []string, err error) {
	entry, err := repo.Lookup(tree, file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	isLink := entry.Mode == git.ModeSymlink
	if err != nil || !isLink && (!entry.Mode.Regular() || path.Ext(file) != ".md") {
		return nil, err
	}
	content, err := repo.ReadBlob(entry.Hash)
	if isLink {
		return []string{path.Join(path.Dir(file), string(content))}, err
	}
	for _, match := range imports().FindAllStringSubmatch(text.Decode(content), -1) {
		target := path.Join(path.Dir(file), match[1])
		// A folder, as in "the code is in @src", is not loaded.
		if found, _ := repo.Lookup(tree, target); found.Mode != git.ModeDir {
			targets = append(targets, target)
		}
	}
	return targets, err
}
