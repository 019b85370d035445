package main

import (
	"bufio"
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// fixture is the scratch folder, with a home of its own and the binary first on PATH.
type fixture struct {
	dir string
	// repos holds one repository for each number of files, to be copied.
	repos map[int]string
	made  int
}

func (f *fixture) env() []string {
	return []string{
		"PATH=" + filepath.Join(f.dir, "bin") + ":" + os.Getenv("PATH"),
		"HOME=" + filepath.Join(f.dir, "home"),
		"GIT_CONFIG_NOSYSTEM=1",
		"SIGNALS=" + f.signals(),
	}
}

// signals is a folder that agents can write, since it is in the temporary folder before any fence is raised.
func (f *fixture) signals() string {
	dir := filepath.Join(f.dir, "signals")
	check(os.MkdirAll(dir, 0o755))
	return dir
}

func (f *fixture) command(dir, script string) *exec.Cmd {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, f.env()
	return cmd
}

func (f *fixture) sh(dir, script string) string { return output(f.command(dir, script)) }

// output runs a command that must succeed.
func output(cmd *exec.Cmd) string {
	out, err := cmd.CombinedOutput()
	if err != nil {
		check(fmt.Errorf("%s: %w\n%s", cmd, err, out))
	}
	return strings.TrimSpace(string(out))
}

func (f *fixture) time(dir, script string) time.Duration { return timed(func() { f.sh(dir, script) }) }

// repo makes a packed repository of 1 KB files, 20 to a folder, with a settled index.
func (f *fixture) repo(files int) string {
	f.made++
	dir := filepath.Join(f.dir, fmt.Sprint("repo", f.made))
	if f.repos[files] == "" {
		f.repos[files] = filepath.Join(f.dir, fmt.Sprint("source", files))
		f.fill(f.repos[files], files)
	}
	const identity = "-c user.name=Bench -c user.email=bench@example.invalid"
	f.sh(f.dir, fmt.Sprintf("git clone -q %s %q %q", identity, f.repos[files], dir))
	f.sh(dir, "sleep 1.1; git status; sync")
	return dir
}

func (f *fixture) fill(dir string, files int) {
	random := rand.New(rand.NewPCG(1, uint64(files)))
	var stream bytes.Buffer
	stream.WriteString("commit refs/heads/main\ncommitter Bench <bench@example.invalid> 0 +0000\ndata 5\nFiles\n")
	for i := range files {
		fmt.Fprintf(&stream, "M 644 inline d%d/d%d/f%d.txt\ndata 1024\n", i/1000, i/20%50, i%20)
		for range 32 {
			fmt.Fprintf(&stream, "value %016x is here.\n", random.Uint64())
		}
	}
	check(os.MkdirAll(dir, 0o755))
	importer := f.command(dir, "git init -q -b main; git fast-import --quiet")
	importer.Stdin = &stream
	check(importer.Run())
}

// intervals runs a loop, and gives the times between its lines that start with "round ".
func (f *fixture) intervals(dir, script string) (times []time.Duration) {
	cmd := f.command(dir, script)
	cmd.Stderr = os.Stderr
	lines := bufio.NewScanner(must(cmd.StdoutPipe()))
	check(cmd.Start())
	var last time.Time
	for lines.Scan() {
		if !strings.HasPrefix(lines.Text(), "round ") {
			continue
		}
		now := time.Now()
		if !last.IsZero() {
			times = append(times, now.Sub(last))
		}
		last = now
	}
	check(cmd.Wait())
	return times
}

// await polls for something that another process brings about.
func await(done func() bool) {
	for deadline := time.Now().Add(10 * time.Minute); !done(); time.Sleep(200 * time.Microsecond) {
		if time.Now().After(deadline) {
			check(os.ErrDeadlineExceeded)
		}
	}
}

func exists(path string) func() bool {
	return func() bool {
		info, err := os.Stat(path)
		return err == nil && info.Size() > 0
	}
}

// background starts a server, and gives the way to end it.
func (f *fixture) background(dir, script string) (end func()) {
	cmd := f.command(dir, "exec "+script)
	check(cmd.Start())
	return func() {
		check(cmd.Process.Signal(syscall.SIGTERM))
		_ = cmd.Wait()
	}
}
