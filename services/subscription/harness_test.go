package subscription

import (
	"context"
	"flag"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/feedforager/forager/pkg/bus"
	"github.com/feedforager/forager/pkg/store"
	"github.com/feedforager/forager/pkg/telemetry"
	"github.com/feedforager/forager/pkg/testenv"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

func TestMain(m *testing.M) {
	// These are defaults: the command line is parsed later.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "50", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	testenv.Main(m)
}

const (
	oldURL   = "https://example.com/old"
	newURL   = "https://example.com/new"
	otherURL = "https://example.org/feed"
)

// harness is a subscription service to which the test plays the scheduler and the indexer.
type harness struct {
	api
	t *testing.T
	// cursor follows the last event that events has returned.
	cursor string
}

func eachDatabase(t *testing.T, test func(*testing.T, *harness)) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, config store.Config) {
		s, err := New(t.Context(), Config{TagExpiry: time.Hour}, testenv.Open(t, config, Schema), testenv.Bus(t, testenv.NATS(t)), telemetry.Discard())
		h := &harness{api: api{Service: s}, t: t}
		h.must(err)
		test(t, h)
	})
}

func (h *harness) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

// subscribe returns the feed's id.
func (h *harness) subscribe(app, subscriber, url string) string {
	h.t.Helper()
	response, err := h.Subscribe(h.t.Context(), &foragerv1.SubscribeRequest{App: app, Subscriber: subscriber, Url: url})
	h.must(err)
	return response.Subscription.FeedId
}

// unsubscribe is for app "a", and reports whether there was a subscription.
func (h *harness) unsubscribe(subscriber, url string) bool {
	h.t.Helper()
	response, err := h.Unsubscribe(h.t.Context(), &foragerv1.UnsubscribeRequest{App: "a", Subscriber: subscriber, Url: url})
	h.must(err)
	return response.Removed
}

// feed returns nil if there is none.
func (h *harness) feed(id string) (f *feed) {
	h.t.Helper()
	h.must(h.view(h.t.Context(), func(l *ledger) error {
		f = l.feed(id)
		return nil
	}))
	return f
}

// index reports a feed's next revision, with new entries. The first is the baseline.
func (h *harness) index(id string, entries ...string) {
	h.t.Helper()
	f := h.feed(id)
	change := &pipelinev1.ContentChange{FeedId: id, WatchedSince: f.WatchedSince, Revision: f.Revision + 1}
	for _, name := range entries {
		change.Entries = append(change.Entries, &pipelinev1.EntryChange{Revision: 1, Entry: &foragerv1.Entry{Id: name}})
	}
	h.content(change)
}

func (h *harness) content(change *pipelinev1.ContentChange) {
	h.t.Helper()
	h.must(h.db.Write(h.t.Context(), func(tx *store.Tx) error {
		return h.applyContent(tx, []*pipelinev1.ContentChanges{{Changes: []*pipelinev1.ContentChange{change}}})
	}))
}

func (h *harness) status(id string, status *pipelinev1.Status) {
	h.t.Helper()
	status.FeedId, status.WatchedSince, status.Changed = id, h.feed(id).WatchedSince, timestamppb.Now()
	h.must(h.db.Write(h.t.Context(), func(tx *store.Tx) error {
		return h.applyStatuses(tx, []*pipelinev1.StatusChanges{{Statuses: []*pipelinev1.Status{status}}})
	}))
}

// move returns the destination's id.
func (h *harness) move(id, url string) string {
	h.t.Helper()
	h.status(id, &pipelinev1.Status{State: foragerv1.Feed_active, MovedTo: url})
	return h.feed(id).Move.FeedId
}

func (h *harness) fail(id string, cause foragerv1.Failure_Cause) {
	h.t.Helper()
	h.status(id, &pipelinev1.Status{State: foragerv1.Feed_failing, Failure: &foragerv1.Failure{Cause: cause, Reason: cause.String()}})
}

// replayAll runs the queued replays against an indexer that gives these answers.
func (h *harness) replayAll(answer func(*pipelinev1.ReplayRequest) *pipelinev1.ReplayResponse) {
	h.t.Helper()
	defer bus.Replay.Serve(h.t.Context(), h.bus, func(_ context.Context, request *pipelinev1.ReplayRequest) (*pipelinev1.ReplayResponse, error) {
		return answer(request), nil
	})()
	for rest := time.Duration(0); rest == 0; {
		var err error
		rest, err = h.replay(h.t.Context())
		h.must(err)
	}
}

// events describes the events since the last call, each by its app, its type and any entry.
func (h *harness) events() (lines []string) {
	h.t.Helper()
	page, err := h.ListEvents(h.t.Context(), &foragerv1.ListEventsRequest{Cursor: h.cursor})
	h.must(err)
	h.cursor = page.Cursor
	for _, event := range page.Events {
		lines = append(lines, strings.TrimSpace(event.App+" "+strings.TrimPrefix(event.Type, typePrefix)+" "+event.Data.Entry.GetId()))
	}
	return lines
}

// message is a request as JetStream delivers it.
type message struct {
	jetstream.Msg
	subject, body string
	// sequence is its place in the stream, which also sets when it was published.
	sequence int
}

var firstPublished = time.Now().Add(-time.Hour)

func (m message) Subject() string    { return m.subject }
func (m message) Data() []byte       { return []byte(m.body) }
func (message) Headers() nats.Header { return nil }

func (m message) Metadata() (*jetstream.MsgMetadata, error) {
	return &jetstream.MsgMetadata{
		Sequence: jetstream.SequencePair{Stream: uint64(m.sequence)}, Timestamp: firstPublished.Add(time.Duration(m.sequence)),
	}, nil
}

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}
