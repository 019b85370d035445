package main

import (
	"context"
	"fmt"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/harness/service"
	"github.com/autosure/autosure/state/fault"
)

func serviceCommand(e *env) *cobra.Command {
	action := func(use, short string, do func(context.Context, *env, service.Service) error) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs,
			RunE: func(command *cobra.Command, _ []string) error {
				project, err := e.open()
				if err != nil {
					return err
				}
				return do(command.Context(), e, service.For(project, runtime.GOOS))
			}}
	}
	command := &cobra.Command{
		Use:   "service",
		Short: "Keep autosure watch running for this checkout, under systemd or launchd",
		RunE: func(*cobra.Command, []string) error {
			return fault.Usage("say what to do: autosure service install, or autosure service uninstall")
		},
	}
	command.AddCommand(
		action("install", "Start the watcher now and at each login, with this shell's PATH", installService),
		action("uninstall", "Stop the watcher and remove its service", uninstallService),
	)
	return command
}

func installService(ctx context.Context, e *env, s service.Service) error {
	cfg, err := e.project.Config()
	if err != nil {
		return err
	}
	launch, err := service.Here(e.project.Repo.Root)
	if err == nil {
		err = s.Install(ctx, launch)
	}
	if err != nil {
		return err
	}
	e.say(fmt.Sprintf("Installed and started %s.\nIts output: %s", s.File(), s.Logs()))
	if runtime.GOOS == "linux" {
		e.say("To keep it running after you log out: loginctl enable-linger")
	}
	e.say("It holds no key. If your agent needs one, write NAME='value' lines to " + launch.KeyFile +
		", with mode 600, before the service next starts.")
	if names := service.LeftOut(); len(names) > 0 {
		e.say("Set in this shell, but not for the service: " + strings.Join(names, ", "))
	}
	if _, err := agent.New(agent.Options{Name: cfg.Run.Agent, Command: cfg.Run.AgentCmd}); err != nil {
		e.warn("Warning: " + err.Error() + ". Then install the service again.")
	}
	return nil
}

func uninstallService(ctx context.Context, e *env, s service.Service) error {
	if !s.Installed() {
		e.say("This checkout has no service.")
		return nil
	}
	if err := s.Uninstall(ctx); err != nil {
		return err
	}
	e.say("Removed " + s.File() + ". The next watcher takes up any run that it left.")
	return nil
}
