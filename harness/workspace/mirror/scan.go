package mirror

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/autosure/autosure/harness/workspace/pattern"
	"github.com/autosure/autosure/state/git"
)

const (
	filesPerTask = 2000
	longestPath  = 3500 // leaves room below PATH_MAX for the workspace's own path
)

// scanner compares the folder with what the mirror remembers, and adds the differences to its sets.
// It takes the status of every tracked file, lists only folders whose status changed, and never enters ignored ones.
type scanner struct {
	*Mirror
	ctx   context.Context
	whole bool  // false: only folders that are marked dirty
	now   int64 // stamps from here on cannot be trusted next time
	tasks errgroup.Group
	mu    sync.Mutex
}

// scope is what a folder inherits from the one above.
type scope struct {
	rules    *pattern.Ignores
	changed  bool // the rules differ from the last scan's
	excluded bool // the folder is ignored, and visited only for its tracked files
}

func (m *Mirror) scan(ctx context.Context, whole bool) (err error) {
	complete := m.events.collect()
	s := &scanner{Mirror: m, ctx: ctx, whole: whole || !complete}
	s.now, err = m.clock()
	if err != nil {
		return err
	}
	m.scans++
	m.scanned = s.now
	s.tasks.SetLimit(2 * runtime.GOMAXPROCS(0))
	s.tasks.Go(func() error { return s.visit(m.top, scope{rules: m.ignores}) })
	err = s.tasks.Wait()
	if err != nil {
		m.top.walk(func(f *folder) { f.rules = nil; f.relist() })
	}
	return err
}

func (s *scanner) note(set pathSet, path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	set[path] = true
}

// spread runs work on an idle thread, or else here.
func (s *scanner) spread(work func() error) error {
	if s.tasks.TryGo(work) {
		return nil
	}
	return work()
}

func (s *scanner) visit(f *folder, in scope) error {
	dir, stamp, err := s.openFolder(f)
	if dir < 0 {
		return err
	}
	listing := stamp != f.Stamp
	look := s.whole || f.dirty || listing || in.changed
	f.dirty, f.dirtyBelow, f.absent = false, false, false
	if look {
		err = s.look(f, dir, stamp, &in)
	}
	unix.Close(dir)
	for _, sub := range f.Subs {
		if err == nil && (s.whole || listing || in.changed || sub.dirtyBelow) {
			inner := scope{f.rules, in.changed, in.excluded || s.hides(f, strings.TrimSuffix(sub.Path, "/"), true)}
			err = s.spread(func() error { return s.visit(sub, inner) })
		}
	}
	return err
}

func (s *scanner) hides(f *folder, path string, isFolder bool) bool {
	return f.rules.Match(path, isFolder) || s.pinned[path]
}

// openFolder gives -1 if the folder is not there. It takes back any permission that the agent took away.
func (s *scanner) openFolder(f *folder) (dir int, stamp git.Stamp, err error) {
	if err := s.ctx.Err(); err != nil {
		return -1, stamp, err
	}
	path := cmp.Or(strings.TrimSuffix(f.Path, "/"), ".")
	stamp, err = statAt(s.fd, path)
	if err != nil || kindOf(stamp) != unix.S_IFDIR {
		f.walk(s.lose)
		return -1, stamp, err
	}
	if stamp.Mode&0o700 != 0o700 {
		_ = s.root.Chmod(path, fs.FileMode(stamp.Mode&0o777|0o700)) // if it fails, so does what needed it
	}
	dir, err = unix.Openat(s.fd, path, folderFlags, 0)
	if err != nil {
		return -1, stamp, &fs.PathError{Op: "open", Path: s.dir + "/" + f.Path, Err: err}
	}
	return dir, stamp, nil
}

func (s *scanner) lose(f *folder) {
	f.absent, f.Stamp, f.ignored, f.rules = true, git.Stamp{}, nil, nil
	for _, e := range f.Files {
		e.absent, e.Stamp = true, git.Stamp{}
		s.note(s.touched, f.Path+e.Name)
	}
}

