package loop

import (
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/state"
)

const (
	turnLogLimit  = 8 << 20
	checkLogLimit = 1 << 20
)

func (r *runner) openLog(at place, name string, limit int64) *lazyLog {
	return &lazyLog{path: LogPrefix(r.host.Home, r.current(), at.round) + name + ".log", limit: limit}
}

// LogPrefix starts the names of a round's log files. Round zero is the rehearsal and the closing checks.
func LogPrefix(home state.Home, run state.Run, round int) string {
	return filepath.Join(home.Logs(run), strconv.Itoa(round/1000), fmt.Sprintf("round-%d-", round))
}

// lazyLog leaves no file for a command that prints nothing. A log that cannot be written costs no verdict.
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

func (l *lazyLog) close() {
	if l.log != nil && l.err == nil {
		_ = l.log.Close()
	}
}
