package main

import (
	"context"
	"errors"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/autosure/autosure/harness"
	"github.com/autosure/autosure/harness/web"
	"github.com/autosure/autosure/state"
)

func uiCommand(e *env) *cobra.Command {
	var addr string
	command := &cobra.Command{
		Use:   "ui",
		Short: "Serve a web page to watch and steer runs, and to review proposals",
		Long: `Prints the page's address on stdout. The address works once, in one browser; press Enter for another.
While no autosure watch runs, it also carries out the commands in the inbox.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			project, err := e.open()
			if err != nil {
				return err
			}
			if _, err := project.Journal.View(); err != nil {
				return err
			}
			server, err := web.Listen(project, addr)
			if err != nil {
				return err
			}
			if !server.Loopback() {
				e.warn("Other machines can reach this page, and its secrets travel unencrypted. " +
					"An SSH tunnel to loopback is safer.")
			}
			e.say(server.NewAddress())
			screen := newScreen(e.err, true)
			defer screen.close()
			ctx, stop := context.WithCancel(command.Context())
			var watcher sync.WaitGroup
			defer watcher.Wait()
			defer stop()
			watcher.Go(func() { standIn(ctx, project, screen) })
			if keyboard, ok := e.in.(*os.File); ok && term.IsTerminal(int(keyboard.Fd())) {
				e.warn("The address works once. Press Enter for another.")
				watcher.Go(func() { onEnter(ctx, keyboard, func() { e.say(server.NewAddress()) }) })
			}
			return server.Serve(ctx)
		},
	}
	command.Flags().StringVar(&addr, "addr", "127.0.0.1:0", "the `HOST:PORT` to listen on; port 0 takes any free one")
	return command
}

// onEnter calls act for each line that is typed, until ctx ends. It reads only while this process is
// in the foreground and a line waits, because a read from the background would suspend it with its runs.
func onEnter(ctx context.Context, keyboard *os.File, act func()) {
	const pause = 200 * time.Millisecond
	fd := int(keyboard.Fd())
	for line := make([]byte, 4096); ctx.Err() == nil; {
		ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, int(pause.Milliseconds()))
		if ready <= 0 {
			continue
		}
		if group, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP); err == nil && int32(group) != int32(syscall.Getpgrp()) {
			time.Sleep(pause)
			continue
		}
		if _, err := keyboard.Read(line); err != nil {
			return
		}
		act()
	}
}

// standIn is the watcher whenever no other process is, until ctx ends. The page can still be read
// where the inbox cannot be served, so a failure is only told, once.
func standIn(ctx context.Context, project *state.Project, screen harness.Screen) {
	for told := ""; ; {
		err, pause := harness.ErrWatched, 250*time.Millisecond
		if !project.Home.WatcherLock().Held() {
			err = harness.Watch(ctx, project, screen, false)
		}
		if err == nil || ctx.Err() != nil {
			return
		}
		news := "Another watcher serves the inbox. This process takes over if it ends."
		if !errors.Is(err, harness.ErrWatched) {
			news, pause = "Commands cannot be served: "+err.Error(), 5*time.Second
		}
		if news != told {
			screen.Say("", news)
			told = news
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}
