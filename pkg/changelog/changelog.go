// Package changelog carries one service's changes to others, in order and
// exactly once, although NATS may lose or repeat any message.
//
// The owner appends a batch in the transaction that made the changes. A reader
// asks for what follows its cursor, and saves the new cursor in the transaction
// that applies them. A message only says that there is something to ask for.
package changelog

import (
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"

	"github.com/feedforager/forager/pkg/bus"
	"github.com/feedforager/forager/pkg/store"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
)

const (
	// A read ends with the batch that reaches either limit, which keeps the reader's transaction short.
	readBytes   = 256 << 10
	readBatches = 500
	// pollInterval bounds the delay that a lost wake-up causes.
	pollInterval = 2 * time.Second

	headCounter    = "log.head"
	trimmedCounter = "log.trimmed"
)

// Log names a change log, whose batches are messages of type B.
type Log[B proto.Message] struct {
	read bus.LogMethod
	// A batch is kept until each of the readers has applied it.
	readers []string
}

// The three logs.
var (
	Watches  = Log[*pipelinev1.WatchChanges]{bus.ReadWatches, []string{"scheduler", "indexer"}}
	Statuses = Log[*pipelinev1.StatusChanges]{bus.ReadStatuses, []string{"subscription"}}
	Content  = Log[*pipelinev1.ContentChanges]{bus.ReadContent, []string{"subscription"}}
)

func (l Log[B]) wakeSubject() string { return bus.WakeSubject(string(l.read)) }

// Writer is the owner's side of a log.
type Writer[B proto.Message] struct {
	log Log[B]
	db  *store.DB
	bus *bus.Bus

	mu sync.Mutex
	// cursors are the readers' positions, as last heard by this replica.
	cursors map[string]int64
}

// Writer returns the owner's side of the log, kept in db.
func (l Log[B]) Writer(db *store.DB, b *bus.Bus) *Writer[B] {
	return &Writer[B]{log: l, db: db, bus: b, cursors: map[string]int64{}}
}

// Append adds a batch, and wakes the readers once tx has been committed.
func (w *Writer[B]) Append(tx *store.Tx, batch B) {
	tx.Exec(`INSERT INTO changes (position, batch) VALUES ($1, $2)`, tx.Take(headCounter, 1), batch)
	w.trim(tx)
	tx.OnCommit(func() { w.bus.Broadcast(w.log.wakeSubject(), nil) })
}

// Trim drops the batches that every reader has applied. Append does so too;
// this is for a log that has gone quiet, which may still hold credentials.
func (w *Writer[B]) Trim(ctx context.Context) error {
	return w.db.Write(ctx, func(tx *store.Tx) error {
		w.trim(tx)
		return nil
	})
}

func (w *Writer[B]) trim(tx *store.Tx) {
	applied := int64(math.MaxInt64)
	w.mu.Lock()
	for _, reader := range w.log.readers {
		applied = min(applied, w.cursors[reader])
	}
	w.mu.Unlock()
	if applied > tx.Counter(trimmedCounter) {
		tx.Exec(`DELETE FROM changes WHERE position <= $1`, applied)
		tx.SetCounter(trimmedCounter, applied)
	}
}

// Serve answers the readers until stop is called.
func (w *Writer[B]) Serve(ctx context.Context) (stop func()) {
	stop = w.log.read.Serve(ctx, w.bus, w.read)
	w.bus.Broadcast(w.log.wakeSubject(), nil)
	return stop
}

func (w *Writer[B]) read(ctx context.Context, request *pipelinev1.ReadLogRequest) (*pipelinev1.ReadLogResponse, error) {
	response := &pipelinev1.ReadLogResponse{Through: request.After}
	err := w.db.Read(ctx, func(tx *store.Tx) error {
		head := tx.Counter(headCounter)
		if request.After == head {
			return nil
		}
		if trimmed := tx.Counter(trimmedCounter); request.After > head || request.After < trimmed {
			return connect.NewError(connect.CodeOutOfRange, fmt.Errorf(
				"the %s service is at %d in a log that holds %d to %d; restore all the services' databases from one backup",
				request.Reader, request.After, trimmed, head))
		}
		size := 0
		tx.Each(func(row store.Row) error {
			var batch []byte
			if err := row.Scan(&response.Through, &batch); err != nil {
				return err
			}
			response.Batches = append(response.Batches, batch)
			if size += len(batch); size >= readBytes {
				return store.ErrStop
			}
			return nil
		}, `SELECT position, batch FROM changes WHERE position > $1 ORDER BY position LIMIT $2`, request.After, readBatches)
		return nil
	})
	if err == nil {
		w.mu.Lock()
		w.cursors[request.Reader] = max(w.cursors[request.Reader], request.After)
		w.mu.Unlock()
	}
	return response, err
}