func (s *scanner) look(f *folder, dir int, stamp git.Stamp, in *scope) error {
	listing := stamp != f.Stamp
	if listing {
		s.events.watch(f, s.dir+"/"+f.Path)
	}
	if listing || f.ignoreStamp.Mode != 0 || in.changed || f.rules == nil {
		s.readRules(f, dir, in)
	}
	if listing || in.changed && !f.allTracked() {
		if err := s.list(f, in.excluded); err != nil {
			return err
		}
		f.Stamp = stamp
		if stamp.Changed >= s.now {
			f.Stamp = git.Stamp{}
		}
	}
	if len(f.Files) <= filesPerTask {
		return s.compare(f, f.Files, dir, "")
	}
	var err error
	for files := range slices.Chunk(f.Files, filesPerTask) {
		err = errors.Join(err, s.spread(func() error { return s.compare(f, files, s.fd, f.Path) }))
	}
	return err
}

func (s *scanner) readRules(f *folder, dir int, in *scope) {
	text := f.ignoreText
	stamp, _ := statAt(dir, ".gitignore")
	if stamp != f.ignoreStamp {
		text, f.ignoreStamp = s.ruleText(f.Path+".gitignore"), stamp
		if stamp.Changed >= s.now {
			f.ignoreStamp.Size = -1
		}
	}
	if text != f.ignoreText || in.changed || f.rules == nil {
		f.ignoreText, f.rules, in.changed = text, in.rules.With(f.Path, text), true
	}
}

func (s *scanner) compare(f *folder, files []*file, dir int, prefix string) error {
	for _, e := range files {
		stamp, err := statAt(dir, prefix+e.Name)
		if err != nil {
			return err
		}
		kind := kindOf(stamp)
		if e.Mode == git.ModeSubmodule && kind == unix.S_IFDIR && !e.absent {
			continue
		}
		e.absent = kind != unix.S_IFREG && kind != unix.S_IFLNK && (kind != unix.S_IFDIR || e.Mode != git.ModeSubmodule)
		if stamp != e.Stamp || e.absent {
			e.Stamp = git.Stamp{}
		} else if !e.Racy {
			continue
		}
		s.note(s.touched, f.Path+e.Name)
	}
	return nil
}

// list sorts the folder's names into files, folders, ignored and stray. What is tracked stays, present or not.
func (s *scanner) list(f *folder, excluded bool) error {
	entries, err := os.ReadDir(s.dir + "/" + f.Path)
	if err != nil {
		return err
	}
	f.Plain = len(entries) > 0
	if !f.Plain && f.Path != "" {
		s.note(s.stray, f.Path)
	}
	f.Files = slices.DeleteFunc(f.Files, func(e *file) bool { return !e.tracked() })
	files := slices.Clip(f.Files)
	subs := slices.DeleteFunc(slices.Clone(f.Subs), func(sub *folder) bool { return !sub.tracked() })
	var ignored []string
	for _, entry := range entries {
		name, path := entry.Name(), f.Path+entry.Name()
		storable := entry.IsDir() || entry.Type().IsRegular() ||
			entry.Type() == fs.ModeSymlink && !strings.EqualFold(name, ".gitmodules")
		if path == ".git" || storable && f.holds(entry) {
			continue
		}
		f.Plain = false
		hidden := excluded || s.hides(f, path, entry.IsDir())
		if entry.IsDir() {
			name += "/"
		}
		_, wasHidden := slices.BinarySearch(f.ignored, name)
		if hidden && !wasHidden {
			s.note(s.newIgnored, f.Path+name)
		} else if wasHidden && !hidden {
			s.note(s.unignored, f.Path+name)
		}
		switch {
		case hidden:
			ignored = append(ignored, name)
		case !storable || !git.ValidPath(entry.Name()) || len(path) > longestPath:
			s.note(s.stray, path)
		case entry.IsDir():
			subs = append(subs, f.subOrNew(path+"/", s.scans))
		default:
			files = append(files, &file{Name: name})
		}
	}
	slices.SortFunc(files, func(a, b *file) int { return strings.Compare(a.Name, b.Name) })
	slices.SortFunc(subs, func(a, b *folder) int { return strings.Compare(a.Path, b.Path) })
	slices.Sort(ignored)
	f.Files, f.Subs, f.ignored = files, subs, ignored
	return nil
}
