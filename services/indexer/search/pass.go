package search

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"math"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/feedforager/forager/pkg/loop"
	"github.com/feedforager/forager/pkg/store"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
)

const (
	// format must rise when tokens or prints change their meaning. Every index is then rebuilt.
	format = 2

	// A batch is small, since on SQLite a document may have to wait for one.
	batchRows  = 500
	batchBytes = 512 << 10
	// gather is the pause in which changes collect into a batch.
	gather = 200 * time.Millisecond
	// idleRest is how soon work is noticed that a replica left when it stopped.
	idleRest = 30 * time.Second
)

// Run keeps the index up to date until ctx ends.
func (x *Index) Run(ctx context.Context, log *slog.Logger) {
	loop.Run(ctx, log, "index for search", nil, func(ctx context.Context) (time.Duration, error) {
		woken := x.wake.Next()
		more, err := x.Pass(ctx)
		if err == nil && !more {
			loop.Sleep(ctx, idleRest, woken)
		}
		if !more || time.Now().UnixNano() < x.busyUntil.Load() {
			loop.Sleep(ctx, gather, nil)
		}
		return 0, err
	})
}

// Pass indexes one batch, and reports whether there may be more. It reads and
// analyses on a snapshot, and so holds no lock until it has only to write.
func (x *Index) Pass(ctx context.Context) (more bool, err error) {
	b, err := store.Get(ctx, x.db, x.prepare)
	if err != nil {
		return false, err
	}
	x.behind.Store(b.behind || b.state.Rebuilding)
	if b.idle() {
		x.started = true
		return false, nil
	}
	err = x.db.WriteAside(ctx, func(tx *store.Tx) error {
		if !proto.Equal(readState(tx), b.before) {
			// Another replica is at it.
			more = true
			x.GiveWay()
			return nil
		}
		b.write(tx, x.engine)
		tx.OnCommit(func() { x.started, more = true, b.behind || b.state.Rebuilding })
		return nil
	})
	return more, err
}

func readState(tx *store.Tx) *recordsv1.SearchState {
	return cmp.Or(store.Record[recordsv1.SearchState](tx, `SELECT record FROM search_state`), &recordsv1.SearchState{})
}

// job is a range of one feed's identities, whose documents are to be brought into line with the records.
type job struct{ position, feed, first, last int64 }

type batch struct {
	before, state *recordsv1.SearchState
	tokens        *tokenSet
	rows          map[key]*row
	// replaced has the numbers of the documents that go, or that come again in rows.
	replaced map[key]int64
	finished []int64
	// unfinished is what is left of the job that filled the batch.
	unfinished *job
	// rebuilt has the feeds to queue next.
	rebuilt     []int64
	work, bytes int
	// behind is set if the queue holds more.
	behind bool
}

func (b *batch) idle() bool { return b.work == 0 && proto.Equal(b.before, b.state) }

func (b *batch) full() bool { return b.work >= batchRows || b.bytes >= batchBytes }

func (x *Index) prepare(tx *store.Tx) *batch {
	b := &batch{before: readState(tx), tokens: &x.tokens, rows: map[key]*row{}, replaced: map[key]int64{}}
	b.state = proto.CloneOf(b.before)
	if !x.started && (b.state.Scope != string(x.scope) || b.state.Format != format) {
		b.state.Scope, b.state.Format, b.state.Rebuilding, b.state.RebuiltThrough = string(x.scope), format, true, 0
	}
	var jobs []job
	tx.Each(func(row store.Row) error {
		var j job
		err := row.Scan(&j.position, &j.feed, &j.first, &j.last)
		jobs = append(jobs, j)
		return err
	}, `SELECT position, feed, first, last FROM search_queue ORDER BY position LIMIT $1`, batchRows+1)
	var feed *recordsv1.IndexedFeed
	for _, j := range jobs {
		if b.behind = b.full(); b.behind {
			return b
		}
		if feed.GetNumber() != j.feed {
			feed = feedByNumber(tx, j.feed)
		}
		if reached := b.take(tx, feed, j); reached < j.last {
			j.first, b.unfinished, b.behind = reached+1, &j, true
			return b
		}
		b.finished = append(b.finished, j.position)
	}
	// A rebuild queues a few feeds at a time, so that news does not wait behind all of it.
	if b.state.Rebuilding {
		const feeds = 50
		b.rebuilt = store.Values[int64](tx, `SELECT number FROM feeds WHERE number > $1 ORDER BY number LIMIT $2`, b.state.RebuiltThrough, feeds)
		if b.state.Rebuilding = len(b.rebuilt) > 0; b.state.Rebuilding {
			b.state.RebuiltThrough = b.rebuilt[len(b.rebuilt)-1]
		}
	}
	return b
}

