// Package store is a service's own database: a SQLite file or a PostgreSQL schema.
//
// On both, a service's write transactions run one at a time, across all its
// replicas. So policy can read, decide in Go and write without row locks, and
// a number taken from a counter is in commit order. Throughput comes from
// batching. Queries are written once, with $1 placeholders and "= ANY($1)" for lists.
package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
)

// Config says where a service keeps its records.
type Config struct {
	// Dir holds a SQLite file per service, unless URL is set.
	Dir string
	// URL names a PostgreSQL database.
	URL string
}

// Schema is a service's tables.
type Schema struct {
	Service string
	// Migrations holds numbered SQL files under migrations/.
	Migrations fs.FS
	// Derived names the tables that the service fills again if they are empty. Copy leaves them out.
	Derived []string
}

// DB is safe for concurrent use.
type DB struct {
	backend backend
}

type backend interface {
	begin(ctx context.Context, purpose purpose) (session, error)
	readersAtOnce() int
	close() error
}

type purpose int

const (
	toRead purpose = iota
	toWrite
	toWriteAside
)

// A session may hold an exec back until the next query or the commit.
type session interface {
	exec(query string, args []any) error
	query(query string, args []any, each func(Row) error) error
	commit() error
	rollback()
}

// Row is a row of a query's result.
type Row interface {
	Scan(into ...any) error
}

// Open opens the service's database and brings its tables up to date.
func Open(ctx context.Context, config Config, schema Schema) (*DB, error) {
	var opened backend
	var err error
	if config.URL == "" {
		opened, err = openSQLite(ctx, config.Dir, schema)
	} else {
		opened, err = openPostgres(ctx, config.URL, schema)
	}
	if err != nil {
		return nil, fmt.Errorf("open the %s database: %w", schema.Service, err)
	}
	return &DB{backend: opened}, nil
}

// Close releases the database.
func (db *DB) Close() error { return db.backend.close() }

// Write runs work in a transaction, and commits it unless work or a statement failed.
func (db *DB) Write(ctx context.Context, work func(*Tx) error) error {
	return db.transact(ctx, toWrite, work)
}

// WriteAside is Write for background work on rows that no Write changes. Such transactions take turns
// with each other. On PostgreSQL they hold up no Write; SQLite has one writer, so they should be short.
func (db *DB) WriteAside(ctx context.Context, work func(*Tx) error) error {
	return db.transact(ctx, toWriteAside, work)
}

// Readers returns how many reads can run at once.
func (db *DB) Readers() int { return db.backend.readersAtOnce() }

// Postgres reports which database this is, for what the two cannot do alike.
func (db *DB) Postgres() bool {
	_, is := db.backend.(*postgres)
	return is
}

// Read runs work on a snapshot.
func (db *DB) Read(ctx context.Context, work func(*Tx) error) error {
	return db.transact(ctx, toRead, work)
}

// Get runs a read that cannot fail by itself, and returns its result.
func Get[T any](ctx context.Context, db *DB, read func(*Tx) T) (result T, err error) {
	err = db.Read(ctx, func(tx *Tx) error {
		result = read(tx)
		return nil
	})
	return result, err
}

// Ping reports whether the database answers.
func (db *DB) Ping(ctx context.Context) error {
	_, err := Get(ctx, db, func(tx *Tx) int64 { return Value[int64](tx, `SELECT 1`) })
	return err
}

func (db *DB) transact(ctx context.Context, purpose purpose, work func(*Tx) error) error {
	opened, err := db.backend.begin(ctx, purpose)
	if err != nil {
		return fmt.Errorf("begin a transaction: %w", err)
	}
	defer opened.rollback()
	tx := &Tx{session: opened}
	err = work(tx)
	if tx.err != nil {
		// What work concluded from a failed statement's empty result means nothing.
		return tx.err
	}
	if err != nil {
		return err
	}
	if err := opened.commit(); err != nil {
		return fmt.Errorf("commit: %w", err)
	}
	for _, committed := range tx.committed {
		committed()
	}
	return nil
}

var errNewerSchema = errors.New("it was written by a newer release of Forager; upgrade this one")
