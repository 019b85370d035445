package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestExitCodesAndStreams(t *testing.T) {
	s := start(t, nil)
	for script, want := range map[string]struct {
		code           int
		stdout, stderr string
	}{
		"echo out; echo err >&2; exit 3": {3, "out\n", "err\n"},
		"cat; echo again >/dev/stdout":   {0, "inputagain\n", ""},
		"kill -TERM $$":                  {143, "", ""},
	} {
		var stdout, stderr strings.Builder
		result := run(t, s,
			Spec{Argv: Shell(script), Stdin: strings.NewReader("input"), Stdout: &stdout, Stderr: &stderr})
		if result.End != Exited || result.ExitCode != want.code || stdout.String() != want.stdout ||
			stderr.String() != want.stderr {
			t.Errorf("%s: got %+v, %q, %q", script, result, &stdout, &stderr)
		}
	}
}

func TestOneWriterKeepsTheOrder(t *testing.T) {
	if out, _ := sh(t, start(t, nil), "", "echo 1; echo 2 >&2; echo 3"); out != "1\n2\n3\n" {
		t.Errorf("got %q", out)
	}
}

func TestArgumentsArriveByteForByte(t *testing.T) {
	odd := "caf\xe9 \"$x\"\n" + strings.Repeat("y", 100_000)
	var out strings.Builder
	run(t, start(t, nil), Spec{Argv: []string{"printf", "%s", odd}, Stdout: &out})
	if out.String() != odd {
		t.Errorf("got %d bytes, want %d", out.Len(), len(odd))
	}
}

func TestProgramIsFoundInTheCommandsPath(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/bin/tool", "#!/bin/sh\nexit 7\n")
	write(t, dir+"/bin/orphan", "#!/no/such/interpreter\n")
	s := start(t, nil)
	for _, name := range []string{"tool", "./bin/tool"} {
		result := run(t, s, Spec{Argv: []string{name}, Dir: dir, Env: []string{"PATH=/none", "PATH=bin"}})
		if result.ExitCode != 7 {
			t.Errorf("%s: got %+v", name, result)
		}
	}
	for _, name := range []string{"tool", "./bin", "./bin/orphan"} {
		if _, err := s.Run(t.Context(), Spec{Argv: []string{name}, Dir: dir}); !errors.Is(err, ErrNotFound) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	_, err := s.Run(t.Context(), Spec{Argv: Shell("true"), Dir: dir + "/gone"})
	if err == nil || errors.Is(err, ErrNotFound) {
		t.Errorf("a missing folder gave %v", err)
	}
}

func TestLargeInputNeedNotBeRead(t *testing.T) {
	s := start(t, nil)
	goal := strings.Repeat("g", 300<<10)
	for script, want := range map[string]string{"wc -c": "307200", "echo ignored": "ignored"} {
		var out strings.Builder
		run(t, s, Spec{Argv: Shell(script), Stdin: strings.NewReader(goal), Stdout: &out})
		if strings.TrimSpace(out.String()) != want {
			t.Errorf("%s: got %q", script, &out)
		}
	}
}

func TestInputStreamsAndMayBlockForEver(t *testing.T) {
	stdin, reply := io.Pipe()
	defer reply.Close()
	var heard []string
	stdout := Lines(100, func(line []byte) {
		heard = append(heard, string(line))
		if len(heard) == 1 {
			fmt.Fprintln(reply, "answer")
		}
	})
	run(t, start(t, nil), Spec{Argv: Shell(`echo question; read a; echo "got $a"`), Stdin: stdin, Stdout: stdout})
	if !slices.Equal(heard, []string{"question", "got answer"}) {
		t.Errorf("got %q", heard)
	}
}

func TestFloodGoesThroughBoundedWriters(t *testing.T) {
	path := filepath.Join(t.TempDir(), "turn.log")
	log, err := OpenLog(path, 1<<20)
	must(t, err)
	longest := 0
	lines := Lines(1000, func(line []byte) { longest = max(longest, len(line)) })
	run(t, start(t, nil),
		Spec{Argv: Shell("echo first; head -c 200000000 /dev/zero; echo last"), Stdout: io.MultiWriter(log, lines)})
	must(t, log.Close())
	kept := read(t, path)
	if len(kept) > 1<<20+100 || !strings.HasPrefix(kept, "first\n") || !strings.HasSuffix(kept, "last\n") ||
		longest != 1000 {
		t.Errorf("the log has %d bytes and the longest line %d", len(kept), longest)
	}
}

func TestFailingWriterDoesNotBlockTheCommand(t *testing.T) {
	reader, broken := io.Pipe()
	reader.Close()
	if result := run(t, start(t, nil), Spec{Argv: Shell("head -c 3000000 /dev/zero"), Stdout: broken}); !result.OK() {
		t.Errorf("got %+v", result)
	}
}

func TestLimits(t *testing.T) {
	const never = time.Hour
	for name, c := range map[string]struct {
		script         string
		timeout, stall time.Duration
		want           End
	}{
		"timeout":               {"sleep 300", 100 * time.Millisecond, never, TimedOut},
		"silence":               {"sleep 300", never, 200 * time.Millisecond, Stalled},
		"output is no stall":    {"while :; do echo; sleep 0.1; done", 3 * time.Second, 2 * time.Second, TimedOut},
		"orphan's work is none": {"( (while :; do :; done) & ); sleep 300", 3 * time.Second, 2 * time.Second, TimedOut},
		"a clean exit is late":  {"trap 'exit 0' TERM; sleep 300 & wait", 200 * time.Millisecond, never, TimedOut},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := run(t, start(t, nil), Spec{Argv: Shell(c.script), Timeout: c.timeout, Stall: c.stall})
			if result.End != c.want || result.ExitCode == 0 {
				t.Errorf("got %+v, want %v", result, c.want)
			}
		})
	}
}

