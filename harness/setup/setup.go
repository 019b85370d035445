// Package setup writes the files with which a repository configures autosure and offers it to agents.
package setup

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/templates"
)

// Options say what to set up.
type Options struct {
	Mode config.Mode
	// Verify is a result of DetectTests.
	Verify string
	Skill  bool
}

// File is one file for people to track. Its path is relative to the checkout.
type File struct {
	Path, Content string
	// Present says that the file is not written, because something is at its path already.
	Present bool
}

// Plan gives the files of a set-up, and writes nothing. It refuses a set-up that would have to write through a link.
func Plan(root string, options Options) ([]File, error) {
	sources := [][2]string{{config.RepoFile, "config.toml"}, {inbox.PhraseFile, "phrases.txt"}}
	if options.Skill {
		sources = append(sources,
			[2]string{sharedSkill + "/SKILL.md", skillTemplate},
			[2]string{sharedSkill + "/agents/openai.yaml", "skill/agents/openai.yaml"},
			[2]string{claudeSkill + "/SKILL.md", skillTemplate})
	}
	files := make([]File, len(sources))
	for i, source := range sources {
		content, err := templates.Setup(source[1], options)
		if err != nil {
			return nil, err
		}
		_, err = os.Lstat(filepath.Join(root, source[0]))
		files[i] = File{Path: source[0], Content: content, Present: err == nil}
	}
	for i, file := range files {
		obstacle := obstacleTo(root, file.Path)
		if obstacle == "" {
			continue
		}
		// Many repositories link one skills folder to the other. The skill then needs writing only once.
		if obstacle != path.Dir(config.RepoFile) && (file.Present || leadsToAnother(root, obstacle, file.Path, files)) {
			files[i].Present = true
			continue
		}
		return nil, fault.Usage("{1} is a link or a file, and init writes only into real folders; "+
			"move it away and try again. Nothing was written", obstacle)
	}
	return files, nil
}

// obstacleTo gives the first folder on the way to name that is not a real folder.
func obstacleTo(root, name string) string {
	folder := ""
	for part := range strings.SplitSeq(path.Dir(name), "/") {
		folder = path.Join(folder, part)
		if info, err := os.Lstat(filepath.Join(root, folder)); err == nil && !info.IsDir() {
			return folder
		}
	}
	return ""
}

// leadsToAnother reports whether name, by way of link, is where another of the files is written.
func leadsToAnother(root, link, name string, files []File) bool {
	target, err := os.Readlink(filepath.Join(root, link))
	if err != nil || path.IsAbs(target) {
		return false
	}
	reached := path.Join(path.Dir(link), target, strings.TrimPrefix(name, link))
	if path.Base(name) != "SKILL.md" {
		reached = path.Join(path.Dir(reached), "../SKILL.md") // a file of the skill goes where the skill goes
	}
	return obstacleTo(root, reached) == "" && slices.ContainsFunc(files, func(f File) bool { return f.Path == reached })
}

// Write creates the files that are not present, and the inbox. It never replaces a file.
func Write(root string, files []File) error {
	if _, err := inbox.Open(root, nil); err != nil {
		return err
	}
	checkout, err := os.OpenRoot(root)
	if err != nil {
		return err
	}
	defer checkout.Close()
	for _, file := range files {
		if file.Present {
			continue
		}
		if err := create(checkout, file); err != nil && !errors.Is(err, fs.ErrExist) {
			return fact.Error("cannot write {1}: {2}; check that the checkout is writable, and run init again",
				file.Path, err)
		}
	}
	return nil
}

func create(checkout *os.Root, file File) error {
	if err := checkout.MkdirAll(path.Dir(file.Path), 0o777); err != nil {
		return err
	}
	out, err := checkout.OpenFile(file.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = out.WriteString(file.Content)
	if err = errors.Join(err, out.Close()); err != nil {
		_ = checkout.Remove(file.Path) // half a file would pass for the person's own
	}
	return err
}
