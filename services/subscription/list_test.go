package subscription

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/feedforager/forager/pkg/bus"
	"github.com/feedforager/forager/pkg/ids"
	"github.com/feedforager/forager/pkg/store"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

func (h *harness) list(request *foragerv1.ListFeedsRequest) (urls []string) {
	h.t.Helper()
	for request.PageToken = ""; ; {
		page, err := h.ListFeeds(h.t.Context(), request)
		h.must(err)
		for _, f := range page.Feeds {
			urls = append(urls, f.Url)
		}
		if request.PageToken = page.NextPageToken; request.PageToken == "" {
			slices.Sort(urls)
			return urls
		}
	}
}

// answerSchedules stands in for the scheduler, whose absence each listing would wait on.
func (h *harness) answerSchedules() {
	h.t.Cleanup(bus.GetSchedules.Serve(h.t.Context(), h.bus, func(context.Context, *pipelinev1.GetSchedulesRequest) (*pipelinev1.GetSchedulesResponse, error) {
		return &pipelinev1.GetSchedulesResponse{}, nil
	}))
}

func TestEveryFilterListsEachMatchingFeedOnce(t *testing.T) {
	eachDatabase(t, func(t *testing.T, h *harness) {
		h.answerSchedules()
		random, imported := rand.New(rand.NewPCG(1, 2)), &foragerv1.ImportRequest{}
		for range 700 {
			imported.Subscriptions = append(imported.Subscriptions, &foragerv1.SubscribeRequest{
				App: []string{"a", "b"}[random.IntN(2)], Subscriber: []string{"", "ann", "bob"}[random.IntN(3)],
				Url: fmt.Sprintf("https://example.com/Feed_%d", random.IntN(200)), Kind: foragerv1.SubscribeRequest_Kind(random.IntN(5) / 4),
			})
		}
		_, err := h.Import(t.Context(), imported)
		h.must(err)
		for _, request := range []*foragerv1.ListFeedsRequest{
			{}, {App: "a"}, {App: "c"}, {Subscriber: new("")}, {Subscriber: new("bob")}, {App: "b", Subscriber: new("ann")},
			{Kind: foragerv1.SubscribeRequest_page}, {App: "a", Kind: foragerv1.SubscribeRequest_page},
			{Query: " FEED_1"}, {App: "b", Query: "_19"}, {Query: "d%1"}, {Query: "e_d"}, {Query: `\`},
		} {
			var want []string
			for _, sub := range imported.Subscriptions {
				if sub.Kind == request.Kind && (request.App == "" || request.App == sub.App) && (request.Subscriber == nil || *request.Subscriber == sub.Subscriber) &&
					strings.Contains(strings.ToLower(sub.Url), strings.ToLower(strings.TrimSpace(request.Query))) {
					want = append(want, sub.Url)
				}
			}
			slices.Sort(want)
			for _, request.PageSize = range []uint32{17, 1000} {
				expect(t, h.list(request), slices.Compact(slices.Clone(want))...)
			}
		}
	})
}

func TestCountsAndAudiencesFollowEachChange(t *testing.T) {
	eachDatabase(t, func(t *testing.T, h *harness) {
		check := func(counts string, audiences ...string) {
			t.Helper()
			counted, err := h.CountFeeds(t.Context(), &foragerv1.CountFeedsRequest{})
			h.must(err)
			got := []string{fmt.Sprint(counted.Pending, counted.Active, counted.Failing)}
			h.must(h.db.Write(t.Context(), func(tx *store.Tx) error {
				for _, batch := range store.Records[pipelinev1.WatchChanges](tx, `DELETE FROM changes RETURNING batch`) {
					for _, audience := range batch.Audiences {
						got = append(got, fmt.Sprint(audience.Apps))
					}
				}
				return nil
			}))
			expect(t, got, append([]string{counts}, audiences...)...)
		}
		id := h.subscribe("a", "ann", oldURL)
		check("1 0 0")
		h.index(id)
		check("0 1 0", "[a]")
		h.subscribe("a", "bob", oldURL)
		h.subscribe("b", "ann", oldURL)
		check("0 1 0", "[a b]")
		h.fail(id, foragerv1.Failure_not_found)
		check("0 0 1")
		moved := h.move(id, newURL)
		check("1 0 0", "[]")
		h.index(moved)
		check("0 1 0", "[a b]")
		h.unsubscribe("ann", oldURL)
		h.unsubscribe("bob", newURL)
		check("0 1 0", "[b]")
	})
}

func TestFullTextIsFetchedWhileAnySubscriberAsksAndOnlyTheLatestEditIsAnswered(t *testing.T) {
	eachDatabase(t, func(t *testing.T, h *harness) {
		id := h.subscribe("a", "ann", oldURL)
		h.index(id)
		ask := func(subscriber string, fullText bool) {
			_, err := h.Subscribe(t.Context(), &foragerv1.SubscribeRequest{App: "a", Subscriber: subscriber, Url: oldURL, FullText: fullText})
			h.must(err)
		}
		publish := func(name string, revision uint32) (wanted *recordsv1.WantedArticle) {
			f := h.feed(id)
			h.content(&pipelinev1.ContentChange{FeedId: id, WatchedSince: f.WatchedSince, Revision: f.Revision + 1, Entries: []*pipelinev1.EntryChange{{
				Kind: pipelinev1.EntryChange_Kind(revision - 1), Revision: revision, Entry: &foragerv1.Entry{Id: name, Url: otherURL},
			}}})
			h.must(h.view(t.Context(), func(l *ledger) error {
				wanted = l.article(ids.Article(name))
				return nil
			}))
			return wanted
		}
		read := func(wanted *recordsv1.WantedArticle) {
			h.content(&pipelinev1.ContentChange{Crawler: foragerv1.Crawler_article, FeedId: wanted.Id, WatchedSince: wanted.Asked, Page: &foragerv1.Page{Text: "text"}})
		}
		ask("ann", true)
		ask("bob", true)
		ask("ann", false)
		first, edited := publish("x", 1), publish("x", 2)
		h.events()
		read(first)
		expect(t, h.events())
		read(edited)
		read(edited)
		expect(t, h.events(), "a entry.fulltext x")

		waiting := publish("w", 1)
		h.unsubscribe("bob", oldURL)
		ask("bob", true)
		h.events()
		read(waiting)
		expect(t, h.events())

		waiting = publish("v", 1)
		_, err := h.Subscribe(t.Context(), &foragerv1.SubscribeRequest{App: "a", Subscriber: "bob", Url: oldURL, FullText: true, Auth: &foragerv1.Auth{Bearer: "new"}})
		h.must(err)
		h.events()
		read(waiting)
		expect(t, h.events(), "a entry.fulltext v")
		if wanted := publish("y", 1); wanted != nil {
			t.Fatalf("nobody asks for full text, yet %v is fetched", wanted)
		}
	})
}
