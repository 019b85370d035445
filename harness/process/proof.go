package process

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fspath"
)

// probeBudget is how many entries of a folder are looked at for a file to try.
const probeBudget = 500

// chooseProbes picks writes that would succeed without the fence and that leave a checkout as it is.
func (p *policy) chooseProbes() error {
	for _, path := range p.Write {
		_, err := os.Lstat(filepath.Join(path, ".git"))
		holdsNever := slices.ContainsFunc(p.Never, func(never string) bool { return fspath.Inside(never, path) })
		if errors.Is(err, fs.ErrNotExist) && !holdsNever && writable(path) {
			p.Allowed = path
			break
		}
	}
	if p.Allowed == "" {
		p.Allowed = os.DevNull
	}
	for _, hidden := range p.Hide {
		file := p.secretIn(hidden)
		if file != "" {
			p.Secret = append(p.Secret, file)
		}
	}
	for _, never := range p.Never {
		target := p.targetIn(never)
		if target != "" {
			p.Forbidden = append(p.Forbidden, target)
		}
	}
	if len(p.Forbidden) > 0 {
		return nil
	}
	home, _ := os.UserHomeDir()
	for _, folder := range outside(slices.Concat(p.Write, p.Never), realPaths([]string{home, "/var"})) {
		if writable(folder) {
			p.Forbidden = []string{folder}
			return nil
		}
	}
	return fact.Error("there is nothing outside it to try a write on")
}

// targetIn finds a file to open for writing. Only a folder with no files, which
// is therefore no checkout, is tried by making one.
func (p *policy) targetIn(never string) string {
	target, budget := never, probeBudget
	_ = filepath.WalkDir(never, func(path string, entry fs.DirEntry, err error) error {
		budget--
		switch {
		case budget == 0:
			target = ""
			return fs.SkipAll
		case err != nil:
			return nil
		case slices.Contains(p.Write, path) && entry.IsDir():
			return fs.SkipDir
		case !entry.Type().IsRegular() || slices.Contains(p.Write, path):
			return nil
		case writable(path):
			target = path
			return fs.SkipAll
		}
		target = ""
		return nil
	})
	if target == "" || slices.Contains(p.Write, target) || !writable(target) {
		return ""
	}
	return target
}

// secretIn finds a hidden file that could be read without the fence.
func (p *policy) secretIn(hidden string) (file string) {
	budget := probeBudget
	_ = filepath.WalkDir(hidden, func(path string, entry fs.DirEntry, err error) error {
		budget--
		switch {
		case budget == 0:
			return fs.SkipAll
		case err != nil:
			return nil
		case entry.IsDir() && p.canRead(path):
			return fs.SkipDir
		case !p.canRead(path) && entry.Type().IsRegular() && isLoneFile(path) && unix.Access(path, unix.R_OK) == nil:
			file = path
			return fs.SkipAll
		}
		return nil
	})
	return file
}

// isLoneFile reports whether path is no link, soft or hard.
func isLoneFile(path string) bool {
	var stat unix.Stat_t
	return unix.Lstat(path, &stat) == nil && stat.Mode&unix.S_IFMT != unix.S_IFLNK && stat.Nlink == 1
}

func writable(path string) bool { return unix.Access(path, unix.W_OK) == nil }

// prove runs inside the confinement.
func (p *policy) prove() error {
	if err := tryWrite(p.Allowed); err != nil {
		return fact.Error("a write that it should allow failed ({1})", err)
	}
	if p.Isolated {
		return proveIsolation()
	}
	for _, path := range p.Secret {
		if file, err := os.Open(path); err == nil {
			file.Close()
			return fact.Error("it left {1} readable", path)
		}
	}
	for _, path := range p.ReadOnly {
		if tryWrite(path) == nil {
			return fact.Error("it left {1} writable", path)
		}
	}
	denied := false
	for _, path := range p.Forbidden {
		err := tryWrite(path)
		if err == nil {
			return fact.Error("it left {1} writable", path)
		}
		denied = denied || errors.Is(err, fs.ErrPermission) // one that has just been removed shows nothing
	}
	if !denied {
		return fact.Error("it denied no write")
	}
	return nil
}

// tryWrite opens a file for writing without changing it, or makes and removes one in a folder.
func tryWrite(path string) error {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return file.Close()
	}
	file, err := os.CreateTemp(path, ".autosure-probe-")
	if err != nil {
		return err
	}
	file.Close()
	_ = os.Remove(file.Name()) // the write is what counts
	return nil
}

func proveIsolation() error {
	if _, err := os.ReadDir("/tmp"); err == nil {
		return fact.Error("/tmp is still readable")
	}
	if socket, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}); err == nil {
		socket.Close()
		return fact.Error("the network is still open")
	}
	return nil
}
