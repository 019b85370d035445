package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/autosure/autosure/harness/process/observe"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fspath"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

// remedy says how to do without a denied path.
func (c *Checks) remedy(denial observe.Finding) *fact.Fact {
	path := state.Brief(denial.Path, 200)
	inner, inCheckout := c.inCheckout(denial.Path)
	word := text.ShellWord(state.Brief(inner, 200))
	holdsClosed := func(closed string) bool { return fspath.Inside(fspath.Real(closed), filepath.Dir(denial.Path)) }
	switch {
	case inCheckout && denial.Kind == observe.Write:
		return fact.Of("It writes to your checkout ({1}), which the fence forbids. "+
			"Give it paths relative to the repository.", word)
	case inCheckout && (exists(c.box.Dir, inner) || !git.ValidPath(inner)):
		return fact.Of("It reads {1} in your checkout, where the agent's changes are not, so the fence forbids that. "+
			"Give it a relative path. If an install points there, install into the workspace with --setup.", word)
	case inCheckout:
		return fact.Of("It reads {1} in your checkout, which the fence forbids. Bring that along with --copy {1} and "+
			"use its relative path, or let only checks read it with --hide {2}.", word, text.ShellWord(path))
	case denial.Kind == observe.Read:
		return fact.Of("It reads {1}, which the fence forbids. Keep what it needs in a folder of its own, "+
			"outside autosure's.", path)
	case fspath.Inside(denial.Path, fspath.Real(c.provider.pool())):
		return fact.Of("It writes to {1}, beside the workspace, which the fence forbids. Have it use $TMPDIR.", path)
	case !exists(denial.Path) && slices.ContainsFunc(c.box.fence(nil).Never, holdsClosed):
		return fact.Of("It writes to {1}. The fence lets nothing be added to {2}, "+
			"because your checkout or autosure's files lie below it. Have it use $TMPDIR, "+
			"or make that path first and open it with --allow-write.", path, filepath.Dir(path))
	}
	return fact.Of("It writes to {1}, which the fence forbids. Open that, or the folder that it belongs in, "+
		"with --allow-write.", path)
}

func (c *Checks) inCheckout(path string) (inner string, inside bool) {
	for _, checkout := range c.box.redirection.Checkouts {
		if inner, inside := fspath.Rel(path, checkout); inside && !fspath.Inside(path, c.box.private) {
			return inner, true
		}
	}
	return "", false
}

// mentionReads tells of the checkout's files that a failed check did without.
func (f failure) mentionReads(denials []observe.Finding) {
	var reads []string
	for _, denial := range denials {
		inner, inside := f.inCheckout(denial.Path)
		if inside && denial.Kind == observe.Read {
			reads = append(reads, inner)
		}
	}
	if len(reads) > 0 {
		f.provider.Say(fmt.Sprintf("Warning: --%s tried to read %s in your checkout, which no check can. "+
			"A relative path names the workspace's.", f.cmd.Name, text.List(reads)))
	}
}

func exists(parts ...string) bool {
	_, err := os.Lstat(filepath.Join(parts...))
	return err == nil
}
