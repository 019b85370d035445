package checkout

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// An intent is a commit. Its subject is for the reflog, and its body is "BRANCH FROM TO". Its parents
// keep from git gc all that finishing needs. The first four hold the trees of the index before, the
// files before, the index after and the files after, each with only the paths that change. The new
// tip of the branch follows.
const intentTrees = 4

// intentRef differs between the worktrees of a repository.
func intentRef(repo *git.Repo) string {
	return fmt.Sprintf("refs/autosure/applying/%.6x", sha256.Sum256([]byte(filepath.Base(repo.GitDir))))
}

func (m *move) storeIntent() error {
	intent := git.Commit{Message: fmt.Sprintf("%s\n\n%s %s %s\n", m.why, m.branch, m.from, m.to)}
	for n, changes := range [intentTrees][]git.Change{reversed(m.index), reversed(m.files), m.index, m.files} {
		tree, err := m.repo.EditTree(git.EmptyTree, git.Edits(changes))
		if err != nil {
			return err
		}
		holder, err := m.repo.WriteCommit(git.Commit{Tree: tree, Message: fmt.Sprintln("Tree", n)})
		if err != nil {
			return err
		}
		intent.Parents = append(intent.Parents, holder)
	}
	intent.Parents = append(intent.Parents, parents(m.to)...)
	hash, err := m.repo.WriteCommit(intent)
	if err != nil {
		return err
	}
	return m.repo.UpdateRefs(git.RefUpdate{Name: intentRef(m.repo), New: hash})
}

func loadIntent(repo *git.Repo, hash git.Hash) (*move, error) {
	intent, err := repo.ReadCommit(hash)
	if err != nil {
		return nil, err
	}
	subject, body, _ := strings.Cut(intent.Message, "\n\n")
	fields := strings.Split(strings.TrimSuffix(body, "\n"), " ")
	if len(fields) != 3 || len(intent.Parents) < intentTrees {
		return nil, fact.Error("{1} does not describe a change to the checkout", hash.Short())
	}
	var trees [intentTrees]git.Hash
	for n := range trees {
		trees[n], err = repo.TreeOf(intent.Parents[n])
		if err != nil {
			return nil, err
		}
	}
	index, indexErr := repo.DiffTrees(trees[0], trees[2])
	files, filesErr := repo.DiffTrees(trees[1], trees[3])
	return &move{
		repo: repo, branch: fields[0], from: git.Hash(fields[1]), to: git.Hash(fields[2]),
		why: subject, index: index, files: files,
	}, errors.Join(indexErr, filesErr)
}

func deleteRef(repo *git.Repo, name string) error {
	hash, err := repo.Ref(name)
	if err != nil || hash == "" {
		return err
	}
	return repo.UpdateRefs(git.RefUpdate{Name: name, Old: hash})
}
