package service

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/templates"
)

type systemd struct{ name string }

func (s systemd) unit() string { return s.name + ".service" }

func (s systemd) file() string {
	return filepath.Join(config.XDG("XDG_CONFIG_HOME", ".config"), "systemd", "user", s.unit())
}

func (s systemd) logs() string { return "journalctl --user -u " + s.unit() }

// render doubles the signs that systemd expands: % everywhere, and $ in a command.
func (s systemd) render(launch Launch) (string, error) {
	value := strings.NewReplacer(`\`, `\\`, `"`, `\"`, `%`, `%%`).Replace
	word := func(text string) string { return `"` + strings.ReplaceAll(value(text), "$", "$$") + `"` }
	u, err := launch.quoted(s.name, word, value)
	if err != nil {
		return "", err
	}
	return templates.Setup("systemd.service", u)
}

func (systemd) control(ctx context.Context, args ...string) error {
	_, err := control(ctx, "systemctl", append([]string{"--user"}, args...)...)
	return err
}

func (s systemd) start(ctx context.Context, changed bool) error {
	verb := "start"
	if changed {
		verb = "restart"
	}
	for _, args := range [][]string{{"daemon-reload"}, {"enable", s.unit()}, {verb, s.unit()}} {
		if err := s.control(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

func (s systemd) stop(ctx context.Context) error { return s.control(ctx, "disable", "--now", s.unit()) }

func (s systemd) running(ctx context.Context) bool {
	return s.control(ctx, "is-active", "--quiet", s.unit()) == nil
}

// forget also serves where systemd cannot be reached, and so has disabled nothing.
func (s systemd) forget(ctx context.Context) {
	_ = os.Remove(filepath.Join(filepath.Dir(s.file()), "default.target.wants", s.unit()))
	_ = s.control(ctx, "daemon-reload")
}
