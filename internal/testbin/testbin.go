// Package testbin builds the real autosure binary for tests, and gives them an environment of their own.
package testbin

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// Main builds the binary into a scratch folder, puts that first on PATH, and runs the tests.
// Call it from TestMain.
func Main(m *testing.M) {
	dir, err := os.MkdirTemp("", "autosure-bin-")
	if err == nil {
		err = install(dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

func install(dir string) error {
	args := []string{"build", "-ldflags=-s -w", "-o", dir}
	if race {
		args = append(args, "-race")
	}
	out, err := exec.Command("go", append(args, "github.com/autosure/autosure/cmd/autosure")...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("building autosure: %w\n%s", err, out)
	}
	// Tests must never reach an agent that is installed on the machine, so each name finds a refusal first.
	for _, agent := range []string{"claude", "codex", "openclaw", "opencode", "gemini"} {
		if _, err := exec.LookPath(agent); err == nil {
			err := os.WriteFile(filepath.Join(dir, agent), []byte("#!/bin/sh\necho 'not for tests' >&2; exit 127\n"),
				0o755)
			if err != nil {
				return err
			}
		}
	}
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		return err
	}
	if err := os.Setenv("GOCACHE", strings.TrimSpace(string(cache))); err != nil {
		return err
	}
	return os.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
}

// touchSources lists the product's folders. go test notes what a test reads, so it then does not
// answer from its cache after a change to the binary.
var touchSources = sync.OnceFunc(func() {
	_, here, _, _ := runtime.Caller(0)
	for _, dir := range []string{"cmd", "harness", "state", "templates"} {
		_ = filepath.WalkDir(filepath.Join(here, "../../..", dir),
			func(string, fs.DirEntry, error) error { return nil })
	}
})

// Env gives an environment that holds nothing of this machine's user: home is a scratch folder.
func Env(home string) []string {
	touchSources()
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "LANG=C.UTF-8",
		"GOCACHE=" + os.Getenv("GOCACHE"), "GOFLAGS=-buildvcs=false", "GOTOOLCHAIN=local", "GOPROXY=off",
		"GORACE=atexit_sleep_ms=0", "GIT_CONFIG_NOSYSTEM=1",
	}
}
