// Package service runs a checkout's watcher as a user service of systemd or launchd.
package service

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/text"
)

// manager is what differs between systemd and launchd.
type manager interface {
	file() string
	render(Launch) (string, error)
	// start has the service run now and at each login. With changed set, a running one starts afresh.
	start(ctx context.Context, changed bool) error
	stop(context.Context) error
	running(context.Context) bool
	// forget follows the removal of the file.
	forget(context.Context)
	logs() string
}

// Service is the service of one checkout, whether or not it is installed.
type Service struct {
	Name    string
	project *state.Project
	manager manager
}

// For gives the checkout's service on the operating system goos.
func For(project *state.Project, goos string) Service {
	root := project.Repo.Root
	words := strings.FieldsFunc(strings.ToLower(filepath.Base(root)), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	label := "autosure-" + strings.Join(words, "-")
	name := fmt.Sprintf("%s-%.4x", strings.TrimRight(label[:min(len(label), 40)], "-"), sha256.Sum256([]byte(root)))
	s := Service{Name: name, project: project, manager: systemd{name}}
	if goos == "darwin" {
		s.manager = launchd{name: name, log: filepath.Join(project.Home.Dir, name+".log")}
	}
	return s
}

// File is the path of the unit or property list.
func (s Service) File() string { return s.manager.file() }

// Logs is the command that shows what the service has printed.
func (s Service) Logs() string { return s.manager.logs() }

// Installed reports whether the service's file is there.
func (s Service) Installed() bool {
	_, err := os.Lstat(s.File())
	return err == nil
}

// Running asks the service manager.
func (s Service) Running(ctx context.Context) bool { return s.manager.running(ctx) }

func (s Service) record() string { return filepath.Join(s.project.Home.Dir, s.Name+".json") }

// Launch gives what the service was installed with. ok is false if that is no longer known.
func (s Service) Launch() (launch Launch, ok bool) {
	data, err := os.ReadFile(s.record())
	return launch, err == nil && json.Unmarshal(data, &launch) == nil
}

// Install writes the service's file and starts it. Repeating it with the same launch disturbs no run.
func (s Service) Install(ctx context.Context, launch Launch) error {
	content, err := s.manager.render(launch)
	if err != nil {
		return err
	}
	if lock := s.project.Home.WatcherLock(); lock.Held() && !s.Running(ctx) {
		return fault.Usage("a watcher already serves this checkout ({1}); end it first, "+
			"and the service takes up its runs", lock.Holder())
	}
	before, missing := os.ReadFile(s.File())
	changed := string(before) != content
	if err := s.write(content, launch); err != nil {
		return fmt.Errorf("cannot write %s: %w; check that its folder is writable", s.File(), err)
	}
	if err = s.manager.start(ctx, changed); err == nil {
		return nil
	}
	if errors.Is(missing, fs.ErrNotExist) {
		_ = s.manager.stop(ctx) // it may have been enabled before it failed to start
		err = errors.Join(err, s.remove(ctx))
	}
	return fmt.Errorf("the service did not start: %w\nWhere there is no service manager for your account, "+
		"run `autosure watch` in tmux or with nohup", err)
}

func (s Service) write(content string, launch Launch) error {
	record, err := json.Marshal(launch)
	if err != nil {
		return err
	}
	if _, err := s.project.Home.Make(); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(s.File()), 0o755); err != nil {
		return err
	}
	if err := state.WriteFile(s.File(), []byte(content), true); err != nil {
		return err
	}
	return state.WriteFile(s.record(), record, false)
}

// Uninstall stops the service and removes its file. A service that will not stop keeps its file.
func (s Service) Uninstall(ctx context.Context) error {
	if err := s.manager.stop(ctx); err != nil && (s.Running(ctx) || s.project.Home.WatcherLock().Held()) {
		return fmt.Errorf("the service did not stop, so it stays installed: %w; try again from a login session", err)
	}
	return s.remove(ctx)
}

func (s Service) remove(ctx context.Context) error {
	if err := os.Remove(s.File()); err != nil {
		return err
	}
	_ = os.Remove(s.record())
	s.manager.forget(ctx)
	return nil
}

// control runs the service manager's own program. Its limit outlasts a watcher's time to stop.
func control(ctx context.Context, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 90*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.WaitDelay = time.Second
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s %s: %s",
			program, strings.Join(args, " "), text.Line(fmt.Sprintf("%s (%v)", out, err), 400))
	}
	return string(out), nil
}
