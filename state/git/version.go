package git

import (
	"context"
	"fmt"
	"strings"

	"github.com/autosure/autosure/state/fact"
)

// OldestVersion is the oldest git that autosure works with. Ubuntu 22.04 ships it.
const OldestVersion = "2.34"

type version struct{ major, minor int }

// parseVersion gives 0.0 for text that is no version.
func parseVersion(text string) version {
	var v version
	_, _ = fmt.Sscanf(text, "%d.%d", &v.major, &v.minor)
	return v
}

func (v version) atLeast(major, minor int) bool {
	return v.major > major || v.major == major && v.minor >= minor
}

// Version gives the version of the git on PATH. The error says why it will not do.
func Version(ctx context.Context) (string, error) {
	out, err := (&Repo{}).exec(ctx, call{dir: "/"}, "version")
	if err != nil {
		return "", err
	}
	text := strings.TrimPrefix(strings.TrimSpace(string(out)), "git version ")
	oldest := parseVersion(OldestVersion)
	if !parseVersion(text).atLeast(oldest.major, oldest.minor) {
		return text, fact.Error("git {1} is too old", text)
	}
	return text, nil
}
