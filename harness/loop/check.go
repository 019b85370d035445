package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/autosure/autosure/harness/check/numbers"
	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/git"
)

// digestLimit is how much of a summary or a failing output the journal keeps.
const digestLimit = 3000

// check is a command of the user's, with the flag that gave it.
type check struct{ flag, command string }

func verifyOf(opts config.Options) check  { return check{"--verify", opts.Verify} }
func untilOf(opts config.Options) check   { return check{"--until", opts.Until} }
func metricOf(opts config.Options) check  { return check{"--metric", opts.Metric} }
func holdoutOf(opts config.Options) check { return check{"--holdout", opts.Holdout} }

// place says on whose behalf a command runs. Round is zero outside a round.
type place struct {
	slot, round int
	item        string
}

// checked is how a check ended. The zero value is that of a check which is not set, and has passed.
type checked struct {
	process.Result
	// output is the digest of a check that failed. The other two are what a metric is read from.
	output, stdout, both string
}

// ended says in words how a check failed.
func (c checked) ended(opts config.Options) string {
	switch c.End {
	case process.TimedOut:
		return "ran longer than --check-timeout " + opts.CheckTimeout.String()
	case process.Stalled:
		return "showed no output and no CPU use for --stall-timeout " + opts.StallTimeout.String()
	default:
		return "exited with " + strconv.Itoa(c.ExitCode)
	}
}

// run makes the files exactly tree, whatever an earlier command left behind, and runs a check on them.
func (b *bench) run(ctx context.Context, c check, tree git.Hash, at place) (checked, error) {
	if c.command == "" {
		return checked{}, nil
	}
	// A check whose files were deleted under it proves nothing, whether it passed or failed.
	for range 2 {
		if b.Gone() && c.flag != "--setup" {
			if err := b.install(ctx, tree, at); err != nil && !isSetupError(err) {
				return checked{}, err
			}
		}
		if err := errors.Join(b.dropBytecode(tree), b.Restore(ctx, tree)); err != nil {
			return checked{}, err
		}
		if result, err := b.rerun(ctx, c, at); !b.Gone() || ctx.Err() != nil {
			return result, err
		}
	}
	return checked{}, fmt.Errorf("the workspace %s was deleted twice while %s ran; stop what deletes it, then: autosure resume %s", b.Dir, c.flag, b.runner.id)
}

// rerun runs a check on the files as they are.
func (b *bench) rerun(ctx context.Context, c check, at place) (checked, error) {
	r := b.runner
	r.board.set(at, c.flag[2:])
	hidden, limit := c == holdoutOf(r.opts), 128<<10
	spec := process.Spec{
		Argv: process.Shell(c.command), Dir: b.Dir, Env: b.environ(at),
		Timeout: r.opts.CheckTimeout.D(), Stall: r.opts.StallTimeout.D(), Launcher: r.opts.Launcher,
	}
	switch c.flag {
	case "--setup":
		spec.Launcher = ""
	case "--metric":
		limit = numbers.OutputLimit
	}
	log := r.openLog(at, c.flag[2:], checkLogLimit)
	defer log.close()
	stdout, both := process.NewTail(limit), process.NewTail(limit)
	spec.Stderr = io.MultiWriter(log, both)
	if spec.Stdout = spec.Stderr; c.flag == "--metric" || spec.Launcher != "" {
		spec.Stdout = io.MultiWriter(log, both, stdout)
	}
	if c.flag == "--metric" && spec.Launcher == "" {
		spec.Pulse = new(process.Pulse)
		done, err := r.host.Pool.alone(ctx, b.supervisor, spec.Pulse)
		if err != nil {
			return checked{}, err
		}
		defer done()
	}
	result, err := b.supervisor.Run(ctx, spec)
	if err == nil && result.End == process.Canceled {
		err = context.Canceled
	}
	if err == nil && !result.OK() {
		err = b.CheckRoom()
	}
	outcome := checked{Result: result, stdout: stdout.String(), both: both.String()}
	if !result.OK() && !hidden {
		outcome.output = state.Digest(withoutPasses(outcome.both), digestLimit)
	}
	return outcome, err
}

// withoutPasses drops the lines that report a passing test from output too long to keep whole.
// Runners that do not sum up their failures, such as go test, would otherwise bury an early one.
func withoutPasses(output string) string {
	if len(output) <= digestLimit {
		return output
	}
	passes := []string{"ok ", "?   \t", "=== RUN ", "=== PAUSE ", "=== CONT ", "--- PASS: ", "PASS ", "✓ ", "✔ "}
	var rest strings.Builder
	for line := range strings.Lines(output) {
		if bare := strings.TrimLeft(line, " "); !slices.ContainsFunc(passes, func(sign string) bool { return strings.HasPrefix(bare, sign) }) {
			rest.WriteString(line)
		}
	}
	return cmp.Or(rest.String(), output)
}

// environ is the environment of agents and checks.
func (b *bench) environ(at place) []string {
	extra := []string{"AUTOSURE_RUN=" + string(b.runner.id), "AUTOSURE_ROUND=" + strconv.Itoa(at.round), "TMPDIR=" + b.Tmp}
	if at.item != "" {
		extra = append(extra, "AUTOSURE_ITEM="+at.item)
	}
	// In a shared folder, Cargo takes one workspace's build for another's.
	if os.Getenv("CARGO_TARGET_DIR") != "" || os.Getenv("CARGO_BUILD_TARGET_DIR") != "" {
		extra = append(extra, "CARGO_TARGET_DIR="+filepath.Join(b.Tmp, "cargo-target"))
	}
	return process.Environ(extra...)
}
