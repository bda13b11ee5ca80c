package scheduler

import (
	"context"
	"encoding/hex"
	"slices"
	"time"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/feedforager/forager/pkg/store"
	"github.com/feedforager/forager/pkg/telemetry"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/services/scheduler/rhythm"
)

const (
	loggedFetches = 12
	// maxPlanned is a week of polls at the shortest gap that is planned for delay.
	maxPlanned = int64(planningSpan / rhythm.MinGap)
	// typicalJitter stands for the random number in a plan that is only imagined.
	typicalJitter = 0.5
	planningSpan  = 7 * day
)

var fetchResults = map[pipelinev1.Outcome_Result]foragerv1.Fetch_Result{
	pipelinev1.Outcome_unchanged: foragerv1.Fetch_unchanged,
	pipelinev1.Outcome_read:      foragerv1.Fetch_changed,
	pipelinev1.Outcome_failed:    foragerv1.Fetch_failed,
	pipelinev1.Outcome_pushed:    foragerv1.Fetch_pushed,
}

// newEntries counts an outcome's arrivals. Those of a first document are history, not news.
func (t *target) newEntries(outcome *pipelinev1.Outcome) uint32 {
	if t.Succeeded == nil {
		return 0
	}
	return uint32(len(outcome.Arrivals.GetDates())) + outcome.Arrivals.GetUndated()
}

// logFetch adds an outcome that has yet to be applied to the target's log, and drops the oldest.
func (t *target) logFetch(outcome *pipelinev1.Outcome) {
	attempt := outcome.Attempt
	fetch := &recordsv1.LoggedFetch{
		Time: uint32(outcome.Fetched.GetSeconds()), Result: fetchResults[outcome.Result], Cause: outcome.Failure.GetCause(),
		Status: attempt.GetStatus(), Milliseconds: attempt.GetMilliseconds(), Bytes: attempt.GetBytes(), Cached: attempt.GetCached(),
		NewEntries: t.newEntries(outcome), TraceId: traceID(outcome.Ticket.Traceparent),
	}
	if attempt != nil && attempt.Region != t.FetchRegion {
		fetch.EarlierRegion, t.FetchRegion = t.FetchRegion, attempt.Region
	}
	if fetch.NewEntries > 0 {
		t.LastArrival = fetch.Time
	}
	// Encoded messages merge when they are joined. The region was decoded, so it can be encoded.
	t.FetchLog, _ = proto.MarshalOptions{}.MarshalAppend(lastFields(t.FetchLog, loggedFetches-1),
		&recordsv1.FetchLog{Fetches: []*recordsv1.LoggedFetch{fetch}})
}

// traceID returns nil unless a trace is being recorded.
func traceID(traceparent string) []byte {
	if traceparent == "" {
		return nil
	}
	span := trace.SpanContextFromContext(propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{telemetry.Header: traceparent}))
	if id := span.TraceID(); span.IsSampled() {
		return id[:]
	}
	return nil
}

// lastFields returns the end of an encoded message, or nothing if it is damaged.
func lastFields(encoded []byte, count int) []byte {
	starts := make([]int, 0, loggedFetches)
	for at := 0; at < len(encoded); {
		_, _, length := protowire.ConsumeField(encoded[at:])
		if length < 0 {
			return nil
		}
		starts, at = append(starts, at), at+length
	}
	if len(starts) <= count {
		return encoded
	}
	return encoded[starts[len(starts)-count]:]
}

