package scheduler

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/feedforager/forager/pkg/store"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/services/scheduler/rhythm"
)

const (
	activityRetention = 7 * day
	maxActivitySteps  = 100
)

// activitySteps each divide a day, and the last is long enough for a week.
var activitySteps = []time.Duration{time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour, 2 * time.Hour}

// activity is a row of the activity table, or a sum of them. activity.proto defines each figure.
type activity struct {
	polls, failures, entries, pushes, bytes int64
	shared, notModified, spared             saving
	// lateness is the total for the planned polls, in milliseconds.
	planned, lateness, maxLateness int64
}

type saving struct {
	requests, bytes int64
}

func (s *saving) add(requests int64, bytesEach uint64) {
	s.requests += requests
	s.bytes += requests * int64(bytesEach)
}

// addPoll counts an outcome that has yet to be applied to its target.
func (a *activity) addPoll(t *target, outcome *pipelinev1.Outcome) {
	a.polls++
	a.entries += int64(t.newEntries(outcome))
	attempt := outcome.Attempt
	if attempt.GetStatus() == 0 {
		return
	}
	a.shared.add(max(int64(t.Subscribers)-1, 0), attempt.Bytes)
	switch {
	// After a setback, what the cache holds is likely this target's own download.
	case attempt.Cached && t.Setbacks == 0:
		a.shared.add(1, attempt.Bytes)
	case attempt.Status == http.StatusNotModified:
		a.notModified.add(1, t.Validators.GetBodyBytes())
	default:
		a.bytes += int64(attempt.Bytes)
	}
}

func (a *activity) addSpared(t *target, polls int64) {
	bytes := t.Validators.GetBodyBytes()
	if len(t.Validators.GetEtag())+len(t.Validators.GetLastModified()) > 0 {
		bytes = 0
	}
	a.spared.add(polls, bytes)
}

func (a *activity) addLateness(t *target, job *recordsv1.OpenJob) {
	// A target that fell due after the job was issued has been planned anew since.
	if late := time.Unix(0, job.Issued).Sub(t.due); t.lane == polling && late >= 0 {
		a.planned++
		a.lateness += late.Milliseconds()
		a.maxLateness = max(a.maxLateness, late.Milliseconds())
	}
}

// sparedPolls is how many more polls than this one a target would have had since its last, without its hub.
func (p policy) sparedPolls(t *target, now time.Time) int64 {
	if t.Fetched == nil || !isPushed(t.Target, t.Fetched.AsTime()) {
		return 0
	}
	unpushed, habits := proto.CloneOf(t.Target), rhythm.Decode(t.Rhythm)
	unpushed.Push = nil
	polls := int64(0)
	for at := t.Fetched.AsTime(); polls < maxPlanned; polls++ {
		if at, _ = p.nextPoll(unpushed, &habits, at, typicalJitter); at.After(now) || at.After(t.due) {
			break
		}
	}
	return max(polls-1, 0)
}

func minuteOf(at time.Time) int64 { return at.Unix() / 60 }

// write adds to the present minute in the outcomes' own transaction, so that no crash or replica counts one twice.
func (a *activity) write(tx *store.Tx, now time.Time) {
	if a.polls+a.pushes == 0 {
		return
	}
	tx.Exec(`INSERT INTO activity AS a VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)
		ON CONFLICT (minute) DO UPDATE SET polls = a.polls + $2, failures = a.failures + $3,
			entries = a.entries + $4, pushes = a.pushes + $5, bytes = a.bytes + $6,
			shared = a.shared + $7, shared_bytes = a.shared_bytes + $8,
			not_modified = a.not_modified + $9, not_modified_bytes = a.not_modified_bytes + $10,
			spared = a.spared + $11, spared_bytes = a.spared_bytes + $12,
			planned = a.planned + $13, lateness = a.lateness + $14,
			max_lateness = CASE WHEN a.max_lateness > $15 THEN a.max_lateness ELSE $15 END`,
		minuteOf(now), a.polls, a.failures, a.entries, a.pushes, a.bytes, a.shared.requests, a.shared.bytes,
		a.notModified.requests, a.notModified.bytes, a.spared.requests, a.spared.bytes, a.planned, a.lateness, a.maxLateness)
}

func forgetActivity(tx *store.Tx, now time.Time) {
	tx.Exec(`DELETE FROM activity WHERE minute < $1`, minuteOf(now.Add(-activityRetention)))
}

func (s *Service) getActivity(ctx context.Context, request *foragerv1.GetActivityRequest) (*foragerv1.GetActivityResponse, error) {
	period := cmp.Or(request.Period.AsDuration(), time.Hour)
	if period < 0 || period > activityRetention {
		return nil, connect.NewError(connect.CodeInvalidArgument, errors.New("period must be positive, and at most a week"))
	}
	return store.Get(ctx, s.db, func(tx *store.Tx) *foragerv1.GetActivityResponse { return readActivity(tx, period, time.Now()) })
}

func readActivity(tx *store.Tx, period time.Duration, now time.Time) *foragerv1.GetActivityResponse {
	step := activitySteps[slices.IndexFunc(activitySteps, func(step time.Duration) bool { return period <= step*maxActivitySteps })]
	count := int((period + step - 1) / step)
	start := now.Truncate(step).Add(-time.Duration(count-1) * step)
	sums := func(step time.Duration, count int) []*foragerv1.Activity {
		steps := make([]*foragerv1.Activity, count)
		for i, sum := range sumActivity(tx, start, step, count) {
			steps[i] = sum.message(start.Add(time.Duration(i) * step))
		}
		return steps
	}
	return &foragerv1.GetActivityResponse{Step: durationpb.New(step), Steps: sums(step, count), Total: sums(time.Duration(count)*step, 1)[0]}
}

func sumActivity(tx *store.Tx, start time.Time, step time.Duration, count int) []activity {
	sums, minutes := make([]activity, count), int64(step/time.Minute)
	tx.Each(func(row store.Row) error {
		var index int
		var a activity
		err := row.Scan(&index, &a.polls, &a.failures, &a.entries, &a.pushes, &a.bytes, &a.shared.requests, &a.shared.bytes,
			&a.notModified.requests, &a.notModified.bytes, &a.spared.requests, &a.spared.bytes, &a.planned, &a.lateness, &a.maxLateness)
		sums[index] = a
		return err
	}, `SELECT (minute - $1) / $2, sum(polls), sum(failures), sum(entries), sum(pushes), sum(bytes), sum(shared), sum(shared_bytes),
			sum(not_modified), sum(not_modified_bytes), sum(spared), sum(spared_bytes), sum(planned), sum(lateness), max(max_lateness)
		FROM activity WHERE minute >= $1 AND minute < $3 GROUP BY 1`, minuteOf(start), minutes, minuteOf(start)+minutes*int64(count))
	return sums
}

func (a *activity) message(start time.Time) *foragerv1.Activity {
	return &foragerv1.Activity{
		Start: timestamppb.New(start), Polls: float64(a.polls), Failures: float64(a.failures),
		Entries: float64(a.entries), Pushes: float64(a.pushes), Bytes: float64(a.bytes),
		MeanLateness: milliseconds(a.lateness / max(a.planned, 1)), MaxLateness: milliseconds(a.maxLateness),
		BySharing: a.shared.message(), ByNotModified: a.notModified.message(), ByPush: a.spared.message(),
	}
}

func (s saving) message() *foragerv1.Saving {
	return &foragerv1.Saving{Requests: float64(s.requests), Bytes: float64(s.bytes)}
}

func milliseconds(count int64) *durationpb.Duration {
	return durationpb.New(time.Duration(count) * time.Millisecond)
}
