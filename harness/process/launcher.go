package process

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"mvdan.cc/sh/v3/shell"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/text"
)

// ErrJobLost is wrapped by the error of a Run whose launcher could not see the
// job through. It says nothing about the command. If the job never even began,
// the error is also a fault.Usage.
var ErrJobLost = fact.Error("the launcher lost the job")

const (
	launchAttempts = 3
	launchBackoff  = 500 * time.Millisecond // times the number of attempts so far
)

// jobScript frames the job's stdout, so that neither the launcher's own output
// nor its exit code is taken for the job's. A scheduler signals a job's processes
// one by one; the sleep lets that reach this shell before it reports a failure.
const jobScript = `mark=$1; shift; echo "$mark begin"; "$@"; code=$?; ` +
	`[ $code = 0 ] || sleep 0.2 2>/dev/null; echo "$mark end $code"`

// launch runs spec as a job, and again if the job is lost.
func (s *Supervisor) launch(ctx context.Context, spec Spec) (Result, error) {
	prefix, err := s.launchPrefix(spec)
	if err != nil {
		return Result{}, err
	}
	everBegan := false
	for attempt := 1; ; attempt++ {
		job := newJobOutput(rand.Text())
		result, err := s.attempt(ctx, spec, prefix, job)
		if errors.Is(err, ErrNotFound) {
			err = fault.Usage("--launcher: {1}", err)
		}
		if err != nil {
			return result, err
		}
		if result, settled := job.settle(result); settled {
			job.deliver(spec.Stdout)
			return result, nil
		}
		everBegan = everBegan || job.hasBegun()
		if attempt == launchAttempts {
			return Result{}, s.lostJob(everBegan, job.messages.String())
		}
		select {
		case <-ctx.Done():
			return neverStarted(), nil
		case <-time.After(time.Duration(attempt) * launchBackoff):
		}
	}
}

func (s *Supervisor) attempt(ctx context.Context, spec Spec, prefix []string, job *jobOutput) (Result, error) {
	spec.Argv = slices.Concat(prefix, Shell(jobScript), []string{"job", job.mark}, spec.Argv)
	if spec.Stderr != nil {
		job.aside = io.MultiWriter(job.messages, spec.Stderr)
	}
	spec.Stdout, spec.Stderr = job, job.aside
	return s.execute(ctx, spec, job.begun)
}

// launchPrefix is the launcher's words and then, with a fence, the helper that raises it on the node.
func (s *Supervisor) launchPrefix(spec Spec) ([]string, error) {
	if spec.Stdin != nil {
		return nil, fact.Error("a launched command cannot have input, as it may be run again")
	}
	words, err := shell.Fields(spec.Launcher, func(name string) string { return lookup(spec.Env, name) })
	if err != nil || len(words) == 0 {
		return nil, fault.Usage(`--launcher {1} is not one command. Give a prefix such as "srun --gres=gpu:1"`,
			fact.Quoted(spec.Launcher))
	}
	if s.fence == nil {
		return words, nil
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	fence, err := json.Marshal(s.fence)
	return append(words, self, nodeRole, string(fence)), err
}

func (s *Supervisor) lostJob(everBegan bool, messages string) error {
	said := fact.Verbatim(text.Tail(strings.TrimSpace(messages), 600))
	if everBegan {
		return fact.Error("{1} {2} times, as on a node failure or preemption. Check the cluster, "+
			"then resume the run. It said: {3}", ErrJobLost, launchAttempts, said)
	}
	advice := fact.Of("Check --launcher, and that the nodes see the workspace")
	if s.fence != nil {
		advice = fact.Of("{1} and, unless you pass --no-sandbox, the autosure binary", advice)
	}
	return fault.Usage("{1} before it began, {2} times. {3}. It said: {4}", ErrJobLost, launchAttempts, advice, said)
}

// fenceNode fences this process, on the node, and becomes argv. It returns only if it cannot.
func fenceNode(encodedFence string, argv []string) error {
	var fence Fence
	if err := json.Unmarshal([]byte(encodedFence), &fence); err != nil {
		return err
	}
	p, err := fence.absolute().policy()
	if err != nil {
		return err
	}
	if err := p.enter(); err != nil {
		return unprovenFence(err)
	}
	return syscall.Exec(argv[0], argv, os.Environ())
}
