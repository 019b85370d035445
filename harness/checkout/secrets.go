package checkout

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
)

// These bound the search of copied files for values, whatever is copied.
const (
	// maxSettingsFiles is the most files in a folder of settings. A larger one holds dependencies or data.
	maxSettingsFiles = 200
	maxListedEntries = 5000
	maxSettingsSize  = 1 << 20
	maxSettingsTotal = 4 << 20
)

// RememberValues has the values in the checkout's files at and below sources redacted from now on.
func RememberValues(ctx context.Context, repo *git.Repo, sources []string) error {
	return state.RememberCopied(ctx, repo, valuesIn(settingsFiles(repo.Root, sources)))
}

// RedactPrivateFiles has this process redact the certain secrets in those of the checkout's ignored paths that are
// named like .env. Nobody asked for these files to be read, so nothing of them is stored.
func RedactPrivateFiles(root string, ignored []string) {
	var files []string
	for _, name := range ignored {
		if redact.IsPrivateFile(name) {
			files = append(files, filepath.Join(root, name))
		}
	}
	for _, value := range valuesIn(files) {
		if value.Certain {
			redact.Remember(value.Text)
		}
	}
}

func valuesIn(files []string) (values []redact.Value) {
	budget := int64(maxSettingsTotal)
	for _, name := range files {
		info, err := os.Stat(name) // through a link, since the copy of the link leads there too
		if err != nil || !info.Mode().IsRegular() || info.Size() > min(maxSettingsSize, budget) {
			continue
		}
		data, err := os.ReadFile(name)
		if err != nil {
			continue // copying it fails too, and says why
		}
		budget -= info.Size()
		content := text.Decode(data)
		if !strings.Contains(content, "\x00") {
			values = append(values, redact.ValuesIn(name, content)...)
		}
	}
	return values
}

// settingsFiles lists the files among and below sources that are worth reading, those named as private first.
func settingsFiles(root string, sources []string) []string {
	// A glob such as node_modules/** names a folder's files one by one, so sources count by their top folder.
	var tops []string
	below := map[string][]string{}
	for _, source := range sources {
		top, _, _ := strings.Cut(source, "/")
		if below[top] == nil {
			tops = append(tops, top)
		}
		below[top] = append(below[top], filepath.Join(root, source))
	}
	var private, others []string
	for _, top := range tops {
		files, whole := filesBelow(below[top])
		for _, name := range files {
			switch {
			case redact.IsPrivateFile(name):
				private = append(private, name)
			case whole && len(files) <= maxSettingsFiles:
				others = append(others, name)
			case len(below[top]) <= maxSettingsFiles && slices.Contains(below[top], name):
				others = append(others, name) // asked for by name, beside a large folder
			}
		}
	}
	return append(private, others...)
}

// filesBelow lists files breadth first. whole is false if it stopped at maxListedEntries.
func filesBelow(paths []string) (files []string, whole bool) {
	queue := slices.Clone(paths)
	seen := map[string]bool{}
	for i := 0; i < len(queue); i++ {
		if i == maxListedEntries {
			return files, false
		}
		name := queue[i]
		info, err := os.Lstat(name)
		if err != nil || seen[name] {
			continue
		}
		seen[name] = true
		if info.Mode().Type() != fs.ModeDir {
			files = append(files, name)
		} else if len(queue) <= maxListedEntries {
			entries, _ := os.ReadDir(name) // copying it fails too, and says why
			for _, entry := range entries {
				queue = append(queue, filepath.Join(name, entry.Name()))
			}
		}
	}
	return files, true
}
