package service

import (
	"context"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/autosure/autosure/state/text"
	"github.com/autosure/autosure/templates"
)

type launchd struct{ name, log string }

func (launchd) domain() string { return fmt.Sprint("gui/", os.Getuid()) }

func (l launchd) target() string { return l.domain() + "/" + l.name }

func (l launchd) file() string {
	return filepath.Join(os.Getenv("HOME"), "Library", "LaunchAgents", l.name+".plist")
}

func (l launchd) logs() string { return "tail " + text.ShellWord(l.log) }

func (l launchd) render(launch Launch) (string, error) {
	u, err := launch.quoted(l.name, html.EscapeString, html.EscapeString)
	if err != nil {
		return "", err
	}
	u.Log = html.EscapeString(l.log)
	return templates.Setup("launchd.plist", u)
}

func (l launchd) loaded(ctx context.Context) bool {
	_, err := control(ctx, "launchctl", "print", l.target())
	return err == nil
}

func (l launchd) running(ctx context.Context) bool {
	out, _ := control(ctx, "launchctl", "print", l.target())
	return strings.Contains(out, "state = running")
}

func (l launchd) start(ctx context.Context, changed bool) error {
	if !changed && l.loaded(ctx) {
		_, err := control(ctx, "launchctl", "kickstart", l.target())
		return err
	}
	if err := l.stop(ctx); err != nil {
		return err
	}
	if _, err := control(ctx, "launchctl", "enable", l.target()); err != nil {
		return err
	}
	_, err := control(ctx, "launchctl", "bootstrap", l.domain(), l.file())
	return err
}

// stop waits, because bootout may return while the watcher still saves its work, and bootstrap fails until it has gone.
func (l launchd) stop(ctx context.Context) error {
	if !l.loaded(ctx) {
		return nil
	}
	_, err := control(ctx, "launchctl", "bootout", l.target())
	if err != nil && !strings.Contains(err.Error(), "in progress") {
		return err
	}
	for deadline := time.Now().Add(70 * time.Second); l.loaded(ctx); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			return fmt.Errorf("launchd still has %s", l.target())
		}
	}
	return ctx.Err()
}

func (launchd) forget(context.Context) {}
