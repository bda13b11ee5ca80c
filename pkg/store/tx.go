package store

import (
	"errors"
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"
)

// Tx is a transaction. Its first error sticks: later statements do nothing,
// queries find nothing, and Write or Read returns that error. Code inside a
// transaction therefore checks no errors, and leaves side effects to OnCommit.
type Tx struct {
	session   session
	err       error
	committed []func()
}

// Exec runs a statement. An argument may be a protobuf message, which is stored encoded.
func (tx *Tx) Exec(query string, args ...any) {
	if tx.encode(args) {
		tx.fail(query, tx.session.exec(query, args))
	}
}

// ErrStop skips the remaining rows when the function given to Each returns it.
var ErrStop = errors.New("stop reading rows")

// Each calls each for every row of a query. It must not use the transaction.
func (tx *Tx) Each(each func(Row) error, query string, args ...any) {
	if tx.encode(args) {
		tx.fail(query, tx.session.query(query, args, each))
	}
}

// OnCommit runs f once the transaction has been committed.
func (tx *Tx) OnCommit(f func()) { tx.committed = append(tx.committed, f) }

// Err returns the first error so far.
func (tx *Tx) Err() error { return tx.err }

func (tx *Tx) encode(args []any) bool {
	for i, arg := range args {
		if message, ok := arg.(proto.Message); ok && tx.err == nil {
			// Appending to an empty slice keeps an empty message from becoming NULL.
			args[i], tx.err = proto.MarshalOptions{}.MarshalAppend([]byte{}, message)
		}
	}
	return tx.err == nil
}

func (tx *Tx) fail(query string, err error) {
	if err != nil {
		tx.err = fmt.Errorf("%.60s: %w", strings.Join(strings.Fields(query), " "), err)
	}
}

// Values returns the single column of a query.
func Values[T any](tx *Tx, query string, args ...any) []T {
	var values []T
	tx.Each(func(row Row) error {
		var value T
		err := row.Scan(&value)
		values = append(values, value)
		return err
	}, query, args...)
	return values
}

// Value returns the single value of a query, or the zero value if there is no row.
func Value[T any](tx *Tx, query string, args ...any) (value T) {
	tx.Each(func(row Row) error { return row.Scan(&value) }, query, args...)
	return value
}

// Message is a pointer to a generated protobuf struct.
type Message[T any] interface {
	*T
	proto.Message
}

// Records decodes the single column of a query.
func Records[T any, M Message[T]](tx *Tx, query string, args ...any) []M {
	var records []M
	tx.Each(func(row Row) error {
		record := M(new(T))
		records = append(records, record)
		return row.Scan(Into(record))
	}, query, args...)
	return records
}

// Record decodes the single value of a query, or returns nil if there is no row.
func Record[T any, M Message[T]](tx *Tx, query string, args ...any) M {
	if records := Records[T, M](tx, query, args...); len(records) > 0 {
		return records[0]
	}
	return nil
}

// Decoder is a Scan destination that fills a protobuf message.
type Decoder struct {
	message proto.Message
}

// Into returns a Scan destination that fills message.
func Into(message proto.Message) Decoder { return Decoder{message} }

// Scan implements sql.Scanner.
func (d Decoder) Scan(column any) error {
	encoded, _ := column.([]byte) // SQLite gives nil for an empty blob.
	return proto.Unmarshal(encoded, d.message)
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`, "\x00", " ")

// EscapeLike makes text match only itself in LIKE ... ESCAPE '\'. A NUL, which PostgreSQL refuses, becomes a space.
func EscapeLike(text string) string { return likeEscaper.Replace(text) }

// Counter returns a named number, 0 at first.
func (tx *Tx) Counter(name string) int64 {
	return Value[int64](tx, `SELECT value FROM counters WHERE name = $1`, name)
}

// SetCounter stores a named number.
func (tx *Tx) SetCounter(name string, value int64) {
	tx.Exec(`INSERT INTO counters (name, value) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET value = excluded.value`, name, value)
}

// Take advances a counter by n and returns the first of the n numbers taken.
func (tx *Tx) Take(name string, n int) int64 {
	last := tx.Counter(name)
	tx.SetCounter(name, last+int64(n))
	return last + 1
}

// cursor is what both drivers return from a query.
type cursor interface {
	Row
	Next() bool
	Err() error
}

func readRows(rows cursor, each func(Row) error) error {
	for rows.Next() {
		if err := each(rows); errors.Is(err, ErrStop) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return rows.Err()
}
