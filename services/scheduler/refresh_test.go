package scheduler

import (
	"fmt"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/feedforager/forager/pkg/store"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
)

func TestRefreshOfAllGoesInBatchesAndLeavesLaterFeedsAlone(t *testing.T) {
	eachScheduler(t, func(t *testing.T, h harness) {
		urls := make([]string, sweepBatch+10)
		for i := range urls {
			urls[i] = fmt.Sprintf("http://host%d.example/%d", i%7, i)
		}
		h.watch(urls...)
		refreshed := func() (count int) {
			h.write(func(tx *store.Tx) { count = store.Value[int](tx, `SELECT count(*) FROM targets WHERE refresh > 0`) })
			return count
		}
		h.refresh()
		first := refreshed()
		h.watch("http://later.example/feed")
		for rest := time.Duration(0); rest == 0; {
			var err error
			rest, err = h.sweep(t.Context())
			h.pass(rest, err)
		}
		if all := refreshed(); first != sweepBatch || all != len(urls) {
			t.Errorf("%d were refreshed at once and %d in the end, of %d", first, all, len(urls))
		}
	})
}

func TestCheckOfANewAddressGivesWayToARefreshAndToPolling(t *testing.T) {
	const url, named = "http://a.example/feed", "http://b.example/feed"
	eachScheduler(t, func(_ *testing.T, h harness) {
		poll := func() {
			outcome := readOutcome(h.wantIssued(url)[0])
			outcome.Hints = &pipelinev1.Hints{NewFeedUrl: named}
			h.report(outcome)
		}
		h.watch(url)
		poll()
		for range votesToMove {
			h.refresh(url)
			poll()
		}
		for range passingFailures {
			h.report(&pipelinev1.Outcome{Ticket: h.wantIssued(named)[0], Result: pipelinev1.Outcome_postponed, NotBefore: timestamppb.Now()})
			h.write(func(tx *store.Tx) {
				tx.Exec(`UPDATE targets SET due = 0`)
				tx.Exec(`UPDATE hosts SET poll_at = 0`)
			})
		}
		h.wantIssued(url)
	})
}
