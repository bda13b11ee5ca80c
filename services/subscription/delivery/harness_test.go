package delivery

import (
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/feedforager/forager/pkg/store"
	"github.com/feedforager/forager/pkg/telemetry"
	"github.com/feedforager/forager/pkg/testenv"
	"github.com/feedforager/forager/pkg/testenv/must"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const hook = "hook"

// harness is a sender whose passes the test runs, and an endpoint that it posts to.
type harness struct {
	*Sender
	t   *testing.T
	url string

	mu     sync.Mutex
	answer func(id string) int
	posted []string
}

func eachDatabase(t *testing.T, test func(*testing.T, *harness)) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, config store.Config) {
		h := &harness{t: t}
		server := httptest.NewServer(h)
		t.Cleanup(server.Close)
		db := testenv.Open(t, config, store.Schema{Service: "subscription", Migrations: os.DirFS("..")})
		h.Sender, h.url = &Sender{DB: db, Client: server.Client(), Kit: telemetry.Discard()}, server.URL
		h.prepare()
		t.Cleanup(h.workers.Wait)
		h.answerWith(func(string) int { return http.StatusNoContent })
		h.add("a", hook)
		test(t, h)
	})
}

func (h *harness) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	id := r.Header.Get("Webhook-Id")
	h.mu.Lock()
	answer := h.answer
	h.posted = append(h.posted, id)
	h.mu.Unlock()
	w.WriteHeader(answer(id))
}

func (h *harness) answerWith(answer func(id string) int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.answer = answer
}

func (h *harness) write(work func(*store.Tx)) {
	h.t.Helper()
	if err := h.DB.Write(h.t.Context(), func(tx *store.Tx) error { work(tx); return nil }); err != nil {
		h.t.Fatal(err)
	}
}

func (h *harness) add(app, id string) {
	h.write(func(tx *store.Tx) { Save(tx, &recordsv1.Endpoint{Id: id, App: app, Url: h.url}) })
}

func (h *harness) enqueue(endpoint string, ids ...string) {
	h.write(func(tx *store.Tx) {
		for _, id := range ids {
			Enqueue(tx, endpoint, time.Now(), &recordsv1.Delivery{Id: id})
		}
	})
}

// start gives a worker to every endpoint that may have one.
func (h *harness) start() {
	h.t.Helper()
	for rest := time.Duration(0); rest == 0; {
		var err error
		if rest, err = h.assign(h.t.Context()); err != nil {
			h.t.Fatal(err)
		}
	}
}

// turn runs one pass to its end, and returns the ids posted since the last.
func (h *harness) turn() (posted []string) {
	h.t.Helper()
	if _, err := h.assign(h.t.Context()); err != nil {
		h.t.Fatal(err)
	}
	h.workers.Wait()
	h.mu.Lock()
	defer h.mu.Unlock()
	posted, h.posted = h.posted, nil
	return posted
}

// elapse makes every stored time older.
func (h *harness) elapse(d time.Duration) {
	h.write(func(tx *store.Tx) {
		tx.Exec(`UPDATE endpoints SET ready = ready - $1, due = due - $1`, int64(d))
		tx.Exec(`UPDATE deliveries SET queued = queued - $1, due = due - $1`, int64(d))
	})
}

func (h *harness) expectCounts(pending, parked uint32) {
	h.t.Helper()
	var got [2]uint32
	h.write(func(tx *store.Tx) { got[0], got[1] = Count(tx, hook) })
	must.List(h.t, got[:], pending, parked)
}
