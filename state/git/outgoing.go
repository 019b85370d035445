package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// HasCommit reports whether the repository holds a commit. A fetched journal can name one that it does not.
func (r *Repo) HasCommit(h Hash) bool {
	_, err := r.ReadCommit(h)
	return err == nil
}

// Line lists, oldest first, the commits on tip's first-parent line that without's history lacks.
func (r *Repo) Line(ctx context.Context, tip, without Hash) ([]Hash, error) {
	if tip == "" || tip == without {
		return nil, nil
	}
	args := []string{"--first-parent", string(tip)}
	if without != "" {
		args = append(args, "^"+string(without))
	}
	return r.revList(ctx, []Hash{tip, without}, args...)
}

func (r *Repo) revList(ctx context.Context, named []Hash, args ...string) ([]Hash, error) {
	for _, h := range named {
		if h != "" && !h.Valid() {
			return nil, fmt.Errorf("%q is not a hash: %w", h, ErrMissing)
		}
	}
	out, err := r.exec(ctx, call{sees: named}, append([]string{"rev-list", "--topo-order", "--reverse"}, append(args, "--")...)...)
	var commits []Hash
	for hash := range strings.FieldsSeq(string(out)) {
		commits = append(commits, Hash(hash))
	}
	return commits, err
}

// Outgoing lists, oldest first, the commits that pushing tips would publish.
func (rm Remote) Outgoing(ctx context.Context, tips ...Hash) ([]Hash, error) {
	var args []string
	for _, tip := range tips {
		args = append(args, string(tip))
	}
	return rm.repo.revList(ctx, tips, append(args, "--not", "--remotes="+rm.Name, "--glob="+rm.mirror()+"*")...)
}

// Arrival names the commit with which a mark first appeared in a file on tip's first-parent line,
// and its committer. Both are empty if it never did.
func (r *Repo) Arrival(ctx context.Context, tip Hash, path, mark string) (commit Hash, by string, err error) {
	out, err := r.run(ctx, "log", "--first-parent", "--diff-merges=first-parent", "--no-patch", "--no-show-signature", "--no-follow", "--reverse",
		"--format=%H %cn", "-S"+mark, string(tip), "--", ":(literal)"+path)
	first, _, _ := strings.Cut(string(out), "\n")
	hash, by, _ := strings.Cut(first, " ")
	return Hash(hash), by, err
}

// Addition is text that a commit brings: a piece of a file, or with no Path, its message.
type Addition struct {
	Commit     Hash
	Path, Text string
}

const (
	pieceSize = 1 << 20
	// pieceOverlap is repeated in the next piece, so that no key or token is seen only in halves.
	pieceOverlap = 8 << 10
)

// Additions shows visit the messages of commits and all lines that they add, in bounded pieces.
// Files count as text whatever their attributes say.
func (r *Repo) Additions(ctx context.Context, commits []Hash, visit func(Addition)) error {
	var input strings.Builder
	for _, hash := range commits {
		commit, err := r.ReadCommit(hash)
		if err != nil {
			return err
		}
		visit(Addition{Commit: hash, Text: commit.Message})
		input.WriteString(string(hash))
		if len(commit.Parents) > 0 {
			input.WriteString(" " + string(commit.Parents[0]))
		}
		input.WriteString("\n")
	}
	patches, w := io.Pipe()
	go func() {
		_, err := r.exec(ctx, call{stdin: strings.NewReader(input.String()), stdout: w, sees: commits},
			"diff-tree", "--stdin", "--root", "-r", "-p", "-M", "-U0", "--text", "--no-ext-diff", "--no-textconv", "--no-prefix")
		w.CloseWithError(err)
	}()
	defer patches.Close()
	return readAdditions(bufio.NewReaderSize(patches, 64<<10), visit)
}

func readAdditions(patches *bufio.Reader, visit func(Addition)) error {
	var at Addition
	var piece []byte
	flush := func(keep int) {
		if len(piece) > 0 {
			at.Text = string(piece)
			visit(at)
		}
		piece = append(piece[:0], piece[len(piece)-keep:]...)
	}
	inHunk, adding, midLine := false, false, false
	for {
		part, err := patches.ReadSlice('\n')
		if errors.Is(err, io.EOF) {
			flush(0)
			return nil
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		if !midLine {
			switch adding = inHunk && part[0] == '+'; {
			case adding:
				part = part[1:]
			case part[0] == '@':
				inHunk = true
			case !inHunk && bytes.HasPrefix(part, []byte("+++ ")):
				at.Path = patchPath(string(part[4:]))
			case bytes.HasPrefix(part, []byte("diff ")):
				flush(0)
				inHunk = false
			case len(part) == 41 && Hash(part[:40]).Valid():
				flush(0)
				at.Commit, inHunk = Hash(part[:40]), false
			}
		}
		if midLine = err != nil; adding {
			if piece = append(piece, part...); len(piece) >= pieceSize {
				flush(pieceOverlap)
			}
		}
	}
}

func patchPath(field string) string {
	field = strings.TrimRight(field, "\t\n")
	if unquoted, err := strconv.Unquote(field); err == nil && field[0] == '"' {
		return unquoted
	}
	return field
}
