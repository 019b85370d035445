package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/shell"
)

// Among is that of harness/shell, for the packages that know this one by the same name.
func Among(word, list string) bool { return shell.Among(word, list) }

const (
	// browsers list and describe; what is piped from them is still only a look.
	browsers = " ls ll tree find fd pwd which whereis type file stat du df ps top env printenv whoami id date " +
		"uname hostname uptime free man history realpath readlink dirname basename lsof nproc "
	readers = " cat bat less more head tail nl wc grep egrep fgrep rg ag diff cmp echo printf sleep true false " +
		": test [ cd source . pushd popd clear xxd od column "
	transformers = " awk jq yq sort uniq cut tr paste "
	gitLooks     = " status log diff show blame grep ls-files ls-tree rev-parse rev-list describe reflog " +
		"cat-file shortlog "
)

// Looks reports whether the step only looks around.
func (s Step) Looks() bool {
	if len(s.Writes) > 0 {
		return false
	}
	browsing := false
	for _, call := range s.Calls {
		program := path.Base(call[0])
		switch {
		case isBrowsing(program, call[1:]):
			browsing = true
		case program == "sed" && !HasOption(call, 'i', "--in-place") && (browsing || HasOption(call, 'n', "--quiet")):
		case program == "xargs" && slices.ContainsFunc(call[1:], func(w string) bool { return Among(w, readers) }):
		case Among(program, readers), browsing && Among(program, transformers):
		default:
			return false
		}
	}
	return true
}

func isBrowsing(program string, args []string) bool {
	sub, rest := Subcommand(args)
	switch {
	case len(args) > 0 && Among(args[len(args)-1], " --version --help ") && len(args) <= 2:
		return true
	case program == "find":
		return !slices.ContainsFunc(args, func(a string) bool { return Among(a, " -delete -exec -execdir ") })
	case program == "env":
		return len(args) == 0
	case program == "command":
		return slices.Contains(args, "-v")
	case program == "git":
		next, _ := Subcommand(rest)
		return Among(sub, gitLooks) ||
			Among(sub, " branch tag remote config ") && (next == "" || slices.Contains(rest, "--get")) ||
			Among(sub, " stash worktree ") && Among(next, " list show ")
	case Among(program, " go npm pnpm yarn pip pip3 cargo docker kubectl "):
		return Among(sub, " version env doc list ls show freeze tree ps images logs get describe ")
	}
	return Among(program, browsers)
}

// Subcommand gives the first argument that is no option, and those after it.
func Subcommand(args []string) (string, []string) {
	for i, arg := range args {
		if !strings.HasPrefix(arg, "-") && (i == 0 || args[i-1] != "-C" && args[i-1] != "-c") {
			return arg, args[i+1:]
		}
	}
	return "", nil
}

// HasOption reports whether a call has an option, in its long form or among short ones as in -rf.
func HasOption(call []string, short rune, long string) bool {
	return slices.ContainsFunc(call, func(arg string) bool {
		return arg == long || len(arg) > 1 && arg[0] == '-' && arg[1] != '-' && strings.ContainsRune(arg, short)
	})
}
