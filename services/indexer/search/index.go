// Package search finds the indexer's entries, pages and podcasts by their words.
//
// Text is cut into words, and matches are checked and ranked, in Go, so SQLite
// and PostgreSQL give the same answers. A database only maps tokens to documents.
// The index trails the records, by a moment or by a backlog, but a result is
// always read from the records: what may no longer be found is not shown.
package search

import (
	"math"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/feedforager/forager/pkg/loop"
	"github.com/feedforager/forager/pkg/store"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// Scope is what is indexed.
type Scope string

// The scopes.
const (
	All      Scope = "all"
	Podcasts Scope = "podcasts"
	None     Scope = "none"
)

// Tables hold nothing that cannot be made again from the indexer's other tables.
var Tables = []string{"search_state", "search_queue", "search_documents", "search_tokens"}

// Index is safe for concurrent use, and replicas may share its tables.
type Index struct {
	db     *store.DB
	engine engine
	scope  Scope
	// searches leaves half of the database's connections to the work that events wait for.
	searches *semaphore.Weighted
	wake     loop.Signal
	// busyUntil is the time, in nanoseconds, until which the index gives way.
	busyUntil atomic.Int64
	behind    atomic.Bool
	// The rest belongs to Pass.
	started bool
	tokens  tokenSet
}

// New returns an index. Its scope replaces the stored one at the first Pass.
func New(db *store.DB, scope Scope) *Index {
	x := &Index{db: db, engine: fts5{}, scope: scope, searches: semaphore.NewWeighted(int64(max(db.Readers()/2, 1)))}
	if db.Postgres() {
		x.engine = gin{}
	}
	return x
}

// EntryChanged has an entry indexed again. A feed with no audience is left until it gets one.
func (x *Index) EntryChanged(tx *store.Tx, feed *recordsv1.IndexedFeed, identity int64) {
	if len(feed.GetApps()) > 0 {
		x.enqueue(tx, feed.Number, identity, identity)
	}
}

// EntryRemoved has an entry taken out of the index.
func (x *Index) EntryRemoved(tx *store.Tx, feed, identity int64) {
	x.enqueue(tx, feed, identity, identity)
}

// PageChanged has a page, or a podcast's show, indexed again.
func (x *Index) PageChanged(tx *store.Tx, feed *recordsv1.IndexedFeed) { x.EntryChanged(tx, feed, own) }

// FeedChanged has all of a feed's documents indexed again, or removed if it is gone.
func (x *Index) FeedChanged(tx *store.Tx, feed int64) {
	x.enqueue(tx, feed, math.MinInt64, math.MaxInt64)
}

// InfoChanged has as much indexed again as a change in a feed's own fields touches.
func (x *Index) InfoChanged(tx *store.Tx, feed *recordsv1.IndexedFeed, before, now *foragerv1.FeedInfo) {
	if len(feed.Apps) == 0 {
		return
	}
	if now.GetPodcast() != before.GetPodcast() || now.GetLanguage() != before.GetLanguage() ||
		now.GetShow().GetBlocked() != before.GetShow().GetBlocked() {
		x.FeedChanged(tx, feed.Number)
	} else if now.GetPodcast() {
		x.PageChanged(tx, feed)
	}
}

// SetAudience records the apps that may find a feed. The caller saves the feed if it reports a change.
func (x *Index) SetAudience(tx *store.Tx, feed *recordsv1.IndexedFeed, apps []string) (changed bool) {
	if apps = slices.Sorted(slices.Values(apps)); slices.Equal(feed.Apps, apps) {
		return false
	}
	feed.Apps = apps
	x.FeedChanged(tx, feed.Number)
	return true
}

func (x *Index) enqueue(tx *store.Tx, feed, first, last int64) {
	enqueue(tx, feed, first, last)
	tx.OnCommit(x.wake.Notify)
}

func enqueue(tx *store.Tx, feed, first, last int64) {
	tx.Exec(`INSERT INTO search_queue (feed, first, last) VALUES ($1, $2, $3)`, feed, first, last)
}

// Behind reports whether there is more to index than the batch in hand.
func (x *Index) Behind() bool { return x.behind.Load() }

// GiveWay slows the index for a second, so that a backlog of documents has the machine.
func (x *Index) GiveWay() { x.busyUntil.Store(time.Now().Add(time.Second).UnixNano()) }
