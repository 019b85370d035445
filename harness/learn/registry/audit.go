package registry

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Audit compares the registry in a checkout with the skills that agents would find there, and
// gives one sentence for each difference. It needs no journal, so it can run as a required check.
func Audit(root string) (skills int, problems []string, err error) {
	files, err := os.ReadDir(filepath.Join(root, Dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, nil, err
	}
	for _, file := range files {
		name, ok := strings.CutSuffix(file.Name(), ".toml")
		if !ok {
			continue
		}
		data, err := os.ReadFile(filepath.Join(root, EntryPath(name)))
		if err != nil {
			return 0, nil, err
		}
		entry, err := decodeEntry(name, data)
		if err != nil {
			problems = append(problems, err.Error())
		} else if entry.Active != 0 {
			skills++
			problems = append(problems, entry.audit(root)...)
		}
	}
	return skills, problems, nil
}

func (e Entry) audit(root string) (problems []string) {
	current, _ := e.Current()
	if !current.Evaluation.MayShadow || !current.Shadow.Clean() {
		problems = append(problems,
			fmt.Sprintf("version %d of %s has no passing results; run `autosure rollback %[2]s`", e.Active, e.Name))
	}
	for _, folder := range e.Folders {
		dir := path.Join(folder, e.Name)
		pkg, err := readFolder(filepath.Join(root, dir))
		switch {
		case err != nil:
			problems = append(problems, fmt.Sprintf("%s cannot be checked: %v; restore it with git", dir, err))
		case len(pkg) == 0:
			problems = append(
				problems,
				fmt.Sprintf("%s is missing, but the registry says that it is active; restore it with git, or delete %s",
					dir,
					EntryPath(e.Name)),
			)
		case pkg.Hash() != current.Hash:
			problems = append(problems,
				fmt.Sprintf("%s has been edited since it was tested; commit the edit and run `autosure validate %s`",
					dir, e.Name))
		}
	}
	return problems
}
