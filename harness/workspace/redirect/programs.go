package redirect

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/autosure/autosure/harness/shell"
	"github.com/autosure/autosure/state/fspath"
)

// Program is a program that PATH finds in a checkout.
type Program struct {
	Entry int    // the place of its folder in PATH
	Path  string // from the top of the checkout
}

// Complaint is what a command is told that starts the program where it is lacking.
//
//fact:verbatim it is part of a check's output
func (p Program) Complaint() string {
	return "autosure: PATH leads to " + p.Path + ", which git ignores and this workspace lacks"
}

// Displaced lists the checkout's programs for which a search of PATH would go on to find others of the same names,
// whenever the workspace lacks them. One that it has now counts too, because a clean or a failed build removes it.
func (r Redirection) Displaced(searchPath string) (programs []Program) {
	entries := filepath.SplitList(searchPath)
	for i, entry := range entries {
		moved, original := r.counterpart(entry), entry
		if !filepath.IsAbs(entry) {
			moved, original = filepath.Join(r.Workspace, entry), filepath.Join(r.Checkouts[0], entry)
		}
		folder, inWorkspace := fspath.Rel(moved, r.Workspace)
		if !inWorkspace {
			continue
		}
		files, _ := os.ReadDir(original) // PATH may name a folder that does not exist
		for _, file := range files {
			hasIt := func(folder string) bool { return isProgram(filepath.Join(folder, file.Name())) }
			hasAnother := func(later string) bool { return filepath.IsAbs(later) && hasIt(r.counterpart(later)) }
			if hasIt(original) && slices.ContainsFunc(entries[i+1:], hasAnother) {
				programs = append(programs, Program{i, filepath.Join(folder, file.Name())})
			}
		}
	}
	return programs
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && info.Mode()&0o111 != 0
}

// stubs is the folder that follows an entry of PATH. A search reaches it unless the workspace has made its own program.
func (r Redirection) stubs(entry int) string {
	return filepath.Join(r.Hooks, "lacking-programs", strconv.Itoa(entry))
}

// installStubs writes a script for each lacking program, which fails as if there were none of that name.
//
//fact:verbatim code
func (r Redirection) installStubs() error {
	err := os.RemoveAll(filepath.Dir(r.stubs(0)))
	for _, program := range r.Lacking {
		script := fmt.Sprintf("#!/bin/sh\nprintf '%%s\\n' %s >&2\nexit 127\n", shell.Quote(program.Complaint()))
		folder := r.stubs(program.Entry)
		err = errors.Join(err, os.MkdirAll(folder, 0o700),
			os.WriteFile(filepath.Join(folder, filepath.Base(program.Path)), []byte(script), 0o700))
	}
	return err
}
