package harness

import (
	"cmp"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/checkout"
	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/harness/loop"
	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/fspath"
	"github.com/autosure/autosure/state/redact"
)

// optionsFor lays a request's options over opts. Paths that the request gives are relative to its folder.
func (s *Server) optionsFor(opts config.Options, request Request) config.Options {
	opts = opts.With(request.Options)
	if request.Verb == inbox.Run && request.Rounds != 0 {
		opts.Rounds = config.Rounds(request.Rounds)
	}
	absolute := func(path string, typed bool) string {
		path = config.ExpandHome(path)
		if filepath.IsAbs(path) {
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
	opts.Hide = slices.Clone(opts.Hide)
	for i, path := range opts.Hide {
		opts.Hide[i] = absolute(path, request.Options.Has("hide"))
	}
	if opts.Plan != "" && !opts.WritesPlan() {
		opts.Plan = absolute(opts.Plan, request.Options.Has("plan"))
		if inside, err := filepath.Rel(s.Repo.Root, opts.Plan); err == nil && filepath.IsLocal(inside) {
			opts.Plan = inside
		}
		if opts.WritesPlan() {
			opts.Plan = "./" + opts.Plan // it is a file of that name
		}
	}
	if request.Options.Has("copy") {
		folder, _ := fspath.Rel(request.Dir, s.Repo.Root)
		opts.Copy = checkout.ResolveCopy(s.Repo.Root, folder, opts.Copy)
	}
	return opts
}

// OptionsOf gives a run's options as this machine knows them: its private settings, or else what the journal may say.
func OptionsOf(
	project *state.Project, view state.View, run state.Run, cfg config.Config,
) (local state.Local, known bool, err error) {
	local, known, err = project.Home.Local(run)
	if known || err != nil {
		return local, known, err
	}
	public, err := view.Options(run.ID)
	return state.Local{Options: public.Restore(cfg.Run)}, false, err
}

// goOn gives an existing run a command's events, after any options that the command changes.
func (s *Server) goOn(
	tx *state.Tx, cfg config.Config, record state.Run, request Request, events ...run.Event,
) (result, error) {
	// Found later, this would leave a record here that differs from the other clone's, and so make two runs of one.
	if !s.Repo.HasCommit(record.Head) {
		return result{}, fault.Usage("this clone lacks the commits of {1}; fetch them with: autosure sync", record.ID)
	}
	before, known, err := OptionsOf(s.Project, tx.View, record, cfg)
	if err != nil {
		return result{}, err
	}
	now := run.State{Run: record, Settings: run.SettingsOf(cfg, before.Options)}
	opts := s.optionsFor(before.Options, request)
	if request.Options.Has("copy") {
		if err := checkout.VetCopy(s.Repo.Root, opts.Copy); err != nil {
			return result{}, err
		}
	}
	if known && before.Checkout == s.Repo.Root && (request.Options.Empty() || reflect.DeepEqual(opts, before.Options)) {
		return s.apply(tx, now, events...)
	}
	public, err := tx.Options(record.ID)
	if err != nil {
		return result{}, err
	}
	if missing := public.Missing(opts, request.Options); !known && len(missing) > 0 {
		return result{}, fault.Usage("{1} began with private settings, which stay on the machine where it ran; "+
			"give them again: autosure resume {3} {2} ... (an empty value, or =false, goes on without one)",
			record.ID, strings.Join(missing, " ... "), record.ID)
	}
	if known && before.Options.InPlace && before.Checkout != s.Repo.Root {
		return result{}, fault.Usage("{1} works in the checkout {2}; resume it there", record.ID, before.Checkout)
	}
	if record.Busy() && s.Home.RunLock(record.ID).HeldByLiveProcess() {
		return result{}, fault.Usage("{1} is running, so its options cannot change; stop it first", record.ID)
	}
	changes := public.Changes(opts, redact.Text)
	shown, sameJob := compareOptions(changes, record.Rehearsed)
	if !sameJob || known && opts.InPlace != before.Options.InPlace {
		return result{}, fault.Usage("a run keeps its base, its tasks and its checks; start another from its result: "+
			"autosure run GOAL --from {1}", record.ID.Branch())
	}
	agents, err := loop.Vet(s.Repo.Root, opts)
	if err != nil {
		return result{}, err
	}
	if agents.Reviewer == nil && opts.Review != config.ReviewOff && slices.ContainsFunc(changes, replacesNamedAgent) {
		shown = append(shown, config.Change{Key: "reviewer"})
	}
	done, err := s.apply(tx, now, append([]run.Event{run.Reconfigure{Options: opts, Changes: shown}}, events...)...)
	done.options = &opts
	return done, err
}

// replacesNamedAgent reports whether a plain command takes the place of an agent, which had been the reviewer too.
func replacesNamedAgent(change config.Change) bool {
	return change.Key == "agent_cmd" && change.Was == ""
}

// compareOptions gives the changes that a person must be shown, and reports whether the options still
// describe the same work. Once checks have judged anything, the main ones are part of it.
func compareOptions(changes []config.Change, judged bool) (shown []config.Change, sameJob bool) {
	for _, change := range changes {
		switch change.Part {
		case config.PartJob:
			return nil, false
		case config.PartCheck:
			if judged {
				return nil, false
			}
		case config.PartTerms, config.PartLeeway:
			shown = append(shown, change)
		}
	}
	return shown, true
}
