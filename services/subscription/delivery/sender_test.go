package delivery

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/feedforager/forager/pkg/store"
	"github.com/feedforager/forager/pkg/testenv"
	"github.com/feedforager/forager/pkg/testenv/must"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
)

func chokeOnBad(id string) int {
	if strings.HasPrefix(id, "bad") {
		return http.StatusInternalServerError
	}
	return http.StatusOK
}

func TestDeliveriesArePostedInOrderAndOnce(t *testing.T) {
	eachDatabase(t, func(t *testing.T, h *harness) {
		h.enqueue(hook, "1", "2", "3")
		must.List(t, h.turn(), "1", "2", "3")
		h.elapse(maxRetry)
		must.List(t, h.turn())
		h.expectCounts(0, 0)
	})
}

func TestBackOffDoublesToAMinuteForTheEndpointAndAnHourForTheEvent(t *testing.T) {
	eachDatabase(t, func(t *testing.T, h *harness) {
		h.enqueue(hook, "bad")
		var rests, retries []int64
		for now := time.Now(); len(rests) < 14; now = now.Add(maxRetry) {
			h.write(func(tx *store.Tx) {
				turn{began: now, failed: nextTurn(tx, hook, now)[0], failure: errors.New("down")}.settle(tx, hook, now)
				rests = append(rests, (store.Value[int64](tx, `SELECT ready FROM endpoints`)-now.UnixNano())/1e9)
				retries = append(retries, (store.Value[int64](tx, `SELECT due FROM endpoints`)-now.UnixNano())/1e9)
			})
		}
		must.List(t, rests, 1, 2, 4, 8, 16, 32, 60, 60, 60, 60, 60, 60, 60, 60)
		must.List(t, retries, 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 3600, 3600)
	})
}

func TestEventsThatAnEndpointChokesOnDoNotHoldUpNewOnes(t *testing.T) {
	eachDatabase(t, func(t *testing.T, h *harness) {
		h.answerWith(chokeOnBad)
		h.enqueue(hook, "bad 1", "bad 2", "good 1")
		must.List(t, h.turn(), "bad 1")
		h.elapse(maxRest)
		must.List(t, h.turn(), "bad 2")
		h.elapse(maxRetry)
		h.enqueue(hook, "good 2")
		must.List(t, h.turn(), "good 1", "good 2", "bad 1")
		h.expectCounts(2, 0)
	})
}

func TestDeliveryIsParkedAfterThreeDaysAndDroppedAfterThirty(t *testing.T) {
	eachDatabase(t, func(t *testing.T, h *harness) {
		sweepAfter := func(d time.Duration) {
			h.elapse(d)
			h.write(func(tx *store.Tx) { Sweep(tx, time.Now(), 10) })
		}
		h.enqueue(hook, "1")
		sweepAfter(Patience - time.Hour)
		h.expectCounts(1, 0)
		sweepAfter(time.Hour)
		h.expectCounts(0, 1)
		must.List(t, h.turn())
		if rest, err := h.assign(t.Context()); rest == 0 || err != nil {
			t.Fatalf("an endpoint with nothing pending still takes turns: %v", err)
		}
		sweepAfter(parkedRetention - Patience)
		h.expectCounts(0, 0)
	})
}

func TestHastenedDeliveryDoesNotWaitOutItsBackOff(t *testing.T) {
	eachDatabase(t, func(t *testing.T, h *harness) {
		h.enqueue(hook, "1")
		h.write(func(tx *store.Tx) {
			tx.Exec(`UPDATE deliveries SET due = due + $1`, int64(maxRetry))
			requeue(tx, hook)
		})
		must.List(t, h.turn())
		h.write(func(tx *store.Tx) { Hasten(tx, hook, time.Now()) })
		must.List(t, h.turn(), "1")
	})
}

