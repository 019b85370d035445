package git

import (
	"os"
	"time"
)

// readText gives a small file's content, or "" if it cannot be read.
func readText(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

// listNames gives the names in a folder, unsorted, or none if it cannot be read.
func listNames(dir string) []string {
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(-1)
	return names
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// modifiedAt gives a file's time, or the zero time if it is missing.
func modifiedAt(path string) time.Time {
	info, err := os.Lstat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// makeMarker creates a file whose content does not matter, and fails if there is one.
// It prefers a second name for an existing file, because a new inode costs far more.
func makeMarker(path, existing string) error {
	if os.Link(existing, path) == nil {
		return nil
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o444)
	if err != nil {
		return err
	}
	return file.Close()
}

// syncFolder makes a folder's entries durable, on the file systems that can be asked to.
func syncFolder(dir string) {
	folder, err := os.Open(dir)
	if err != nil {
		return
	}
	_ = folder.Sync()
	folder.Close()
}
