package shadow

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

const (
	caseTimeout    = 2 * time.Minute
	maxOutputBytes = 64 << 10
	goCache        = "go-build"
)

// Sandbox runs packages on a repository's commits.
type Sandbox struct {
	Repo *git.Repo
	// Head is where a case starts if history gives no better commit.
	Head git.Hash
	// Scratch holds the throwaway workspaces.
	Scratch string
	// Never lists folders that stay unreadable even if they lie in a system folder.
	Never []string
}

// observe runs a package's executor on one case.
func (s Sandbox) observe(ctx context.Context, pkg registry.Package, c Case) (observation, error) {
	dir, err := os.MkdirTemp(s.Scratch, "case-")
	if err != nil {
		return observation{}, err
	}
	defer Discard(dir)
	work, err := s.lay(ctx, dir, pkg, c)
	if err != nil {
		return observation{}, fact.Error("cannot make a workspace for the shadow test: {1}", err)
	}
	defer work.Close()
	lent := s.lend(work, c.Ignored)
	before, err := survey(work)
	if err != nil {
		return observation{}, err
	}
	seen, err := s.execute(ctx, dir, c.Args, lent)
	if err != nil {
		return seen, err
	}
	seen.changes, err = changes(work, before)
	return seen, err
}

// lay fills dir with the folders work, skill and tmp, and opens the first.
func (s Sandbox) lay(ctx context.Context, dir string, pkg registry.Package, c Case) (*os.Root, error) {
	for _, name := range []string{"work", "skill", "tmp"} {
		if err := os.Mkdir(filepath.Join(dir, name), 0o700); err != nil {
			return nil, err
		}
	}
	if err := s.export(ctx, c, filepath.Join(dir, "work")); err != nil {
		return nil, err
	}
	skill, err := os.OpenRoot(filepath.Join(dir, "skill"))
	if err != nil {
		return nil, err
	}
	defer skill.Close()
	for name, content := range pkg {
		if err := put(skill, name, content); err != nil {
			return nil, err
		}
	}
	work, err := os.OpenRoot(filepath.Join(dir, "work"))
	if err != nil {
		return nil, err
	}
	// These paths come from history. One that leads out of the workspace is left out, and the
	// control run then shows whether the case can do without it.
	for name, content := range c.Files {
		_ = put(work, name, []byte(content))
	}
	for _, name := range c.Folders {
		_ = work.MkdirAll(name, 0o755)
	}
	return work, nil
}

func (s Sandbox) export(ctx context.Context, c Case, dir string) error {
	if c.Branch == "" {
		return s.Repo.ExportFiles(ctx, c.Commit, dir)
	}
	return s.Repo.ExportHistory(ctx, c.Commit, c.Branch, dir)
}

func put(root *os.Root, name string, content []byte) error {
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	return root.WriteFile(name, content, 0o755)
}

func (s Sandbox) execute(ctx context.Context, dir string, args, lent []string) (observation, error) {
	work, skill, tmp := filepath.Join(dir, "work"), filepath.Join(dir, "skill"), filepath.Join(dir, "tmp")
	env, tools := s.toolchains(work)
	readable := slices.Concat([]string{skill}, lent, tools)
	// Go would compile its own library again for each case. Its cache goes by content, so sharing changes no result.
	cache := filepath.Join(s.Scratch, goCache)
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return observation{}, err
	}
	env = append(env, "GOCACHE="+cache)
	supervisor, err := process.Isolated(
		process.Isolation{Dir: work, Tmp: tmp, Cache: cache, Read: readable, Never: s.Never})
	if errors.Is(err, process.ErrNoIsolation) {
		return observation{}, fault.Usage("no skill can be tested on this machine, so none is proposed: {1}", err)
	} else if err != nil {
		return observation{}, err
	}
	defer supervisor.Close()
	output := process.NewTail(maxOutputBytes)
	// The shell bounds the size of a file, and makes a missing interpreter the skill's failure and not Shadow's.
	argv := append(process.Shell(`ulimit -f 2097152 2>/dev/null; exec "$0" "$@"`),
		filepath.Join(skill, registry.Executor))
	result, err := supervisor.Run(ctx,
		process.Spec{Argv: append(argv, args...), Env: env, Stdout: output, Stderr: output, Timeout: caseTimeout})
	printed := output.String()
	if output.Cut() {
		_, printed, _ = strings.Cut(printed, "\n")
	}
	printed = strings.NewReplacer(work+"/", "", work, ".", skill+"/", "", tmp, "/tmp").Replace(printed)
	return observation{
		exit:     result.ExitCode,
		timedOut: result.End != process.Exited,
		lines:    lines(printed),
	}, errors.Join(err, ctx.Err())
}

// Discard removes a scratch folder, also where a program has made parts of it read-only.
func Discard(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}