// fetches returns the target's log, newest first.
func (t *target) fetches() (fetches []*foragerv1.Fetch) {
	log, region := &recordsv1.FetchLog{}, t.FetchRegion
	if proto.Unmarshal(t.FetchLog, log) != nil {
		return nil
	}
	for _, logged := range slices.Backward(log.Fetches) {
		fetch := &foragerv1.Fetch{
			Time: &timestamppb.Timestamp{Seconds: int64(logged.Time)}, Result: logged.Result, Status: logged.Status,
			Bytes: float64(logged.Bytes), Cached: logged.Cached, NewEntries: logged.NewEntries,
		}
		if logged.Result != foragerv1.Fetch_pushed {
			fetch.Region, fetch.Duration = region, milliseconds(int64(logged.Milliseconds))
		}
		if logged.Result == foragerv1.Fetch_failed {
			fetch.Cause = &logged.Cause
		}
		if logged.TraceId != nil {
			fetch.TraceId = new(hex.EncodeToString(logged.TraceId))
		}
		if logged.EarlierRegion != "" {
			region = logged.EarlierRegion
		}
		fetches = append(fetches, fetch)
	}
	return fetches
}

func (s *Service) getHistory(ctx context.Context, request *pipelinev1.GetHistoryRequest) (*foragerv1.History, error) {
	return store.Get(ctx, s.db, func(tx *store.Tx) *foragerv1.History {
		now, history := time.Now(), &foragerv1.History{}
		if found := loadTargets(tx, `WHERE id = $1 AND lane <> 4`, request.FeedId); len(found) > 0 {
			t := found[0]
			host := store.Record[recordsv1.Host](tx, `SELECT record FROM hosts WHERE name = $1`, t.site)
			history = t.history()
			history.Planned = s.policy.plan(t, later(now, host.GetHeldUntil().AsTime()), now.Add(planningSpan))
			history.Fetching = slices.Contains(host.GetJob().GetFeedIds(), t.Id)
			if host != nil {
				history.Host = s.describeHosts(tx, []*recordsv1.Host{host}, now)[0]
			}
		}
		history.NoFetcher = s.roster.fleet(now).capacity() == 0
		return history
	})
}

func (t *target) history() *foragerv1.History {
	habits := rhythm.Decode(t.Rhythm)
	history := &foragerv1.History{
		Fetches: t.fetches(), Publishing: heatMap(habits.Profile()), LastSuccess: t.Succeeded,
		Failures: t.Failures, FailingSince: t.FailingSince, Setbacks: t.Setbacks,
		HubMissed: t.Push.GetMissed(), FreshFor: t.FreshFor, Ttl: t.Hints.GetTtl(),
	}
	// One from an earlier spell of being watched may not be the latest.
	if t.LastArrival > 0 && int64(t.LastArrival) >= t.WatchedSince.GetSeconds() {
		history.LastArrival = &timestamppb.Timestamp{Seconds: int64(t.LastArrival)}
	}
	if t.MoveVotes > 0 {
		history.MovingTo = &t.MoveUrl
	}
	return history
}

// heatMap scales a week's hours to the busiest. It is nil if nothing is known.
func heatMap(profile [7][24]float64) (hours []float64) {
	for _, weekday := range profile {
		hours = append(hours, weekday[:]...)
	}
	busiest := slices.Max(hours)
	if busiest == 0 {
		return nil
	}
	for i := range hours {
		hours[i] /= busiest
	}
	return hours
}

// plan returns the polls in a span if each ends as the last did and finds nothing new.
// It settles imagined outcomes on a copy, so that it cannot disagree with the real schedule.
func (p policy) plan(actual *target, from, until time.Time) (polls []*timestamppb.Timestamp) {
	t := &target{Target: proto.CloneOf(actual.Target), lane: actual.lane, due: later(actual.due, from)}
	for t.lane < parked && t.due.Before(until) && int64(len(polls)) < maxPlanned {
		at := timestamppb.New(t.due)
		if polls = append(polls, at); t.State == foragerv1.Feed_pending || t.Reason == recordsv1.Target_move_check {
			break // What follows depends on what this poll finds.
		}
		outcome := &pipelinev1.Outcome{Ticket: &pipelinev1.Ticket{Ping: t.Ping.GetAsked()}, Result: pipelinev1.Outcome_unchanged, Fetched: at}
		if t.Failure != nil {
			outcome.Result, outcome.Failure = pipelinev1.Outcome_failed, t.Failure
		}
		settlement{policy: p, target: t, outcome: outcome, now: t.due, random: typicalJitter}.apply()
	}
	return polls
}
