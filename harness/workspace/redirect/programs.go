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
		original := r.absolute(entry)
		folder, inWorkspace := fspath.Rel(r.counterpart(original), r.Workspace)
		if !inWorkspace {
			continue
		}
		files, _ := os.ReadDir(original) // PATH may name a folder that does not exist
		for _, file := range files {
			own := filepath.Join(original, file.Name())
			if !isProgram(own) {
				continue
			}
			if next := r.search(entries[i+1:], file.Name()); next != "" && !r.sameTool(own, next) {
				programs = append(programs, Program{i, filepath.Join(folder, file.Name())})
			}
		}
	}
	return programs
}

// search gives the program that a command in the workspace finds in these entries of PATH, or "".
func (r Redirection) search(entries []string, name string) string {
	for _, entry := range entries {
		if path := filepath.Join(r.counterpart(r.absolute(entry)), name); isProgram(path) {
			return path
		}
	}
	return ""
}

// sameTool reports whether two paths lead to one program that is no build in a checkout.
func (r Redirection) sameTool(a, b string) bool {
	target := fspath.Real(a)
	return target == fspath.Real(b) && r.counterpart(target) == target
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && info.Mode()&0o111 != 0
}

// absolute gives the folder that an entry of PATH means at the top of the checkout.
func (r Redirection) absolute(entry string) string {
	if filepath.IsAbs(entry) {
		return entry
	}
	return filepath.Join(r.Checkouts[0], entry)
}

// fallback gives what is searched after an entry of PATH, for the programs that the workspace lacks there.
func (r Redirection) fallback(place int, entry string) []string {
	if slices.ContainsFunc(r.Lacking, func(p Program) bool { return p.Entry == place }) {
		return []string{r.stubs(place)}
	}
	if folder := r.absolute(entry); folder != entry && r.usedInPlace(fspath.Real(folder)) {
		return []string{folder}
	}
	return nil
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
