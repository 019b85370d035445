package git

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/autosure/autosure/state/fact"
)

// objectInfo is what `git cat-file` says about an object.
type objectInfo struct {
	hash Hash
	kind plumbing.ObjectType
	size int64
	// inMemory says that git was not asked.
	inMemory bool
}

// objectInfo looks up a revision, or fails with ErrMissing.
func (r *Repo) objectInfo(rev string) (objectInfo, error) {
	var info objectInfo
	if rev == "" || strings.ContainsAny(rev, "\r\n\x00") {
		return info, fact.Error("{1}: {2}", fact.Quoted(rev), ErrMissing)
	}
	err := r.resolver.ask("cat-file", r.catFile("--batch-check"), rev+"\n", func(out *bufio.Reader) (err error) {
		info, err = readObjectInfo(out)
		return err
	})
	if err == nil && info.hash == "" {
		err = fact.Error("{1}: {2}", rev, ErrMissing) //fact:verbatim a revision
	}
	return info, err
}

// askedAtOnce hashes are far fewer than a pipe and git's input buffer hold, so asking never waits for a git
// that waits for its reader.
const askedAtOnce = 100

// objectContents passes objects to use in order, until it fails or one is missing (ErrMissing). It need not read
// all of each. Git is asked for many at once, since waiting for an answer takes longer than reading a small object.
func (r *Repo) objectContents(hashes []Hash, use func(objectInfo, io.Reader) error) error {
	var answer error // unlike an error of the exchange itself, it leaves the helper usable
	for batch := range slices.Chunk(hashes, askedAtOnce) {
		var request strings.Builder
		for _, h := range batch {
			request.WriteString(string(h) + "\n")
		}
		err := r.reader.ask("cat-file", r.catFile("--batch"), request.String(), func(out *bufio.Reader) error {
			for _, h := range batch {
				info, err := readObjectInfo(out)
				if err != nil {
					return err
				}
				if info.hash == "" {
					answer = cmp.Or(answer, fact.Error("{1}: {2}", h, ErrMissing))
					continue
				}
				content := &io.LimitedReader{R: out, N: info.size}
				if answer == nil {
					answer = use(info, content)
				}
				if _, err := out.Discard(int(content.N) + len("\n")); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil || answer != nil {
			return errors.Join(err, answer)
		}
	}
	return nil
}

// catFile gives the way to start a helper in bounded memory.
// Each mode has its own, because --batch-command needs git 2.36.
func (r *Repo) catFile(mode string) func() *exec.Cmd {
	return func() *exec.Cmd {
		c := call{config: []string{"core.deltaBaseCacheLimit=16m", "core.bigFileThreshold=8m"}}
		return r.command(context.Background(), c, "cat-file", mode)
	}
}

// readObjectInfo reads the line "HASH KIND SIZE". Any other line says that there is no such object, and gives no hash.
func readObjectInfo(out *bufio.Reader) (objectInfo, error) {
	line, err := out.ReadString('\n')
	fields := strings.Fields(line)
	if err != nil || len(fields) != 3 {
		return objectInfo{}, err
	}
	size, err := strconv.ParseInt(fields[2], 10, 64)
	if err != nil {
		return objectInfo{}, nil
	}
	kind, err := plumbing.ParseObjectType(fields[1])
	return objectInfo{hash: Hash(fields[0]), kind: kind, size: size}, err
}
