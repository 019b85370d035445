package process

import (
	"errors"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	_ "github.com/autosure/autosure/internal/seeded"
	"github.com/autosure/autosure/state/fault"
)

// launched runs script under a launcher with the given body, in a folder of its own.
func launched(t *testing.T, launcher, script string, spec Spec) (Result, string, error) {
	t.Helper()
	t.Parallel()
	var stdout strings.Builder
	spec.Dir, spec.Argv, spec.Stdout, spec.Launcher = t.TempDir(), Shell(script), &stdout, `"./my launcher" --flag`
	write(t, spec.Dir+"/my launcher", "#!/bin/sh\nshift\n"+launcher)
	result, err := start(t, nil).Run(t.Context(), spec)
	return result, stdout.String(), err
}

func TestLauncherChatterAndExitCodeAreNotTheJobs(t *testing.T) {
	var stderr strings.Builder
	result, stdout, err := launched(t, `echo "job 12: $*"; "$@"; echo took 34; exit 1`, "printf 0.5; exit 7",
		Spec{Stderr: &stderr})
	if err != nil || result.ExitCode != 7 || stdout != "0.5" || !strings.Contains(stderr.String(), "took 34") {
		t.Errorf("got %+v, %v, %q, %q", result, err, stdout, &stderr)
	}
}

func TestQueueTimeIsNoTimeoutOrStall(t *testing.T) {
	result, stdout, err := launched(t, `sleep 4; exec "$@"`, "echo ran",
		Spec{Timeout: 3 * time.Second, Stall: 100 * time.Millisecond})
	if err != nil || !result.OK() || stdout != "ran\n" {
		t.Errorf("got %+v, %v, %q", result, err, stdout)
	}
}

func TestLaunchedJobTimesOut(t *testing.T) {
	result, _, err := launched(t, `exec "$@"`, "sleep 300", Spec{Timeout: 100 * time.Millisecond})
	if err != nil || result.End != TimedOut {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestSchedulersTimeLimitIsATimeout(t *testing.T) {
	result, _, err := launched(t, `"$@"; echo "STEP 1.0 CANCELLED DUE TO TIME LIMIT" >&2`, "kill -9 $PPID", Spec{})
	if err != nil || result.End != TimedOut {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestLostAttemptIsRetriedAndItsOutputDropped(t *testing.T) {
	result, stdout, err := launched(t, `exec "$@"`, "if mkdir once; then echo 1; kill -9 $PPID; else echo 2; fi",
		Spec{})
	if err != nil || !result.OK() || stdout != "2\n" {
		t.Errorf("got %+v, %v, %q", result, err, stdout)
	}
}

func TestJobThatIsAlwaysLostIsAnError(t *testing.T) {
	_, stdout, err := launched(t, `"$@"; exit 0`, "echo 1; kill -9 $PPID", Spec{})
	if !errors.Is(err, ErrJobLost) || fault.IsUsage(err) || stdout != "" {
		t.Errorf("got %v, %q", err, stdout)
	}
}

func TestJobThatNeverBeginsIsBadUsage(t *testing.T) {
	_, _, err := launched(t, "echo invalid partition >&2; exit 1", "true", Spec{})
	if !errors.Is(err, ErrJobLost) || !fault.IsUsage(err) || !strings.Contains(err.Error(), "invalid partition") {
		t.Errorf("got %v", err)
	}
}

func TestUnusableLauncherIsBadUsage(t *testing.T) {
	s := start(t, nil)
	for _, launcher := range []string{"no-such-launcher -x", `srun "open`, "srun | tee", " "} {
		if _, err := s.Run(t.Context(), Spec{Argv: Shell("true"), Launcher: launcher}); !fault.IsUsage(err) {
			t.Errorf("%q: got %v", launcher, err)
		}
	}
}

func TestFencedLaunch(t *testing.T) {
	m := newMachine(t)
	spec := Spec{Argv: Shell(`touch new && ! touch "$CHECKOUT/new"`), Dir: m.workspace, Launcher: "env A=1"}
	if result := run(t, start(t, m.fence), spec); !result.OK() {
		t.Errorf("got %+v", result)
	}
}

func TestJobOutputIsTheSameHoweverItIsSplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOf(rapid.SampledFrom([]string{"MAR", "MARK ", "x", "\n", "\r\n", "end", "0.25"}))
		body := strings.Join(pieces.Draw(t, "body"), "")
		job := newJobOutput("MARK")
		for rest := "queued\nMARK begin\n" + body + "MARK end 3\ndone"; rest != ""; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "n")
			_, _ = job.Write([]byte(rest[:n]))
			rest = rest[n:]
		}
		var stdout strings.Builder
		result, settled := job.settle(Result{})
		job.deliver(&stdout)
		if !settled || result.ExitCode != 3 || stdout.String() != body || job.messages.String() != "queued\ndone" {
			t.Fatalf("got %+v, %q, %q", result, &stdout, job.messages)
		}
	})
}
