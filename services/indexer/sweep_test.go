package indexer

import (
	"fmt"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/feedforager/forager/pkg/store"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
)

func (h *harness) unwatch(feed string, moved bool) {
	h.write(func(tx *store.Tx) {
		h.must(h.applyWatches(tx, []*pipelinev1.WatchChanges{{Watches: []*pipelinev1.Watch{
			{FeedId: feed, WatchedSince: timestamppb.New(watchedSince), Moved: moved},
		}}}))
	})
}

func TestSeenIDsOutliveSweptEntries(t *testing.T) {
	eachDatabase(t, func(t *testing.T, h *harness) {
		h.send(document("f", 1, "a"))
		h.send(document("f", 2, "n", "a"))
		h.send(document("f", 3, "a"))
		_, err := h.sweep(t.Context())
		h.must(err)
		expect(t, h.stored("f"), "(n)", "a")
		h.sweepAfter(retention + time.Minute)
		expect(t, h.stored("f"), "a")
		expect(t, h.send(document("f", 4, "n", "a")))
		expect(t, h.stored("f"), "n", "a")
	})
}

func TestUnwatchedFeedIsDroppedWholeAndAMovedOneLater(t *testing.T) {
	eachDatabase(t, func(t *testing.T, h *harness) {
		// With their seen ids and keys, these take more than one batch.
		var many []string
		for i := range sweepBatch / 3 {
			many = append(many, fmt.Sprint("a", i))
		}
		h.send(document("left", 1, many...))
		h.send(document("moved", 1, "a"))
		h.unwatch("left", false)
		h.unwatch("moved", true)
		h.unwatch("late", false)
		h.send(document("late", 1, "a"))

		h.sweepAfter(unwatchedRetention + time.Minute)
		expect(t, h.stored("left"))
		expect(t, h.stored("moved"), "a")
		h.sweepAfter(movedRetention + time.Minute)
		for _, table := range []string{"feeds", "dropped", "entries", "seen", "seen_keys"} {
			if left := h.rows(table); left != 0 {
				t.Errorf("%d rows are left in %s", left, table)
			}
		}
	})
}

func TestFeedThatIsWatchedAgainIsKept(t *testing.T) {
	eachDatabase(t, func(t *testing.T, h *harness) {
		anew := document("f", 2, "a")
		anew.Outcome.Ticket.WatchedSince = timestamppb.Now()
		h.send(document("f", 1, "a"))
		h.unwatch("f", false)
		h.send(anew)
		h.unwatch("f", false) // The end of the first spell, again.
		h.sweepAfter(movedRetention)
		expect(t, h.stored("f"), "a")
	})
}
