package transcript

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/ncruces/go-sqlite3"

	"github.com/autosure/autosure/state/fact"
)

// Only eventTable and two columns of keyTable may be read: the same file holds OpenClaw's credentials.
const (
	eventTable = "transcript_events"
	keyTable   = "session_nodes"
)

// query runs one statement on a read-only connection that can reach nothing else.
func query(ctx context.Context, path, sql string, use func(*sqlite3.Stmt) error) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	address := url.URL{Scheme: "file", Path: path, RawQuery: "mode=ro"}
	if _, err := os.Stat(path + "-wal"); err != nil {
		// Nobody has it open. Even a reader would otherwise leave its log and index files beside it.
		address.RawQuery += "&immutable=1"
	}
	conn, err := sqlite3.OpenFlags(address.String(), sqlite3.OPEN_READONLY|sqlite3.OPEN_URI)
	if err != nil {
		return fact.Error("cannot open {1}: {2}", path, err)
	}
	defer conn.Close()
	conn.SetInterrupt(ctx)
	if err := conn.BusyTimeout(2 * time.Second); err != nil {
		return err
	}
	if err := conn.SetAuthorizer(onlyEvents); err != nil {
		return err
	}
	stmt, _, err := conn.Prepare(sql)
	if err != nil {
		return fact.Error("{1} is not an OpenClaw transcript store that autosure can read: {2}", path, err)
	}
	defer stmt.Close()
	if err := use(stmt); err != nil {
		return err
	}
	return stmt.Err()
}

func onlyEvents(action sqlite3.AuthorizerActionCode, table, column, _, _ string) sqlite3.AuthorizerReturnCode {
	readable := table == eventTable || table == keyTable && (column == "session_key" || column == "current_session_id")
	if action == sqlite3.AUTH_SELECT || action == sqlite3.AUTH_FUNCTION || action == sqlite3.AUTH_READ && readable {
		return sqlite3.AUTH_OK
	}
	return sqlite3.AUTH_DENY
}

// sessions lists the conversations in a database.
func sessions(ctx context.Context, path string, modified time.Time) ([]Listed, error) {
	var found []Listed
	err := query(
		ctx,
		path,
		"SELECT session_id, max(seq) FROM "+eventTable+" GROUP BY session_id",
		func(stmt *sqlite3.Stmt) error {
			for stmt.Step() {
				source := Source{Format: OpenClaw, Path: path, Session: stmt.ColumnText(0)}
				found = append(found, Listed{Source: source, End: stmt.ColumnInt64(1) + 1, Modified: modified})
			}
			return nil
		},
	)
	return found, err
}

// sessionOfKey gives the id of the conversation that a key such as agent:main:main stands for now, or "".
func sessionOfKey(ctx context.Context, path, key string) (id string, err error) {
	err = query(
		ctx,
		path,
		"SELECT current_session_id FROM "+keyTable+" WHERE session_key IN (?1, lower(?1))",
		func(stmt *sqlite3.Stmt) error {
			err := stmt.BindText(1, key)
			if err == nil && stmt.Step() {
				id = stmt.ColumnText(0)
			}
			return err
		},
	)
	return id, err
}

func (r *reader) readDatabase(ctx context.Context, s Source) error {
	unpacker, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(MaxLine))
	if err != nil {
		return err
	}
	defer unpacker.Close()
	r.parse, r.Next.Conversation = new(openClawParser).parse, s.Session
	// Columns are found by name because older stores have no event_zstd.
	return query(
		ctx,
		s.Path,
		"SELECT * FROM "+eventTable+" WHERE session_id = ? AND seq >= ? ORDER BY seq",
		func(stmt *sqlite3.Stmt) error {
			if err := stmt.BindText(1, s.Session); err != nil {
				return err
			}
			if err := stmt.BindInt64(2, r.Next.Offset); err != nil {
				return err
			}
			for stmt.Step() {
				seq, event := readRow(stmt, unpacker)
				if len(event) == 0 {
					r.Skipped++
				}
				if err := r.take(event, seq+1); err != nil {
					return err
				}
			}
			return nil
		},
	)
}

// readRow gives no event for a row that is damaged or too long.
func readRow(stmt *sqlite3.Stmt, unpacker *zstd.Decoder) (seq int64, event []byte) {
	for col := range stmt.ColumnCount() {
		if stmt.ColumnType(col) == sqlite3.NULL {
			continue
		}
		switch stmt.ColumnName(col) {
		case "seq":
			seq = stmt.ColumnInt64(col)
		case "event_json":
			event = stmt.ColumnBlob(col, nil)
		case "event_zstd":
			if unpacked, err := unpacker.DecodeAll(stmt.ColumnRawBlob(col), nil); err == nil {
				event = unpacked
			}
		}
	}
	if len(event) > MaxLine {
		return seq, nil
	}
	return seq, event
}