func TestCancelSendsTermFirst(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var last string
	stdout := Lines(100, func(line []byte) { last = string(line); cancel() })
	s := start(t, nil)
	result, err := s.Run(ctx,
		Spec{Argv: Shell("trap 'echo saved; exit 5' TERM; echo ready; while :; do sleep 0.05; done"), Stdout: stdout})
	if err != nil || result.End != Canceled || result.ExitCode != 5 || last != "saved" {
		t.Errorf("got %+v, %v, %q", result, err, last)
	}
	dir := t.TempDir()
	result, err = s.Run(ctx, Spec{Argv: Shell("touch ran"), Dir: dir})
	if err != nil || result.End != Canceled || exists(dir+"/ran") {
		t.Errorf("after the cancel: %+v, %v", result, err)
	}
}

func TestCloseEndsTheRun(t *testing.T) {
	s, dir := start(t, nil), t.TempDir()
	wait := background(t.Context(), t, s, Spec{Argv: Shell("touch ready; sleep 300"), Dir: dir})
	eventually(t, "the command starts", func() bool { return exists(dir + "/ready") })
	must(t, s.Close())
	if result := wait(); result.End != Canceled {
		t.Errorf("got %+v", result)
	}
	if _, err := s.Run(t.Context(), Spec{Argv: Shell("true")}); !errors.Is(err, ErrClosed) {
		t.Errorf("got %v", err)
	}
}

func TestEnvironDropsWhatBelongsToTheCaller(t *testing.T) {
	for _, name := range []string{
		"CLAUDECODE", "GIT_DIR", "GIT_INDEX_FILE", "AUTOSURE_ITEM", "AUTOSURE_RUN", "OLDPWD", "GIT_SSH_COMMAND",
	} {
		t.Setenv(name, "outer")
	}
	var out strings.Builder
	run(t, start(t, nil), Spec{Argv: []string{"env"}, Env: Environ("AUTOSURE_RUN=inner"), Stdout: &out})
	got := slices.DeleteFunc(strings.Split(out.String(), "\n"), func(entry string) bool {
		return !strings.HasSuffix(entry, "=outer") && !strings.HasSuffix(entry, "=inner")
	})
	if !slices.Equal(got, []string{"GIT_SSH_COMMAND=outer", "AUTOSURE_RUN=inner"}) {
		t.Errorf("got %q", got)
	}
}

func BenchmarkRun(b *testing.B) {
	s := start(b, nil)
	for b.Loop() {
		run(b, s, Spec{Argv: Shell("true"), Stdout: io.Discard})
	}
}

func BenchmarkStart(b *testing.B) {
	fence := &Fence{Write: []string{b.TempDir()}, Never: []string{b.TempDir()}}
	for name, options := range map[string]Options{"plain": {}, "fenced": {Fence: fence}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				s, err := Start(options)
				must(b, err)
				must(b, s.Close())
			}
		})
	}
}

// BenchmarkCancel reports the time from a cancel until the command's tree is gone.
func BenchmarkCancel(b *testing.B) {
	s := start(b, nil)
	var total time.Duration
	for b.Loop() {
		ctx, cancel := context.WithCancel(b.Context())
		var canceled time.Time
		stdout := Lines(10, func([]byte) { canceled = time.Now(); cancel() })
		_, err := s.Run(ctx, Spec{Argv: Shell("sleep 300 & echo; wait"), Stdout: stdout, Env: os.Environ()})
		must(b, err)
		total += time.Since(canceled)
	}
	b.ReportMetric(total.Seconds()*1000/float64(b.N), "ms/cancel")
}
