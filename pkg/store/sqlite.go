package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // The driver.
)

const sqliteReaders = 4

// Services act on each other's commits, so a commit must outlast a power cut:
// with less than FULL, validators could survive the entries that they cover.
var sqliteOptions = url.Values{"_pragma": {
	"busy_timeout(10000)", "journal_mode(WAL)", "synchronous(FULL)", "wal_autocheckpoint(8000)", "journal_size_limit(67108864)",
}}

var listParameter = regexp.MustCompile(`= ANY\((\$\d+)\)`)

type sqlite struct {
	db   *sql.DB
	lock *flock.Flock
	// The idle connections.
	writer, readers chan *sqliteConn
	all             []*sqliteConn
}

func sqliteFile(dir string, schema Schema) string { return filepath.Join(dir, schema.Service+".db") }

func openSQLite(ctx context.Context, dir string, schema Schema) (_ *sqlite, err error) {
	// The files hold feeds' credentials.
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	file, err := filepath.Abs(sqliteFile(dir, schema))
	if err != nil {
		return nil, err
	}
	s := &sqlite{lock: flock.New(file + ".lock"), writer: make(chan *sqliteConn, 1), readers: make(chan *sqliteConn, sqliteReaders)}
	if locked, err := s.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("%s is in use by another process: stop that one, give this one another --data, or run replicas with --database", file)
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.close())
		}
	}()
	created, err := os.OpenFile(file, os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	created.Close()
	source := url.URL{Scheme: "file", Path: file, RawQuery: sqliteOptions.Encode()}
	if s.db, err = sql.Open("sqlite", source.String()); err != nil {
		return nil, err
	}
	if err := migrate(ctx, s.db, sqliteDialect, schema); err != nil {
		return nil, err
	}
	if err := s.connect(ctx, s.writer, `PRAGMA cache_size = -16384`); err != nil {
		return nil, err
	}
	return s, s.connect(ctx, s.readers, `PRAGMA query_only = true`)
}

func (s *sqlite) connect(ctx context.Context, pool chan *sqliteConn, pragma string) error {
	for range cap(pool) {
		conn, err := s.db.Conn(ctx)
		if err != nil {
			return err
		}
		opened := &sqliteConn{conn: conn, pool: pool, statements: map[string]*sql.Stmt{}}
		s.all = append(s.all, opened)
		if err := opened.exec(pragma, nil); err != nil {
			return err
		}
		pool <- opened
	}
	return nil
}

func (s *sqlite) begin(ctx context.Context, purpose purpose) (session, error) {
	pool, begin := s.readers, `BEGIN`
	if purpose != toRead {
		pool, begin = s.writer, `BEGIN IMMEDIATE`
	}
	select {
	case conn := <-pool:
		conn.open = true
		if err := conn.exec(begin, nil); err != nil {
			conn.rollback()
			return nil, err
		}
		return conn, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *sqlite) readersAtOnce() int { return cap(s.readers) }

func (s *sqlite) close() error {
	var errs []error
	for _, conn := range s.all {
		for _, statement := range conn.statements {
			errs = append(errs, statement.Close())
		}
		errs = append(errs, conn.conn.Close())
	}
	if s.db != nil {
		errs = append(errs, s.db.Close())
	}
	return errors.Join(append(errs, s.lock.Unlock())...)
}

// sqliteConn keeps its statements prepared. They run without a context,
// since the driver would start a goroutine to watch one for each statement.
type sqliteConn struct {
	conn       *sql.Conn
	pool       chan *sqliteConn
	statements map[string]*sql.Stmt
	open       bool
}

// prepare also turns lists into JSON, which is how SQLite takes them as one parameter.
func (c *sqliteConn) prepare(query string, args []any) (*sql.Stmt, error) {
	for i, arg := range args {
		switch arg.(type) {
		case []string, []int64:
			list, err := json.Marshal(arg)
			if err != nil {
				return nil, err
			}
			args[i] = string(list)
		}
	}
	if statement := c.statements[query]; statement != nil {
		return statement, nil
	}
	statement, err := c.conn.PrepareContext(context.Background(), listParameter.ReplaceAllString(query, `IN (SELECT value FROM json_each($1))`))
	if err == nil {
		c.statements[query] = statement
	}
	return statement, err
}

func (c *sqliteConn) exec(query string, args []any) error {
	statement, err := c.prepare(query, args)
	if err == nil {
		_, err = statement.Exec(args...)
	}
	return err
}

func (c *sqliteConn) query(query string, args []any, each func(Row) error) error {
	statement, err := c.prepare(query, args)
	if err != nil {
		return err
	}
	rows, err := statement.Query(args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	return readRows(rows, each)
}

func (c *sqliteConn) commit() error {
	err := c.exec(`COMMIT`, nil)
	c.open = err != nil
	return err
}

func (c *sqliteConn) rollback() {
	if c.open {
		_ = c.exec(`ROLLBACK`, nil) // Fails only if SQLite has rolled back by itself, as on a full disk.
	}
	c.pool <- c
}
