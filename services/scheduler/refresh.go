package scheduler

import (
	"slices"
	"time"

	"github.com/feedforager/forager/pkg/store"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
)

// A refresh of all targets goes through them by number, a batch to a transaction. These hold its progress.
const refreshAskedCounter, refreshNextCounter, refreshLastCounter = "refresh.asked", "refresh.next", "refresh.last"

// applyRefresh also tries a feed that is gone, since someone asked for it by name.
func applyRefresh(l *ledger, refresh *pipelinev1.Refresh, now time.Time) {
	l.load(slices.Clone(refresh.FeedIds))
	for _, id := range refresh.FeedIds {
		switch t := l.targets[id]; {
		case t == nil || t.lane == unwatched || t.Moved:
		case refresh.Ping:
			if t.ping(now) {
				l.change(t)
			}
		default:
			t.lane, t.due, t.Traceparent = urgent, now, refresh.Traceparent
			t.refresh = later(t.refresh.Add(1), refresh.Asked.AsTime())
			l.change(t)
		}
	}
}

// refreshAll begins to make every target due, without making any urgent.
func (s *Service) refreshAll(tx *store.Tx, asked, now time.Time) {
	tx.SetCounter(refreshAskedCounter, asked.UnixNano())
	tx.SetCounter(refreshNextCounter, 1)
	tx.SetCounter(refreshLastCounter, store.Value[int64](tx, `SELECT coalesce(max(number), 0) FROM targets`))
	if s.refreshBatch(tx, now) {
		tx.OnCommit(s.untidy.Notify)
	}
}

// refreshBatch goes on with a refresh of all targets, and reports whether more are left. The dispatcher still checks each host's pace.
func (s *Service) refreshBatch(tx *store.Tx, now time.Time) bool {
	next, last := tx.Counter(refreshNextCounter), tx.Counter(refreshLastCounter)
	if next == 0 || next > last {
		return false
	}
	through := min(next+sweepBatch-1, last)
	sites := store.Values[string](tx, `UPDATE targets SET refresh = CASE WHEN refresh > $1 THEN refresh ELSE $1 END, due = CASE WHEN due < $2 THEN due ELSE $2 END
		WHERE number BETWEEN $3 AND $4 AND lane < 3 RETURNING site`, tx.Counter(refreshAskedCounter), now.UnixNano(), next, through)
	slices.Sort(sites)
	sites = slices.Compact(sites)
	for _, column := range queueColumns {
		tx.Exec(`UPDATE hosts SET `+column+` = $1 WHERE name = ANY($2) AND `+column+` > $1`, now.UnixNano(), sites)
	}
	tx.SetCounter(refreshNextCounter, through+1)
	tx.OnCommit(s.changed.Notify)
	return through < last
}
