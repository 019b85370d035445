package workspace

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/autosure/autosure/harness/workspace/mirror"
)

// MoveTmp gives the workspace a TMPDIR with a short name in dir, until it is released. The path of a
// unix socket holds about 100 bytes, and Python's multiprocessing, among others, makes its sockets there.
func (w *Workspace) MoveTmp(dir string) error {
	sum := sha256.Sum256([]byte(w.Tmp)) // the same each time, so what a crash leaves is cleared by the next holder
	w.Tmp, w.movedTmp = filepath.Join(dir, fmt.Sprintf("%x", sum[:5])), true
	return w.emptyTmp()
}

func (w *Workspace) emptyTmp() error {
	return errors.Join(os.MkdirAll(filepath.Dir(w.Tmp), 0o700), w.removeTmp(), os.Mkdir(w.Tmp, 0o700))
}

func (w *Workspace) removeTmp() error {
	return mirror.RemoveIn(filepath.Dir(w.Tmp), filepath.Base(w.Tmp))
}
