package state

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/redact"
)

// The values of files that were copied into a workspace are listed in the private folder, because the process that
// pushes is seldom the one that copied, and the file may have changed by then. Each line is a kind and a quoted value.
// Lines are only ever appended, so processes need no lock.
const (
	copiedFile = "copied-values"
	// secretValue is redacted everywhere. A publicValue was found in tracked files, which need no second search.
	secretValue = "secret"
	publicValue = "public"
	// maxSearched bounds the search of tracked files. Doubtful values beyond it count as secrets.
	maxSearched = 200
)

// RecallCopied has this process redact every value that was ever copied from this repository's checkouts.
func (h Home) RecallCopied() error {
	_, err := h.recallCopied()
	return err
}

func (h Home) recallCopied() (kinds map[string]string, err error) {
	data, err := os.ReadFile(filepath.Join(h.Dir, copiedFile))
	if errors.Is(err, fs.ErrPermission) {
		return nil, fact.Error("cannot tell which values to keep secret: {1}; make that file readable", err)
	}
	kinds = map[string]string{}
	for line := range strings.Lines(string(data)) {
		kind, quoted, _ := strings.Cut(strings.TrimSpace(line), " ")
		value, err := strconv.Unquote(quoted)
		if err != nil {
			continue // a crash cut the line short, before anything was copied
		}
		if kind == secretValue {
			redact.Remember(value)
		}
		if kinds[value] != secretValue {
			kinds[value] = kind
		}
	}
	return kinds, nil
}

// RememberCopied has this process and all later ones redact values. A doubtful value that the project's tracked
// files already hold is left alone: it is a default, or an ordinary word.
func RememberCopied(ctx context.Context, repo *git.Repo, values []redact.Value) error {
	home := HomeOf(repo)
	kinds, err := home.recallCopied()
	if err != nil {
		return err
	}
	var fresh, doubtful []string
	certain := map[string]bool{}
	for _, value := range values {
		certain[value.Text] = certain[value.Text] || value.Certain
		if kinds[value.Text] == "" || value.Certain && kinds[value.Text] == publicValue {
			kinds[value.Text] = secretValue
			fresh = append(fresh, value.Text)
		}
	}
	if len(fresh) == 0 {
		return nil
	}
	for _, value := range fresh {
		if !certain[value] && len(doubtful) < maxSearched {
			doubtful = append(doubtful, value)
		}
	}
	tracked, err := repo.TrackedWords(ctx, doubtful)
	if err != nil {
		return err
	}
	var lines strings.Builder
	for _, value := range fresh {
		if tracked[value] {
			kinds[value] = publicValue
		} else {
			redact.Remember(value)
		}
		fmt.Fprintf(&lines, "\n%s %q", kinds[value], value)
	}
	return home.appendCopied(lines.String())
}

func (h Home) appendCopied(lines string) error {
	dir, err := h.Make()
	if err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(dir, copiedFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(lines)
	return errors.Join(err, file.Sync(), file.Close())
}
