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

// lab is the scratch folder, with a home of its own and the binary first on PATH.
type lab struct {
	dir string
	// repos holds one repository for each number of files, to be copied.
	repos map[int]string
	made  int
}

func (l *lab) env() []string {
	return []string{
		"PATH=" + filepath.Join(l.dir, "bin") + ":" + os.Getenv("PATH"), "HOME=" + filepath.Join(l.dir, "home"), "GIT_CONFIG_NOSYSTEM=1",
		"SIGNALS=" + l.signals(),
	}
}

// signals is a folder that agents can write, since it is in the temporary folder before any fence is raised.
func (l *lab) signals() string {
	dir := filepath.Join(l.dir, "signals")
	check(os.MkdirAll(dir, 0o755))
	return dir
}

func (l *lab) command(dir, script string) *exec.Cmd {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, l.env()
	return cmd
}

func (l *lab) sh(dir, script string) string {
	out, err := l.command(dir, script).CombinedOutput()
	if err != nil {
		check(fmt.Errorf("%s: %w\n%s", script, err, out))
	}
	return strings.TrimSpace(string(out))
}

func (l *lab) time(dir, script string) time.Duration { return timed(func() { l.sh(dir, script) }) }

// repo makes a packed repository of 1 KB files, 20 to a folder, with a settled index.
func (l *lab) repo(files int) string {
	l.made++
	dir := filepath.Join(l.dir, fmt.Sprint("repo", l.made))
	if l.repos[files] == "" {
		l.repos[files] = filepath.Join(l.dir, fmt.Sprint("source", files))
		l.fill(l.repos[files], files)
	}
	l.sh(l.dir, fmt.Sprintf("git clone -q -c user.name=Bench -c user.email=bench@example.invalid %q %q", l.repos[files], dir))
	l.sh(dir, "sleep 1.1; git status; sync")
	return dir
}

func (l *lab) fill(dir string, files int) {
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
	importer := l.command(dir, "git init -q -b main; git fast-import --quiet")
	importer.Stdin = &stream
	check(importer.Run())
}

// intervals runs a loop, and gives the times between its lines that start with "round ".
func (l *lab) intervals(dir, script string) (times []time.Duration) {
	cmd := l.command(dir, script)
	cmd.Stderr = os.Stderr
	lines := bufio.NewScanner(must(cmd.StdoutPipe()))
	check(cmd.Start())
	var last time.Time
	for lines.Scan() {
		if now := time.Now(); strings.HasPrefix(lines.Text(), "round ") {
			if !last.IsZero() {
				times = append(times, now.Sub(last))
			}
			last = now
		}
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

// background starts a server, and gives its process and the way to end it.
func (l *lab) background(dir, script string) (pid int, end func()) {
	cmd := l.command(dir, "exec "+script)
	check(cmd.Start())
	return cmd.Process.Pid, func() {
		check(cmd.Process.Signal(syscall.SIGTERM))
		_ = cmd.Wait()
	}
}
