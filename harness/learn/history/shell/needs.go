package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/shell"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/redact"
)

// Needs is what a step takes beyond the repository's own files. It is read from the command line
// alone: what a script does inside is for the sandbox to find out.
type Needs struct {
	Tools   []string
	Network bool
	// Risks finish the sentence "it ...".
	Risks []string
}

// What a skill of instructions can declare, or never have. Each finishes the sentence "it ...".
const (
	UsesNetwork = "uses the network"
	Pushes      = "publishes or deploys (git push)"
	UsesSudo    = privileges + " (sudo)"
	NeedsSecret = "needs a secret"
	privileges  = "changes privileges"
)

// Permissions gives all that a command line needs beyond the repository's own files.
func Permissions(command string) []string {
	var all []string
	for _, step := range Parse(strings.NewReplacer(redact.Mark, "x", redact.EmailMark, "x").Replace(command), "") {
		needs := step.Needs()
		if needs.Network {
			all = append(all, UsesNetwork)
		}
		all = append(all, needs.Risks...)
	}
	// Redaction also takes ids that merely look random. A secret is what would be one with any value in its place.
	if strings.Contains(command, redact.Mark) &&
		redact.Find(strings.ReplaceAll(command, redact.Mark, "aaaa1111aaaa")) != nil {
		all = append(all, NeedsSecret)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// permissions are all that autosure itself writes into a skill, less the program that some name in brackets.
var permissions = []*fact.Fact{
	fact.Of(UsesNetwork), fact.Of(NeedsSecret), fact.Of(privileges),
	fact.Of("needs a secret or an email address"), fact.Of("reaches outside the repository"),
	fact.Of("publishes or deploys"), fact.Of("controls processes or services"), fact.Of("destroys data"),
	fact.Of("deletes folders that it does not name outright"), fact.Of("discards uncommitted work"),
	fact.Of("sends or posts messages"),
}

// Words gives a permission, as a skill's text declares it, for a reader of any language.
func Words(permission string) *fact.Fact {
	kind, program, named := strings.Cut(strings.TrimSuffix(permission, ")"), " (")
	at := slices.IndexFunc(permissions, func(known *fact.Fact) bool { return known.String() == kind })
	switch {
	case at < 0:
		return fact.Verbatim(permission) //fact:verbatim the skill's own words
	case named:
		return fact.Of("{1} ({2})", permissions[at], program) //fact:verbatim a program's name
	}
	return permissions[at]
}

// Forbidden reports a permission that rules a skill out, where others are declared for its reviewer.
func Forbidden(permission string) bool {
	return permission == NeedsSecret || strings.HasPrefix(permission, privileges)
}

// Needs inspects the step.
func (s Step) Needs() Needs {
	var n Needs
	for _, whole := range s.Calls {
		for _, call := range shell.Call(whole).Unwrap() {
			program := call.Program()
			if !Among(program, " cd source . ") {
				n.Tools = append(n.Tools, call[0])
			}
			n.Network = n.Network || usesNetwork(program, call[1:])
			risk := riskOf(program, call[1:])
			if risk != "" {
				n.Risks = append(n.Risks, risk)
			}
		}
		if slices.ContainsFunc(whole[1:], IsOutside) || strings.HasPrefix(whole[0], "~") {
			n.Risks = append(n.Risks, "reaches outside the repository")
		}
	}
	writesOutside := func(p string) bool { return IsOutside(p) || path.IsAbs(p) && !strings.HasPrefix(p, "/tmp/") }
	if slices.ContainsFunc(s.Writes, writesOutside) {
		n.Risks = append(n.Risks, "reaches outside the repository")
	}
	if redact.Altered(s.String()) {
		n.Risks = append(n.Risks, "needs a secret or an email address")
	}
	// From a subfolder, ".." can lead back into the repository.
	dir := "."
	if s.Main > 0 && s.Words[0].Text == "cd" {
		dir = s.Words[1].Text
	}
	climbsOut := func(w Word) bool { return w.Role > Program && strings.HasPrefix(path.Join(dir, w.Text)+"/", "../") }
	if slices.ContainsFunc(s.Words, climbsOut) {
		n.Risks = append(n.Risks, "reaches outside the repository")
	}
	return n
}

// IsOutside reports whether a word names a place in the home folder or the machine's own folders.
func IsOutside(word string) bool {
	word = strings.TrimLeft(word[strings.IndexByte(word, '=')+1:], `"`)
	top, _, _ := strings.Cut(strings.TrimPrefix(word, "/"), "/")
	return word == "~" || strings.HasPrefix(word, "~/") || strings.HasPrefix(word, "$HOME") ||
		strings.HasPrefix(word, "${HOME") ||
		strings.HasPrefix(word, "/") && Among(top,
			" etc var usr opt srv mnt media sys proc boot run data Library System Volumes Applications ")
}

func usesNetwork(program string, args []string) bool {
	sub, rest := Subcommand(args)
	next, _ := Subcommand(rest)
	switch {
	case Among(program,
		" curl wget http ssh scp sftp ftp nc ncat telnet ping dig gh glab aws gcloud gsutil az kubectl "+
			"helm psql mysql redis-cli mongosh twine sendmail mail "):
		return true
	case program == "git":
		return Among(sub, " push pull fetch clone ls-remote ")
	case program == "rsync":
		return slices.ContainsFunc(args, func(a string) bool { return strings.Contains(a, ":") })
	case program == "go":
		return sub == "get" || sub == "mod" && next == "download"
	case Among(program, " npm pnpm yarn bun pip pip3 uv poetry cargo gem bundle brew apt apt-get dnf apk conda "):
		return Among(sub, " install i ci add update upgrade sync publish fetch ") &&
			!slices.Contains(args, "--offline") &&
			!slices.Contains(args, "--no-index")
	}
	return false
}

func riskOf(program string, args []string) string {
	sub, _ := Subcommand(args)
	line := strings.ToLower(strings.Join(args, " "))
	switch {
	case Among(program, " sudo doas su pkexec chown mount "),
		program == "chmod" && (strings.Contains(line, "+s") || strings.Contains(line, "777")):
		return privileges + " (" + program + ")"
	case Among(program,
		" systemctl service launchctl crontab kill pkill killall reboot shutdown iptables docker podman "):
		return "controls processes or services (" + program + ")"
	case Among(program, " dd shred fdisk "),
		strings.HasPrefix(program, "mkfs"),
		strings.Contains(line, "drop table"),
		strings.Contains(line, "drop database"):
		return "destroys data (" + program + ")"
	case program == "rm" && HasOption(args, 'r', "--recursive") && slices.ContainsFunc(args, isBroad):
		return "deletes folders that it does not name outright (rm -r)"
	case program == "git" && (sub == "clean" || sub == "reset" && slices.Contains(args, "--hard")):
		return "discards uncommitted work (git " + sub + ")"
	case sub == "publish" && Among(program, " npm pnpm yarn cargo uv poetry "), program == "git" && sub == "push",
		Among(program, " terraform tofu pulumi kubectl helm ") &&
			Among(sub, " apply destroy delete up install upgrade rollout "):
		return "publishes or deploys (" + program + " " + sub + ")"
	}
	return ""
}

func isBroad(target string) bool {
	target = strings.TrimLeft(target, `"`)
	return Among(path.Clean(target), " . .. * / .git ") || strings.HasPrefix(target, "$") ||
		path.IsAbs(target) && !strings.HasPrefix(target, "/tmp/")
}
