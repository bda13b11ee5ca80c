package indexer

import (
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/zeebo/xxh3"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/feedforager/forager/pkg/bus"
	"github.com/feedforager/forager/pkg/store"
	"github.com/feedforager/forager/pkg/telemetry"
	"github.com/feedforager/forager/pkg/testenv"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/services/indexer/search"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const retention = time.Hour

var watchedSince = time.Now().Add(-24 * time.Hour)

// harness is an indexer whose passes the test runs itself.
type harness struct {
	*Service
	t *testing.T
	// read is the last batch of the log that news has returned.
	read int64
}

func eachDatabase(t *testing.T, test func(*testing.T, *harness)) {
	t.Parallel()
	b := testenv.Bus(t, testenv.NATS(t))
	testenv.EachDatabase(t, func(t *testing.T, config store.Config) {
		test(t, &harness{t: t, Service: New(Config{Retention: retention, Search: search.All}, testenv.Open(t, config, Schema), b, telemetry.Discard())})
	})
}

func (h *harness) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h *harness) write(work func(*store.Tx)) {
	h.t.Helper()
	h.must(h.db.Write(h.t.Context(), func(tx *store.Tx) error {
		work(tx)
		return nil
	}))
}

// document is a feed's nth fetch. Its entries are named by letters, and dated
// in their order: "a" to "m" before watching began, and the rest after.
func document(feed string, nth int, names ...string) *pipelinev1.Document {
	d := &pipelinev1.Document{Info: &foragerv1.FeedInfo{Title: feed}, Outcome: &pipelinev1.Outcome{
		Result: pipelinev1.Outcome_read, Fetched: timestamppb.New(watchedSince.Add(time.Duration(nth) * time.Second)),
		Ticket: &pipelinev1.Ticket{FeedId: feed, WatchedSince: timestamppb.New(watchedSince)},
	}}
	for _, name := range names {
		d.Items = append(d.Items, &pipelinev1.Document_Item{Fingerprint: xxh3.HashString(name), Entry: &foragerv1.Entry{
			Guid: name, Url: "https://example.com/" + name, Title: "Entry " + name, Published: dateOf(name),
		}})
	}
	return d
}

func dateOf(name string) *timestamppb.Timestamp {
	return timestamppb.New(watchedSince.Add((time.Duration(name[0])-'m')*time.Hour - time.Minute).Truncate(time.Second))
}

func edit(item *pipelinev1.Document_Item, title string) {
	item.Fingerprint, item.Entry.Title = xxh3.HashString(title), title
}

type message struct {
	jetstream.Msg
	data []byte
}

func (m message) Data() []byte { return m.data }

func (message) Metadata() (*jetstream.MsgMetadata, error) { return &jetstream.MsgMetadata{}, nil }

// parts cuts a document into so many messages.
func (h *harness) parts(d *pipelinev1.Document, count int) (messages []jetstream.Msg) {
	whole, err := bus.Encode("", d)
	h.must(err)
	data := whole.Data
	for i := range count {
		part, err := bus.Encode("", &pipelinev1.DocumentPart{
			DocumentId: xxh3.Hash(data), Index: uint32(i), Count: uint32(count), Data: data[len(data)*i/count : len(data)*(i+1)/count],
		})
		h.must(err)
		messages = append(messages, message{data: part.Data})
	}
	return messages
}

// send delivers a document, and returns what it announces.
func (h *harness) send(d *pipelinev1.Document) []string {
	h.t.Helper()
	return h.deliver(h.parts(d, 1)...)
}

func (h *harness) deliver(messages ...jetstream.Msg) (news []string) {
	h.t.Helper()
	h.must(h.takeDocuments(h.t.Context(), messages))
	h.write(func(tx *store.Tx) {
		for _, batch := range store.Records[pipelinev1.ContentChanges](tx, `SELECT batch FROM changes WHERE position > $1 ORDER BY position`, h.read) {
			h.read++
			for _, change := range batch.Changes {
				if change.Info != nil {
					news = append(news, "info")
				}
				news = append(news, describe(change.Entries)...)
			}
		}
	})
	return news
}

func describe(changes []*pipelinev1.EntryChange) (lines []string) {
	for _, change := range changes {
		lines = append(lines, change.Kind.String()+" "+change.Entry.Guid)
	}
	return lines
}

// entries lists a feed in small pages.
func (h *harness) entries(feed string) (entries []*foragerv1.Entry) {
	h.t.Helper()
	for request := (&foragerv1.ListEntriesRequest{Feed: feed, PageSize: 2}); ; {
		page, err := h.listEntries(h.t.Context(), request)
		h.must(err)
		if entries, request.PageToken = append(entries, page.Entries...), page.NextPageToken; request.PageToken == "" {
			return entries
		}
	}
}

// stored names a feed's entries, in brackets if they have left it.
func (h *harness) stored(feed string) (names []string) {
	h.t.Helper()
	for _, entry := range h.entries(feed) {
		if entry.GetInFeed() {
			names = append(names, entry.Guid)
		} else {
			names = append(names, "("+entry.Guid+")")
		}
	}
	return names
}

func (h *harness) replayed(request *pipelinev1.ReplayRequest) (lines []string) {
	h.t.Helper()
	for {
		page, err := h.replay(h.t.Context(), request)
		h.must(err)
		if lines, request.PageToken = append(lines, describe(page.Entries)...), page.NextPageToken; request.PageToken == "" {
			return lines
		}
	}
}

func (h *harness) sweepAfter(wait time.Duration) {
	h.t.Helper()
	for more := true; more; {
		h.write(func(tx *store.Tx) { more = h.sweepAt(tx, time.Now().Add(wait)) })
	}
}

func (h *harness) rows(table string) (count int) {
	h.t.Helper()
	h.write(func(tx *store.Tx) { count = store.Value[int](tx, `SELECT count(*) FROM `+table) })
	return count
}

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}
