//go:build linux && outside

package crash

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/autosure/autosure/state"
)

func TestOutsideFullDisk(t *testing.T) {
	if os.Getenv(inNamespace) == "" {
		rerunWithOwnMounts(t)
		return
	}
	t.Run("under a check", fullUnderACheck)
	for name, dir := range map[string]string{"repository": "/disk", "state": "/home/.local/state"} {
		t.Run(name, func(t *testing.T) {
			repeat(t, func(t *testing.T, dice *rand.Rand, j job, instant span) {
				s := emptySite(t)
				disk := s.smallDisk(dir)
				untouched, spare := s.furnish().untouched(), dice.IntN(4)
				end := s.strikeAt(instant, func(int) { s.fill(disk, spare) }, j.args()...)
				fmt.Fprintf(&s.said, "(filled all but %d pages at %+v)\n", spare, instant)
				s.explains(end.err, "no space", "room")
				s.sound()
				untouched()
				s.check(os.RemoveAll(disk + "/filler"))
				j.finish(s)
				s.workIsCommitted()
				untouched()
				if strings.Contains(fmt.Sprint(s.recorded), string(state.RoundFailed)) {
					t.Fatalf("the full disk was held against the agent: %v", s.recorded)
				}
			})
		})
	}
}

// A check that fails for lack of room costs no round.
func fullUnderACheck(t *testing.T) {
	s := newSite(t)
	filler := s.smallDisk("/home/.local/state") + "/filler"
	j := job{2, false, []string{
		"--rounds", "2", "--no-sandbox", "--verify", `[ $AUTOSURE_ROUND != 1 ] || cat /dev/zero >` + filler,
	}}
	s.explains(s.start(j.args()...).Wait(), "make room")
	s.check(os.Remove(filler))
	j.finish(s)
	if !strings.HasPrefix(s.recorded["job 1"], string(state.RoundInterrupted)) {
		t.Fatalf("round 1 was judged: %v", s.recorded)
	}
	s.workIsCommitted()
}

func (s *site) smallDisk(dir string) string {
	disk := s.root + dir
	s.check(unix.Mount("tmpfs", disk, "tmpfs", 0, "size=4m"))
	s.Cleanup(func() { _ = unix.Unmount(disk, unix.MNT_DETACH) })
	return disk
}

// fill takes all of a disk but a few pages, so that a step can fail halfway.
func (s *site) fill(disk string, spare int) {
	filler := must(os.Create(disk + "/filler"))
	defer filler.Close()
	size := int64(0)
	for step := int64(1 << 20); step >= int64(os.Getpagesize()); step /= 2 {
		for unix.Fallocate(int(filler.Fd()), 0, size, step) == nil {
			size += step
		}
	}
	s.check(filler.Truncate(max(0, size-int64(spare*os.Getpagesize()))))
}

func rerunWithOwnMounts(t *testing.T) {
	args := []string{"-test.run=^" + t.Name() + "$", "-test.v=" + fmt.Sprint(testing.Verbose())}
	for _, name := range []string{"seed", "trials"} {
		args = append(args, fmt.Sprintf("-%s=%s", name, flag.Lookup(name).Value))
	}
	cmd := exec.CommandContext(t.Context(), must(os.Executable()), args...)
	cmd.Env, cmd.SysProcAttr = append(os.Environ(), inNamespace+"=1"),
		&syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	if uid := os.Getuid(); uid != 0 {
		cmd.SysProcAttr.Cloneflags = syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: uid, Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	out, err := cmd.CombinedOutput()
	t.Logf("%s", out)
	if err != nil {
		t.Fatal(err)
	}
}
