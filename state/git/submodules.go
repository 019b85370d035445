package git

import (
	"context"
	"strings"
)

// EditedSubmodules lists the checkout's submodules in which tracked files have uncommitted changes.
func (r *Repo) EditedSubmodules(ctx context.Context) (paths []string, err error) {
	out, err := r.run(ctx, "status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=no",
		"--ignore-submodules=untracked")
	for _, record := range splitZ(out) {
		// The third field is "S", and then a letter each for a new commit, for edits and for untracked files.
		fields := strings.SplitN(record, " ", 9)
		if len(fields) == 9 && fields[0] == "1" && fields[2][0] == 'S' && fields[2][2] == 'M' {
			paths = append(paths, fields[8])
		}
	}
	return paths, err
}
