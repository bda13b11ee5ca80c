package indexer

import (
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/feedforager/forager/pkg/store"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
)

const (
	// unwatchedRetention lets an app read the entries behind its last events.
	unwatchedRetention = 7 * 24 * time.Hour
	// movedRetention outlasts the time for which moved apps filter by a feed's seen ids.
	movedRetention = 45 * 24 * time.Hour
)

func findFeed(tx *store.Tx, id string) *recordsv1.IndexedFeed {
	return store.Record[recordsv1.IndexedFeed](tx, `SELECT record FROM feeds WHERE id = $1`, id)
}

// feedAsOf returns a feed's record, made or renewed for a spell of being
// watched, or nil if a later spell has begun.
func feedAsOf(tx *store.Tx, id string, watchedSince *timestamppb.Timestamp) *recordsv1.IndexedFeed {
	feed := findFeed(tx, id)
	if feed == nil {
		// A number is never used twice, since a dropped feed's rows may still be there.
		feed = &recordsv1.IndexedFeed{Id: id, Number: tx.Take("feeds", 1)}
	}
	switch watchedSince.AsTime().Compare(feed.WatchedSince.AsTime()) {
	case -1:
		return nil
	case 1:
		feed.WatchedSince, feed.Fetched, feed.Complete, feed.Expires = watchedSince, nil, false, nil
	}
	return feed
}

func saveFeed(tx *store.Tx, feed *recordsv1.IndexedFeed) {
	var expires *int64
	if feed.Expires != nil {
		expires = new(feed.Expires.AsTime().UnixNano())
	}
	tx.Exec(`INSERT INTO feeds (number, id, expires, record) VALUES ($1, $2, $3, $4)
		ON CONFLICT (number) DO UPDATE SET expires = excluded.expires, record = excluded.record`, feed.Number, feed.Id, expires, feed)
}

// applyWatches follows the subscription service's log for who may find each feed,
// and for those that are no longer watched. That a feed is watched is learned from its documents.
func (s *Service) applyWatches(tx *store.Tx, batches []*pipelinev1.WatchChanges) error {
	for _, batch := range batches {
		for _, watch := range batch.Watches {
			if watch.Subscribers > 0 {
				continue
			}
			keep := unwatchedRetention
			if watch.Moved {
				keep = movedRetention
			}
			// The row is made if need be, or a document still on its way would make one that never expires.
			if feed := feedAsOf(tx, watch.FeedId, watch.WatchedSince); feed != nil {
				feed.Expires = timestamppb.New(time.Now().Add(keep))
				saveFeed(tx, feed)
			}
		}
		for _, audience := range batch.Audiences {
			if feed := findFeed(tx, audience.FeedId); feed != nil && s.search.SetAudience(tx, feed, audience.Apps) {
				saveFeed(tx, feed)
			}
		}
	}
	return nil
}
