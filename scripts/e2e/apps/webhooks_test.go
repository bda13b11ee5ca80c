package apps

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"connectrpc.com/connect"

	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/rig"
)

func TestEndpointThatIsDownThroughRestartsGetsEveryEventAfterwards(t *testing.T) {
	ctx := begin(t)
	a := newApp(ctx, t, serve(t))
	hook := a.newEndpoint()
	hook.down.Store(true)
	events := []*foragerv1.Event{a.follow(), a.announce()}
	a.waitForFailure()

	must.OK(t, a.server.Stop(ctx))
	must.OK(t, a.server.Restart(ctx))
	events = append(events, a.announce())
	a.server.Kill()
	must.OK(t, a.server.Restart(ctx))

	hook.down.Store(false)
	hook.receive(events...)
	must.Reach(ctx, t, "the queue to empty", func() bool { return a.webhook().Pending == 0 })
	must.List(t, []string{a.webhook().GetLastError()}, "")
}

func TestHangingEndpointHoldsUpNoOtherApp(t *testing.T) {
	ctx := begin(t)
	slow, other := newApp(ctx, t, shared), newApp(ctx, t, shared)
	hook := other.newEndpoint()
	// Each hanging request hands over the signal of its end.
	hanging := make(chan (<-chan struct{}), 100)
	slow.postTo(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // Only then is a closed connection noticed.
		hanging <- r.Context().Done()
		select {
		case <-r.Context().Done():
		case <-ctx.Done():
		}
	})
	hook.receive(other.follow())
	slow.follow()
	// A loaded machine may outlast one request's timeout, so there is a round for each request.
	for overtaken := false; !overtaken; {
		select {
		case ended := <-hanging:
			hook.receive(other.announce())
			select {
			case <-ended:
			default:
				overtaken = true
			}
		case <-ctx.Done():
			t.Fatal("no event was posted to the other app while a request hung")
		}
	}
}

func TestRotatedSecretSignsWhatIsStillPending(t *testing.T) {
	a := newApp(begin(t), t, shared)
	hook := a.newEndpoint()
	hook.down.Store(true)
	event := a.follow()
	a.waitForFailure()
	set, err := a.SetWebhook(a.ctx, &foragerv1.SetWebhookRequest{Url: hook.url, RotateSecret: true})
	must.OK(t, err)
	// An attempt under way keeps the old secret. Setting the webhook cleared the error, so this one has ended.
	a.waitForFailure()
	hook.secret = set.GetSecret()
	hook.down.Store(false)
	hook.receive(event)
}

// forbidden returns the URL of a server that nothing may reach.
func forbidden(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a forbidden server was reached") }))
	t.Cleanup(server.Close)
	return server.URL
}

func TestWebhookRedirectIsAFailureAndIsNotFollowed(t *testing.T) {
	a := newApp(begin(t), t, shared)
	a.postTo(http.RedirectHandler(forbidden(t), http.StatusTemporaryRedirect).ServeHTTP)
	a.follow()
	must.List(t, []string{a.waitForFailure()}, "HTTP 307")
}

func TestAddressGuardRefusesAWebhookWhenItIsSetAndWhenItIsDialled(t *testing.T) {
	ctx := begin(t)
	lenient, url := serve(t), forbidden(t)
	_, err := lenient.Client().SetWebhook(ctx, &foragerv1.SetWebhookRequest{Url: url})
	must.OK(t, err)
	must.OK(t, lenient.Stop(ctx))

	strict := rig.ServeTest(t, rig.Config{Flags: []string{"--data", lenient.DataDir()}})
	for _, spelling := range []string{url, strings.Replace(url, "127.0.0.1", "localhost", 1), strings.Replace(url, "127.0.0.1", "[::ffff:127.0.0.1]", 1)} {
		_, err = strict.Client().SetWebhook(ctx, &foragerv1.SetWebhookRequest{App: "other", Url: spelling})
		expectCode(t, err, connect.CodeInvalidArgument)
	}
	// A bad request makes an event without a fetch.
	must.OK(t, strict.AppTest(t, rig.DefaultApp).Subscribe(&foragerv1.SubscribeRequest{}))
	must.Reach(ctx, t, "the refusal", func() bool {
		found, err := strict.Client().GetWebhook(ctx, &foragerv1.GetWebhookRequest{})
		must.OK(t, err)
		return strings.Contains(found.Webhook.GetLastError(), "--allow-net")
	})
}
