package workspace

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/autosure/autosure/state/fault"
)

// editableInstall looks for a Python package that is installed as a pointer to the checkout.
// It reads the pointer files; starting the interpreter would run code from the workspace.
func editableInstall(checkout, workspace string, vars map[string]string) error {
	for _, prefix := range pythonPrefixes(workspace, vars) {
		for _, glob := range []string{"*.pth", "*.egg-link", "__editable__*finder.py"} {
			pointers, _ := fs.Glob(os.DirFS(prefix), "lib/python*/*-packages/"+glob)
			for _, pointer := range pointers {
				pointer = filepath.Join(prefix, pointer)
				for _, path := range pathsIn(pointer) {
					if _, ok := projectCode(checkout, workspace, path); ok {
						return fault.Usage(fmt.Sprintf("an editable install (%s) points at %s, so checks would test the checkout instead of the agent's work; "+
							"install into the workspace with --setup 'python3 -m venv .venv && .venv/bin/pip install -e .' and run checks from .venv/bin, "+
							"or start autosure with a relative PYTHONPATH such as PYTHONPATH=src", pointer, path))
					}
				}
			}
		}
	}
	return nil
}

// pythonPrefixes gives the environments that checks are likely to use: the workspace's own, or else the first on PATH.
func pythonPrefixes(workspace string, vars map[string]string) []string {
	for _, path := range filepath.SplitList(vars["PYTHONPATH"]) {
		if path != "" && !filepath.IsAbs(path) && exists(workspace, path) {
			return nil // it comes before any installed package
		}
	}
	for _, name := range []string{".venv", "venv"} {
		if exists(workspace, name, "pyvenv.cfg") {
			return []string{filepath.Join(workspace, name)}
		}
	}
	for _, bin := range filepath.SplitList(vars["PATH"]) {
		if filepath.IsAbs(bin) && (exists(bin, "python3") || exists(bin, "python")) {
			prefix := filepath.Dir(bin)
			if exists(prefix, "pyvenv.cfg") {
				return []string{prefix}
			}
			return []string{prefix, filepath.Join(prefix, "local"), filepath.Join(vars["HOME"], ".local")}
		}
	}
	if active := vars["VIRTUAL_ENV"]; active != "" {
		return []string{active}
	}
	return nil
}

// pathsIn gives the lines and the quoted strings of a small plain file.
func pathsIn(name string) []string {
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, 1<<20))
	return strings.FieldsFunc(string(text), func(r rune) bool { return strings.ContainsRune("\r\n'\"", r) })
}
