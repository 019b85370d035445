package sandbox

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/autosure/autosure/harness/workspace"
	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
)

const (
	// maxStandIns bounds the files that stand in for one folder, and maxRead how much of an original is read.
	maxStandIns = 1000
	maxRead     = 4 << 20
)

var (
	generatedGo = text.LazyRegexp(`(?m)^// Code generated .* DO NOT EDIT\.\r?$`)
	setting     = text.LazyRegexp(`(?m)^(?:export )?([A-Z][A-Z0-9_]{2,}) ?=`)
)

// writeStandIn makes something that can take the place of an ignored path of the checkout. That is a link to installed
// dependencies, which any check may read. Anything else gives only its names, since a .env file or a settings module
// may lead to a real database. The files are old, so that a build makes its own.
func (f failure) writeStandIn(target, name string) error {
	original := filepath.Join(f.provider.Project.Repo.Root, name)
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	if workspace.IsInstalled(original) && !f.provider.Options.NoSandbox { // with no fence, it could be written
		return os.Symlink(original, target)
	}
	count, old := 0, time.Unix(1, 0)
	return filepath.WalkDir(original, func(path string, entry fs.DirEntry, unreadable error) error {
		count++
		to := target + strings.TrimPrefix(path, original)
		switch {
		case unreadable != nil, count > maxStandIns:
			return fs.SkipAll
		case entry.IsDir():
			return os.Mkdir(to, 0o755)
		}
		var content string
		if isGeneratedGo(path) { // an empty one would not compile
			content = headOf(path)
		} else if path == original || redact.IsPrivateFile(entry.Name()) {
			for _, match := range f.namedSettings(path) {
				content += match[0] + "0\n"
			}
		}
		return errors.Join(os.WriteFile(to, []byte(content), 0o644), os.Chtimes(to, old, old))
	})
}

// namedSettings gives the matches of setting in a file whose names are in the command's output.
func (f failure) namedSettings(file string) [][]string {
	return slices.DeleteFunc(setting().FindAllStringSubmatch(headOf(file), maxStandIns), func(match []string) bool {
		return !strings.Contains(f.failed.Both, match[1])
	})
}

func isGeneratedGo(file string) bool {
	return filepath.Ext(file) == ".go" && generatedGo().MatchString(headOf(file))
}

// headOf gives the start of a regular file, and nothing for one that cannot be read.
func headOf(file string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	open, err := os.Open(file)
	if err != nil {
		return ""
	}
	defer open.Close()
	data, _ := io.ReadAll(io.LimitReader(open, maxRead))
	return text.Decode(data)
}
