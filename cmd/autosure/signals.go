package main

import (
	"os"
	"os/signal"
	"syscall"
)

// stopSignals end the work in order. Listening for a hang-up that is ignored would undo nohup.
func stopSignals() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		return []os.Signal{os.Interrupt, syscall.SIGTERM}
	}
	return []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
}

// outliveReader keeps a host alive when whoever reads its output has gone, as tee has after Ctrl-C.
// The signal is caught rather than ignored, since agents and checks would inherit the latter.
func outliveReader() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
