//go:build outside && linux

package service

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestOutsideSystemd has systemd's own parser read a unit full of odd paths. No service manager is contacted.
func TestOutsideSystemd(t *testing.T) {
	project, launch := oddLaunch(t)
	s := For(project, "linux")
	unit, err := s.manager.render(launch)
	file := filepath.Join(t.TempDir(), filepath.Base(s.File()))
	if err == nil {
		err = os.WriteFile(file, []byte(unit), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	verify := func(level string) string {
		cmd := exec.CommandContext(t.Context(), "systemd-analyze", "verify", "--user", "--man=no", "--generators=no",
			file)
		cmd.Env = []string{
			"HOME=" + t.TempDir(), "XDG_RUNTIME_DIR=" + t.TempDir(), "LANG=C.UTF-8", "SYSTEMD_LOG_LEVEL=" + level,
		}
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s\n%s", err, out, unit)
		}
		return string(out)
	}
	if complaints := verify("warning"); strings.Contains(complaints, s.Name) {
		t.Errorf("%s\n%s", complaints, unit)
	}
	// The dump quotes a command for a shell, and still has the doubled $ that systemd halves when it starts it.
	dump := verify("debug")
	checkout := strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$\$`).Replace(launch.Checkout)
	for _, want := range []string{
		"Environment: PATH=" + launch.Environment[0].Value + "\n", ` -C "` + checkout + `" watch`,
	} {
		if !strings.Contains(dump, want) {
			t.Errorf("systemd did not read %q:\n%s", want, dump[max(0, strings.Index(dump, "Environment: ")):])
		}
	}
}
