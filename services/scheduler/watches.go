package scheduler

import (
	"math/rand/v2"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/feedforager/forager/pkg/feedurl"
	"github.com/feedforager/forager/pkg/store"
	"github.com/feedforager/forager/pkg/telemetry"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// applyWatches follows the subscription service's log.
func (s *Service) applyWatches(tx *store.Tx, batches []*pipelinev1.WatchChanges) error {
	now, l := time.Now(), newLedger(tx)
	for _, batch := range batches {
		ids := make([]string, len(batch.Watches))
		for i, watch := range batch.Watches {
			ids[i] = watch.FeedId
		}
		l.load(ids)
		s.imports.arrived(len(ids))
		for _, watch := range batch.Watches {
			s.applyWatch(l, watch, now)
		}
		for _, refresh := range batch.Refreshes {
			if refresh.All {
				s.commit(l)
				s.refreshAll(tx, refresh.Asked.AsTime(), now)
				l = newLedger(tx)
			} else {
				applyRefresh(l, refresh, now)
			}
		}
	}
	if slices.ContainsFunc(l.changed, func(t *target) bool { return t.lane == urgent }) {
		tx.OnCommit(s.hurried.Notify)
	}
	s.commit(l)
	return nil
}

func (s *Service) applyWatch(l *ledger, watch *pipelinev1.Watch, now time.Time) {
	t := l.targets[watch.FeedId]
	if t == nil {
		if watch.Subscribers == 0 {
			return
		}
		t = &target{Target: &recordsv1.Target{Id: watch.FeedId, Crawler: watch.Crawler, Entry: watch.Entry}, refresh: time.Unix(0, 0)}
	}
	if t.Url != watch.Url && watch.Subscribers > 0 {
		// An edit can send an article elsewhere.
		if t.Url != "" {
			l.touch(t.site)
		}
		t.Url, t.site, t.State = watch.Url, s.siteOf(watch.Url), foragerv1.Feed_pending
	}
	l.change(t)
	t.Subscribers, t.Auth = watch.Subscribers, watch.Auth
	firstLane := urgent
	if watch.Bulk {
		firstLane = bulk
	}
	switch {
	case watch.Subscribers == 0:
		t.retire(now)
		return
	case t.Crawler == foragerv1.Crawler_article:
		if !t.orderArticle(watch, now) {
			l.statuses = append(l.statuses, t.status(now, ""))
		}
	case !watch.WatchedSince.AsTime().Equal(t.WatchedSince.AsTime()):
		if t.watchAnew(watch, firstLane, now); t.State != foragerv1.Feed_pending {
			l.statuses = append(l.statuses, t.status(now, watch.Traceparent))
		}
	case t.lane == bulk:
		t.lane = firstLane
	}
	s.policy.setLease(t, watch.PushUntil, now, rand.Float64())
	if t.State == foragerv1.Feed_pending && t.Traceparent == "" {
		t.Traceparent = s.kit.Tracer.Mark(watch.Traceparent, "watch", telemetry.FeedID.String(t.Id), telemetry.Host.String(t.site))
	}
}

func (s *Service) siteOf(url string) string {
	address, _ := feedurl.Parse(url) // Only normalised URLs get here.
	return s.config.Sites.Site(address.Site()).Name
}

func (t *target) retire(now time.Time) {
	if t.lane != unwatched {
		t.Planned, t.Validators = timestamppb.New(t.due), nil
		t.lane, t.due = unwatched, now
	}
}

// watchAnew starts a spell of being watched. Its first document must come
// whole, but a site that failed or refused is asked no sooner than was planned.
func (t *target) watchAnew(watch *pipelinev1.Watch, first lane, now time.Time) {
	t.retire(now)
	// The guard's refusal cost the site nothing, and a move is checked again.
	standing := t.Failure != nil && !t.Moved && t.Failure.Cause != foragerv1.Failure_refused_address
	t.WatchedSince, t.Discovered = watch.WatchedSince, watch.Discovered
	t.Succeeded, t.Doubt, t.Rhythm, t.Traceparent = nil, nil, nil, ""
	t.MoveUrl, t.MoveVotes, t.Moved, t.Push = "", 0, false, nil
	switch {
	case standing && t.State == foragerv1.Feed_gone:
		t.lane = parked
	case standing:
		t.lane, t.due = polling, t.Planned.AsTime()
		if t.State == foragerv1.Feed_active {
			// The new subscribers must wait out the back-off, so they are told why.
			t.State = foragerv1.Feed_failing
		}
	default:
		t.State, t.Failure, t.Failures, t.FailingSince = foragerv1.Feed_pending, nil, 0, nil
		t.lane, t.due, t.Reason = first, now, recordsv1.Target_first_fetch
	}
	t.Planned = nil
}

func (t *target) status(now time.Time, traceparent string) *pipelinev1.Status {
	return &pipelinev1.Status{
		FeedId: t.Id, WatchedSince: t.WatchedSince, Changed: timestamppb.New(now),
		State: t.State, Failure: t.Failure, Traceparent: traceparent, Crawler: t.Crawler,
	}
}
