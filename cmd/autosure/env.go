package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/autosure/autosure/harness/checkout"
	"github.com/autosure/autosure/harness/learn"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
)

// env is what every command gets.
type env struct {
	// dir is the value of -C.
	dir      string
	in       io.Reader
	out, err io.Writer
	project  *state.Project
}

// open gives the checkout that the command works on, after finishing what a crash left half done in it.
func (e *env) open() (project *state.Project, err error) {
	if e.project != nil {
		return e.project, nil
	}
	e.project, err = state.OpenProject(cmp.Or(e.dir, "."))
	if err != nil {
		return nil, err
	}
	e.project.Repo.ClearLocks()
	ctx := context.Background() // a signal must not cut this short again
	finished, err := checkout.Finish(ctx, e.project, learn.Recorder(e.project))
	if finished {
		e.warn("Finished an apply or approval that had been cut short.")
	}
	if err != nil {
		e.warn("autosure: " + err.Error())
	}
	return e.project, nil
}

// find opens the checkout, and gives the run that the first argument names, or else the latest.
func (e *env) find(args []string) (state.View, state.Run, error) {
	project, err := e.open()
	if err != nil {
		return state.View{}, state.Run{}, err
	}
	return project.Find(first(args))
}

func (e *env) close() {
	if e.project != nil {
		_ = e.project.Close()
	}
}

// say prints a line on stdout. Whatever foreign text it holds cannot steer the terminal.
func (e *env) say(line string) { fmt.Fprintln(e.out, text.Plain(line)) }

// tell is say for a fact. The terminal speaks English.
func (e *env) tell(words *fact.Fact) { e.say(words.String()) }

// warn prints a line on stderr.
func (e *env) warn(line string) { fmt.Fprintln(e.err, text.Plain(line)) }

func printJSON[T any](out io.Writer, document T) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}

// terminalWidth is zero when w is no terminal that can redraw a line.
func terminalWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0
	}
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return 0
	}
	return cmp.Or(width, 80)
}

func first(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}
