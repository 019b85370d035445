package git

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
)

const signerLimit = 10 * time.Second

// Commit is a commit's content. Author and committer are the user, or autosure if git knows no name.
type Commit struct {
	Tree    Hash
	Parents []Hash
	Message string
	When    time.Time // now, if zero
	Sign    bool      // sign it if commit.gpgsign is on; when read, whether it has a signature
	// Authored is the author date, and When the commit date. It is When, if zero.
	Authored time.Time
}

// ReadCommit decodes a commit.
func (r *Repo) ReadCommit(h Hash) (Commit, error) {
	data, err := r.read(plumbing.CommitObject, h)
	if err != nil {
		return Commit{}, err
	}
	return decodeCommit(h, data)
}

// EachCommit is ReadCommit for many, in order, and much faster. visit may call back into the repository.
func (r *Repo) EachCommit(hashes []Hash, visit func(Hash, Commit)) error {
	for batch := range slices.Chunk(hashes, askedAtOnce) {
		var commits []Commit
		err := r.readEach(plumbing.CommitObject, batch, func(data []byte) error {
			commit, err := decodeCommit(batch[len(commits)], data)
			commits = append(commits, commit)
			return err
		})
		if err != nil {
			return err
		}
		for i, commit := range commits {
			visit(batch[i], commit)
		}
	}
	return nil
}

func decodeCommit(h Hash, data []byte) (Commit, error) {
	var decoded object.Commit
	if err := decoded.Decode(forDecoding(plumbing.CommitObject, h, data)); err != nil {
		return Commit{}, fact.Error("commit {1} is damaged; run `git fsck`: {2}", h.Short(), err)
	}
	c := Commit{
		Tree:     Hash(decoded.TreeHash.String()),
		Message:  decoded.Message,
		When:     decoded.Committer.When,
		Authored: decoded.Author.When,
		Sign:     decoded.PGPSignature != "",
	}
	for _, parent := range decoded.ParentHashes {
		c.Parents = append(c.Parents, Hash(parent.String()))
	}
	return c, nil
}

// TreeOf gives a commit's tree, and the empty tree for no commit.
func (r *Repo) TreeOf(commit Hash) (Hash, error) {
	if commit == "" {
		return EmptyTree, nil
	}
	c, err := r.ReadCommit(commit)
	return c.Tree, err
}

// WriteCommit makes a commit. Other processes see it once UpdateRefs makes a ref reach it.
func (r *Repo) WriteCommit(c Commit) (Hash, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 6*signerLimit)
	defer cancel()
	return r.writeCommit(ctx, c)
}

func (r *Repo) writeCommit(ctx context.Context, c Commit) (Hash, error) {
	if c.When.IsZero() {
		c.When = time.Now()
	}
	if c.Authored.IsZero() {
		c.Authored = c.When
	}
	if c.Tree == "" || c.Tree == EmptyTree {
		c.Tree = EmptyTree
		if _, err := r.writeTree(nil); err != nil {
			return "", err
		}
	}
	message := strings.ToValidUTF8(strings.ReplaceAll(c.Message, "\x00", ""), "\uFFFD")
	commit := object.Commit{
		TreeHash:  c.Tree.raw(),
		Message:   strings.TrimSuffix(message, "\n") + "\n",
		Author:    r.identity("author", c.Authored),
		Committer: r.identity("committer", c.When),
	}
	links := append([]Hash{c.Tree}, c.Parents...)
	for i, link := range links {
		if !link.Valid() {
			return "", fact.Error("cannot write a commit on {1}: not a hash", fact.Quoted(link))
		}
		if i > 0 {
			commit.ParentHashes = append(commit.ParentHashes, link.raw())
		}
	}
	if c.Sign && r.Enabled("commit.gpgsign", false) {
		return r.signCommit(ctx, commit, links)
	}
	return r.stageEncoded(&commit, links)
}

// identity gives the author or the committer, looking where git looks.
func (r *Repo) identity(role string, when time.Time) object.Signature {
	find := func(field, fallback string) string {
		variable := strings.ToUpper("GIT_" + role + "_" + field)
		value := cmp.Or(os.Getenv(variable), r.Config(role+"."+field), r.Config("user."+field))
		for _, delimiter := range []string{"<", ">", "\n"} {
			value = strings.ReplaceAll(value, delimiter, "")
		}
		return cmp.Or(strings.TrimSpace(value), fallback)
	}
	return object.Signature{Name: find("name", "autosure"), Email: find("email", "autosure@localhost"), When: when}
}

func identityEnv(role string, who object.Signature) []string {
	return []string{"GIT_" + role + "_NAME=" + who.Name, "GIT_" + role + "_EMAIL=" + who.Email,
		fmt.Sprintf("GIT_%s_DATE=@%d %s", role, who.When.Unix(), who.When.Format("-0700"))}
}

func (r *Repo) signCommit(ctx context.Context, commit object.Commit, links []Hash) (h Hash, err error) {
	args := []string{"commit-tree", "-S", string(links[0])}
	for _, parent := range links[1:] {
		args = append(args, "-p", string(parent))
	}
	err = r.quarantine(links, func(env []string, made *Repo) error {
		// Without a display, a pinentry fails at once instead of waiting for someone who is not there.
		env = append(env, "DISPLAY=", "WAYLAND_DISPLAY=")
		env = append(env, identityEnv("AUTHOR", commit.Author)...)
		env = append(env, identityEnv("COMMITTER", commit.Committer)...)
		out, err := r.exec(ctx, call{env: env, stdin: strings.NewReader(commit.Message)}, args...)
		if err != nil {
			return fact.Error("commit.gpgsign is on, but the signer failed or waited for input; "+
				"unlock the key in its agent, or run `git config commit.gpgsign false`: {1}", err)
		}
		data, err := made.read(plumbing.CommitObject, Hash(bytes.TrimSpace(out)))
		if err == nil {
			h = r.stage(plumbing.CommitObject, data, links)
		}
		return err
	})
	return h, err
}

// CheckSigner signs a trial commit if commit.gpgsign is on, so that a signer that would prompt is found early.
func (r *Repo) CheckSigner(ctx context.Context) error {
	r.Refresh()
	if !r.Enabled("commit.gpgsign", false) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, signerLimit)
	defer cancel()
	trial, err := r.writeCommit(ctx, Commit{Message: "Try the signer", Sign: true})
	r.staging.forget(trial)
	return fault.AsUsage(err)
}
