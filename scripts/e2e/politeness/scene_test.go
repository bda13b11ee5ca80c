package politeness

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/proto/forager/v1/foragerv1connect"
	"github.com/feedforager/forager/scripts/rig"
	"github.com/feedforager/forager/scripts/sampleweb"
)

// scene is one test's view of a server and of the web.
type scene struct {
	*testing.T
	ctx     context.Context
	forager *rig.Forager
	api     foragerv1connect.ForagerServiceClient
}

func newScene(t *testing.T, forager *rig.Forager) scene {
	if netip.MustParseAddrPort(web.Host(0).Name()).Addr() == netip.MustParseAddrPort(web.Host(1).Name()).Addr() {
		t.Skip("this system has one loopback address, so all sites would share a pace")
	}
	return scene{T: t, ctx: rig.Within(t, patience), forager: forager, api: forager.Client()}
}

// newHost returns a site that no other test uses.
func newHost() *sampleweb.Host { return web.Host(int(hostsUsed.Add(1))) }

func addFeed(host *sampleweb.Host) *sampleweb.Feed { return host.AddFeed(sampleweb.FeedConfig{}) }

// until waits for a condition that gives no signal of its own.
func (s scene) until(what string, holds func() bool) {
	s.Helper()
	must.Reach(s.ctx, s, what, holds)
}

func (s scene) ask(request *foragerv1.SubscribeRequest) {
	s.Helper()
	_, err := s.api.Subscribe(s.ctx, request)
	must.OK(s, err)
}

// subscribe does not wait for the first fetch.
func (s scene) subscribe(urls ...string) {
	s.Helper()
	for _, url := range urls {
		s.ask(&foragerv1.SubscribeRequest{Url: url})
	}
}

// watch subscribes, and returns the feed as its first poll left it.
func (s scene) watch(url string) *foragerv1.Feed {
	s.Helper()
	s.subscribe(url)
	return s.polledAfter(url, time.Unix(0, 0))
}

// poll refreshes a feed as the operator, and returns it as that left it.
func (s scene) poll(url string) *foragerv1.Feed {
	s.Helper()
	asked := time.Now()
	s.refresh(url)
	return s.polledAfter(url, asked)
}

func (s scene) refresh(urls ...string) {
	s.Helper()
	_, err := s.api.Refresh(s.ctx, &foragerv1.RefreshRequest{Feeds: urls})
	must.OK(s, err)
}

func (s scene) feed(url string) *foragerv1.Feed {
	s.Helper()
	response, err := s.api.GetFeed(s.ctx, &foragerv1.GetFeedRequest{Feed: url})
	must.OK(s, err)
	return response.Feed
}

func (s scene) polledAfter(url string, after time.Time) (feed *foragerv1.Feed) {
	s.Helper()
	s.until("a poll of "+url, func() bool {
		feed = s.feed(url)
		return feed.LastPoll.AsTime().After(after) && feed.State != foragerv1.Feed_pending
	})
	return feed
}

func (s scene) wantState(url string, want foragerv1.Feed_State) {
	s.Helper()
	if feed := s.watch(url); feed.State != want {
		s.Errorf("%s is %v (%s), want %v", url, feed.State, feed.GetReason(), want)
	}
}

// event waits for one of a type about a feed.
func (s scene) event(kind, url string) *foragerv1.EventData {
	s.Helper()
	app, err := s.forager.App(s.ctx, rig.DefaultApp)
	must.OK(s, err)
	defer app.Close()
	var found *foragerv1.EventData
	_, err = app.Wait(s.ctx, func(events rig.Events) bool {
		for _, event := range events.OfType(kind) {
			if event.Data.GetFeed().GetUrl() == url {
				found = event.Data
			}
		}
		return found != nil
	})
	must.OK(s, err)
	return found
}

// requests waits until a URL has been asked for at least count times.
func (s scene) requests(url string, count int) []sampleweb.Request {
	s.Helper()
	must.OK(s, web.Log().WaitCount(s.ctx, url, count))
	return web.Log().RequestsFor(url)
}

// morePolls lets a polled feed be asked for count more times.
func (s scene) morePolls(url string, count int) {
	s.Helper()
	s.requests(url, web.Log().Count(url)+count)
}

func (s scene) wantCount(url string, want int) {
	s.Helper()
	if got := web.Log().Count(url); got != want {
		s.Errorf("%s was asked for %d times, want %d", url, got, want)
	}
}

func requestsTo(host *sampleweb.Host) []sampleweb.Request {
	return slices.DeleteFunc(web.Log().Requests(), func(r sampleweb.Request) bool { return r.Host != host.Name() })
}

func (s scene) wantPace(host *sampleweb.Host, least time.Duration) {
	s.Helper()
	if pace := web.Log().Pace(host); pace.Overlaps > 0 || pace.SmallestGap < least {
		s.Errorf("the host saw %+v, want requests %v apart", pace, least)
	}
}

func plannedWait(feed *foragerv1.Feed) time.Duration {
	return feed.NextPoll.AsTime().Sub(feed.LastPoll.AsTime())
}

// answer is a fixed response, whose headers are given as names and values in turn.
func answer(status int, body string, headers ...string) http.HandlerFunc {
	return func(response http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(headers, 2) {
			response.Header().Set(pair[0], pair[1])
		}
		response.WriteHeader(status)
		_, _ = io.WriteString(response, body)
	}
}

// rss is a feed with extra elements in its channel, and an entry for each date.
func rss(extra string, dates ...time.Time) string {
	var items strings.Builder
	for _, date := range dates {
		fmt.Fprintf(&items, "<item><guid>urn:%[1]d</guid><title>Entry %[1]d</title><pubDate>%s</pubDate></item>", date.Unix(), date.Format(time.RFC1123Z))
	}
	return `<rss version="2.0"><channel><title>Feed</title>` + extra + items.String() + `</channel></rss>`
}

// series is twenty dates, a step apart.
func series(latest time.Time, step time.Duration) (dates []time.Time) {
	for i := range 20 {
		dates = append(dates, latest.Add(-time.Duration(i)*step))
	}
	return dates
}
