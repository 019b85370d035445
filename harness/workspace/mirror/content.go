package mirror

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/autosure/autosure/harness/workspace/pattern"
	"github.com/autosure/autosure/state/git"
)

// conversions finds what git may do to the bytes of each path. It serves one operation.
type conversions struct {
	mirror *Mirror
	byPath map[string]pattern.Attributes
	global pattern.Attributes
	fold   bool
}

func (m *Mirror) conversions() *conversions {
	personal, local := m.repo.RuleText("attributes")
	fold := m.repo.Enabled("core.ignorecase", false)
	global := pattern.NewAttributes(personal+"\n"+strings.TrimPrefix(local, "\uFEFF"), fold)
	return &conversions{mirror: m, byPath: map[string]pattern.Attributes{}, global: global, fold: fold}
}

func (c *conversions) of(f *folder, path string) pattern.Conversion {
	found := c.global.Of(path)
	for ; f != nil; f = f.parent {
		attributes, ok := c.byPath[f.Path]
		if !ok {
			attributes = pattern.NewAttributes(c.mirror.ruleText(f.Path+".gitattributes"), c.fold)
			c.byPath[f.Path] = attributes
		}
		found |= attributes.Of(path[len(f.Path):])
	}
	repo := c.mirror.repo
	switch {
	case strings.EqualFold(repo.Config("core.autocrlf"), "input"):
		found |= pattern.ToLF
	case repo.Enabled("core.autocrlf", false), found != 0 && strings.EqualFold(repo.Config("core.eol"), "crlf"):
		found |= pattern.ToLF | pattern.ToCRLF
	}
	return found
}

// checkLFS fails if a tracked file belongs in Git LFS and git cannot use that.
func (m *Mirror) checkLFS() error {
	mentioned, used := false, false
	m.top.walk(func(f *folder) {
		_, found := f.findFile(".gitattributes")
		if found && strings.Contains(m.ruleText(f.Path+".gitattributes"), "filter=lfs") {
			mentioned = true
		}
	})
	if !mentioned {
		return nil
	}
	missing, rules := m.repo.CheckLFS(), m.conversions()
	m.top.inOrder(func(f *folder, e *file) {
		used = used || missing != nil && rules.of(f, f.Path+e.Name)&pattern.LFS != 0
	})
	if !used {
		return nil
	}
	return missing
}

// content is a file's or a link's bytes as they are on disk.
type content struct {
	stamp git.Stamp
	mode  git.Mode
	hash  git.Hash
	hasCR bool
}

// Write notes carriage returns: without one, no line-ending rule changes a file on its way in.
func (c *content) Write(p []byte) (int, error) {
	c.hasCR = c.hasCR || bytes.IndexByte(p, '\r') >= 0
	return len(p), nil
}

// read passes a file through take, which is git.HashBlob or a repository's WriteBlob.
func (m *Mirror) read(path string, e *file, take func(io.Reader, int64) (git.Hash, error)) (c content, err error) {
	c.stamp, err = statAt(m.fd, path)
	if err != nil {
		return c, err
	}
	c.mode = m.modeOf(c.stamp, e)
	if kindOf(c.stamp) == unix.S_IFLNK {
		target, err := m.root.Readlink(path)
		if err == nil {
			c.hash, err = take(strings.NewReader(target), int64(len(target)))
		}
		return c, err
	}
	source, err := m.open(path)
	if err != nil {
		return c, err
	}
	c.hash, err = take(io.TeeReader(source, &c), c.stamp.Size)
	return c, errors.Join(err, source.Close())
}

// modeOf keeps the tree's mode where git is told not to trust the file system's.
func (m *Mirror) modeOf(stamp git.Stamp, e *file) git.Mode {
	trusted := m.repo.Enabled("core.filemode", true)
	switch {
	case kindOf(stamp) == unix.S_IFLNK, e.Mode == git.ModeSymlink && !m.repo.Enabled("core.symlinks", true):
		return git.ModeSymlink
	case trusted && stamp.Mode&0o100 != 0, !trusted && e.Mode == git.ModeExecutable:
		return git.ModeExecutable
	}
	return git.ModeFile
}
