package scheduler

import (
	"context"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/feedforager/forager/pkg/store"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

var reasons = map[recordsv1.Target_Reason]string{
	recordsv1.Target_first_fetch:     "it has not been fetched yet",
	recordsv1.Target_learned:         "learned from when it publishes",
	recordsv1.Target_caching_headers: "its Cache-Control or Expires header asks for this wait",
	recordsv1.Target_feed_hints:      "its ttl, skipHours or skipDays ask for this wait",
	recordsv1.Target_back_off:        "backing off after a failure",
	recordsv1.Target_postponed:       "the last attempt was put off, through no fault of the feed",
	recordsv1.Target_move_check:      "checking the address that it says it has moved to",
	recordsv1.Target_pushed:          "a hub pushes it, and this poll checks on the hub",
	recordsv1.Target_pinged:          "its publisher or hub said that it has changed",
	recordsv1.Target_weekly:          "a page is read again each week",
	recordsv1.Target_max_interval:    "the longest interval",
}

func (s *Service) getSchedules(ctx context.Context, request *pipelinev1.GetSchedulesRequest) (*pipelinev1.GetSchedulesResponse, error) {
	return store.Get(ctx, s.db, func(tx *store.Tx) *pipelinev1.GetSchedulesResponse {
		l := newLedger(tx)
		l.load(request.FeedIds)
		for _, t := range l.targets {
			l.touch(t.site)
		}
		l.loadHosts()
		now := time.Now()
		regions := s.roster.fleet(now)
		schedules := make(map[string]*pipelinev1.Schedule, len(l.targets))
		for id, t := range l.targets {
			schedules[id] = t.schedule(l.hosts[t.site], now)
			schedules[id].Region = regions.serving(l.hosts[t.site])
		}
		return &pipelinev1.GetSchedulesResponse{Schedules: schedules}
	})
}

func (t *target) schedule(host *recordsv1.Host, now time.Time) *pipelinev1.Schedule {
	schedule := &pipelinev1.Schedule{LastPoll: t.Fetched, Failure: t.Failure, Push: isPushed(t.Target, now)}
	if t.lane >= parked {
		return schedule
	}
	schedule.NextPoll, schedule.Reason = timestamppb.New(t.due), reasons[t.Reason]
	switch held := host.HeldUntil.AsTime(); {
	case held.After(t.due) && held.After(now):
		schedule.NextPoll, schedule.Reason = host.HeldUntil, "the host asked us to wait"
	case t.refresh.After(t.Fetched.AsTime()) && !t.due.After(now):
		schedule.Reason = "a refresh was asked for"
	case now.Sub(t.due) > time.Minute:
		schedule.Reason = "it is due, and waits for its turn at the host's pace or for a fetcher"
	case t.Reason == recordsv1.Target_back_off && t.State == foragerv1.Feed_blocked:
		schedule.Reason = "to see whether robots.txt still bars it"
	}
	return schedule
}
