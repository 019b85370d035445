package git

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
)

// networkLimit bounds one exchange with a remote.
const networkLimit = 15 * time.Minute

// ErrRemoteMoved reports that a remote's ref was not at its expected value. Nothing was pushed.
var ErrRemoteMoved = fact.Error("the remote changed meanwhile")

// Remote is one of the repository's named remotes. What it fetches stays under refs/autosure/,
// so the remote-tracking branches that a person relies on never move in the background.
type Remote struct {
	repo *Repo
	Name string
	// URL is where pushes go. It can hold a credential, so show Name instead.
	URL string
}

// Remote finds a remote. With no name it gives remote.pushDefault, origin, or the only one.
func (r *Repo) Remote(ctx context.Context, name string) (Remote, error) {
	out, err := r.run(ctx, "remote")
	if err != nil {
		return Remote{}, err
	}
	names := strings.Fields(string(out))
	if name == "" && len(names) == 1 {
		name = names[0]
	}
	name = cmp.Or(name, r.Config("remote.pushdefault"), "origin")
	if len(names) == 0 {
		return Remote{}, fault.Usage("this repository has no remote; add one with: git remote add origin URL")
	} else if !slices.Contains(names, name) || strings.HasPrefix(name, "-") {
		return Remote{}, fault.Usage("there is no remote {1}; choose one of {2} with --remote",
			fact.Quoted(name), strings.Join(names, ", "))
	}
	out, err = r.run(ctx, "remote", "get-url", "--push", name)
	return Remote{repo: r, Name: name, URL: strings.TrimSpace(string(out))}, err
}

func (rm Remote) mirror() string { return "refs/autosure/remotes/" + rm.Name + "/" }

// List gives the remote's branches by short name, and the one that its HEAD names, if that exists.
func (rm Remote) List(ctx context.Context) (branches map[string]Hash, head string, err error) {
	out, err := rm.talk(ctx, call{}, "ls-remote", "--symref", rm.Name, "HEAD", "refs/heads/*")
	branches = map[string]Hash{}
	for line := range strings.Lines(string(out)) {
		value, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if target, ok := strings.CutPrefix(value, "ref: refs/heads/"); ok && name == "HEAD" {
			head = target
		} else if branch, ok := strings.CutPrefix(name, "refs/heads/"); ok && Hash(value).Valid() {
			branches[branch] = Hash(value)
		}
	}
	if branches[head] == "" {
		head = ""
	}
	return branches, head, err
}

// Fetch copies the refs that match the patterns, which are full names and may end in *. It gives
// every ref fetched so far, by its name on the remote.
func (rm Remote) Fetch(ctx context.Context, patterns ...string) (map[string]Hash, error) {
	args := []string{
		"fetch", "--quiet", "--prune", "--no-prune-tags", "--no-tags", "--no-recurse-submodules",
		"--no-write-fetch-head", "--refmap=", rm.Name,
	}
	for _, pattern := range patterns {
		args = append(args, "+"+pattern+":"+rm.mirror()+strings.TrimPrefix(pattern, "refs/"))
	}
	durable := call{config: []string{"core.fsync=loose-object,reference", "fetch.pruneTags=false"}}
	_, err := rm.talk(ctx, durable, args...)
	if err != nil && strings.Contains(err.Error(), "lock") { // Another autosure fetched at the same moment.
		_, err = rm.talk(ctx, durable, args...)
	}
	if err != nil {
		return nil, err
	}
	mirrored, err := rm.repo.Refs(rm.mirror())
	refs := make(map[string]Hash, len(mirrored))
	for name, hash := range mirrored {
		refs["refs/"+strings.TrimPrefix(name, rm.mirror())] = hash
	}
	return refs, err
}

