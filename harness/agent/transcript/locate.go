package transcript

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/autosure/autosure/state/fact"
)

// Listed is a conversation found on disk.
type Listed struct {
	Source
	// End is the offset of its present end.
	End      int64
	Modified time.Time
}

func stateFolder(variable, name string) string {
	home, _ := os.UserHomeDir() // without a home there is nothing to find
	return cmp.Or(os.Getenv(variable), filepath.Join("/", home, name))
}

// CodexHome gives the folder of Codex's settings, prompts and transcripts.
func CodexHome() string { return stateFolder("CODEX_HOME", ".codex") }

// ClaudeHome gives the folder of Claude Code's settings, plugins and transcripts.
func ClaudeHome() string { return stateFolder("CLAUDE_CONFIG_DIR", ".claude") }

func openClawHome() string { return stateFolder("OPENCLAW_STATE_DIR", ".openclaw") }

// Homes gives the folders in which the CLIs keep the user's own skills and commands. The last is shared between CLIs.
func Homes() []string {
	return []string{ClaudeHome(), CodexHome(), openClawHome(), stateFolder("", ".agents")}
}

// Folders gives the places where a CLI keeps its transcripts.
func Folders(format Format) []string {
	switch format {
	case Claude:
		return []string{filepath.Join(ClaudeHome(), "projects")}
	case Codex:
		dir := CodexHome()
		return []string{filepath.Join(dir, "sessions"), filepath.Join(dir, "archived_sessions")}
	case OpenClaw:
		dir := filepath.Join(openClawHome(), "agents")
		agents, _ := os.ReadDir(dir) // a missing folder has no agents
		var places []string
		for _, a := range agents {
			places = append(places, filepath.Join(dir, a.Name(), "agent", "openclaw-agent.sqlite"),
				filepath.Join(dir, a.Name(), "sessions"))
		}
		return places
	}
	return nil
}

// List gives the conversations in a file, or anywhere below a folder. A missing place has none.
// With an error it still gives what it could find.
func List(ctx context.Context, format Format, place string) ([]Listed, error) {
	place, err := filepath.EvalSymlinks(place)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var found []Listed
	var problems []error
	err = filepath.WalkDir(place, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() && (path == place || isTranscriptName(format, d.Name())) {
			var inFile []Listed
			inFile, err = listFile(ctx, format, path, d)
			found = append(found, inFile...)
		}
		problems = append(problems, err)
		return ctx.Err()
	})
	return found, errors.Join(append(problems, err)...)
}

// OpenClaw renames a conversation's file to *.jsonl.reset.<time> when a new one begins, and to
// *.jsonl.deleted.<time> or *.jsonl.bak.<time> when it is discarded. Trajectories and checkpoints are copies.
func isTranscriptName(format Format, name string) bool {
	switch {
	case format != OpenClaw:
		return strings.HasSuffix(strings.ToLower(name), ".jsonl")
	case strings.Contains(name, ".trajectory."), strings.Contains(name, ".checkpoint."),
		strings.HasSuffix(name, ".lock"):
		return false
	}
	return name == "openclaw-agent.sqlite" || strings.Contains(strings.ToLower(name)+".", ".jsonl.")
}

// Discarded reports a conversation that OpenClaw has set aside as deleted or replaced.
func (s Source) Discarded() bool {
	_, suffix, renamed := strings.Cut(filepath.Base(s.Path), ".jsonl.")
	return renamed && !strings.HasPrefix(suffix, "reset.")
}

func listFile(ctx context.Context, format Format, path string, d fs.DirEntry) ([]Listed, error) {
	info, err := d.Info()
	if err != nil {
		return nil, err
	}
	if format != OpenClaw || !isDatabase(path) {
		return []Listed{{Source: Source{Format: format, Path: path}, End: info.Size(), Modified: info.ModTime()}}, nil
	}
	modified := info.ModTime()
	log, err := os.Stat(path + "-wal")
	if err == nil && log.ModTime().After(modified) {
		modified = log.ModTime()
	}
	return sessions(ctx, path, modified)
}

func isDatabase(path string) bool {
	const magic = "SQLite format 3\x00"
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := bufio.NewReader(file).Peek(len(magic)) // a shorter file is no database
	return string(start) == magic
}

// Workspace gives the folder in which the agent of an OpenClaw conversation works: that of most of its latest
// conversations whose Dir is sure. It gives "" if there are none.
func Workspace(ctx context.Context, s Source) string {
	const enough = 20
	place := s.Path
	if s.Session == "" {
		place = filepath.Dir(s.Path)
	}
	listed, _ := List(ctx, OpenClaw, place) // what cannot be read has no say
	slices.SortFunc(listed, func(a, b Listed) int { return b.Modified.Compare(a.Modified) })
	workspace, counts, sure := "", map[string]int{}, 0
	for i := 0; i < len(listed) && sure < enough; i++ {
		first, _, _ := listed[i].First(ctx)
		dir := first.From.Dir
		if dir != "" && !first.From.DirUnsure {
			sure++
			counts[dir]++
			if counts[dir] > counts[workspace] {
				workspace = dir
			}
		}
	}
	return workspace
}

// Find gives the transcript of the conversation with that id or OpenClaw session key, or an error that
// wraps fs.ErrNotExist.
func Find(ctx context.Context, format Format, id string) (Listed, error) {
	problems := []error{fact.Error("{1} has no saved conversation {2}: {3}", format, fact.Quoted(id), fs.ErrNotExist)}
	for _, place := range Folders(format) {
		if strings.Contains(id, ":") && isDatabase(place) {
			current, err := sessionOfKey(ctx, place, id)
			id, problems = cmp.Or(current, id), append(problems, err)
		}
		found, err := List(ctx, format, place)
		problems = append(problems, err)
		for _, l := range found {
			name := filepath.Base(l.Path)
			if id != "" &&
				(l.Session == id || name == id+".jsonl" ||
					format == Codex && strings.HasSuffix(name, "-"+id+".jsonl")) {
				return l, nil
			}
		}
	}
	return Listed{}, errors.Join(problems...)
}

// Detect tells from its first lines which CLI wrote a file. It reports false if none did.
func Detect(ctx context.Context, path string) (Format, bool) {
	if isDatabase(path) {
		return OpenClaw, true
	}
	found := fact.Error("found")
	for _, format := range []Format{Claude, Codex, OpenClaw} {
		file, err := os.Open(path)
		if err != nil {
			break
		}
		err = newReader(format, Cursor{}, func(Entry) error { return found }).readLines(ctx,
			io.LimitReader(file, 4<<20))
		file.Close()
		if errors.Is(err, found) {
			return format, true
		}
	}
	return "", false
}
