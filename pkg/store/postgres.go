package store

import (
	"cmp"
	"context"
	"errors"
	"hash/fnv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	// maxQueued bounds the statements that wait to be sent in one round trip.
	maxQueued = 2000
	// frozenWriterLimit is how long a stalled replica can keep the others from writing.
	frozenWriterLimit = "15s"
	connectTimeout    = 10 * time.Second
	transactionLimit  = 2 * time.Minute
)

type postgres struct {
	pool *pgxpool.Pool
	// writeLock is the advisory lock that makes the service's writes take turns.
	writeLock int64
	// turn queues this process's writers, which would otherwise fill the pool while waiting.
	turn chan struct{}
}

func parsePostgresURL(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The parser's message may quote the password.
		return nil, errors.New("--database is not a PostgreSQL URL such as postgres://user:password@host/forager")
	}
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, connectTimeout)
	return config, nil
}

func openPostgres(ctx context.Context, url string, schema Schema) (*postgres, error) {
	config, err := parsePostgresURL(url)
	if err != nil {
		return nil, err
	}
	name := schemaName(schema)
	settings := config.ConnConfig.RuntimeParams
	settings["search_path"] = name
	settings["application_name"] = name
	settings["idle_in_transaction_session_timeout"] = frozenWriterLimit
	// With poor estimates, PostgreSQL would spend longer compiling a short query than running it.
	settings["jit"] = "off"
	hash := fnv.New64a()
	hash.Write([]byte(name))
	p := &postgres{writeLock: int64(hash.Sum64()), turn: make(chan struct{}, 1)}
	if err := p.migrate(ctx, config.ConnConfig, name, schema); err != nil {
		return nil, err
	}
	p.pool, err = pgxpool.NewWithConfig(ctx, config)
	return p, err
}

func schemaName(schema Schema) string { return "forager_" + schema.Service }

// migrate holds the write lock throughout, so replicas may race to it.
func (p *postgres) migrate(ctx context.Context, config *pgx.ConnConfig, name string, schema Schema) error {
	holder, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer holder.Close(ctx)
	if _, err := holder.Exec(ctx, `SELECT pg_advisory_lock($1)`, p.writeLock); err != nil {
		return err
	}
	if _, err := holder.Exec(ctx, `CREATE SCHEMA IF NOT EXISTS `+pgx.Identifier{name}.Sanitize()); err != nil {
		return err
	}
	db := stdlib.OpenDB(*config)
	defer db.Close()
	return migrate(ctx, db, postgresDialect, schema)
}

func (p *postgres) begin(ctx context.Context, purpose purpose) (session, error) {
	s := &postgresSession{}
	lock := p.writeLock
	switch purpose {
	case toWrite:
		select {
		case p.turn <- struct{}{}:
			s.turn = p.turn
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	case toWriteAside:
		lock = ^lock
	}
	if purpose != toRead {
		// Under read committed, each statement after the lock sees all that the last writer did.
		s.queued.Queue(`BEGIN ISOLATION LEVEL READ COMMITTED`)
		s.queued.Queue(`SELECT pg_advisory_xact_lock($1)`, lock)
	} else {
		s.queued.Queue(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`)
	}
	s.ctx, s.cancel = context.WithTimeout(ctx, transactionLimit)
	var err error
	if s.conn, err = p.pool.Acquire(s.ctx); err != nil {
		s.rollback()
		return nil, err
	}
	return s, nil
}

func (p *postgres) readersAtOnce() int { return int(p.pool.Stat().MaxConns()) }

func (p *postgres) close() error {
	p.pool.Close()
	return nil
}

// postgresSession sends the statements between two queries in one round trip.
type postgresSession struct {
	ctx    context.Context
	cancel context.CancelFunc
	conn   *pgxpool.Conn
	turn   chan struct{}
	queued pgx.Batch
}

func (s *postgresSession) exec(query string, args []any) error {
	s.queued.Queue(query, args...)
	if s.queued.Len() < maxQueued {
		return nil
	}
	return s.flush()
}

func (s *postgresSession) query(query string, args []any, each func(Row) error) error {
	s.queued.Queue(query, args...).Query(func(rows pgx.Rows) error { return readRows(rows, each) })
	return s.flush()
}

func (s *postgresSession) flush() error {
	batch := s.queued
	s.queued = pgx.Batch{}
	return s.conn.SendBatch(s.ctx, &batch).Close()
}

func (s *postgresSession) commit() error {
	s.queued.Queue(`COMMIT`)
	return s.flush()
}

func (s *postgresSession) rollback() {
	if s.conn != nil {
		if s.conn.Conn().PgConn().TxStatus() != 'I' {
			_, _ = s.conn.Exec(s.ctx, `ROLLBACK`) // If this fails, Release closes the connection, which also rolls back.
		}
		s.conn.Release()
	}
	s.cancel()
	if s.turn != nil {
		<-s.turn
	}
}

// IsStarting reports whether an error of Open is one that a server which is still starting gives.
func IsStarting(err error) bool {
	const cannotConnectNow = "57P03"
	refusal, answered := errors.AsType[*pgconn.PgError](err)
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	return connecting && (!answered || refusal.Code == cannotConnectNow)
}
