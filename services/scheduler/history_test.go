package scheduler

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

func TestHistoryHasTheLatestFetchesNewestFirst(t *testing.T) {
	eachScheduler(t, func(t *testing.T, h harness) {
		h.watch(watched)
		h.poll(&pipelinev1.Attempt{Status: 200, Region: "ap"}, 20)
		for range 9 {
			h.poll(&pipelinev1.Attempt{Status: 304, Region: "eu", Milliseconds: 5}, 0)
		}
		h.poll(&pipelinev1.Attempt{Status: 200, Region: "us", Bytes: 700, Milliseconds: 80}, 2)
		h.push(1)
		h.poll(&pipelinev1.Attempt{Status: 500, Region: "eu"}, 0)
		history, err := h.getHistory(t.Context(), &pipelinev1.GetHistoryRequest{FeedId: watched})
		h.pass(0, err)
		var got []string
		for _, f := range history.Fetches {
			got = append(got, fmt.Sprintf("%s %d %s %v %v +%d %s %s", f.Result, f.Status, f.Region, f.Duration.AsDuration(), f.Bytes, f.NewEntries, f.GetCause(), f.GetTraceId()))
		}
		wantLines(t, got, append([]string{
			"failed 500 eu 0s 0 +0 server_error ", "pushed 0  0s 0 +1 unknown 0af7651916cd43dd8448eb211c80319c", "changed 200 us 80ms 700 +2 unknown ",
		}, slices.Repeat([]string{"unchanged 304 eu 5ms 0 +0 unknown "}, 9)...)...)
		if history.Host.GetFeeds() != 1 || history.Failures != 1 || history.LastArrival == nil || history.NoFetcher || !history.Planned[0].AsTime().Equal(h.target(watched).due) {
			t.Errorf("got %v", history)
		}
	})
}

func TestADozenUnchangedPollsTakeUnder200Bytes(t *testing.T) {
	feed := activeTarget()
	for range 100 {
		feed.logFetch(&pipelinev1.Outcome{
			Ticket: &pipelinev1.Ticket{}, Result: pipelinev1.Outcome_unchanged, Fetched: timestamppb.New(noon),
			Attempt: &pipelinev1.Attempt{Region: "europe-west", Status: 304, Milliseconds: 900},
		})
	}
	if len(feed.FetchLog) >= 200 || len(feed.fetches()) != loggedFetches {
		t.Errorf("%d fetches take %d bytes", len(feed.fetches()), len(feed.FetchLog))
	}
}

func FuzzAnyStoredLogTakesAnotherFetch(f *testing.F) {
	f.Add([]byte("\x0a\x02\x18\x01\x0a\x00"))
	f.Add([]byte("\x0a\x7f"))
	f.Fuzz(func(t *testing.T, stored []byte) {
		feed := activeTarget()
		feed.FetchLog = stored
		for range loggedFetches {
			feed.logFetch(&pipelinev1.Outcome{Ticket: &pipelinev1.Ticket{}})
		}
		if got := len(feed.fetches()); got != loggedFetches {
			t.Fatalf("got %d fetches", got)
		}
	})
}

func TestHeatMapAndPlanFollowWhenAFeedPublishes(t *testing.T) {
	p, feed, first := newPolicy(Config{Eagerness: 1}), activeTarget(), readOutcome(nil)
	if hours := feed.history().Publishing; hours != nil {
		t.Errorf("with no entries, got %v", hours)
	}
	first.Arrivals = &pipelinev1.Arrivals{}
	for weeks := range 20 {
		first.Arrivals.Dates = append(first.Arrivals.Dates, timestamppb.New(noon.Add(-3*time.Hour).AddDate(0, 0, -7*weeks)))
	}
	settleAt(p, feed, first, noon, 0)
	if hours := feed.history().Publishing; len(hours) != 168 || slices.Index(hours, 1) != int(time.Monday)*24+9 {
		t.Errorf("for Mondays at 9, got %v", hours)
	}
	for _, planned := range p.plan(feed, noon, noon.Add(planningSpan)) {
		if !planned.AsTime().Equal(feed.due) {
			t.Fatalf("planned %v, but polled at %v", planned.AsTime(), feed.due)
		}
		settleAt(p, feed, &pipelinev1.Outcome{Result: pipelinev1.Outcome_unchanged}, feed.due, typicalJitter)
	}
	if feed.due.Before(noon.Add(planningSpan)) {
		t.Errorf("the plan leaves out the poll at %v", feed.due)
	}
	settleAt(p, feed, failedOutcome(nil, foragerv1.Failure_removed), noon, 0)
	if planned := p.plan(feed, noon, noon.Add(planningSpan)); planned != nil {
		t.Errorf("for a feed that is gone, got %v", planned)
	}
}
