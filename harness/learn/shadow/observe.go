package shadow

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
)

// observation is what one run did.
type observation struct {
	exit     int
	timedOut bool
	lines    []string
	changes  map[string]string
}

// Digests that stand for no particular content.
const (
	deleted = "deleted"
	// anyContent is for git's refs, binary files and very large ones, which rarely come out the same twice.
	anyContent = "any"
)

const maxComparedBytes = 16 << 20

// moments matches times of day, durations and Unix times, which no two runs share.
var moments = text.LazyRegexp(`\d\d:\d\d:\d\d(\.\d+)?|\b\d+(\.\d+)? ?(ns|µs|ms|s|seconds?)\b|\b[12]\d{9}\b`)

// stamps matches dates and object ids, which a run today need not share with the record.
var stamps = text.LazyRegexp(`\d{4}-?\d\d-?\d\d|\b[A-Z][a-z]{2} +\d{1,2}\b|\b\d\d:\d\d\b|\b[0-9a-f]{7,64}\b`)

// lines gives output in the form in which it is compared: redacted like history, and without
// colour, spacing, blank lines and moments.
func lines(output string) []string {
	var all []string
	for line := range strings.Lines(redact.History(text.Plain(output))) {
		line = strings.Join(strings.Fields(line), " ")
		if line != "" {
			all = append(all, moments().ReplaceAllString(line, "<time>"))
		}
	}
	return all
}

func rough(line string) string { return stamps().ReplaceAllString(line, "<stamp>") }

// survey notes the state of every file in a workspace, cheaply enough for a large one.
func survey(work *os.Root) (map[string]fs.FileInfo, error) {
	files := map[string]fs.FileInfo{}
	err := fs.WalkDir(work.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return nil //nolint:nilerr // what a skill has made unreadable counts as deleted
		case entry.IsDir() && unwatched(name):
			return fs.SkipDir
		case !entry.IsDir() && !unwatched(name):
			files[name], err = work.Lstat(name)
		}
		return err
	})
	return files, err
}

// unwatched reports caches, and all of git's own files but its branches and tags.
func unwatched(name string) bool {
	if inGit, ok := strings.CutPrefix(name, ".git/"); ok {
		return !strings.HasPrefix(inGit+"/", "refs/")
	}
	return name != ".git" &&
		slices.Contains([]string{".git", "__pycache__", ".pytest_cache", ".cache"}, path.Base(name))
}

// changes gives the digest of every file that has been written or removed since before.
func changes(work *os.Root, before map[string]fs.FileInfo) (map[string]string, error) {
	after, err := survey(work)
	changed := map[string]string{}
	for name := range before {
		if after[name] == nil {
			changed[name] = deleted
		}
	}
	for name, now := range after {
		then := before[name]
		if then == nil || !then.ModTime().Equal(now.ModTime()) || then.Size() != now.Size() ||
			then.Mode() != now.Mode() ||
			!os.SameFile(then, now) {
			changed[name] = digest(work, name, now)
		}
	}
	return changed, err
}

func digest(work *os.Root, name string, info fs.FileInfo) string {
	if info.Mode()&fs.ModeSymlink != 0 {
		target, _ := work.Readlink(name)
		return "link to " + strings.ReplaceAll(target, work.Name(), ".")
	}
	if !info.Mode().IsRegular() || info.Size() > maxComparedBytes || strings.HasPrefix(name, ".git/") {
		return anyContent
	}
	content, err := work.ReadFile(name)
	if errors.Is(err, fs.ErrPermission) {
		return "unreadable"
	} else if bytes.IndexByte(content, 0) >= 0 {
		return anyContent
	}
	content = bytes.ReplaceAll(content, []byte(work.Name()), []byte("."))
	return fmt.Sprintf("%x", sha256.Sum256(moments().ReplaceAll(content, nil)))
}
