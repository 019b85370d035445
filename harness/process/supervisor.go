package process

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	"github.com/autosure/autosure/state/fact"
)

// Options configure a Supervisor.
type Options struct {
	Fence *Fence // nil is none
}

// Supervisor runs commands, one at a time, and leaves none of their processes behind.
type Supervisor struct {
	open     func() (*link, error) // starts a keeper, the first or a replacement
	fence    *Fence                // repeated on the node of a launched job
	defaults func(*Spec)           // fills in what a caller left out

	turn    chan struct{}   // held by the Run in progress; it guards link
	link    *link           // nil after a keeper was lost
	closed  context.Context // ends the Run in progress
	shut    context.CancelFunc
	freezer freezer
}

// Start returns a Supervisor. If the fence cannot prove itself, the error is a fault.Usage.
func Start(options Options) (*Supervisor, error) {
	s := &Supervisor{fence: options.Fence.absolute()}
	s.defaults = func(spec *Spec) {
		if spec.Env == nil {
			spec.Env = Environ()
		}
	}
	s.open = func() (*link, error) {
		if s.fence != nil {
			return s.fence.connect()
		}
		l, err := connect(nil)
		if err != nil {
			return nil, fact.Error("autosure could not start its helper process: {1}", err)
		}
		return l, nil
	}
	return s.start()
}

func (s *Supervisor) start() (*Supervisor, error) {
	var err error
	s.link, err = s.open()
	if err != nil {
		return nil, err
	}
	s.turn = make(chan struct{}, 1)
	s.closed, s.shut = context.WithCancel(context.Background())
	return s, nil
}

// Close cancels the Run in progress, if any, and ends the helper processes.
func (s *Supervisor) Close() error {
	s.shut()
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	s.dropLink()
	return nil
}

// Run runs one command to its end, after any other Run of this Supervisor. A
// failing, late or canceled command is a Result; an error means that it could not be run.
func (s *Supervisor) Run(ctx context.Context, spec Spec) (Result, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return neverStarted(), nil
	}
	if s.closed.Err() != nil {
		return Result{}, ErrClosed
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.closed, cancel)()

	spec, err := s.complete(spec)
	if err != nil {
		return Result{}, err
	}
	if spec.Launcher != "" {
		return s.launch(ctx, spec)
	}
	return s.execute(ctx, spec, nil)
}

// complete checks spec and fills in its defaults.
func (s *Supervisor) complete(spec Spec) (Spec, error) {
	if len(spec.Argv) == 0 {
		return spec, fact.Error("there is no command to run")
	}
	s.defaults(&spec)
	var err error
	spec.Dir, err = filepath.Abs(spec.Dir)
	if err == nil {
		_, err = os.Stat(spec.Dir + "/.")
	}
	if err != nil {
		return spec, fact.Error("no folder to run {1} in: {2}", spec.Argv[0], err)
	}
	spec.Env = lastOfEach(spec.Env)
	if spec.Pulse == nil {
		spec.Pulse = new(Pulse)
	}
	return spec, nil
}

// Pause freezes whatever the Supervisor is running, and its clocks, until resume
// is called. A Run that starts meanwhile waits. Pauses nest, and any goroutine
// may make them. A launched job is not frozen: it does not load this machine.
func (s *Supervisor) Pause() (resume func()) {
	s.freezer.pause()
	return sync.OnceFunc(s.freezer.resume)
}

func (s *Supervisor) ensureLink() error {
	if s.link != nil && s.link.usable() {
		return nil
	}
	s.dropLink()
	var err error
	s.link, err = s.open()
	return err
}

func (s *Supervisor) dropLink() {
	if s.link != nil {
		s.link.close()
		s.link = nil
	}
}

func neverStarted() Result { return Result{ExitCode: killedCode, End: Canceled} }
