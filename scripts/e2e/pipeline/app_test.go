package pipeline

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/proto/forager/v1/foragerv1connect"
	"github.com/feedforager/forager/scripts/rig"
)

// app is one test's app, which also has the operator's hand on the API. Its methods end the test on an error.
type app struct {
	*rig.App
	t      *testing.T
	ctx    context.Context
	name   string
	server *rig.Forager
	api    foragerv1connect.ForagerServiceClient
}

func newApp(t *testing.T, server *rig.Forager) *app {
	t.Helper()
	name := rig.NewAppName()
	return &app{App: server.AppTest(t, name), t: t, ctx: rig.Within(t, rig.TestPatience), name: name, server: server, api: server.Client()}
}

// ask subscribes over NATS, and returns the event that answers.
func (a *app) ask(request *foragerv1.SubscribeRequest) *foragerv1.Event {
	a.t.Helper()
	request.Ref = fmt.Sprint("ref", len(a.Events()))
	must.OK(a.t, a.Subscribe(request))
	return a.await(func(event *foragerv1.Event) bool { return event.Data.GetRef() == request.Ref })
}

// follow subscribes, and returns the feed's id once its first fetch is settled.
func (a *app) follow(url string) string {
	a.t.Helper()
	answer := a.ask(&foragerv1.SubscribeRequest{Url: url})
	must.Equal(a.t, "the answer", rig.TypeOf(answer), "subscription.active")
	return answer.Data.Feed.Id
}

func (a *app) await(wanted func(*foragerv1.Event) bool) *foragerv1.Event {
	a.t.Helper()
	events, err := a.Wait(a.ctx, func(events rig.Events) bool { return slices.ContainsFunc(events, wanted) })
	must.OK(a.t, err)
	return events[slices.IndexFunc(events, wanted)]
}

func (a *app) awaitCount(eventType string, count int) rig.Events {
	a.t.Helper()
	events, err := a.WaitFor(a.ctx, eventType, count)
	must.OK(a.t, err)
	return events
}

func (a *app) awaitEntry(title string) *foragerv1.Event {
	a.t.Helper()
	return a.await(func(event *foragerv1.Event) bool { return event.Data.Entry.GetTitle() == title })
}

// expectStory waits for the last of these lines, and checks that they are all
// that the app has heard, answers to its requests aside.
func (a *app) expectStory(want ...string) {
	a.t.Helper()
	a.await(func(event *foragerv1.Event) bool { return line(event) == want[len(want)-1] })
	var story []string
	for _, event := range a.Events() {
		if !strings.HasPrefix(rig.TypeOf(event), "subscription.") {
			story = append(story, line(event))
		}
	}
	must.List(a.t, story, want...)
}

func line(event *foragerv1.Event) string {
	return strings.TrimSpace(rig.TypeOf(event) + " " + event.Data.Entry.GetTitle())
}

// until waits for a condition that gives no signal of its own.
func (a *app) until(what string, holds func() bool) {
	a.t.Helper()
	must.Reach(a.ctx, a.t, what, holds)
}

func (a *app) feed(name string) *foragerv1.Feed {
	a.t.Helper()
	response, err := a.api.GetFeed(a.ctx, &foragerv1.GetFeedRequest{Feed: name, App: a.name})
	must.OK(a.t, err)
	return response.Feed
}

func (a *app) feeds() []*foragerv1.Feed {
	a.t.Helper()
	response, err := a.api.ListFeeds(a.ctx, &foragerv1.ListFeedsRequest{App: a.name, PageSize: 1000})
	must.OK(a.t, err)
	return response.Feeds
}

// settle waits until the scheduler has the outcome of a poll of each of the app's feeds since a time.
func (a *app) settle(since time.Time) {
	a.t.Helper()
	a.until("every feed to be polled", func() bool {
		return !slices.ContainsFunc(a.feeds(), func(f *foragerv1.Feed) bool { return f.LastPoll == nil || f.LastPoll.AsTime().Before(since) })
	})
}

// poll has a feed fetched exactly once more, and waits until that is settled or has moved the feed.
func (a *app) poll(name string) {
	a.t.Helper()
	a.until("the first poll", func() bool { return a.feed(name).LastPoll != nil })
	id, asked := a.feed(name).Id, time.Now()
	a.refresh(id)
	a.until("the poll", func() bool {
		f := a.feed(id)
		return f.Id != id || f.LastPoll.AsTime().After(asked)
	})
}

func (a *app) refresh(feeds ...string) {
	a.t.Helper()
	_, err := a.api.Refresh(a.ctx, &foragerv1.RefreshRequest{Feeds: feeds})
	must.OK(a.t, err)
}

func (a *app) entries(feed string) (entries []*foragerv1.Entry) {
	a.t.Helper()
	for request := (&foragerv1.ListEntriesRequest{Feed: feed, App: a.name, PageSize: 1000}); ; {
		page, err := a.api.ListEntries(a.ctx, request)
		must.OK(a.t, err)
		if entries, request.PageToken = append(entries, page.Entries...), page.NextPageToken; request.PageToken == "" {
			return entries
		}
	}
}

// cli runs a command that must succeed, as this app.
func (a *app) cli(args ...string) string {
	a.t.Helper()
	return a.server.CLITest(a.t, append(args, "--app", a.name)...)
}
