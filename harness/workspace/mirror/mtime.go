package mirror

import (
	"maps"
	"time"

	"golang.org/x/sys/unix"
)

// Build tools tell that a file has changed by its time. Make wants it later than what was built from it. Python's
// bytecode cache, and others, keep whole seconds and a size. So each version of a path gets a later second than the
// one before, even if that is a little ahead of the clock.

// farAhead is more than quick changes ever add up to. A later time was set on purpose, and is not carried on.
const farAhead = 24 * time.Hour

// retire remembers the time of a file that is about to be replaced or deleted, unless the clock has left it behind.
func (m *Mirror) retire(path string) {
	stamp, _ := statAt(m.fd, path)
	second := wholeSecond(stamp.Modified)
	if kindOf(stamp) == unix.S_IFREG && second >= wholeSecond(m.scanned) && second < m.scanned+int64(farAhead) {
		m.retired[path] = max(m.retired[path], second)
	}
}

// advance gives each file that was just written a later second than its last version had.
func (m *Mirror) advance(written []string) error {
	maps.DeleteFunc(m.retired, func(_ string, second int64) bool { return second < wholeSecond(m.scanned) })
	for _, path := range written {
		last, recent := m.retired[path]
		if !recent {
			continue
		}
		stamp, _ := statAt(m.fd, path)
		if kindOf(stamp) != unix.S_IFREG || wholeSecond(stamp.Modified) > last {
			continue
		}
		if err := m.root.Chtimes(path, time.Time{}, time.Unix(0, last).Add(time.Second)); err != nil {
			return err
		}
	}
	return nil
}

func wholeSecond(nanoseconds int64) int64 { return nanoseconds - nanoseconds%int64(time.Second) }
