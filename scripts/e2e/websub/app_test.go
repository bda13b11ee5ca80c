package websub

import (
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

// app is one test's app, which also has the operator's hand on the API.
type app struct {
	*rig.App
	t      *testing.T
	name   string
	server *rig.Forager
	api    foragerv1connect.ForagerServiceClient
}

func newApp(t *testing.T, server *rig.Forager) *app {
	t.Helper()
	name := rig.NewAppName()
	return &app{App: server.AppTest(t, name), t: t, name: name, server: server, api: server.Client()}
}

func (a *app) newToken() string {
	a.t.Helper()
	response, err := a.api.CreateToken(a.t.Context(), &foragerv1.CreateTokenRequest{App: a.name})
	must.OK(a.t, err)
	return response.Secret
}

func (a *app) follow(s *site) {
	a.t.Helper()
	_, err := a.api.Subscribe(a.t.Context(), &foragerv1.SubscribeRequest{App: a.name, Url: s.url})
	must.OK(a.t, err)
	a.awaitBaseline(s)
}

func (a *app) unfollow(s *site) {
	a.t.Helper()
	_, err := a.api.Unsubscribe(a.t.Context(), &foragerv1.UnsubscribeRequest{App: a.name, Url: s.url})
	must.OK(a.t, err)
}

func (a *app) awaitBaseline(s *site) {
	a.t.Helper()
	until(a.t, "the first poll", func() bool {
		f := a.feed(s)
		return f.GetLastPoll() != nil && f.State == foragerv1.Feed_active
	})
}

// feed returns nil if the app does not follow the site.
func (a *app) feed(s *site) *foragerv1.Feed {
	a.t.Helper()
	response, err := a.api.ListFeeds(a.t.Context(), &foragerv1.ListFeedsRequest{App: a.name})
	must.OK(a.t, err)
	if i := slices.IndexFunc(response.Feeds, func(f *foragerv1.Feed) bool { return f.Url == s.url }); i >= 0 {
		return response.Feeds[i]
	}
	return nil
}

// poll has a feed fetched once more, and waits until that is settled.
func (a *app) poll(s *site) {
	a.t.Helper()
	asked := time.Now()
	_, err := a.api.Refresh(a.t.Context(), &foragerv1.RefreshRequest{Feeds: []string{s.url}})
	must.OK(a.t, err)
	a.awaitPoll(s, asked)
}

func (a *app) awaitPoll(s *site, since time.Time) {
	a.t.Helper()
	until(a.t, "a poll", func() bool { return a.feed(s).GetLastPoll().AsTime().After(since) })
}

func (a *app) awaitPush(s *site, on bool) *foragerv1.Feed {
	a.t.Helper()
	var f *foragerv1.Feed
	until(a.t, fmt.Sprint("push to be ", on), func() bool { f = a.feed(s); return f.GetPush() == on })
	return f
}

// expectEntries waits for the last of these, and checks that the app has heard of no other entry.
// A new entry is given by its title, and any other event by its type as well.
func (a *app) expectEntries(want ...string) {
	a.t.Helper()
	story := func(events rig.Events) (lines []string) {
		for _, event := range events.Distinct() {
			if entry := event.Data.Entry; entry != nil {
				lines = append(lines, strings.TrimPrefix(rig.TypeOf(event)+" "+entry.Title, "entry.created "))
			}
		}
		return lines
	}
	events, err := a.Wait(rig.Patiently(a.t), func(events rig.Events) bool { return slices.Contains(story(events), want[len(want)-1]) })
	if got := story(events); err != nil || !slices.Equal(got, want) {
		a.t.Fatalf("got %q, want %q (%v)", got, want, err)
	}
}
