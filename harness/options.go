package harness

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/harness/loop"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/redact"
)

// optionsFor lays a request's options over opts. Paths that the request gives are relative to its folder.
func (s *Server) optionsFor(opts config.Options, request Request) config.Options {
	opts = opts.With(request.Options)
	if request.Verb == inbox.Run && request.Rounds != 0 {
		opts.Rounds = config.Rounds(request.Rounds)
	}
	absolute := func(path string, typed bool) string {
		if path = config.ExpandHome(path); filepath.IsAbs(path) {
			return filepath.Clean(path)
		} else if typed {
			return filepath.Join(cmp.Or(request.Dir, s.Repo.Root), path)
		}
		return filepath.Join(s.Repo.Root, path)
	}
	opts.AllowWrite = slices.Clone(opts.AllowWrite)
	for i, dir := range opts.AllowWrite {
		opts.AllowWrite[i] = absolute(dir, request.Options.Has("allow_write"))
	}
	if opts.Plan != "" {
		opts.Plan = absolute(opts.Plan, request.Options.Has("plan"))
		if inside, err := filepath.Rel(s.Repo.Root, opts.Plan); err == nil && filepath.IsLocal(inside) {
			opts.Plan = inside
		}
	}
	return opts
}

// OptionsOf gives a run's options as this machine knows them: its private settings, or else what the journal may say.
func OptionsOf(project *state.Project, view state.View, run state.Run, cfg config.Config) (local state.Local, known bool, err error) {
	if local, known, err = project.Home.Local(run); known || err != nil {
		return local, known, err
	}
	public, err := view.Options(run.ID)
	return state.Local{Options: public.Restore(cfg.Run)}, false, err
}

// reconfigure gives the options with which done's run goes on. If the request changes them, they are left in done.
func (s *Server) reconfigure(tx *state.Tx, done *result, request Request, cfg config.Config) (config.Options, error) {
	run := done.run
	before, known, err := OptionsOf(s.Project, tx.View, *run, cfg)
	if err != nil || known && request.Options.Empty() && before.Checkout == s.Repo.Root {
		return before.Options, err
	}
	opts := s.optionsFor(before.Options, request)
	public, err := tx.Options(run.ID)
	if err != nil {
		return opts, err
	}
	if known && before.Checkout == s.Repo.Root && reflect.DeepEqual(opts, before.Options) {
		return opts, nil
	}
	switch missing := public.Missing(opts, request.Options); {
	case !known && len(missing) > 0:
		return opts, fault.Usage(fmt.Sprintf("%s began with settings that never leave their machine; give them again: autosure resume %[1]s %s (an empty value, or =false, goes on without one)",
			run.ID, strings.Join(missing, " ... ")+" ..."))
	case known && before.Options.InPlace && before.Checkout != s.Repo.Root:
		return opts, fault.Usage(fmt.Sprintf("%s works in the checkout %s; resume it there", run.ID, before.Checkout))
	case run.Busy() && s.Home.RunSeat(run.ID).Occupied():
		return opts, fault.Usage(fmt.Sprintf("%s is running, so its options cannot change; stop it first", run.ID))
	case !sameJob(public.Options, opts.Public(redact.Text).Options, run.Rehearsed) || known && opts.InPlace != before.Options.InPlace:
		return opts, fault.Usage(fmt.Sprintf("a run keeps its base, its tasks and its checks; start another from its result: autosure run GOAL --from %s", run.ID.Branch()))
	}
	if _, err := loop.Vet(opts); err != nil {
		return opts, err
	}
	run.Checked, done.options = len(opts.Checks()) > 0, &opts
	return opts, nil
}

// sameJob reports whether two sets of options describe the same work. Once checks have judged
// anything, they are part of it.
func sameJob(a, b config.Options, judged bool) bool {
	same := a.Name == b.Name && a.From == b.From && a.Plan == b.Plan && slices.Equal(a.Each, b.Each) && a.Session == b.Session
	sameChecks := a.Verify == b.Verify && a.Until == b.Until && a.Metric == b.Metric && a.MetricName == b.MetricName && a.Minimize == b.Minimize
	return same && (sameChecks || !judged)
}
