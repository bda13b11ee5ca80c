package scheduler

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/feedforager/forager/pkg/bus"
	"github.com/feedforager/forager/pkg/loop"
	"github.com/feedforager/forager/pkg/store"
	"github.com/feedforager/forager/pkg/telemetry"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

var outcomeBatching = bus.Batching{Messages: 64, Bytes: 4 << 20}

func (s *Service) takeOutcomes(ctx context.Context, messages []jetstream.Msg) error {
	var outcomes []*pipelinev1.Outcome
	for _, message := range messages {
		batch, err := bus.Decode[*pipelinev1.Outcomes](message.Data())
		if err != nil {
			s.kit.Log.Error("dropped outcomes that cannot be decoded", "error", err)
			continue
		}
		outcomes = append(outcomes, batch.Outcomes...)
	}
	outcomes = slices.DeleteFunc(outcomes, func(o *pipelinev1.Outcome) bool { return o.Ticket == nil })
	started := time.Now()
	err := s.db.Write(ctx, func(tx *store.Tx) error {
		s.applyOutcomes(tx, outcomes, time.Now())
		return nil
	})
	loop.Sleep(ctx, s.rest()-time.Since(started), nil)
	return err
}

func (s *Service) applyOutcomes(tx *store.Tx, outcomes []*pipelinev1.Outcome, now time.Time) {
	l := newLedger(tx)
	ids := make([]string, len(outcomes))
	for i, outcome := range outcomes {
		ids[i] = outcome.Ticket.FeedId
		if outcome.Ticket.Host != "" {
			l.touch(outcome.Ticket.Host)
		}
	}
	l.load(ids)
	l.loadHosts()
	for _, outcome := range outcomes {
		// A push comes from no job and no host.
		host := l.hosts[outcome.Ticket.Host]
		job := host.GetJob()
		awaited := host != nil && settleTask(tx, host, outcome, now)
		if outcome.Arrivals != nil {
			s.imports.observe(outcome.Arrivals.Backlog.AsDuration())
		}
		t := l.targets[outcome.Ticket.FeedId]
		if t == nil {
			continue
		}
		if outcome.Result == pipelinev1.Outcome_pushed {
			l.recordPush(t, outcome)
		}
		if !t.heeds(outcome, awaited) {
			continue
		}
		if awaited && isPoll(outcome) {
			l.activity.addLateness(t, job)
		}
		s.settle(l, t, outcome, now)
	}
	l.activity.write(tx, now)
	s.commit(l)
}

// settleTask applies an outcome to its host, and reports whether the host's job was waiting for it.
func settleTask(tx *store.Tx, host *recordsv1.Host, outcome *pipelinev1.Outcome, now time.Time) bool {
	job := host.Job
	awaited := closeTask(host, outcome.Ticket)
	if awaited {
		learnPlace(host, job, outcome, now)
	}
	learnPace(tx, host, outcome.Pace, awaited, now)
	return awaited
}

// closeTask takes a task off its host's open job, and reports whether it was on it.
func closeTask(host *recordsv1.Host, ticket *pipelinev1.Ticket) bool {
	job := host.Job
	index := slices.Index(job.GetFeedIds(), ticket.FeedId)
	if index < 0 || job.Id != ticket.JobId {
		return false
	}
	if job.FeedIds = slices.Delete(job.FeedIds, index, index+1); len(job.FeedIds) == 0 {
		host.Job = nil
	}
	return true
}

// isWatchedAs reports whether a ticket is from the target's present spell of being watched.
func (t *target) isWatchedAs(ticket *pipelinev1.Ticket) bool {
	return t.lane != unwatched && !t.Moved && t.WatchedSince.AsTime().Equal(ticket.WatchedSince.AsTime())
}

// heeds reports whether an outcome has news for the target. One that was not
// awaited is a repeat or comes late, and counts only if its fetch is the newest.
func (t *target) heeds(outcome *pipelinev1.Outcome, awaited bool) bool {
	if !t.isWatchedAs(outcome.Ticket) {
		return false
	}
	switch outcome.Result {
	case pipelinev1.Outcome_pushed:
		return outcome.Fetched.AsTime().After(t.Succeeded.AsTime())
	case pipelinev1.Outcome_read, pipelinev1.Outcome_unchanged, pipelinev1.Outcome_failed:
		if outcome.Ticket.Probe {
			return awaited
		}
		// A reissued job gets from the cache the very response that a late outcome may have reported.
		order := outcome.Fetched.AsTime().Compare(t.Fetched.AsTime())
		return order > 0 || awaited && order != 0
	}
	return awaited
}

func (s *Service) settle(l *ledger, t *target, outcome *pipelinev1.Outcome, now time.Time) {
	if outcome.Result == pipelinev1.Outcome_postponed && outcome.NotBefore == nil {
		return // It keeps its place in its host's line.
	}
	outcome.Ticket.Traceparent = s.kit.Tracer.Mark(outcome.Ticket.Traceparent, "plan",
		telemetry.FeedID.String(t.Id), telemetry.Result.String(outcome.Result.String()))
	if isPoll(outcome) {
		l.recordPoll(s.policy, t, outcome, now)
	}
	status := settlement{policy: s.policy, target: t, outcome: outcome, now: now, random: rand.Float64()}.apply()
	if status != nil {
		l.statuses = append(l.statuses, status)
	}
	l.change(t)
	s.metrics.outcomes.WithLabelValues(outcome.Result.String()).Inc()
	if outcome.Failure != nil {
		s.metrics.failures.WithLabelValues(outcome.Failure.Cause.String()).Inc()
	}
}

// isPoll reports whether an outcome ends a poll, which one that was put off or must be sent again does not.
func isPoll(outcome *pipelinev1.Outcome) bool {
	switch outcome.Result {
	case pipelinev1.Outcome_read, pipelinev1.Outcome_unchanged, pipelinev1.Outcome_failed, pipelinev1.Outcome_verified:
		return true
	}
	return false
}

// recordPoll keeps what people may ask about a poll. The outcome has yet to be applied to the target.
func (l *ledger) recordPoll(p policy, t *target, outcome *pipelinev1.Outcome, now time.Time) {
	if host := l.hosts[outcome.Ticket.Host]; host != nil {
		host.Crawlers |= 1 << t.Crawler
	}
	l.activity.addPoll(t, outcome)
	l.activity.addSpared(t, p.sparedPolls(t, now))
	if outcome.Ticket.Probe {
		return // It was of another URL.
	}
	t.logFetch(outcome)
	// A page that names its feed has done what was wanted of it.
	if outcome.Result != pipelinev1.Outcome_failed || outcome.DiscoveredUrl != "" {
		return
	}
	l.activity.failures++
	// A failure with no known cause is ours, such as a bug in a parser.
	if outcome.Failure.GetCause() != foragerv1.Failure_unknown {
		recordProblem(l.tx, t, outcome.Failure, now)
	}
}

// recordPush counts a push once, even if a poll has overtaken it.
func (l *ledger) recordPush(t *target, outcome *pipelinev1.Outcome) {
	if at := outcome.Fetched.AsTime().UnixNano(); at > t.LastPush && t.isWatchedAs(outcome.Ticket) {
		t.LastPush = at
		l.activity.pushes++
		l.activity.entries += int64(t.newEntries(outcome))
		t.logFetch(outcome)
		l.change(t)
	}
}
