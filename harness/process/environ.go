package process

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/autosure/autosure/state/fact"
)

// Environ returns our environment without what ties it to an outer agent, git
// command, autosure run or folder, plus the extra NAME=value entries, which win.
func Environ(extra ...string) []string {
	kept := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return belongsToCaller(name)
	})
	return lastOfEach(append(kept, extra...))
}

// belongsToCaller lists names one by one because their neighbours, such as
// CLAUDE_CODE_OAUTH_TOKEN and GIT_SSH_COMMAND, are settings that a child needs.
func belongsToCaller(name string) bool {
	switch name {
	case "PWD", "OLDPWD",
		"AUTOSURE_RUN", "AUTOSURE_ROUND", "AUTOSURE_ITEM", "AUTOSURE_PROMPT_FILE",
		"GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX",
		"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_NAMESPACE",
		"GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_REPLACE_REF_BASE", "GIT_NO_REPLACE_OBJECTS",
		"GIT_CONFIG", "GIT_CONFIG_PARAMETERS", "GIT_REFLOG_ACTION",
		"CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT", "CLAUDE_CODE_SESSION_ID",
		"CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_EXECPATH", "CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE",
		"CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_THREAD_ID", "CODEX_CI",
		"GEMINI_CLI", "OPENCODE", "OPENCODE_PID", "OPENCLAW_SHELL", "CURSOR_AGENT",
		"NOTIFY_SOCKET":
		return true
	}
	return false
}

// lastOfEach drops overridden entries: programs disagree about which duplicate counts.
func lastOfEach(env []string) []string {
	unique := make([]string, 0, len(env))
	index := make(map[string]int, len(env))
	for _, entry := range env {
		name, _, _ := strings.Cut(entry, "=")
		if at, seen := index[name]; seen {
			unique[at] = entry
			continue
		}
		index[name] = len(unique)
		unique = append(unique, entry)
	}
	return unique
}

func lookup(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// findProgram searches as the command's own shell would: in its PATH, from its folder.
func findProgram(name, dir string, env []string) (string, error) {
	folders := []string{""}
	if !strings.Contains(name, "/") {
		folders = filepath.SplitList(lookup(env, "PATH"))
		if len(folders) == 0 {
			folders = filepath.SplitList(systemPath)
		}
	}
	for _, folder := range folders {
		path := filepath.Join(folder, name)
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		info, err := os.Stat(path)
		if err == nil && info.Mode().IsRegular() && unix.Access(path, unix.X_OK) == nil {
			return path, nil
		}
	}
	return "", fact.Error("{1}: {2}; install it, or check PATH and its mode", name, ErrNotFound)
}

const systemPath = "/usr/local/bin:/usr/bin:/bin:/opt/homebrew/bin"
