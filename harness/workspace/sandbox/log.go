package sandbox

import (
	"fmt"
	"io"
	"path/filepath"
	"strconv"

	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/state"
)

const (
	// TurnLogLimit is how much of an agent's output in one turn is logged.
	TurnLogLimit  = 8 << 20
	checkLogLimit = 1 << 20
)

// LogPrefix starts the names of a round's log files. Round zero is the rehearsal and the closing checks.
func LogPrefix(home state.Home, run state.Run, round int) string {
	return filepath.Join(home.Logs(run), strconv.Itoa(round/1000), fmt.Sprintf("round-%d-", round))
}

// Log gives a round's log of that name. It leaves no file for a command that prints nothing, and one that
// cannot be written costs no verdict.
func (p *Provider) Log(round int, name string, limit int64) io.WriteCloser {
	return &lazyLog{path: LogPrefix(p.Project.Home, p.Run, round) + name + ".log", limit: limit}
}

type lazyLog struct {
	path  string
	limit int64
	log   *process.Log
	err   error
}

func (l *lazyLog) Write(p []byte) (int, error) {
	if l.log == nil && l.err == nil {
		l.log, l.err = process.OpenLog(l.path, l.limit)
	}
	if l.err == nil {
		_, _ = l.log.Write(p)
	}
	return len(p), nil
}

func (l *lazyLog) Close() error {
	if l.log == nil || l.err != nil {
		return nil
	}
	return l.log.Close()
}
