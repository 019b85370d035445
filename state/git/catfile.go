package git

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os/exec"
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
		err = fact.Error("{1}: {2}", rev, ErrMissing)
	}
	return info, err
}

// objectContent passes an object to use, which need not read all of it, or fails with ErrMissing.
func (r *Repo) objectContent(h Hash, use func(objectInfo, io.Reader) error) error {
	var answer error // unlike an error of the exchange itself, it leaves the helper usable
	err := r.reader.ask("cat-file", r.catFile("--batch"), string(h)+"\n", func(out *bufio.Reader) error {
		info, err := readObjectInfo(out)
		if err != nil {
			return err
		}
		if info.hash == "" {
			answer = fact.Error("{1}: {2}", h, ErrMissing)
			return nil
		}
		content := &io.LimitedReader{R: out, N: info.size}
		answer = use(info, content)
		_, err = out.Discard(int(content.N) + len("\n"))
		return err
	})
	return errors.Join(err, answer)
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
	return objectInfo{Hash(fields[0]), kind, size}, err
}
