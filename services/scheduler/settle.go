package scheduler

import (
	"bytes"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/services/scheduler/rhythm"
)

const (
	// passingFailures is how many in a row, of a kind that often passes, make a feed failing.
	passingFailures = 3
	// retireAfter is how long a feed fails before it is gone.
	retireAfter = 120 * day
	// A server whose 304s are in doubt gets a request without validators after
	// doubtedPolls of them, or after a few that span doubtedSpan.
	doubtedPolls = 20
	doubtedSpan  = 3 * day
)

// settlement applies one outcome to its target. It is pure.
type settlement struct {
	policy
	*target
	outcome *pipelinev1.Outcome
	now     time.Time
	random  float64
}

// apply returns the change that subscribers should hear of, if there is one.
func (s settlement) apply() *pipelinev1.Status {
	before := s.status(s.now, "")
	waiting := s.lane
	switch result := s.outcome.Result; {
	case result == pipelinev1.Outcome_pushed:
		s.pushed()
		return nil
	case result == pipelinev1.Outcome_postponed && s.probeIsStuck():
		s.resumePolling(0)
	case result == pipelinev1.Outcome_resend:
		// fetched stays, so the cache serves the body again.
		s.Validators = nil
		fallthrough
	case result == pipelinev1.Outcome_postponed:
		s.putOff(s.target, later(s.now, s.outcome.NotBefore.AsTime()), s.random)
		return nil
	case s.Crawler == foragerv1.Crawler_article:
		return s.settleArticle()
	case s.outcome.Ticket.Probe:
		s.probed()
	case result == pipelinev1.Outcome_failed:
		s.failed()
	default:
		s.succeeded()
	}
	s.Setbacks = 0
	s.settlePing()
	if s.refresh.After(s.outcome.Ticket.Refresh.AsTime()) && s.lane == polling {
		// The refresh was asked for after this fetch was issued.
		s.lane, s.due = min(waiting, polling), s.now
	} else {
		s.Traceparent = ""
	}
	return s.news(before)
}

func (s settlement) news(before *pipelinev1.Status) *pipelinev1.Status {
	after := s.status(s.now, s.outcome.Ticket.Traceparent)
	switch {
	case s.Moved:
		after.MovedTo, after.Discovered = s.MoveUrl, s.outcome.DiscoveredUrl != ""
	case after.State == foragerv1.Feed_active && before.State <= foragerv1.Feed_active:
		// A first success is announced by the indexer, with the baseline.
		return nil
	case after.State == before.State && after.Failure.GetCause() == before.Failure.GetCause():
		return nil
	}
	return after
}

// putOff delays a target whose attempt came to nothing through no fault of its own.
func (p policy) putOff(t *target, notBefore time.Time, random float64) {
	t.Setbacks++
	t.due = later(t.due, notBefore.Add(p.setback(t.Setbacks, random)))
	if t.Reason != recordsv1.Target_move_check {
		t.Reason = recordsv1.Target_postponed
	}
}

// observe learns when the feed publishes from the entries that have arrived.
func (s settlement) observe() *rhythm.Rhythm {
	o := s.outcome
	seen := rhythm.Poll{At: o.Fetched.AsTime(), Undated: int(o.Arrivals.GetUndated()), Window: len(o.Validators.GetFingerprints())}
	if s.Succeeded != nil {
		seen.Previous = s.Succeeded.AsTime()
	}
	for _, date := range o.Arrivals.GetDates() {
		seen.Dates = append(seen.Dates, date.AsTime())
	}
	habits := rhythm.Decode(s.Rhythm)
	habits.Observe(seen)
	s.Rhythm, s.Succeeded = habits.Encode(), o.Fetched
	return &habits
}

func (s settlement) succeeded() {
	o, habits := s.outcome, s.observe()
	s.judgeHub()
	s.weighValidators()
	// A 304 that says nothing of freshness renews what the last body said (RFC 9111, 4.3.4).
	if o.Validators != nil || o.FreshFor != nil {
		s.FreshFor = o.FreshFor
	}
	if o.Validators != nil {
		s.Validators = o.Validators
	}
	if o.Hints != nil {
		s.Hints = o.Hints
	}
	s.Fetched = o.Fetched
	s.State, s.Failure, s.Failures, s.FailingSince = foragerv1.Feed_active, nil, 0, nil
	s.lane = polling
	s.due, s.Reason = s.nextPoll(s.Target, habits, s.now, s.random)
	if s.Crawler == foragerv1.Crawler_feed {
		// A page that redirects stays where it is, so that each visit confirms the redirect.
		s.voteOnMove()
	}
}

// weighValidators keeps track of the evidence that a server's 304s may be false.
func (s settlement) weighValidators() {
	fresh, old := s.outcome.Validators, s.Validators
	if fresh == nil {
		if s.Doubt != nil {
			s.Doubt.NotModified++
		}
		return
	}
	same := len(fresh.Etag)+len(fresh.LastModified) > 0 &&
		bytes.Equal(fresh.Etag, old.GetEtag()) && bytes.Equal(fresh.LastModified, old.GetLastModified())
	if s.outcome.DoubtfulValidators || same && (arrived(s.outcome) || s.Doubt != nil) {
		s.Doubt = &recordsv1.Doubt{LastBody: s.outcome.Fetched}
	} else {
		s.Doubt = nil
	}
}

// needsBody reports whether a target's next request should go without validators.
func needsBody(t *recordsv1.Target, now time.Time) bool {
	count := t.Doubt.GetNotModified()
	return count >= doubtedPolls || count >= passingFailures && now.Sub(t.Doubt.LastBody.AsTime()) > doubtedSpan
}

func (s settlement) failed() {
	s.Fetched, s.Failure = s.outcome.Fetched, s.outcome.Failure
	if s.discover() {
		return
	}
	s.MoveUrl, s.MoveVotes = "", 0
	if s.Failures++; s.FailingSince == nil {
		s.FailingSince = timestamppb.New(s.now)
	}
	s.lane, s.Reason = polling, recordsv1.Target_back_off
	switch cause := s.Failure.GetCause(); {
	case cause == foragerv1.Failure_robots:
		s.State, s.Failures, s.FailingSince = foragerv1.Feed_blocked, 0, nil
		s.due = s.recheckRules(s.now)
		return
	case cause == foragerv1.Failure_removed, s.State == foragerv1.Feed_gone, s.now.Sub(s.FailingSince.AsTime()) > retireAfter:
		s.State, s.lane = foragerv1.Feed_gone, parked
	case s.State != foragerv1.Feed_active || !oftenPasses(cause) || s.Failures >= passingFailures:
		s.State = foragerv1.Feed_failing
	}
	s.due = later(s.retry(s.Target, s.outcome.FreshFor.AsDuration(), s.now, s.random), s.outcome.NotBefore.AsTime())
}

func oftenPasses(cause foragerv1.Failure_Cause) bool {
	switch cause {
	case foragerv1.Failure_dns, foragerv1.Failure_connection, foragerv1.Failure_timeout,
		foragerv1.Failure_throttled, foragerv1.Failure_server_error, foragerv1.Failure_bad_response:
		return true
	}
	return false
}
