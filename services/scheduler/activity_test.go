package scheduler

import (
	"fmt"
	"testing"
	"time"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/feedforager/forager/pkg/store"
	"github.com/feedforager/forager/pkg/telemetry"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

const watched = "http://a.example/feed"

// poll has the watched feed fetched with an attempt that brings so many entries, and reports the outcome twice.
func (h harness) poll(attempt *pipelinev1.Attempt, entries uint32) {
	h.t.Helper()
	h.refresh(watched)
	outcome := readOutcome(h.wantIssued(watched)[0])
	outcome.Validators.BodyBytes, outcome.Arrivals = attempt.Bytes, &pipelinev1.Arrivals{Undated: entries}
	if attempt.Status == 304 {
		outcome.Result, outcome.Validators = pipelinev1.Outcome_unchanged, nil
	} else if attempt.Status != 200 {
		outcome = failedOutcome(outcome.Ticket, foragerv1.Failure_server_error)
	}
	outcome.Attempt = attempt
	h.report(outcome)
	h.report(outcome)
}

func (h harness) push(entries uint32) {
	h.t.Helper()
	outcome := &pipelinev1.Outcome{
		Ticket: &pipelinev1.Ticket{FeedId: watched, WatchedSince: h.target(watched).WatchedSince, Traceparent: "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"},
		Result: pipelinev1.Outcome_pushed, Fetched: timestamppb.Now(), Arrivals: &pipelinev1.Arrivals{Undated: entries},
	}
	h.report(outcome, outcome)
}

func (h harness) total() *foragerv1.Activity {
	h.t.Helper()
	response, err := h.getActivity(h.t.Context(), &foragerv1.GetActivityRequest{})
	h.pass(0, err)
	return response.Total
}

func TestActivityCountsEachOutcomeOnceAcrossReplicas(t *testing.T) {
	eachScheduler(t, func(t *testing.T, h harness) {
		other := harness{New(h.config, h.db, h.bus, telemetry.Discard()), t}
		other.roster.fetchers = h.roster.fetchers
		h.watchAs(&pipelinev1.Watch{Subscribers: 3, WatchedSince: timestamppb.Now()}, watched)
		h.poll(&pipelinev1.Attempt{Status: 200, Bytes: 1000}, 20)
		other.poll(&pipelinev1.Attempt{Status: 304}, 0)
		h.poll(&pipelinev1.Attempt{Status: 200, Bytes: 1100, Cached: true}, 2)
		other.push(1)
		h.poll(&pipelinev1.Attempt{Status: 500, Bytes: 10}, 0)
		other.poll(&pipelinev1.Attempt{}, 0)
		a := h.total()
		got := fmt.Sprint(a.Polls, a.Failures, a.Entries, a.Pushes, a.Bytes, a.BySharing.Requests, a.BySharing.Bytes, a.ByNotModified.Requests, a.ByNotModified.Bytes)
		if want := fmt.Sprint(5, 2, 3, 1, 1010, 2*4+1, 2*(1000+1100+10)+1100, 1, 1000); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}

func TestLatenessIsOfPlannedPollsOnly(t *testing.T) {
	eachScheduler(t, func(t *testing.T, h harness) {
		h.watch(watched)
		for _, late := range []time.Duration{5 * time.Hour, time.Hour, 3 * time.Hour} {
			h.write(func(tx *store.Tx) {
				l := newLedger(tx)
				l.load([]string{watched})
				l.targets[watched].due = time.Now().Add(-late)
				l.change(l.targets[watched])
				l.write()
			})
			h.report(readOutcome(h.wantIssued(watched)[0]))
		}
		if a := h.total(); a.MeanLateness.AsDuration().Round(time.Hour) != 2*time.Hour || a.MaxLateness.AsDuration().Round(time.Hour) != 3*time.Hour {
			t.Errorf("got %v", a)
		}
	})
}

func TestHubIsCreditedWithThePollsThatItSpared(t *testing.T) {
	p, feed := newPolicy(Config{Eagerness: 1}), activeTarget()
	feed.Push = &recordsv1.Push{Until: timestamppb.New(noon.Add(10 * day))}
	settleAt(p, feed, readOutcome(nil), noon, 0)
	// A feed of which nothing is known would be polled every hour and a half, with its jitter.
	if spared := p.sparedPolls(feed, feed.due); spared < 14 || spared > 15 {
		t.Errorf("%d polls were spared in %v", spared, feed.due.Sub(noon))
	}
	if spared := p.sparedPolls(feed, noon.Add(time.Hour)); spared != 0 {
		t.Errorf("%d polls were spared in an hour", spared)
	}
	if feed.Push = nil; p.sparedPolls(feed, feed.due) != 0 {
		t.Error("polls were spared with no hub")
	}
}

func TestActivityCoversItsPeriodInFewSteps(t *testing.T) {
	eachScheduler(t, func(t *testing.T, h harness) {
		now := noon.Add(30 * time.Second)
		h.write(func(tx *store.Tx) {
			for _, ago := range []time.Duration{0, 59 * time.Minute, time.Hour, 6 * day, 8 * day} {
				(&activity{polls: 1}).write(tx, now.Add(-ago))
			}
			forgetActivity(tx, now)
			for period, want := range map[time.Duration]string{time.Hour: "60 1m0s 2 1", day: "96 15m0s 3 1", 7 * day: "84 2h0m0s 4 1"} {
				a := readActivity(tx, period, now)
				if got := fmt.Sprint(len(a.Steps), a.Step.AsDuration(), a.Total.Polls, a.Steps[len(a.Steps)-1].Polls); got != want {
					t.Errorf("over %v: got %s, want %s", period, got, want)
				}
			}
			if rows := store.Value[int](tx, `SELECT count(*) FROM activity`); rows != 4 {
				t.Errorf("%d rows are kept", rows)
			}
		})
		if _, err := h.getActivity(t.Context(), &foragerv1.GetActivityRequest{Period: durationpb.New(8 * day)}); connect.CodeOf(err) != connect.CodeInvalidArgument {
			t.Errorf("over 8 days: got %v", err)
		}
	})
}
