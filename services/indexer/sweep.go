package indexer

import (
	"context"
	"errors"
	"time"

	"github.com/feedforager/forager/pkg/store"
)

const (
	sweepInterval = 10 * time.Minute
	sweepBatch    = 2000
	// partRetention is how long the parts of a document wait for the rest.
	partRetention = time.Hour
)

// sweep removes a batch of what is past its time.
func (s *Service) sweep(ctx context.Context) (time.Duration, error) {
	more := false
	err := s.db.Write(ctx, func(tx *store.Tx) error {
		more = s.sweepAt(tx, time.Now())
		return nil
	})
	if more {
		return 0, err
	}
	return min(sweepInterval, s.config.Retention), errors.Join(err, s.changes.Trim(ctx))
}

// sweepAt reports whether there may be more to remove.
func (s *Service) sweepAt(tx *store.Tx, now time.Time) bool {
	tx.Exec(`DELETE FROM parts WHERE received < $1`, now.Add(-partRetention).UnixNano())
	for _, feed := range store.Values[int64](tx, `DELETE FROM feeds WHERE number IN (
		SELECT number FROM feeds WHERE expires < $1 LIMIT $2) RETURNING number`, now.UnixNano(), sweepBatch) {
		tx.Exec(`INSERT INTO dropped (feed) VALUES ($1)`, feed)
		s.search.FeedChanged(tx, feed)
	}
	room := sweepBatch - s.expireEntries(tx, now)
	for _, feed := range store.Values[int64](tx, `SELECT feed FROM dropped LIMIT $1`, sweepBatch) {
		if room = purge(tx, feed, room); room <= 0 {
			break
		}
	}
	return room <= 0
}

// expireEntries removes a batch of the entries whose retention is over, and returns how many.
func (s *Service) expireEntries(tx *store.Tx, now time.Time) int {
	type entry struct{ feed, identity int64 }
	var expired []entry
	tx.Each(func(row store.Row) error {
		var e entry
		err := row.Scan(&e.feed, &e.identity)
		expired = append(expired, e)
		return err
	}, `DELETE FROM entries WHERE number IN (SELECT number FROM entries WHERE left_at < $1 LIMIT $2) RETURNING feed, identity`,
		now.Add(-s.config.Retention).UnixNano(), sweepBatch)
	for _, e := range expired {
		s.search.EntryRemoved(tx, e.feed, e.identity)
	}
	return len(expired)
}

// purge removes up to room of a dropped feed's rows, and returns the room left.
func purge(tx *store.Tx, feed int64, room int) int {
	for _, table := range [...]struct{ name, key string }{{"entries", "identity"}, {"seen", "identity"}, {"seen_keys", "key"}} {
		room -= len(store.Values[int64](tx, `DELETE FROM `+table.name+` WHERE feed = $1 AND `+table.key+` IN (
			SELECT `+table.key+` FROM `+table.name+` WHERE feed = $1 LIMIT $2) RETURNING feed`, feed, room))
	}
	if room > 0 {
		tx.Exec(`DELETE FROM dropped WHERE feed = $1`, feed)
	}
	return room - 1
}
