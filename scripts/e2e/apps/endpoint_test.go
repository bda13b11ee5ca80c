package apps

import (
	"crypto/rand"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// endpoint is an app's webhook receiver.
type endpoint struct {
	*app
	url, secret string
	// While down, it drops each connection unanswered.
	down  atomic.Bool
	posts chan post
}

type post struct {
	header http.Header
	body   []byte
}

func (a *app) newEndpoint() *endpoint {
	a.t.Helper()
	e := &endpoint{app: a, posts: make(chan post, 100)}
	e.url, e.secret = a.postTo(func(_ http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || e.down.Load() {
			panic(http.ErrAbortHandler)
		}
		e.posts <- post{r.Header, body}
	})
	return e
}

// postTo makes a handler the app's webhook.
func (a *app) postTo(handler http.HandlerFunc) (url, secret string) {
	a.t.Helper()
	server := httptest.NewServer(handler)
	a.t.Cleanup(server.Close)
	url = server.URL + "/" + rand.Text()
	set, err := a.SetWebhook(a.ctx, &foragerv1.SetWebhookRequest{Url: url})
	must.OK(a.t, err)
	return url, set.GetSecret()
}

// receive waits for these events in any order, each as the stream gave it and
// verified by the Standard Webhooks library. Any other event fails the test.
func (e *endpoint) receive(events ...*foragerv1.Event) {
	e.t.Helper()
	verifier, err := standardwebhooks.NewWebhook(e.secret)
	must.OK(e.t, err)
	wanted := map[string]*foragerv1.Event{}
	for _, event := range events {
		wanted[event.Id] = event
	}
	for missing := maps.Clone(wanted); len(missing) > 0; {
		select {
		case p := <-e.posts:
			got, id := &foragerv1.Event{}, p.header.Get("Webhook-Id")
			must.OK(e.t, errors.Join(verifier.Verify(p.body, p.header), protojson.Unmarshal(p.body, got)))
			if !proto.Equal(got, wanted[id]) {
				e.t.Fatalf("posted %v\nwant %v", got, wanted[id])
			}
			delete(missing, id)
		case <-e.ctx.Done():
			e.t.Fatalf("never posted: %v", missing)
		}
	}
}
