//go:build outside && linux

package process

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/autosure/autosure/state/fault"
)

// TestOutsideSlurm runs itself again in namespaces of its own, where it starts a one-node cluster. It needs root.
func TestOutsideSlurm(t *testing.T) {
	if os.Getenv("PRIVATE_CLUSTER") == "" {
		cmd := exec.Command("/proc/self/exe", "-test.v", "-test.run=^TestOutsideSlurm$")
		cmd.Env = Environ("PRIVATE_CLUSTER=1")
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWUTS, Pdeathsig: syscall.SIGKILL,
		}
		out, err := cmd.CombinedOutput()
		t.Logf("%s", out)
		must(t, err)
		return
	}
	startCluster(t)
	for _, test := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"fence on the node", slurmFence}, {"queue", slurmQueue}, {"cancel", slurmCancel},
		{"killed host", slurmKilledHost},
		{"preemption", slurmPreemption}, {"node failure", slurmNodeFailure}, {"bad partition", slurmBadPartition},
	} {
		t.Run(test.name, test.run)
	}
}

func startCluster(t *testing.T) {
	dir := t.TempDir()
	must(t, syscall.Sethostname([]byte("localhost")))
	tool(t, "ip link set lo up && ip addr add 127.0.0.2/8 dev lo")
	must(t, os.WriteFile(dir+"/key", []byte(rand.Text()+rand.Text()), 0o600))
	write(t, dir+"/slurm.conf", strings.ReplaceAll(read(t, "testdata/slurm.conf"), "@DIR@", dir))
	t.Setenv("SLURM_CONF", dir+"/slurm.conf")
	daemon := func(script string) {
		ctx, cancel := context.WithCancel(context.Background())
		log := NewTail(3000)
		wait := background(ctx, t, start(t, nil),
			Spec{Argv: Shell("exec " + script), Dir: dir, Stdout: log, Stderr: log})
		t.Cleanup(func() {
			cancel()
			wait()
			if t.Failed() {
				t.Logf("%s\n%s", script, log)
			}
		})
	}
	tool(t, "command -v munged && command -v slurmctld && command -v slurmd")
	daemon(`munged -F --force --key-file="$PWD/key" --socket="$PWD/munge" ` +
		`--pid-file="$PWD/munged.pid" --seed-file="$PWD/seed"`)
	eventually(t, "munged listens", func() bool { return exists(dir + "/munge") })
	daemon("slurmctld -D")
	daemon("slurmd -D")
	awaitIdle(t)
}

func tool(t *testing.T, script string) string {
	t.Helper()
	out, err := exec.Command("sh", "-c", script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func awaitIdle(t *testing.T) {
	t.Helper()
	eventually(t, "the cluster is idle", func() bool {
		return tool(t, "sinfo -h -p main -o %t 2>&1; squeue -h 2>&1; true") == "idle"
	})
}

func awaitPending(t *testing.T, count int) {
	t.Helper()
	eventually(t, "the queue has the right length", func() bool {
		return len(strings.Fields(tool(t, "squeue -h -t PD -o %i"))) == count
	})
}

// job starts script through srun, with its own supervisor.
func job(
	ctx context.Context, t *testing.T, script string, timeout time.Duration,
) (dir string, wait func() (Result, string)) {
	var stdout strings.Builder
	dir = t.TempDir()
	spec := Spec{Argv: Shell(script), Dir: dir, Stdout: &stdout, Timeout: timeout, Stall: time.Second, Launcher: "srun"}
	result := background(ctx, t, start(t, nil), spec)
	return dir, func() (Result, string) { return result(), stdout.String() }
}

const longJob = "echo $$ >list; mv list pids; exec sleep 300"

func slurmFence(t *testing.T) {
	m := newMachine(t)
	var stdout strings.Builder
	script := `touch new; touch "$CHECKOUT/new"; printf "in job %s" "${SLURM_JOB_ID:+yes}"; exit 7`
	result := run(t, start(t, m.fence),
		Spec{Argv: Shell(script), Dir: m.workspace, Stdout: &stdout, Launcher: "srun -v --job-name='a check'"})
	if result.ExitCode != 7 || stdout.String() != "in job yes" || !exists(m.workspace+"/new") ||
		exists(m.checkout+"/new") {
		t.Errorf("got %+v, %q", result, &stdout)
	}
}

func slurmQueue(t *testing.T) {
	ctx, free := context.WithCancel(t.Context())
	dir, first := job(ctx, t, longJob, 0)
	awaitPids(t, dir)
	_, second := job(t.Context(), t, "echo ran", 3*time.Second)
	awaitPending(t, 1)
	time.Sleep(3500 * time.Millisecond) // longer than its timeout
	free()
	first()
	if result, stdout := second(); !result.OK() || stdout != "ran\n" {
		t.Errorf("got %+v, %q", result, stdout)
	}
}

func slurmCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	dir, running := job(ctx, t, longJob, 0)
	pids := awaitPids(t, dir)
	queuedCtx, cancelQueued := context.WithCancel(ctx)
	defer cancelQueued()
	_, queued := job(queuedCtx, t, longJob, 0)
	awaitPending(t, 1)
	cancelQueued()
	awaitPending(t, 0)
	cancel()
	for _, wait := range []func() (Result, string){running, queued} {
		if result, _ := wait(); result.End != Canceled {
			t.Errorf("got %+v", result)
		}
	}
	awaitIdle(t)
	eventually(t, "the job is gone", func() bool { return allAre("", pids) })
}

func slurmKilledHost(t *testing.T) {
	dir := t.TempDir()
	running := host(t, dir, longJob, "srun")
	pids := awaitPids(t, dir)
	queued := host(t, t.TempDir(), longJob, "srun")
	awaitPending(t, 1)
	must(t, queued.Process.Kill())
	awaitPending(t, 0)
	must(t, syscall.Kill(-running.Process.Pid, syscall.SIGKILL))
	awaitIdle(t)
	eventually(t, "the job is gone", func() bool { return allAre("", pids) })
}

// interrupted checks that a job whose first attempt is ended by script yields its second attempt alone.
func interrupted(t *testing.T, script string) {
	dir, wait := job(t.Context(), t, "if mkdir once; then trap 'exit 1' TERM; echo lost; echo $$ >list; "+
		"mv list pids; sleep 300 & wait; else echo kept; fi", 0)
	awaitPids(t, dir)
	tool(t, script)
	if result, stdout := wait(); !result.OK() || stdout != "kept\n" {
		t.Errorf("got %+v, %q", result, stdout)
	}
}

func slurmPreemption(t *testing.T) { interrupted(t, "srun -p urgent true") }

func slurmNodeFailure(t *testing.T) {
	// A node that answers may return to service by itself, and Slurm then refuses to resume it.
	interrupted(t, "scontrol update nodename=localhost state=down reason=test && "+
		"{ scontrol update nodename=localhost state=resume || ! sinfo -h -o %T | grep -q down; }")
}

func slurmBadPartition(t *testing.T) {
	_, err := start(t, nil).Run(t.Context(), Spec{Argv: Shell("true"), Launcher: "srun -p none"})
	if !errors.Is(err, ErrJobLost) || !fault.IsUsage(err) || !strings.Contains(err.Error(), "partition") {
		t.Errorf("got %v", err)
	}
}
