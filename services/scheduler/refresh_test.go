package scheduler

import (
	"fmt"
	"testing"
	"time"

	"github.com/feedforager/forager/pkg/store"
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
