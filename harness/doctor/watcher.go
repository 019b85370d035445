package doctor

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"time"

	"github.com/autosure/autosure/harness"
	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/harness/notify"
	"github.com/autosure/autosure/harness/remote"
	"github.com/autosure/autosure/harness/service"
	"github.com/autosure/autosure/state"
)

// networkPatience bounds each check that waits for another machine.
const networkPatience = 20 * time.Second

func (e *exam) checkWatcher(ctx context.Context) Check {
	const name = "watcher"
	waiting, err := inbox.Waiting(e.Repo.Root)
	if err != nil {
		return failure(name, Mixed, err, "Make "+state.Folder+"inbox a folder that you can read")
	}
	if watcher, _ := e.view.Watcher(e.Home); watcher.Paused() {
		return blocker(name,
			fmt.Sprintf("paused, because a denial blocked %s in a row", state.Count(watcher.Denials, "instruction")),
			"Read what was denied with autosure report, then: autosure send /autosure resume")
	}
	// A file that git tracks is refused and stays, so it waits for nobody.
	for i, file := range waiting {
		waiting[i] = state.Folder + "inbox/" + file
	}
	tracked, _ := e.Repo.Tracked(ctx, waiting[:min(len(waiting), 100)]...)
	waiting = slices.DeleteFunc(waiting, func(file string) bool { return slices.Contains(tracked, file) })
	switch lock := e.Home.WatcherLock(); {
	case lock.Held():
		return fine(name, "running: "+lock.Holder())
	case len(waiting) > 0 && !slices.ContainsFunc(e.Home.Unfinished(), e.hosted):
		return warning(name,
			fmt.Sprintf("not running, with %s waiting: %s", state.Count(len(waiting), "command"), some(waiting)),
			"Delete from "+state.Folder+"inbox what you no longer want, then: autosure watch")
	}
	return fine(name, "not running; only command files need it")
}

func (e *exam) hosted(id state.ID) bool { return e.Home.RunLock(id).Held() }

func (e *exam) checkService(ctx context.Context) Check {
	const name, reinstall = "service", "From a shell that finds your agent, run: autosure service install"
	s := service.For(e.Project, runtime.GOOS)
	if !s.Installed() {
		return fine(name, "not installed")
	}
	keys := service.KeyFile()
	if info, err := os.Stat(keys); err == nil && info.Mode().Perm()&0o077 != 0 {
		return fixable(name, "other users have access to "+keys, "made "+keys+" private", func() error {
			return os.Chmod(keys, info.Mode().Perm()&0o700)
		})
	}
	if launch, known := s.Launch(); known {
		if _, err := exec.LookPath(launch.Program); err != nil {
			return warning(name, fmt.Sprintf("%s starts %s, which is gone", s.Name, launch.Program), reinstall)
		}
		if info, _ := e.chosenAgent(); slices.Contains(agent.Names(), info.Name) && !launch.Finds(info.Name) {
			return warning(name, fmt.Sprintf("the PATH of %s does not find %s", s.Name, info.Name), reinstall)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, networkPatience)
	defer cancel()
	if !s.Running(ctx) {
		return warning(name, s.Name+" is installed, but not running",
			"See why with "+s.Logs()+", then: autosure service install")
	}
	return fine(name, s.Name+" is running")
}

// checkNotifications repairs by delivering. Targets are trust settings, so they are never a repository's.
func (e *exam) checkNotifications(ctx context.Context) Check {
	const name = "notifications"
	options := harness.NotifyOptions(e.Project, e.cfg)
	switch count := notify.Undelivered(options); {
	case e.configErr != nil:
		return unchecked(name, "configuration")
	case count > 0:
		detail := fmt.Sprintf("%s not delivered (see %srecovery.log)", state.Count(count, "message"), state.Folder)
		return fixable(name, detail, "delivered "+state.Count(count, "message"), func() error {
			ctx, cancel := context.WithTimeout(ctx, networkPatience)
			defer cancel()
			return notify.Flush(ctx, options)
		})
	case options.Command == "" && options.Webhook == "":
		return fine(name, "no target is set")
	}
	return fine(name, "none is waiting")
}

func (e *exam) checkToken(ctx context.Context) Check {
	const name = "token"
	ctx, cancel := context.WithTimeout(ctx, networkPatience)
	defer cancel()
	detail, err := remote.CheckToken(ctx, e.Project)
	if err != nil {
		return failure(name, Mixed, err, "Give autosure a token that can read the repository and write pull requests")
	}
	return fine(name, detail)
}
