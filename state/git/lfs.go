package git

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/autosure/autosure/state/text"
)

// lfsObject is the line of a Git LFS pointer that changes with the file.
var lfsObject = text.LazyRegexp(`(?m)^oid sha256:([0-9a-f]{64})$`)

// lfsContent shows visit the file that an added Git LFS pointer stands for, since a push uploads that too.
// One that the store lacks cannot be uploaded from here.
func (r *Repo) lfsContent(added Addition, visit func(Addition)) error {
	const maxPointer = 1024 // as the format sets it
	if added.Path == "" || len(added.Text) > maxPointer {
		return nil
	}
	pointer := lfsObject().FindStringSubmatch(added.Text)
	if pointer == nil {
		return nil
	}
	store, id := cmp.Or(r.Config("lfs.storage"), "lfs"), pointer[1]
	if !filepath.IsAbs(store) {
		store = filepath.Join(r.CommonDir, store)
	}
	file, err := os.Open(filepath.Join(store, "objects", id[:2], id[2:4], id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	out := &pieces{visit: visit, at: added}
	_, err = io.Copy(out, file)
	out.flush(0)
	return err
}
