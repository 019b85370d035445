package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"strconv"
	"strings"
)

// LargeFile is the size above which a file is not compared line by line. GitHub takes no larger one either.
const LargeFile = 100 << 20

const (
	pieceSize = 1 << 20
	// pieceOverlap is repeated in the next piece, so that no key or token is seen only in halves.
	pieceOverlap = 8 << 10
)

// Addition is text that a commit brings: a piece of a file, or with no Path, its message.
type Addition struct {
	Commit     Hash
	Path, Text string
}

// Additions shows visit the messages of commits and all lines that they add, in bounded pieces.
// Files count as text whatever their attributes say. A file that is large in any of the commits is shown whole, and
// so is one in Git LFS.
func (r *Repo) Additions(ctx context.Context, commits []Hash, visit func(Addition)) error {
	var unread error
	err := r.storedAdditions(ctx, commits, func(added Addition) {
		visit(added)
		unread = errors.Join(unread, r.lfsContent(added, visit))
	})
	return errors.Join(err, unread)
}

func (r *Repo) storedAdditions(ctx context.Context, commits []Hash, visit func(Addition)) error {
	input, err := r.withFirstParents(commits, func(hash Hash, commit Commit) {
		visit(Addition{Commit: hash, Text: commit.Message})
	})
	if err != nil {
		return err
	}
	changes, err := r.sizedChanges(ctx, commits, input)
	if err != nil {
		return err
	}
	large := map[string]bool{}
	for _, change := range changes {
		if max(change.OldSize, change.NewSize) > LargeFile {
			large[change.Path] = true
		}
	}
	if err := r.wholeFiles(ctx, changes, large, visit); err != nil {
		return err
	}

	args := []string{
		"diff-tree", "--stdin", "--root", "-r", "-p", "-M", "-U0", "--text", "--no-ext-diff", "--no-textconv",
		"--no-prefix", "--",
	}
	for path := range large {
		args = append(args, ":(top,literal,exclude)"+path)
	}
	patches, w := io.Pipe()
	defer patches.Close()
	go func() {
		_, err := r.exec(ctx, call{stdin: strings.NewReader(input), stdout: w, sees: commits}, args...)
		w.CloseWithError(err)
	}()
	return readAdditions(bufio.NewReaderSize(patches, 64<<10), &pieces{visit: visit})
}

// wholeFiles shows every version of paths that changes bring. git can make no patch of a file past 1 GiB.
func (r *Repo) wholeFiles(
	ctx context.Context, changes []SizedChange, paths map[string]bool, visit func(Addition),
) error {
	for _, change := range changes {
		// A path to leave out of the patches also stands for a folder of that name.
		if change.NewSize == 0 || !withinAny(paths, change.Path) {
			continue
		}
		out := &pieces{visit: visit, at: Addition{Commit: change.Commit, Path: change.Path}}
		blob := call{stdout: out, sees: []Hash{change.Commit}}
		if _, err := r.exec(ctx, blob, "cat-file", "blob", string(change.New)); err != nil {
			return err
		}
		out.flush(0)
	}
	return nil
}

func withinAny(paths map[string]bool, path string) bool {
	for !paths[path] {
		slash := strings.LastIndexByte(path, '/')
		if slash < 0 {
			return false
		}
		path = path[:slash]
	}
	return true
}

// pieces cuts what is written to it into the Additions of one file.
type pieces struct {
	visit   func(Addition)
	at      Addition
	pending []byte
}

func (p *pieces) Write(data []byte) (int, error) {
	p.pending = append(p.pending, data...)
	if len(p.pending) >= pieceSize {
		p.flush(pieceOverlap)
	}
	return len(data), nil
}

// flush shows what is pending, and keeps its last bytes for the next piece.
func (p *pieces) flush(keep int) {
	if len(p.pending) > 0 {
		p.at.Text = string(p.pending)
		p.visit(p.at)
	}
	p.pending = append(p.pending[:0], p.pending[len(p.pending)-keep:]...)
}

func readAdditions(patches *bufio.Reader, out *pieces) error {
	inHunk, adding, midLine := false, false, false
	for {
		part, err := patches.ReadSlice('\n')
		if errors.Is(err, io.EOF) {
			out.flush(0)
			return nil
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		if !midLine {
			adding = inHunk && part[0] == '+'
			switch {
			case adding:
				part = part[1:]
			case part[0] == '@':
				inHunk = true
			case !inHunk && bytes.HasPrefix(part, []byte("+++ ")):
				out.at.Path = patchPath(string(part[4:]))
			case bytes.HasPrefix(part, []byte("diff ")):
				out.flush(0)
				inHunk = false
			case len(part) == 41 && Hash(part[:40]).Valid():
				out.flush(0)
				out.at.Commit, inHunk = Hash(part[:40]), false
			}
		}
		midLine = err != nil
		if adding {
			_, _ = out.Write(part) // it cannot fail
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
