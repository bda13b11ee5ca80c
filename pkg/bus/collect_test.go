package bus

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/time/rate"
)

type emptyMessage struct{ jetstream.Msg }

func (emptyMessage) Data() []byte { return nil }

func TestBatchesAreSpacedOnlyWhileMessagesKeepComingAndTheyAreSmall(t *testing.T) {
	for gap, want := range map[time.Duration]int{time.Second: 1, 21 * time.Millisecond: 5, time.Millisecond: 16} {
		synctest.Test(t, func(t *testing.T) {
			limits, arrived := Batching{Messages: 32, Bytes: 1, Every: 100 * time.Millisecond}, make(chan jetstream.Msg, 32)
			go func() {
				defer close(arrived)
				for range 200 {
					arrived <- emptyMessage{}
					time.Sleep(gap)
				}
			}()
			var sizes []int
			for spacing, total := rate.NewLimiter(rate.Every(limits.Every), unspacedBatches), 0; total < 200; {
				size := len(collect(arrived, limits, spacing))
				sizes, total = append(sizes, size), total+size
			}
			if sizes[0] != 1 || slices.Max(sizes) != want {
				t.Errorf("with a message every %v, the batches were %v", gap, sizes)
			}
			time.Sleep(gap)
		})
	}
}
