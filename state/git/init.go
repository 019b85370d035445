package git

import (
	"context"
	"os"
)

// Init makes dir a new repository on the branch main, with the folder's files as its first commit.
// The repository has its own identity and does not sign, so it works whatever the user has set up.
func Init(ctx context.Context, dir, message string) error {
	for _, args := range [][]string{
		{"init", "--quiet", "--template=", "--initial-branch=main", "--object-format=sha1"},
		{"config", "user.name", "autosure"},
		{"config", "user.email", "autosure@example.invalid"},
		{"config", "commit.gpgsign", "false"},
		{"config", "core.autocrlf", "false"},
		{"config", "core.excludesFile", os.DevNull},
		{"add", "--all"},
		{"commit", "--quiet", "--message", message},
	} {
		if _, err := (&Repo{}).exec(ctx, call{dir: dir}, args...); err != nil {
			return err
		}
	}
	return nil
}
