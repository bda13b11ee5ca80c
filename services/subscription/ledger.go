package subscription

import (
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/feedforager/forager/pkg/store"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// maxAliasHops bounds a chain of feeds that have moved.
const maxAliasHops = 5

// feed is a row of the feeds table, and what a transaction has done to it.
type feed struct {
	*recordsv1.WatchedFeed
	stored, changed bool
	// loaded is its standing as the transaction found it.
	loaded standing
	// watch is the news for the scheduler and the indexer, if there is any.
	watch *pipelinev1.Watch
}

func (f *feed) watched() bool { return f != nil && len(f.Followers) > 0 }

func (f *feed) follower(app string) *recordsv1.Follower {
	if f != nil {
		if i := slices.IndexFunc(f.Followers, func(each *recordsv1.Follower) bool { return each.App == app }); i >= 0 {
			return f.Followers[i]
		}
	}
	return nil
}

func (f *feed) subscribers() (total uint32) {
	for _, follower := range f.Followers {
		total += follower.Subscribers
	}
	return total
}

// hasBaseline reports whether the indexer has stored a document since watching began.
func (f *feed) hasBaseline() bool { return f.Revision > 0 }

func (f *feed) isSpell(watchedSince *timestamppb.Timestamp) bool {
	return f != nil && f.WatchedSince.AsTime().Equal(watchedSince.AsTime())
}

func (f *feed) ref() *foragerv1.FeedRef {
	return &foragerv1.FeedRef{Id: f.Id, Url: f.Url, Title: f.Info.GetTitle(), State: f.State, Crawler: f.Crawler}
}

// ledger holds what one transaction changes, and writes each feed once.
type ledger struct {
	*Service
	tx  *store.Tx
	now time.Time
	// feeds has a nil value for an id that is known to have no row.
	feeds     map[string]*feed
	changed   []*feed
	refreshes []*pipelinev1.Refresh
	articles  []*pipelinev1.Watch
	events    []*foragerv1.Event
	// emitted holds the ids of the events that a transaction could otherwise repeat.
	emitted  map[string]bool
	accounts map[string]*account
}

func (s *Service) newLedger(tx *store.Tx) *ledger {
	return &ledger{Service: s, tx: tx, now: time.Now(), feeds: map[string]*feed{}, emitted: map[string]bool{}, accounts: map[string]*account{}}
}

// change runs work on a ledger and commits it.
func (s *Service) change(ctx context.Context, work func(*ledger) error) error {
	return s.db.Write(ctx, func(tx *store.Tx) error {
		l := s.newLedger(tx)
		err := work(l)
		if err == nil {
			l.write()
		}
		return err
	})
}

// view runs work on a ledger that is only read.
func (s *Service) view(ctx context.Context, work func(*ledger) error) error {
	return s.db.Read(ctx, func(tx *store.Tx) error { return work(s.newLedger(tx)) })
}

// spellAfter returns the time that tells a new spell of being watched from the last, even if clocks differ.
func (l *ledger) spellAfter(last *timestamppb.Timestamp) time.Time {
	if l.now.After(last.AsTime()) {
		return l.now
	}
	return last.AsTime().Add(1)
}

// load reads feeds in one query, ahead of their use.
func (l *ledger) load(ids ...string) {
	var missing []string
	for _, id := range ids {
		if _, known := l.feeds[id]; !known {
			l.feeds[id], missing = nil, append(missing, id)
		}
	}
	if len(missing) > 0 {
		for _, record := range store.Records[recordsv1.WatchedFeed](l.tx, `SELECT record FROM feeds WHERE id = ANY($1)`, missing) {
			f := &feed{WatchedFeed: record, stored: true}
			f.loaded, l.feeds[record.Id] = f.standing(), f
		}
	}
}

// feed returns nil if there is none.
func (l *ledger) feed(id string) *feed {
	l.load(id)
	return l.feeds[id]
}

// current returns the watched feed that an id leads to, through any moves, or nil.
func (l *ledger) current(id string) *feed {
	f := l.feed(id)
	for hops := 0; f != nil && f.Move != nil && hops < maxAliasHops; hops++ {
		f = l.feed(f.Move.FeedId)
	}
	if !f.watched() {
		return nil
	}
	return f
}

func (l *ledger) touch(f *feed) {
	if !f.changed {
		f.changed, l.changed = true, append(l.changed, f)
	}
}

// rewatch marks a feed whose subscribers changed, and returns the news that will be logged.
func (l *ledger) rewatch(f *feed) *pipelinev1.Watch {
	l.touch(f)
	if f.watch == nil {
		f.watch = &pipelinev1.Watch{Bulk: true}
	}
	return f.watch
}

func (l *ledger) subscriptions(where string, args ...any) []*recordsv1.Subscription {
	return store.Records[recordsv1.Subscription](l.tx, `SELECT record FROM subscriptions WHERE `+where, args...)
}
