package pipeline

import (
	"net/http"
	"sync"
	"testing"

	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/sampleweb"
)

func TestKillLosesNothingRepeatsNothingAndFetchesNothingEarly(t *testing.T) {
	t.Parallel()
	const hosts, rounds = 20, 2
	a, web := newApp(t, serve(t)), newWeb(t, hosts)
	var busy, quiet []*sampleweb.Feed
	var busyURLs []string
	subscribe := func(feed *sampleweb.Feed) {
		_, err := a.api.Subscribe(a.ctx, &foragerv1.SubscribeRequest{App: a.name, Url: feed.URL()})
		must.OK(t, err)
	}
	for i, host := range web.Hosts() {
		busy, quiet = append(busy, host.AddFeed(sampleweb.FeedConfig{})), append(quiet, host.AddFeed(sampleweb.FeedConfig{}))
		busyURLs = append(busyURLs, busy[i].URL())
		subscribe(busy[i])
		subscribe(quiet[i])
	}
	a.settle(started)

	published := map[string]bool{}
	for round := range rounds {
		for _, feed := range busy {
			published[feed.Publish().URL] = true
		}
		a.refresh(busyURLs...)
		a.awaitCount("entry.created", round*hosts+1)
		subscribe(web.Host(round).AddFeed(sampleweb.FeedConfig{}))
		a.server.Kill()
		must.OK(t, a.server.Restart(a.ctx))
		a.awaitCount("entry.created", len(published))
	}
	a.awaitCount("subscription.active", 2*hosts+rounds)
	a.settle(started)
	marker := busy[0].Publish()
	published[marker.URL] = true
	a.refresh(busyURLs[0])
	a.await(func(event *foragerv1.Event) bool { return event.Data.Entry.GetUrl() == marker.URL })

	events := a.Events()
	must.Equal(t, "events with distinct ids", len(events.Distinct()), 2*hosts+rounds+len(published))
	t.Logf("%d entries through %d kills; %d events were repeated under their ids", len(published), rounds, len(events)-len(events.Distinct()))
	for _, event := range events.OfType("entry.created") {
		delete(published, event.Data.Entry.Url)
	}
	must.Equal(t, "entries missed", len(published), 0)
	must.Equal(t, "feeds", len(a.feeds()), 2*hosts+rounds)
	for _, feed := range quiet {
		must.Equal(t, "requests for a feed that was not due", feed.Requests(), 1)
	}
}

func TestShutdownDuringAFetchIsCleanAndBlamesNoFeed(t *testing.T) {
	t.Parallel()
	a, p := newApp(t, serve(t)), newPage(newWeb(t, 1).Host(0), "/feed")
	fetching := make(chan struct{})
	arrived := sync.OnceFunc(func() { close(fetching) })
	p.serve(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		arrived()
		<-r.Context().Done()
	}))
	must.OK(t, a.Subscribe(&foragerv1.SubscribeRequest{Url: p.url, Backfill: 1}))
	select {
	case <-fetching:
	case <-a.ctx.Done():
		t.Fatal("the feed was never asked for")
	}
	must.OK(t, a.server.Stop(a.ctx))
	p.show(items("a"))
	must.OK(t, a.server.Restart(a.ctx))
	a.expectStory("entry.backfilled a")
}
