package pipeline

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"connectrpc.com/connect"

	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/rig"
	"github.com/feedforager/forager/scripts/sampleweb"
)

// behind answers 401 unless a header has a value.
func behind(header, value string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(header) != value {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func TestPrivateFeedIsNotSharedWithThoseWhoLackItsCredential(t *testing.T) {
	t.Parallel()
	host := newWeb(t, 1).Host(0)
	feed, public := host.AddFeed(sampleweb.FeedConfig{}), host.AddFeed(sampleweb.FeedConfig{})
	host.Handle(feed.Path(), behind("Authorization", "Bearer right", feed))
	member := newApp(t, shared)
	private := member.ask(&foragerv1.SubscribeRequest{Url: feed.URL(), Auth: &foragerv1.Auth{Bearer: "right"}}).Data.Feed.Id

	outsiders := []*app{newApp(t, shared), newApp(t, shared)}
	for i, auth := range []*foragerv1.Auth{nil, {Bearer: "wrong"}} {
		answer := outsiders[i].ask(&foragerv1.SubscribeRequest{Url: feed.URL(), Auth: auth, BackfillAll: true})
		must.Equal(t, "cause", answer.Data.GetCause(), foragerv1.Failure_unauthorized)
		outsiders[i].follow(public.URL())
	}
	entry := feed.Publish()
	member.refresh(feed.URL())
	member.expectStory("entry.created " + entry.Title)
	marker := public.Publish()
	member.refresh(public.URL())
	for _, outsider := range outsiders {
		outsider.expectStory("feed.failing", "entry.created "+marker.Title)
		must.Equal(t, "entries", len(outsider.entries(feed.URL())), 0)
		_, err := outsider.api.ListEntries(outsider.ctx, &foragerv1.ListEntriesRequest{App: outsider.name, Feed: private})
		must.Equal(t, "reading by id", connect.CodeOf(err), connect.CodeNotFound)
	}
}

func TestSecretIsNeverShownAgain(t *testing.T) {
	t.Parallel()
	const secret = "s3cr3t-w0rd"
	basic := base64.StdEncoding.EncodeToString([]byte("alice:" + secret))
	traces, web := newCollector(t), newWeb(t, 2)
	host, elsewhere := web.Host(0), web.Host(1).AddFeed(sampleweb.FeedConfig{})
	a := newApp(t, rig.ServeTest(t, rig.Config{Env: traces.env(), Flags: rig.Loopback("--log-level", "debug")}))
	feed := xmlHandler(rss(items("a")))
	inURL := func(url string) string { return strings.Replace(url, "//", "//alice:"+secret+"@", 1) }
	key := &foragerv1.Auth{Headers: map[string]string{"x-api-key": secret}}
	for _, request := range []*foragerv1.SubscribeRequest{
		{Url: inURL(host.Handle("/url", behind("Authorization", "Basic "+basic, feed)))},
		{Url: host.Handle("/basic", behind("Authorization", "Basic "+basic, feed)), Auth: &foragerv1.Auth{Username: "alice", Password: secret}},
		{Url: host.Handle("/bearer", behind("Authorization", "Bearer "+secret, feed)), Auth: &foragerv1.Auth{Bearer: secret}},
		{Url: host.Handle("/header", behind("X-Api-Key", secret, feed)), Auth: key},
		{Url: host.Handle("/away", http.RedirectHandler(elsewhere.URL(), http.StatusFound)), Auth: key},
	} {
		request.Backfill = 1
		must.Equal(t, "state", a.ask(request).Data.Feed.GetState(), foragerv1.Feed_active)
	}
	a.follow(inURL(host.URL("/missing")))
	a.ask(&foragerv1.SubscribeRequest{Url: inURL("ftp://" + host.Name())})
	a.awaitCount("entry.backfilled", 5)

	shown := map[string]string{"feeds": a.cli("feeds", "--json"), "export": a.cli("export"), "subscribe": a.cli("subscribe", inURL(host.URL("/url")))}
	for _, f := range a.feeds() {
		for _, method := range []string{"GetFeed", "ListSubscribers", "ListEntries"} {
			_, answer := call(t, a.server, method, `{"feed":"`+f.Id+`"}`, nil)
			shown[method] += answer
		}
	}
	_, shown["metrics"] = send(t, http.MethodGet, a.server.URL+"/metrics", "", nil)
	must.OK(t, a.server.Stop(a.ctx))
	shown["events"], shown["log"], shown["traces"] = fmt.Sprint(a.Events()), a.server.Log(), fmt.Sprint(traces.spans())
	must.Contain(t, shown["traces"], "forager-fetcher")
	for _, request := range web.Log().Requests() {
		if request.Host != host.Name() || request.URI == "/robots.txt" {
			shown["other requests"] += fmt.Sprint(request.Header)
		}
	}
	for where, text := range shown {
		if strings.Contains(text, secret) || strings.Contains(text, basic) {
			t.Errorf("the secret is in %s: %.2000s", where, text)
		}
	}
}

func TestNewCredentialBringsWhatWasMissedAndNothingTwice(t *testing.T) {
	t.Parallel()
	a, p := newApp(t, shared), newPage(newWeb(t, 1).Host(0), "/feed")
	show := func(token, letters string) {
		p.serve(behind("Authorization", "Bearer "+token, xmlHandler(rss(items(letters)))))
	}
	subscribe := func(token string) {
		for _, subscriber := range []string{"alice", "bob"} {
			must.OK(t, a.Subscribe(&foragerv1.SubscribeRequest{Url: p.url, Subscriber: subscriber, Auth: &foragerv1.Auth{Bearer: token}}))
		}
	}
	show("old", "a")
	subscribe("old")
	a.awaitCount("subscription.active", 2)
	show("old", "ba")
	a.poll(p.url)
	a.awaitEntry("b")
	show("new", "cba")
	a.poll(p.url)
	a.awaitCount("feed.failing", 1)

	subscribe("new")
	a.awaitCount("subscription.active", 4)
	a.awaitEntry("c")
	show("new", "dcba")
	a.poll(p.url)
	a.expectStory("entry.created b", "feed.failing", "entry.created c", "entry.created d")
	must.Equal(t, "feeds", len(a.feeds()), 1)
}

func TestMistypedCredentialLosesNothingThatAnotherAppReadMeanwhile(t *testing.T) {
	t.Parallel()
	a, other, p := newApp(t, shared), newApp(t, shared), newPage(newWeb(t, 1).Host(0), "/feed")
	with := func(token string) *foragerv1.SubscribeRequest {
		return &foragerv1.SubscribeRequest{Url: p.url, Auth: &foragerv1.Auth{Bearer: token}}
	}
	show := func(token, letters string) {
		p.serve(behind("Authorization", "Bearer "+token, xmlHandler(rss(items(letters)))))
	}
	show("old", "a")
	a.ask(with("old"))
	other.ask(with("old"))
	a.ask(with("mistyped"))
	show("old", "ba")
	other.poll(p.url)
	other.awaitEntry("b")
	show("new", "cba")
	a.ask(with("new"))
	a.awaitEntry("c")
	a.expectStory("feed.failing", "entry.created b", "entry.created c")
}
