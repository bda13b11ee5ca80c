package scheduler

import (
	"time"

	"github.com/feedforager/forager/pkg/loop"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

const (
	pageInterval = 7 * day
	// articleRetry is the first wait after an article's passing failure. It doubles with each one, so
	// the last try comes after fetchers have forgotten that they could not read robots.txt.
	articleRetry = 15 * time.Minute
)

// nextVisit plans the content crawler's return to a page.
func (p policy) nextVisit(now time.Time, random float64) time.Time {
	return now.Add(min(lengthen(pageInterval, random), p.ceiling))
}

// orderArticle starts an article afresh. It goes in the lane that yields, so that it delays no feed
// of its host. It reports false if the site has lately given its final answer, and the entry is the same.
func (t *target) orderArticle(watch *pipelinev1.Watch, now time.Time) bool {
	t.WatchedSince, t.Traceparent = watch.WatchedSince, ""
	if t.State == foragerv1.Feed_failing && watch.FreshAfter == nil && !oftenPasses(t.Failure.GetCause()) {
		return false
	}
	t.State, t.Failure, t.Failures = foragerv1.Feed_pending, nil, 0
	t.lane, t.due, t.Reason = bulk, now, recordsv1.Target_first_fetch
	t.refresh = later(t.refresh, watch.FreshAfter.AsTime())
	return true
}

// settleArticle ends an article's watch, unless it failed in a way that may
// pass. It returns the news of a failure; the indexer announces a success.
func (s settlement) settleArticle() *pipelinev1.Status {
	s.Fetched, s.Failure, s.Setbacks = s.outcome.Fetched, s.outcome.Failure, 0
	if s.outcome.Result != pipelinev1.Outcome_failed {
		s.State, s.Succeeded = foragerv1.Feed_active, s.outcome.Fetched
		s.retire(s.now)
		return nil
	}
	if s.Failures++; oftenPasses(s.Failure.GetCause()) && s.Failures < passingFailures {
		wait := lengthen(loop.Doubled(articleRetry, s.Failures-1, day), s.random)
		s.due, s.Reason = later(s.now.Add(min(wait, s.ceiling)), s.outcome.NotBefore.AsTime()), recordsv1.Target_back_off
		return nil
	}
	s.State = foragerv1.Feed_failing
	s.retire(s.now)
	return s.status(s.now, s.outcome.Ticket.Traceparent)
}
