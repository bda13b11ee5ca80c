package apps

import (
	"context"
	"crypto/rand"
	"iter"
	"strings"
	"testing"

	"github.com/feedforager/forager/pkg/client"
	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/rig"
	"github.com/feedforager/forager/scripts/sampleweb"
)

// app is a program with a token of its own, and a site with a feed that it may follow.
type app struct {
	*client.Client
	t      *testing.T
	ctx    context.Context
	server *rig.Forager
	name   string
	token  *foragerv1.CreateTokenResponse
	web    *sampleweb.Web
	feed   *sampleweb.Feed
	// next reads the app's stream, from its first event on.
	next func() (*foragerv1.Event, error, bool)
}

func newName() string { return "app-" + strings.ToLower(rand.Text()) }

func newApp(ctx context.Context, t *testing.T, server *rig.Forager) *app {
	t.Helper()
	a := &app{t: t, ctx: ctx, server: server, name: newName(), web: sampleweb.StartTest(t, sampleweb.Config{})}
	a.feed, a.token = a.web.Host(0).AddFeed(sampleweb.FeedConfig{}), a.newToken()
	a.Client = client.New(server.URL, a.token.Secret)
	a.readFrom(client.Oldest)
	return a
}

func (a *app) newToken() *foragerv1.CreateTokenResponse {
	a.t.Helper()
	token, err := a.server.Client().CreateToken(a.ctx, &foragerv1.CreateTokenRequest{App: a.name, Note: rand.Text()})
	must.OK(a.t, err)
	return token
}

func (a *app) revoke(token *foragerv1.CreateTokenResponse) {
	a.t.Helper()
	_, err := a.server.Client().RevokeToken(a.ctx, &foragerv1.RevokeTokenRequest{Id: token.Token.Id})
	must.OK(a.t, err)
}

func (a *app) readFrom(cursor string) {
	var stop func()
	a.next, stop = iter.Pull2(a.Events(a.ctx, "", cursor))
	a.t.Cleanup(stop)
}

// read returns the stream's next event, which must be of this type.
func (a *app) read(eventType string) *foragerv1.Event {
	a.t.Helper()
	event, err, _ := a.next()
	if rig.TypeOf(event) != eventType {
		a.t.Fatalf("got %v and the error %v, want %s", event, err, eventType)
	}
	return event
}

// follow subscribes to the app's feed, and returns the answer.
func (a *app) follow() *foragerv1.Event {
	a.t.Helper()
	_, err := a.Subscribe(a.ctx, &foragerv1.SubscribeRequest{Url: a.feed.URL()})
	must.OK(a.t, err)
	return a.read("subscription.active")
}

// publish adds an entry to the app's feed and has it fetched.
func (a *app) publish() sampleweb.Entry {
	a.t.Helper()
	entry := a.feed.Publish()
	_, err := a.server.Client().Refresh(a.ctx, &foragerv1.RefreshRequest{Feeds: []string{a.feed.URL()}})
	must.OK(a.t, err)
	return entry
}

// announce publishes an entry and returns its event, which must be the stream's next.
func (a *app) announce() *foragerv1.Event {
	a.t.Helper()
	entry, event := a.publish(), a.read("entry.created")
	must.List(a.t, []string{event.Data.Entry.Title}, entry.Title)
	return event
}

func (a *app) webhook() *foragerv1.Webhook {
	a.t.Helper()
	response, err := a.GetWebhook(a.ctx, &foragerv1.GetWebhookRequest{})
	must.OK(a.t, err)
	return response.Webhook
}

// waitForFailure returns why the webhook's last attempt failed, once one has.
func (a *app) waitForFailure() (reason string) {
	a.t.Helper()
	must.Reach(a.ctx, a.t, "a failed attempt", func() bool { reason = a.webhook().GetLastError(); return reason != "" })
	return reason
}
