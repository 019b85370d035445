package process

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// TestMain also lets the test binary play an autosure that can be killed, and a client of a socket.
func TestMain(m *testing.M) {
	Main()
	if len(os.Args) == 4 && os.Args[1] == "host" {
		KeepAwake()
		s, err := Start(Options{})
		if err == nil {
			_, err = s.Run(context.Background(), Spec{Argv: Shell(os.Args[2]), Launcher: os.Args[3]})
		}
		fmt.Fprintln(os.Stderr, err)
		syscall.Exit(1)
	}
	if len(os.Args) == 4 && os.Args[1] == "dial" {
		if _, err := net.Dial(os.Args[2], os.Args[3]); err != nil {
			syscall.Exit(9)
		}
		syscall.Exit(0)
	}
	os.Exit(m.Run())
}

// host runs script in dir under a supervisor in another process, which leads its own group.
func host(t *testing.T, dir, script, launcher string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	if !exists(dir + "/bin/systemd-inhibit") { // so that no test asks this machine's own service
		write(t, dir+"/bin/systemd-inhibit", "#!/bin/sh\n")
	}
	cmd := exec.Command(self, "host", script, launcher)
	cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Setpgid: true}
	cmd.Env = Environ("PATH=" + dir + "/bin:" + os.Getenv("PATH"))
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	return cmd
}

func start(t testing.TB, fence *Fence) *Supervisor {
	t.Helper()
	s, err := Start(Options{Fence: fence})
	must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func run(t testing.TB, s *Supervisor, spec Spec) Result {
	t.Helper()
	result, err := s.Run(t.Context(), spec)
	must(t, err)
	return result
}

// sh returns all that script prints, and whether it succeeded.
func sh(t *testing.T, s *Supervisor, dir, script string) (string, bool) {
	t.Helper()
	out := NewTail(8000)
	result := run(t, s, Spec{Argv: Shell(script), Dir: dir, Stdout: out, Stderr: out})
	return out.String(), result.OK()
}

func background(ctx context.Context, t *testing.T, s *Supervisor, spec Spec) (wait func() Result) {
	var result Result
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = s.Run(ctx, spec)
		done <- err
	}()
	return func() Result {
		t.Helper()
		must(t, <-done)
		return result
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// write makes an executable file. A shell writes it, as a file that this process
// holds open while another test forks cannot be executed.
func write(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	cmd := exec.Command("sh", "-c", `cat >"$0" && chmod 755 "$0"`, path)
	cmd.Stdin = strings.NewReader(content)
	must(t, cmd.Run())
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
