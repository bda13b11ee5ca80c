package pipeline

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/rig"
	"github.com/feedforager/forager/scripts/sampleweb"
)

func TestThousandSubscribersCostTheSiteOneRequest(t *testing.T) {
	t.Parallel()
	web := newWeb(t, 1)
	feed := web.Host(0).AddFeed(sampleweb.FeedConfig{})
	bare := strings.TrimPrefix(feed.URL(), "http://")
	spellings := []string{feed.URL(), "HTTP://" + bare, "feed://" + bare, bare, " " + feed.URL() + "#top "}
	both := []*app{newApp(t, shared), newApp(t, shared)}
	for i := range 1000 {
		must.OK(t, both[i%2].Subscribe(&foragerv1.SubscribeRequest{Url: spellings[i%len(spellings)], Subscriber: fmt.Sprint("user", i)}))
	}
	for _, a := range both {
		a.awaitCount("subscription.active", 500)
		must.Equal(t, "subscribers", a.feed(feed.URL()).Subscribers, 500)
	}
	must.Equal(t, "requests", feed.Requests(), 1)

	first := feed.Publish()
	both[0].poll(feed.URL())
	both[0].poll(feed.URL())
	second := feed.Publish()
	both[0].poll(feed.URL())
	for _, a := range both {
		a.expectStory("entry.created "+first.Title, "entry.created "+second.Title)
	}
	must.OK(t, web.Log().WaitCount(both[0].ctx, feed.URL(), 4))
	var statuses []int
	for _, request := range web.Log().RequestsFor(feed.URL()) {
		statuses = append(statuses, request.Status)
	}
	must.List(t, statuses, http.StatusOK, http.StatusOK, http.StatusNotModified, http.StatusOK)

	joined := map[string]bool{}
	for request := (&foragerv1.ListSubscribersRequest{Feed: feed.URL(), PageSize: 300}); len(joined) == 0 || request.PageToken != ""; {
		page, err := both[0].api.ListSubscribers(both[0].ctx, request)
		must.OK(t, err)
		for _, sub := range page.Subscribers {
			joined[sub.Subscriber] = true
			must.Equal(t, "joined during the test", sub.Joined.AsTime().After(started), true)
		}
		request.PageToken = page.NextPageToken
	}
	must.Equal(t, "subscribers listed", len(joined), 1000)
}

func TestNATSAPIAndCLIAreEachIdempotent(t *testing.T) {
	t.Parallel()
	for name, door := range map[string]struct{ subscribe, unsubscribe func(a *app, url string) }{
		"NATS": {
			func(a *app, url string) {
				must.OK(a.t, a.Subscribe(&foragerv1.SubscribeRequest{Url: url, Subscriber: "alice"}))
			},
			func(a *app, url string) {
				must.OK(a.t, a.Unsubscribe(&foragerv1.UnsubscribeRequest{Url: url, Subscriber: "alice"}))
			},
		},
		"API": {
			func(a *app, url string) {
				_, err := a.api.Subscribe(a.ctx, &foragerv1.SubscribeRequest{App: a.name, Url: url, Subscriber: "alice"})
				must.OK(a.t, err)
			},
			func(a *app, url string) {
				_, err := a.api.Unsubscribe(a.ctx, &foragerv1.UnsubscribeRequest{App: a.name, Url: url, Subscriber: "alice"})
				must.OK(a.t, err)
			},
		},
		"CLI": {
			func(a *app, url string) { a.cli("subscribe", url, "--subscriber", "alice") },
			func(a *app, url string) { a.cli("unsubscribe", url, "--subscriber", "alice") },
		},
	} {
		t.Run(name, func(t *testing.T) {
			a, feed := newApp(t, shared), newWeb(t, 1).Host(0).AddFeed(sampleweb.FeedConfig{})
			door.subscribe(a, feed.URL())
			door.subscribe(a, feed.URL())
			a.ask(&foragerv1.SubscribeRequest{Url: feed.URL(), Subscriber: "bob"})
			must.Equal(t, "answers with distinct ids", len(a.awaitCount("subscription.active", 2)), 2)
			must.Equal(t, "subscribers", a.feed(feed.URL()).Subscribers, 2)

			door.unsubscribe(a, feed.URL())
			door.unsubscribe(a, feed.URL())
			a.ask(&foragerv1.SubscribeRequest{Url: feed.URL(), Subscriber: "bob"})
			must.Equal(t, "subscribers", a.feed(feed.URL()).Subscribers, 1)
			must.Equal(t, "requests", feed.Requests(), 1)
		})
	}
}

