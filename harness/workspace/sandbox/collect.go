package sandbox

import (
	"io/fs"
	"os"
	"path"

	"github.com/bmatcuk/doublestar/v4"
)

// collectLimit bounds the bytes that are collected from one command.
const collectLimit = 32 << 20

// watchFiles notes the files in dir that match globs, and gives a function that reads those which were
// written since. A report that an earlier command left is so never taken for this one's.
func watchFiles(dir string, globs []string) (collect func() [][]byte) {
	if len(globs) == 0 {
		return func() [][]byte { return nil }
	}
	before := map[string]fs.FileInfo{}
	eachMatch(dir, globs, func(_ *os.Root, name string, info fs.FileInfo) { before[name] = info })
	return func() (files [][]byte) {
		room := int64(collectLimit)
		eachMatch(dir, globs, func(root *os.Root, name string, info fs.FileInfo) {
			old, existed := before[name]
			if existed && old.ModTime().Equal(info.ModTime()) && old.Size() == info.Size() || info.Size() > room {
				return
			}
			if data, err := root.ReadFile(name); err == nil {
				files, room, before[name] = append(files, data), room-info.Size(), info
			}
		})
		return files
	}
}

// eachMatch visits the plain files that match. What cannot be read is passed over, since reports only name tests.
func eachMatch(dir string, globs []string, visit func(*os.Root, string, fs.FileInfo)) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return
	}
	defer root.Close()
	for _, glob := range globs {
		names, _ := doublestar.Glob(root.FS(), path.Clean(glob), doublestar.WithNoFollow())
		for _, name := range names {
			if info, err := root.Lstat(name); err == nil && info.Mode().IsRegular() {
				visit(root, name, info)
			}
		}
	}
}
