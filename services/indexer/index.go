package indexer

import (
	"cmp"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/feedforager/forager/pkg/identity"
	"github.com/feedforager/forager/pkg/ids"
	"github.com/feedforager/forager/pkg/store"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/services/indexer/search"
)

// maxArrivals is as many dates as the scheduler needs to learn from.
const maxArrivals = 500

// indexing is one document being applied to its feed.
type indexing struct {
	tx       *store.Tx
	search   *search.Index
	feed     *recordsv1.IndexedFeed
	document *pipelinev1.Document
	now      time.Time
	// stale is set if a newer document has been applied already.
	stale bool
}

// index stores a document and returns what is to be announced, if anything.
// It writes nothing unless it succeeds, and applying a document twice changes nothing.
func (s *Service) index(tx *store.Tx, document *pipelinev1.Document, now time.Time) (*pipelinev1.ContentChange, error) {
	ticket, fetched := document.Outcome.Ticket, document.Outcome.Fetched
	feed := feedAsOf(tx, ticket.FeedId, ticket.WatchedSince)
	// Only a poll can be the baseline, and only a poll knows what is wrong with the feed.
	pushed := document.Outcome.Result == pipelinev1.Outcome_pushed
	if feed == nil || pushed && feed.Fetched == nil {
		return nil, nil
	}
	if pushed {
		document.Warnings = feed.Warnings
	}
	x := indexing{tx: tx, search: s.search, feed: feed, document: document, now: now, stale: fetched.AsTime().Before(feed.Fetched.AsTime())}
	result, err := x.resolve()
	if err != nil {
		return nil, err
	}
	change := &pipelinev1.ContentChange{
		FeedId: feed.Id, WatchedSince: feed.WatchedSince, Revision: feed.Revision + 1, Traceparent: ticket.Traceparent,
	}
	change.Entries = x.storeEntries(result, change.Revision)
	if !x.stale {
		// A document that was cut off may lack the rest of the feed's own fields too.
		if feed.Fetched == nil || !document.Partial && document.Info != nil && !proto.Equal(feed.Info, document.Info) {
			// The baseline is told by its info, so there must be one.
			change.Info = cmp.Or(document.Info, &foragerv1.FeedInfo{})
			s.search.InfoChanged(tx, feed, feed.Info, change.Info)
			feed.Info = change.Info
		}
		feed.Fetched, feed.Warnings = fetched, document.Warnings
	}
	if x.stale && !pushed {
		// Its edits were not taken, so its validators must not keep the next poll from bringing them.
		document.Outcome.Validators = &pipelinev1.Validators{}
	}
	feed.Complete = feed.Complete || !document.Partial
	if change.Info != nil || len(change.Entries) > 0 {
		feed.Revision = change.Revision
	} else {
		change = nil
	}
	saveFeed(tx, feed)
	return change, nil
}

func (x indexing) resolve() (*identity.Result, error) {
	items := make([]identity.Item, len(x.document.Items))
	for i, item := range x.document.Items {
		items[i] = identity.Item{Fingerprint: item.Fingerprint, Entry: item.Entry}
	}
	seen := memory{tx: x.tx, feed: x.feed.Number, blank: x.feed.Entries == 0}
	result, err := identity.Resolve(x.feed.Window, seen, identity.Document{
		Items: items, Partial: x.document.Partial, Stale: x.stale, WatchedSince: x.feed.WatchedSince.AsTime(), Now: x.now,
	})
	if err != nil {
		return nil, err
	}
	seen.save(result)
	x.feed.Window = result.Window
	return result, nil
}

// storeEntries writes the entries that came in full, and returns those to announce, oldest first.
func (x indexing) storeEntries(result *identity.Result, revision int64) []*pipelinev1.EntryChange {
	var announced []*pipelinev1.EntryChange
	arrivals := x.document.Outcome.Arrivals
	// What only a stale document holds has left the feed already.
	var leftAt *int64
	if x.stale {
		leftAt = new(x.now.UnixNano())
	}
	for _, e := range x.inOrder(result) {
		if e.Verdict == identity.Created && e.stated == nil {
			arrivals.Undated++
		} else if e.Verdict == identity.Created {
			arrivals.Dates = append(arrivals.Dates, e.stated)
		}
		e.entry.Id = ids.Entry(x.feed.Id, uint64(e.ID))
		x.feed.Entries++
		kind, announce := x.announcement(e)
		// History counts as stored with the revision before, so that it is never replayed as news.
		storedIn := revision
		if !announce {
			storedIn--
		}
		x.tx.Exec(`INSERT INTO entries (feed, identity, dated, ordinal, revision, first_seen, left_at, record) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
			ON CONFLICT (feed, identity) DO UPDATE SET record = excluded.record, left_at = NULL, article = CASE WHEN $9 THEN NULL ELSE entries.article END`,
			x.feed.Number, int64(e.ID), e.dated.Unix(), x.feed.Entries, storedIn, e.entry.FirstSeen.AsTime().UnixNano(), leftAt, e.entry, e.Verdict == identity.Edited)
		x.search.EntryChanged(x.tx, x.feed, int64(e.ID))
		if announce {
			e.entry.InFeed = new(!x.stale)
			announced = append(announced, &pipelinev1.EntryChange{Kind: kind, Revision: e.Revision, Entry: e.entry, Identity: uint64(e.ID)})
		}
	}
	arrivals.Dates = slices.Delete(arrivals.Dates, 0, max(len(arrivals.Dates)-maxArrivals, 0))
	if len(result.Left) > 0 {
		x.tx.Exec(`UPDATE entries SET left_at = $3 WHERE feed = $1 AND identity = ANY($2)`, x.feed.Number, signed(result.Left), x.now.UnixNano())
	}
	if len(result.Returned) > 0 {
		x.tx.Exec(`UPDATE entries SET left_at = NULL WHERE feed = $1 AND identity = ANY($2)`, x.feed.Number, signed(result.Returned))
	}
	return announced
}

// announcement says whether an entry is news, and of what kind.
func (x indexing) announcement(e placed) (pipelinev1.EntryChange_Kind, bool) {
	switch {
	case x.feed.Fetched == nil:
		// The baseline.
	case !x.feed.Complete && e.pastKnown && e.Verdict != identity.Edited && !e.stated.AsTime().After(x.feed.WatchedSince.AsTime()):
		// The rest of a baseline that was cut off.
	case e.Verdict == identity.Created:
		return pipelinev1.EntryChange_created, true
	case e.Verdict == identity.Edited:
		return pipelinev1.EntryChange_updated, true
	case e.Verdict == identity.Backfilled:
		return pipelinev1.EntryChange_backfilled, true
	}
	return 0, false
}
