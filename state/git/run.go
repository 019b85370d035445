package git

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
)

// call holds what one git process needs beyond its arguments.
type call struct {
	dir    string    // where git finds its repository; by default it is told the user's
	env    []string  // added to the scrubbed environment
	config []string  // key=value settings
	stdin  io.Reader // empty by default
	stdout io.Writer // returned by default
	sees   []Hash    // objects that git must find although no ref may hold them yet
}

// run runs git in the user's repository and gives its output.
func (r *Repo) run(ctx context.Context, args ...string) ([]byte, error) {
	return r.exec(ctx, call{}, args...)
}

// exec is run with options. It gives the output also after a failure.
func (r *Repo) exec(ctx context.Context, c call, args ...string) ([]byte, error) {
	waiting := r.staging.reachable(c.sees)
	if len(waiting) > 0 {
		dir, err := r.lend(waiting)
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(dir)
		c.env = append(slices.Clip(c.env), "GIT_ALTERNATE_OBJECT_DIRECTORIES="+quotePath(dir))
	}
	var stdout, stderr bytes.Buffer
	cmd := r.command(ctx, c, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.stdin, c.stdout, &stderr
	if c.stdout == nil {
		cmd.Stdout = &stdout
	}
	err := cmd.Run()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) { // a daemon such as gpg-agent may keep the pipes
		return stdout.Bytes(), nil
	}
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	return stdout.Bytes(), failure(args[0], stderr.String(), err)
}

// command prepares a git process that runs no hook and has no terminal to prompt on.
func (r *Repo) command(ctx context.Context, c call, args ...string) *exec.Cmd {
	settings := []string{"core.hooksPath=" + os.DevNull, "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false"}
	for key := range r.config.values() {
		if name, ok := strings.CutSuffix(key, ".event"); ok && strings.HasPrefix(name, "hook.") {
			settings = append(settings, name+".enabled=false")
		}
	}
	var argv []string
	for _, setting := range append(settings, c.config...) {
		argv = append(argv, "-c", setting)
	}
	cmd := exec.CommandContext(ctx, "git", append(argv, args...)...)
	cmd.Dir, cmd.Env = c.dir, environ()
	if c.dir == "" {
		cmd.Dir = r.Root
		cmd.Env = append(cmd.Env, "GIT_DIR="+r.GitDir, "GIT_WORK_TREE="+r.Root)
	}
	cmd.Env = slices.Concat(cmd.Env, r.env, c.env)
	// Its own session also keeps Ctrl-C from ending git in the middle of a transaction.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 2 * time.Second
	return cmd
}

// environ drops the variables by which a parent process would point git at another repository or a terminal.
func environ() []string {
	personal := []string{
		"GIT_CONFIG_GLOBAL=", "GIT_CONFIG_SYSTEM=", "GIT_CONFIG_NOSYSTEM=", "GIT_ATTR_NOSYSTEM=",
		"GIT_CONFIG_COUNT=", "GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_",
		"GIT_SSH", "GIT_SSL_", "GIT_HTTP_", "GIT_PROXY_", "GIT_ASKPASS=", "GIT_ALLOW_PROTOCOL=",
		"GIT_EXEC_PATH=", "GIT_LFS_", "GIT_CEILING_DIRECTORIES=", "GIT_DISCOVERY_",
	}
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		kept := slices.ContainsFunc(personal, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
		return strings.HasPrefix(entry, "GIT_") && !kept || strings.HasPrefix(entry, "GPG_TTY=")
	})
	return append(env, "LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "SSH_ASKPASS_REQUIRE=never",
		"GIT_OPTIONAL_LOCKS=0", "GIT_NO_REPLACE_OBJECTS=1")
}

func failure(verb, stderr string, err error) error {
	stderr = strings.TrimSpace(stderr)
	if stderr == "" {
		return fact.Error("git {1}: {2}", verb, err)
	}
	return fact.Error("git {1}: {2} ({3})", verb, fact.Verbatim(text.Tail(stderr, 2000)), err)
}

// exitCode gives git's exit status, or -1 if err is not one.
func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return -1
}

func splitZ(out []byte) []string {
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
}

func joinZ(records []string) io.Reader {
	var input bytes.Buffer
	for _, record := range records {
		input.WriteString(record)
		input.WriteByte(0)
	}
	return &input
}

// quotePath protects colons and line breaks in a list of object folders.
func quotePath(path string) string {
	if !strings.ContainsAny(path, ":\n") {
		return path
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(path) + `"`
}
