package registry

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

// Read gives a skill's entry in a tree. A skill that was never published has no versions.
func Read(repo *git.Repo, tree git.Hash, name string) (Entry, error) {
	data, err := repo.ReadFile(tree, EntryPath(name))
	if errors.Is(err, fs.ErrNotExist) {
		return Entry{Name: name}, nil
	} else if err != nil {
		return Entry{}, err
	}
	return decodeEntry(name, data)
}

// List gives the entries of all skills in a tree.
func List(repo *git.Repo, tree git.Hash) ([]Entry, error) {
	files, err := repo.ReadDir(tree, Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var entries []Entry
	for _, file := range files {
		if name, ok := strings.CutSuffix(file.Name, ".toml"); ok {
			entry, err := Read(repo, tree, name)
			if err != nil {
				return nil, err
			}
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

// ReadStatement gives a cognition proposal's entry in a tree, which is empty if it was never applied there.
func ReadStatement(repo *git.Repo, tree git.Hash, id string) (Statement, error) {
	var statement Statement
	data, err := repo.ReadFile(tree, state.StatementFile(id))
	if errors.Is(err, fs.ErrNotExist) {
		return statement, nil
	} else if err != nil {
		return statement, err
	}
	if err := toml.Unmarshal([]byte(text.Decode(data)), &statement); err != nil {
		return statement, damaged(state.StatementFile(id), err)
	}
	return statement, checkPaths(statement.Document)
}

func decodeEntry(name string, data []byte) (Entry, error) {
	var entry Entry
	if err := toml.Unmarshal([]byte(text.Decode(data)), &entry); err != nil {
		return entry, damaged(EntryPath(name), err)
	}
	if entry.Name != name {
		return entry, damaged(EntryPath(name), fact.Error("it describes {1}", fact.Quoted(entry.Name)))
	}
	_, ok := entry.Current()
	if !ok && entry.Active != 0 {
		return entry, damaged(EntryPath(name), fact.Error("it has no version {1}", entry.Active))
	}
	if err := checkPaths(entry.Folders...); err != nil {
		return entry, damaged(EntryPath(name), err)
	}
	return entry, nil
}

func damaged(file string, cause error) error {
	return fact.Error("{1} is damaged: {2}; restore it from git history", file, cause)
}

// checkPaths guards paths that come from a tracked file or a fetched journal.
func checkPaths(paths ...string) error {
	for _, name := range paths {
		if !git.ValidPath(name) {
			return fact.Error("{1} is not a path among the repository's files", fact.Quoted(name))
		}
	}
	return nil
}

// write stores a record in a tree, along with other edits.
func write[Record Entry | Statement](
	repo *git.Repo, tree git.Hash, file string, record Record, edits ...git.Edit,
) (git.Hash, error) {
	data, err := toml.Marshal(record)
	if err != nil {
		return "", err
	}
	return repo.EditTree(tree, append(edits, git.Edit{Path: file, Data: data, Mode: git.ModeFile}))
}
