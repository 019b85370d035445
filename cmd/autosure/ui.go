package main

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness"
	"github.com/autosure/autosure/harness/web"
	"github.com/autosure/autosure/state"
)

func uiCommand(e *env) *cobra.Command {
	var addr string
	command := &cobra.Command{
		Use:   "ui",
		Short: "Serve a web page to watch and steer runs, and to review proposals",
		Long: `Prints the page's address on stdout. The address holds a token that can start commands, so keep it
out of files that an agent can read. While no watcher runs, this process is the watcher.`,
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
				e.warn("Other machines can reach this page, and its token travels unencrypted. " +
					"An SSH tunnel to loopback is safer.")
			}
			e.say(server.URL())
			e.warn("Open it in a private window: the address can start commands, " +
				"and agents can read a browser's history.")
			screen := newScreen(e.err, true)
			defer screen.close()
			ctx, stop := context.WithCancel(command.Context())
			var watcher sync.WaitGroup
			defer watcher.Wait()
			defer stop()
			watcher.Go(func() { standIn(ctx, project, screen) })
			return server.Serve(ctx)
		},
	}
	command.Flags().StringVar(&addr, "addr", "127.0.0.1:0", "the `HOST:PORT` to listen on; port 0 takes any free one")
	return command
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