// take adds as much of a job as fits, and returns the identity that it reached. The feed is nil if it is gone.
func (b *batch) take(tx *store.Tx, feed *recordsv1.IndexedFeed, j job) (reached int64) {
	reached, room, before := j.last, batchRows-b.work, b.work
	indexed := map[key]int64{}
	tx.Each(func(row store.Row) error {
		var identity, number int64
		err := row.Scan(&identity, &number)
		if indexed[key{j.feed, identity}] = number; len(indexed) == room {
			reached = identity
		}
		return err
	}, `SELECT identity, number FROM search_documents WHERE feed = $1 AND identity BETWEEN $2 AND $3 ORDER BY identity LIMIT $4`,
		j.feed, j.first, j.last, room)
	if Scope(b.state.Scope).listed(feed) {
		entryDocuments(tx, feed, func(d *document) error {
			if b.add(d); b.full() {
				reached = d.identity
				return store.ErrStop
			}
			return nil
		}, `identity BETWEEN $2 AND $3 ORDER BY identity LIMIT $4`, j.first, reached, room)
		if d := ownDocument(feed); d != nil && j.first <= own && own <= reached {
			b.add(d)
		}
	}
	for k, number := range indexed {
		if k.identity <= reached {
			b.replaced[k] = number
		}
	}
	b.work = max(b.work, before+len(indexed), before+1)
	return reached
}

func (b *batch) add(d *document) {
	r := d.row(b.tokens)
	b.rows[r.key] = r
	b.work++
	b.bytes += max(len(r.tokens), len(r.body))
}

func (b *batch) write(tx *store.Tx, e engine) {
	rows := slices.SortedFunc(maps.Values(b.rows), func(a, b *row) int {
		return cmp.Or(cmp.Compare(a.dated, b.dated), cmp.Compare(a.feed, b.feed), cmp.Compare(a.identity, b.identity))
	})
	// A document keeps its number, and so its place among the pages of a search.
	for _, r := range rows {
		if r.number = b.replaced[r.key]; r.number == 0 {
			b.state.Documents++
			r.number = b.state.Documents
		}
	}
	slices.SortFunc(rows, func(a, b *row) int { return cmp.Compare(a.number, b.number) })
	b.state.Batches++
	tx.Exec(`DELETE FROM search_state`)
	tx.Exec(`INSERT INTO search_state (record) VALUES ($1)`, b.state)
	tx.Exec(`DELETE FROM search_queue WHERE position = ANY($1)`, b.finished)
	if j := b.unfinished; j != nil {
		// To the back, so that news does not wait for a large feed.
		tx.Exec(`DELETE FROM search_queue WHERE position = $1`, j.position)
		enqueue(tx, j.feed, j.first, j.last)
	}
	for _, feed := range b.rebuilt {
		enqueue(tx, feed, math.MinInt64, math.MaxInt64)
	}
	if numbers := slices.Sorted(maps.Values(b.replaced)); len(numbers) > 0 {
		tx.Exec(`DELETE FROM search_documents WHERE number = ANY($1)`, numbers)
		e.remove(tx, numbers)
	}
	for _, r := range rows {
		tx.Exec(`INSERT INTO search_documents (number, feed, identity, dated, title, body) VALUES ($1, $2, $3, $4, $5, $6)`,
			r.number, r.feed, r.identity, r.dated, []byte(r.title), []byte(r.body))
	}
	// Last, since FTS5 may write a segment whenever another statement comes between its own.
	e.put(tx, rows)
	if !b.behind && !b.state.Rebuilding {
		e.settle(tx)
	}
}