func TestEndpointThatIsReplacedDuringATurnLosesNothing(t *testing.T) {
	for _, id := range []string{"good", "bad"} {
		t.Run(id, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, h *harness) {
				arrived, release := make(chan struct{}), make(chan struct{})
				h.answerWith(func(id string) int { close(arrived); <-release; return chokeOnBad(id) })
				h.enqueue(hook, id)
				h.start()
				<-arrived
				h.answerWith(chokeOnBad)
				h.write(func(tx *store.Tx) { Remove(tx, hook) })
				h.add("a", hook)
				h.enqueue(hook, "new")
				close(release)
				h.workers.Wait()
				h.elapse(maxRest)
				must.List(t, h.turn(), id, "new")
			})
		})
	}
}

func TestAppWithManyHangingEndpointsTakesOnlyItsShareOfWorkers(t *testing.T) {
	eachDatabase(t, func(t *testing.T, h *harness) {
		release := make(chan struct{})
		defer close(release)
		h.answerWith(func(id string) int {
			if id == "hang" {
				<-release
			}
			return http.StatusOK
		})
		for i := range 3 * workersPerApp {
			h.add("b", fmt.Sprint(i))
			if h.enqueue(fmt.Sprint(i), "hang"); i == 0 {
				h.start()
			}
		}
		h.enqueue(hook, "1")
		h.start()
		testenv.Eventually(t, "the other app's turn to end", func() bool { return h.workersOf("a") == 0 })
		h.expectCounts(0, 0)
		must.List(t, []int{h.workersOf("b")}, workersPerApp)
	})
}

func TestClaimOfAReplicaThatDiedLapses(t *testing.T) {
	eachDatabase(t, func(t *testing.T, h *harness) {
		h.write(func(tx *store.Tx) { tx.Exec(`UPDATE endpoints SET ready = $1`, time.Now().Add(claimLength).UnixNano()) })
		h.enqueue(hook, "1")
		must.List(t, h.turn())
		h.elapse(claimLength)
		must.List(t, h.turn(), "1")
	})
}

func TestReaderThatAnsweredGoneIsNotPostedToAgain(t *testing.T) {
	eachDatabase(t, func(t *testing.T, h *harness) {
		h.answerWith(func(string) int { return http.StatusGone })
		reader := &recordsv1.Reader{Topic: "https://example.com/feed", Expires: timestamppb.New(time.Now().Add(time.Hour))}
		h.write(func(tx *store.Tx) { Save(tx, &recordsv1.Endpoint{Id: hook, App: "a", Url: h.url, Reader: reader}) })
		h.enqueue(hook, "1")
		must.List(t, []int{len(h.turn())}, 1)
		h.elapse(maxRetry)
		must.List(t, h.turn())
	})
}

func TestUnreadableQueueIsNotClaimedOverAndOver(t *testing.T) {
	eachDatabase(t, func(t *testing.T, h *harness) {
		h.enqueue(hook, "1")
		h.write(func(tx *store.Tx) { tx.Exec(`UPDATE deliveries SET record = $1`, []byte{0xff}) })
		must.List(t, h.turn())
		if rest, err := h.assign(t.Context()); rest == 0 || err != nil {
			t.Fatalf("claimed again at once: %v", err)
		}
	})
}

func TestFailureIsRecordedWithoutTheURLsSecrets(t *testing.T) {
	eachDatabase(t, func(t *testing.T, h *harness) {
		h.answerWith(func(string) int { panic(http.ErrAbortHandler) })
		url := strings.Replace(h.url, "://", "://user:secret@", 1) + "/secret?key=secret"
		h.write(func(tx *store.Tx) { Save(tx, &recordsv1.Endpoint{Id: hook, App: "a", Url: url}) })
		h.enqueue(hook, "1")
		must.List(t, h.turn(), "1")
		var reason string
		h.write(func(tx *store.Tx) { reason = Find(tx, hook).LastError })
		if reason == "" || strings.Contains(reason, "secret") {
			t.Fatalf("the reason is %q", reason)
		}
	})
}
