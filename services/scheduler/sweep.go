package scheduler

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/feedforager/forager/pkg/store"
)

const (
	sweepInterval = 10 * time.Minute
	sweepBatch    = 2000
	// unwatchedRetention is as long as the longest back-off or hold.
	unwatchedRetention = maxFailingInterval

	rulesCounter      = "sites.rules"
	regroupingCounter = "sites.regrouped"
)

// sweep does a batch of housekeeping.
func (s *Service) sweep(ctx context.Context) (time.Duration, error) {
	more := false
	err := s.db.Write(ctx, func(tx *store.Tx) error {
		more = s.regroup(tx) || s.refreshBatch(tx, time.Now()) || forget(tx, time.Now()) || forgetProblems(tx, time.Now())
		forgetActivity(tx, time.Now())
		return nil
	})
	if more {
		return 0, err
	}
	return sweepInterval, errors.Join(err, s.statuses.Trim(ctx))
}

// forget drops what nobody has watched for long, and reports whether there may be more.
func forget(tx *store.Tx, now time.Time) bool {
	sites := store.Values[string](tx, `DELETE FROM targets WHERE number IN (
		SELECT number FROM targets WHERE lane = 4 AND due < $1 LIMIT $2) RETURNING site`, now.Add(-unwatchedRetention).UnixNano(), sweepBatch)
	dropEmptyHosts(tx, sites)
	tx.Exec(`DELETE FROM domains WHERE remembered < $1 AND held_until < $1`, now.UnixNano())
	return len(sites) == sweepBatch
}

func dropEmptyHosts(tx *store.Tx, names []string) {
	if len(names) > 0 {
		tx.Exec(`DELETE FROM hosts WHERE name = ANY($1) AND NOT EXISTS (SELECT 1 FROM targets WHERE site = hosts.name)`, names)
	}
}

// regroup moves a batch of targets to the sites that the operator's rules now
// put them in, and reports whether there are more to look at.
func (s *Service) regroup(tx *store.Tx) bool {
	var rules int64
	if names := s.config.Sites.Names(); len(names) > 0 {
		rules = int64(xxh3.HashString(strings.Join(names, " ")))
	}
	if tx.Counter(rulesCounter) != rules {
		tx.SetCounter(rulesCounter, rules)
		tx.SetCounter(regroupingCounter, 1)
	}
	from := tx.Counter(regroupingCounter)
	if from == 0 {
		return false
	}
	l, next := newLedger(tx), int64(0)
	var left, joined []string
	for _, t := range loadTargets(tx, `WHERE number >= $1 ORDER BY number LIMIT $2`, from, sweepBatch) {
		if site := s.siteOf(t.Url); site != t.site {
			l.touch(t.site)
			left, joined, t.site = append(left, t.site), append(joined, site), site
			l.change(t)
		}
		next = t.number + 1
	}
	l.loadHosts()
	for i := range left {
		inheritHold(l.hosts[joined[i]], l.hosts[left[i]])
	}
	s.commit(l)
	dropEmptyHosts(tx, left)
	tx.SetCounter(regroupingCounter, next)
	return next != 0
}