// Push moves the remote's refs, all or none, and each only from its Old value. It sends no tag and
// no submodule. The pre-push hook runs, because it may be a person's own guard, or upload LFS files.
func (rm Remote) Push(ctx context.Context, updates ...RefUpdate) error {
	args := []string{"push", "--porcelain", "--no-follow-tags", "--recurse-submodules=no"}
	var specs []string
	for _, u := range updates {
		if u.Old == u.New {
			continue
		}
		if u.New != "" {
			if err := rm.repo.Publish(u.New); err != nil {
				return err
			}
		}
		args = append(args, "--force-with-lease="+u.Name+":"+string(u.Old))
		specs = append(specs, string(u.New)+":"+u.Name)
	}
	if len(specs) == 0 {
		return nil
	} else if len(specs) > 1 {
		args = append(args, "--atomic")
	}
	hooks, err := rm.repo.hooksFolder(ctx)
	if err != nil {
		return err
	}
	out, err := rm.talk(ctx, call{config: []string{"core.hooksPath=" + hooks, "remote." + rm.Name + ".mirror=false"}},
		slices.Concat(args, []string{rm.Name}, specs)...)
	if err == nil {
		return nil
	}
	for _, race := range []string{"stale info", "cannot lock ref", "incorrect old value", "reference already exists"} {
		if strings.Contains(string(out)+err.Error(), race) {
			return fact.Error("cannot push to {1}: {2}; try again", rm.Name, ErrRemoteMoved)
		}
	}
	for line := range strings.Lines(string(out)) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		if len(fields) == 3 && fields[0] == "!" && !strings.Contains(fields[2], "atomic") {
			_, ref, _ := strings.Cut(fields[1], ":")
			return &refusedError{remote: rm.Name, ref: ref, reason: fields[2] + remoteWords(err)}
		}
	}
	return err
}

// refusedError says that a remote was reached, and declined a push.
type refusedError struct{ remote, ref, reason string }

func (e *refusedError) Error() string { return e.Words().String() }

// Words gives the message.
func (e *refusedError) Words() *fact.Fact {
	return fact.Of("{1} refused {2}: {3}", e.remote, e.ref, fact.Verbatim(e.reason))
}

// exchangeError says that git could not talk to a remote.
type exchangeError struct {
	verb, remote string
	cause        error
}

func (e *exchangeError) Unwrap() error { return e.cause }
func (e *exchangeError) Error() string { return e.Words().String() }

// Words gives the message.
func (e *exchangeError) Words() *fact.Fact {
	return fact.Of("{1}\nCheck that `git {2} {3}` works without asking anything, "+
		"as with a credential helper or an ssh agent", e.cause, e.verb, e.remote)
}

// Refusal gives the reason for which a push failed, without advice.
func Refusal(err error) *fact.Fact {
	if refused, ok := errors.AsType[*refusedError](err); ok {
		return fact.Verbatim(refused.reason)
	}
	if exchange, ok := errors.AsType[*exchangeError](err); ok {
		err = exchange.cause
	}
	return fact.OfError(err)
}

// remoteWords picks what the remote's side printed from git's error.
func remoteWords(err error) string {
	var words strings.Builder
	for line := range strings.Lines(err.Error()) {
		if _, said, ok := strings.Cut(line, "remote: "); ok && strings.TrimSpace(said) != "" {
			words.WriteString("\n" + strings.TrimSpace(said))
		}
	}
	return words.String()
}

// hooksFolder gives where the person's hooks are. The last setting is the runner's own, which turns them off.
func (r *Repo) hooksFolder(ctx context.Context) (string, error) {
	out, err := r.run(ctx, "config", "-z", "--get-all", "core.hooksPath")
	if folders := splitZ(out); len(folders) > 1 {
		return folders[len(folders)-2], err
	}
	return filepath.Join(r.CommonDir, "hooks"), err
}

func (rm Remote) talk(ctx context.Context, c call, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, networkLimit)
	defer cancel()
	c.config = append(c.config, "http.lowSpeedLimit=1", "http.lowSpeedTime=120")
	out, err := rm.repo.exec(ctx, c, args...)
	if err != nil {
		err = &exchangeError{args[0], rm.Name, err}
	}
	return out, err
}
