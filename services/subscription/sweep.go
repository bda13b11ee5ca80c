package subscription

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/feedforager/forager/pkg/bus"
	"github.com/feedforager/forager/pkg/store"
	"github.com/feedforager/forager/services/subscription/delivery"
)

const (
	sweepInterval = 10 * time.Minute
	sweepBatch    = 2000
	// endedRetention is how long an ended subscription keeps an older request from reviving it.
	endedRetention = 7 * 24 * time.Hour
	// expiredCounter, followed by an app or by nothing for all of them, is the last event swept.
	expiredCounter = "events.expired."
)

// sweep removes a batch of what is past its time.
func (s *Service) sweep(ctx context.Context) (time.Duration, error) {
	more := false
	err := s.change(ctx, func(l *ledger) error {
		more = l.sweep()
		return nil
	})
	if more {
		return 0, err
	}
	return min(sweepInterval, s.config.TagExpiry/2), errors.Join(err, s.watches.Trim(ctx))
}

// sweep reports whether there may be more to remove.
func (l *ledger) sweep() bool {
	before := l.now.Add(-endedRetention).UnixNano()
	ended := store.Values[int64](l.tx, `DELETE FROM subscriptions WHERE number IN (
		SELECT number FROM subscriptions WHERE ended < $1 LIMIT $2) RETURNING number`, before, sweepBatch)
	idle := store.Values[string](l.tx, `SELECT id FROM feeds WHERE idle_since < $1 LIMIT $2`, before, sweepBatch)
	l.load(idle...)
	for _, id := range idle {
		if l.current(id) != nil {
			// An old address is remembered for as long as the feed that it leads to is watched.
			l.touch(l.feed(id))
		} else {
			l.tx.Exec(`DELETE FROM feeds WHERE id = $1`, id)
		}
	}
	more := delivery.Sweep(l.tx, l.now, sweepBatch)
	return max(len(ended), len(idle), l.expireEvents(), l.retireUnviewed(sweepBatch)) == sweepBatch || more
}

// expireEvents removes the oldest events that are past their time and were published, and counts them.
func (l *ledger) expireEvents() (count int) {
	before, last := l.now.Add(-bus.EventRetention).UnixNano(), map[string]int64{}
	l.tx.Each(func(row store.Row) error {
		var app string
		var position, stored int64
		if err := row.Scan(&position, &app, &stored); err != nil || stored >= before {
			return cmp.Or(err, store.ErrStop)
		}
		last[app], last[""], count = position, position, count+1
		return nil
	}, `SELECT position, app, stored FROM events WHERE position <= $1 ORDER BY position LIMIT $2`, l.tx.Counter(publishedCounter), sweepBatch)
	for app, position := range last {
		l.tx.SetCounter(expiredCounter+app, position)
	}
	l.tx.Exec(`DELETE FROM events WHERE position <= $1`, last[""])
	return count
}