func TestCLIShowsAPersonTheFeedAndWhatFollows(t *testing.T) {
	t.Parallel()
	a, p := newApp(t, shared), newPage(newWeb(t, 1).Host(0), "/feed")
	p.show(itemWith("Older", ""))
	must.Contain(t, a.cli("subscribe", p.url), "Notes", "Older", "Next poll")
	tail, err := shared.StartCLI(a.ctx, "tail", "--app", a.name, "--cursor", a.awaitCount("subscription.active", 1)[0].Cursor)
	must.OK(t, err)
	defer tail.Close()
	p.show(itemWith("Newer", ""), itemWith("Older", ""))
	a.cli("refresh", p.url)
	a.until("tail to print the entry", func() bool { return strings.Contains(tail.Log(), "Newer") })
	must.Contain(t, a.cli("feeds"), "active", p.url)
	must.Contain(t, a.cli("entries", p.url), "Newer", "Older")
}

func TestFeedIsPolledUntilItsLastSubscriberLeaves(t *testing.T) {
	t.Parallel()
	server, web := serve(t, "--max-interval", "1s"), newWeb(t, 1)
	leaving, staying := newApp(t, server), newApp(t, server)
	feed, clock, fence := web.Host(0).AddFeed(sampleweb.FeedConfig{}), web.Host(0).AddFeed(sampleweb.FeedConfig{}), web.Host(0).AddFeed(sampleweb.FeedConfig{})
	leaving.follow(feed.URL())
	staying.follow(feed.URL())
	leaving.cli("unsubscribe", feed.URL())
	staying.expectStory("entry.created " + feed.Publish().Title)

	staying.cli("unsubscribe", feed.URL())
	// The scheduler learns of this after the unsubscribe, and a host has one job at a time.
	leaving.follow(fence.URL())
	leaving.follow(clock.URL())
	before := feed.Requests()
	must.OK(t, web.Log().WaitCount(leaving.ctx, clock.URL(), 4))
	must.Equal(t, "requests", feed.Requests(), before)
	leaving.expectStory("entry.created " + clock.Publish().Title)
}

func TestBadRequestIsRejectedWithItsCauseAndStallsNothing(t *testing.T) {
	t.Parallel()
	a, feed := newApp(t, shared), newWeb(t, 1).Host(0).AddFeed(sampleweb.FeedConfig{})
	url := `"url":"` + feed.URL() + `"`
	bad := []struct{ body, cause string }{
		{`{` + url, "invalid JSON"},
		{"\xff\x00\xfe", "invalid JSON"},
		{strings.Repeat("[", 20_000), "invalid JSON"},
		{`{` + url + `,"colour":"red"}`, `unknown field "colour"`},
		{`{` + url + `,"backfill":-1}`, "backfill"},
		{`{` + url + `,"subscriber":"\u0000"}`, "control characters"},
		{`{"url":"ftp://` + feed.Host().Name() + `"}`, "only http and https"},
		{`{}`, "url is required"},
	}
	for _, request := range bad {
		must.OK(t, a.Publish("subscribe", []byte(request.body)))
	}
	must.OK(t, a.Publish("unsubscribe", nil))
	must.OK(t, a.Publish("subscribe", make([]byte, 900<<10)))
	a.follow(feed.URL())
	rejections := a.Events().OfType("subscription.rejected")
	must.Equal(t, "rejections", len(rejections), len(bad)+2)
	for i, request := range bad {
		must.Contain(t, rejections[i].Data.GetReason(), request.cause)
		status, answer := call(t, shared, "Subscribe", request.body, nil)
		must.Equal(t, "status", status, http.StatusBadRequest)
		must.Contain(t, strings.ReplaceAll(answer, `\"`, `"`), request.cause)
	}
}

func TestEventsByCursorAreThoseOnTheStream(t *testing.T) {
	t.Parallel()
	a, p := newApp(t, shared), newPage(newWeb(t, 1).Host(0), "/feed")
	p.show(items("a"))
	a.follow(p.url)
	p.show(items("dcba"))
	a.refresh(p.url)
	request := &foragerv1.ListEventsRequest{App: a.name, PageSize: 2, Wait: durationpb.New(time.Minute)}
	var read rig.Events
	for len(read) < 4 {
		page, err := a.api.ListEvents(a.ctx, request)
		must.OK(t, err)
		read, request.Cursor = append(read, page.Events...), page.Cursor
	}
	a.expectStory("entry.created b", "entry.created c", "entry.created d")
	for i, event := range a.Events() {
		must.Equal(t, "the same event", proto.Equal(event, read[i]), true)
		must.Equal(t, "specversion", event.Specversion, "1.0")
	}
	_, err := a.api.ListEvents(a.ctx, &foragerv1.ListEventsRequest{Cursor: "yesterday"})
	must.Equal(t, "code", connect.CodeOf(err), connect.CodeInvalidArgument)
}
