package pipeline

import (
	"net/http"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/sampleweb"
)

// following returns an app that follows a feed of these elements.
func following(t *testing.T, elements ...string) (*app, page) {
	t.Helper()
	a, p := newApp(t, shared), newPage(newWeb(t, 1).Host(0), "/feed")
	p.show(elements...)
	a.follow(p.url)
	return a, p
}

// see has the app's feed polled while it shows these elements.
func (a *app) see(p page, elements ...string) {
	a.t.Helper()
	p.show(elements...)
	a.poll(p.url)
}

func pageNaming(feedURL string) http.Handler {
	return sampleweb.Static("text/html", []byte(`<!doctype html><html><head><link rel="alternate" type="application/rss+xml" href="`+feedURL+`"></head></html>`))
}

func TestEditsAreAnnouncedAndBuildDatesAreNot(t *testing.T) {
	t.Parallel()
	a, feed := newApp(t, shared), newWeb(t, 1).Host(0).AddFeed(sampleweb.FeedConfig{Habit: sampleweb.NewBuildDate})
	a.follow(feed.URL())
	a.poll(feed.URL())
	entry := feed.Publish()
	a.poll(feed.URL())
	edited := feed.Edit(entry)
	a.poll(feed.URL())
	feed.SetTitle("Renamed")
	a.poll(feed.URL())
	a.expectStory("entry.created "+entry.Title, "entry.updated "+edited.Title, "feed.updated")
	must.Equal(t, "the edited entry's id", a.awaitEntry(edited.Title).Data.Entry.Id, a.awaitEntry(entry.Title).Data.Entry.Id)
	must.Equal(t, "title", a.awaitCount("feed.updated", 1)[0].Data.Info.Title, "Renamed")
}

func TestEntriesGoOutOldestFirst(t *testing.T) {
	t.Parallel()
	a, p := following(t, items("a"))
	a.see(p, items("cadb"))
	a.see(p, itemWith("second", ""), itemWith("first", ""), items("cadb"))
	a.expectStory("entry.created b", "entry.created c", "entry.created d", "entry.created first", "entry.created second")
}

func TestWindowThatGrowsIsBackfillAndEntriesThatReturnAreSilent(t *testing.T) {
	t.Parallel()
	a, p := following(t, items("dc"))
	a.see(p, items("edcba"))
	a.see(p, items("e"))
	a.see(p, items("fedcba"))
	a.expectStory("entry.backfilled a", "entry.backfilled b", "entry.created e", "entry.created f")
}

func TestMissingAndFutureDatesGiveWayToFirstSeen(t *testing.T) {
	t.Parallel()
	a, p := following(t, items("a"))
	a.see(p, itemWith("undated", ""), itemWith("future", pubDate(started.AddDate(1, 0, 0))), items("a"))
	for _, title := range []string{"undated", "future"} {
		entry := a.awaitEntry(title).Data.Entry
		if !proto.Equal(entry.Published, entry.FirstSeen) || entry.FirstSeen.AsTime().After(time.Now()) {
			t.Errorf("announced %v", entry)
		}
	}
}

func TestCutOffEntryWaitsUntilItIsWhole(t *testing.T) {
	t.Parallel()
	a, p := following(t, items("a"))
	whole := rss(items("cb"))
	p.serve(xmlHandler(whole[:len(whole)-len("</pubDate></item></channel></rss>")]))
	a.poll(p.url)
	a.expectStory("entry.created c")
	must.Equal(t, "has a warning", len(a.feed(p.url).Warnings) > 0, true)
	must.Equal(t, "an entry past the cut is still in the feed", a.entries(p.url)[1].GetInFeed(), true)
	a.see(p, items("cba"))
	a.expectStory("entry.created c", "entry.created b")
}

func TestPageLeadsToTheFeedThatItNames(t *testing.T) {
	t.Parallel()
	a, host := newApp(t, shared), newWeb(t, 1).Host(0)
	feed := host.AddFeed(sampleweb.FeedConfig{})
	home := host.Handle("/", pageNaming(feed.Path()))
	answer := a.ask(&foragerv1.SubscribeRequest{Url: home}).Data
	must.List(t, []string{answer.GetRequestedUrl(), answer.Feed.GetUrl()}, home, feed.URL())
	must.Contain(t, a.cli("subscribe", home), feed.URL(), "found from")
	entry := feed.Publish()
	a.poll(home)
	a.expectStory("entry.created " + entry.Title)

	plain := host.Handle("/plain", sampleweb.Static("text/html", []byte("<!doctype html><html><body>No feed here.</body></html>")))
	must.Equal(t, "cause", a.ask(&foragerv1.SubscribeRequest{Url: plain}).Data.GetCause(), foragerv1.Failure_not_a_feed)
}

func TestBackfillReplaysWhatWasAskedForToWhoAsked(t *testing.T) {
	t.Parallel()
	bystander, p := following(t, items("dcba"))
	for _, c := range []struct {
		request *foragerv1.SubscribeRequest
		want    []string
	}{
		{&foragerv1.SubscribeRequest{Backfill: 1}, []string{"entry.backfilled d"}},
		{&foragerv1.SubscribeRequest{Since: timestamppb.New(dateOf("c"))}, []string{"entry.backfilled c", "entry.backfilled d"}},
		{&foragerv1.SubscribeRequest{BackfillAll: true}, []string{"entry.backfilled a", "entry.backfilled b", "entry.backfilled c", "entry.backfilled d"}},
	} {
		a := newApp(t, shared)
		c.request.Url, c.request.Subscriber = p.url, "alice"
		a.ask(c.request)
		a.expectStory(c.want...)
		must.Equal(t, "subscriber", a.awaitEntry("d").Data.GetSubscriber(), "alice")
	}
	bystander.see(p, items("edcba"))
	bystander.expectStory("entry.created e")
}

func TestEntryThatLeftIsShownSoThenSweptAndStaysSeen(t *testing.T) {
	t.Parallel()
	kept, p := following(t, items("ba"))
	swept := newApp(t, serve(t, "--retention", "200ms"))
	swept.follow(p.url)
	kept.see(p, items("b"))
	entries := kept.entries(p.url)
	must.List(t, []bool{entries[0].GetInFeed(), entries[1].GetInFeed()}, true, false)

	swept.poll(p.url)
	swept.until("the sweep", func() bool { return len(swept.entries(p.url)) == 1 })
	swept.see(p, items("cba"))
	swept.expectStory("entry.created c")
}

func TestFeedFailsRecoversAndGoes(t *testing.T) {
	t.Parallel()
	a, p := following(t, items("a"))
	p.serve(sampleweb.Status(http.StatusNotFound))
	a.poll(p.url)
	must.Equal(t, "cause", a.awaitCount("feed.failing", 1)[0].Data.GetCause(), foragerv1.Failure_not_found)
	a.see(p, items("a"))
	p.serve(sampleweb.Status(http.StatusGone))
	a.poll(p.url)
	a.expectStory("feed.failing", "feed.recovered", "feed.gone")
}
