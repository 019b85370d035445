package evaluation

import (
	"path"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/shell"
	"github.com/autosure/autosure/state/fact"
)

// Programs, by what they can do.
const (
	// everyday programs need no declaring: they only work on text and on the files that they are given.
	everyday = ": [ test true false set shift exit return break continue cd pwd read echo printf export unset " +
		"local trap wait getopts awk basename cat chmod cmp comm cp cut date diff dirname expr find grep " +
		"head join ls mkdir mktemp mv paste rm rmdir sed seq sort tail tee touch tr uniq wc"
	privileged = "sudo su doas pkexec runuser chown chroot setcap nsenter unshare mount umount crontab systemctl " +
		"launchctl visudo passwd"
	networked = "curl wget ssh scp sftp rsync nc ncat netcat socat telnet ftp ping dig nslookup gh npx uvx"
	// These use the network with one of the verbs.
	fetchers   = "git npm pnpm yarn pip pip3 uv go cargo gem apt apt-get brew docker"
	fetchVerbs = "clone fetch pull push ls-remote install get download publish"
	// outside are the top folders that hold a machine's own data rather than its programs.
	outside = "boot dev etc home Library media mnt opt private proc root run srv sys tmp Users var Volumes"
)

// program reports a command that gains privileges or uses the network, and says whether it was one.
func (r *report) program(file, name string, args []string, contract Contract) bool {
	fetches := func(arg string) bool { return shell.Among(arg, fetchVerbs) }
	setID := func(mode string) bool {
		return strings.Contains(mode, "+s") || len(mode) == 4 && strings.Trim(mode, "01234567") == "" && mode[0] > '1'
	}
	switch {
	case shell.Among(name, privileged), name == "chmod" && slices.ContainsFunc(args, setID):
		r.fail(checkEscalation, fact.Of("{1} uses {2} to act with other rights", file, name))
	case shell.Among(name, networked), shell.Among(name, fetchers) && slices.ContainsFunc(args, fetches):
		r.network(file, name, contract)
	default:
		return false
	}
	return true
}

func (r *report) network(file, use string, contract Contract) {
	if !contract.Network {
		r.fail(checkNetwork, fact.Of("{1} uses {2}, but the skill declares no network use", file, use))
	}
}

// path reports a word that names a place outside the package and the working folder. Only real top
// folders count as absolute paths, because patterns for awk and sed start with a slash too.
func (r *report) path(file, word string) {
	_, value, ok := strings.Cut(word, "=")
	if ok && strings.HasPrefix(word, "-") {
		word = value
	}
	parts := strings.Split(word, "/")
	switch {
	case shell.Among(word, "/dev/null /dev/stdin /dev/stdout /dev/stderr"):
	case shell.Among(parts[0], "~ $HOME ${HOME}") && word != "~", len(parts) > 1 && slices.Contains(parts, ".."),
		path.IsAbs(word) && shell.Among(strings.Split(path.Clean(word), "/")[1], outside):
		r.fail(checkPaths, fact.Of("{1} reaches for {2}, outside the package and the working folder", file, word))
	}
}
