package websub

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// Sections 5.1, 5.3 and 7: three parameters are enough, unknown ones are ignored, and a push has
// the topic's type, its hub and self links, and only what is new.
func TestReaderGetsNewEntriesOfAFeedWithNoHub(t *testing.T) {
	t.Parallel()
	for name, kind := range map[string]format{"atom": atom, "rss": rss, "json": jsonFeed} {
		t.Run(name, func(t *testing.T) {
			r := newReader(t)
			r.site.format = kind
			query := r.subscribe("hub.unknown", "1", "colour", "red")
			must.Equal(t, "the mode", query.Get("hub.mode"), "subscribe")
			must.Equal(t, "the topic", query.Get("hub.topic"), r.site.url)
			must.Equal(t, "the default lease", query.Get("hub.lease_seconds"), "864000")
			got := r.publish("fresh")
			must.Contain(t, got.header.Get("Content-Type"), string(kind))
			must.Equal(t, "the links", got.header.Get("Link"), fmt.Sprintf(`<%s/websub/hub>; rel="hub", <%s>; rel="self"`, shared.URL, r.site.url))
			must.Equal(t, "the signature, with no secret", got.header.Get("X-Hub-Signature"), "")
			must.Equal(t, "history is pushed", strings.Contains(got.body, "history"), false)
		})
	}
}

// Sections 5.1, 5.3.1 and 7.1: a verified request replaces the secret and the lease, which is never perpetual.
func TestRepeatedRequestReplacesTheSubscription(t *testing.T) {
	r := newReader(t)
	challenges := map[string]bool{}
	for i, secret := range []string{"first", strings.Repeat("s", 199), ""} {
		query := r.subscribe("hub.secret", secret, "hub.lease_seconds", []string{"3600", "99999999999999", "7200"}[i])
		must.Equal(t, "the lease", query.Get("hub.lease_seconds"), []string{"3600", "2592000", "7200"}[i])
		challenges[query.Get("hub.challenge")] = true
		got, want := r.publish(fmt.Sprint("entry", i)), ""
		if secret != "" {
			want = sign("sha256", secret, got.body)
		}
		must.Equal(t, "the signature", got.header.Get("X-Hub-Signature"), want)
	}
	must.Equal(t, "distinct challenges", len(challenges), 3)
}

// Sections 5.1, 5.1.2 and 5.3.1: the answer is 202 all the same.
func TestFailedVerificationChangesNothing(t *testing.T) {
	r := newReader(t)
	r.subscribe("hub.secret", "kept")
	for _, status := range []int64{http.StatusOK, http.StatusFound, http.StatusNotFound, http.StatusInternalServerError} {
		for _, mode := range []string{"subscribe", "unsubscribe"} {
			r.verifyStatus.Store(status)
			must.Equal(t, "the mode", r.ask(mode, "hub.secret", "refused").Get("hub.mode"), mode)
		}
	}
	got := r.publish("marker")
	must.Equal(t, "the signature", got.header.Get("X-Hub-Signature"), sign("sha256", "kept", got.body))
	must.Equal(t, "redirects followed", len(r.verifications), 0)
}

// Section 5.1.1.
func TestCallbacksQueryIsKept(t *testing.T) {
	r := newReader(t)
	const query = "z=1&hub.mode=mine&a=%2F"
	r.callback += "?" + query
	r.send(r.form("subscribe"))
	if got := next(t, "a verification", r.verifications); !strings.HasPrefix(got, query+"&hub.") {
		t.Fatalf("the verification's query is %q", got)
	}
	r.awaitBaseline(r.site)
	must.Equal(t, "the push's query", r.publish("fresh").query, query)
}

// Section 5.1.2.
func TestBadRequestIsExplainedInPlainText(t *testing.T) {
	r := newReader(t)
	for _, bad := range [][]string{
		{"hub.mode", "watch"}, {"hub.topic", ""}, {"hub.topic", "ftp://127.0.0.1/feed"},
		{"hub.callback", ""}, {"hub.callback", "127.0.0.1/callback"}, {"hub.secret", strings.Repeat("s", 200)},
	} {
		got := r.send(r.form("subscribe", bad...))
		if got.status != http.StatusBadRequest || !strings.HasPrefix(got.header.Get("Content-Type"), "text/plain") || len(got.body) < 10 {
			t.Errorf("%q got %v", bad, got)
		}
	}
}

// Section 5.2.
func TestReaderOverItsAppsQuotaIsToldOfTheDenial(t *testing.T) {
	r := newReader(t)
	_, err := r.api.PutApp(t.Context(), &foragerv1.PutAppRequest{Name: r.name, MaxSubscriptions: new(uint32(1))})
	must.OK(t, err)
	r.follow(newSite(t, ""))
	r.ask("subscribe")
	denial := r.nextVerification()
	must.Equal(t, "the mode", denial.Get("hub.mode"), "denied")
	must.Equal(t, "the topic", denial.Get("hub.topic"), r.site.url)
	must.Contain(t, denial.Get("hub.reason"), "subscriptions")
}

// Section 5.1: the lease in an unsubscription is ignored.
func TestUnsubscribedReaderGetsNothing(t *testing.T) {
	r := newReader(t)
	r.subscribe()
	must.Equal(t, "a lease is verified", r.ask("unsubscribe", "hub.lease_seconds", "nonsense").Has("hub.lease_seconds"), false)
	r.expectEnd()
}

// Section 5.3.1.
func TestReadersLeaseEnds(t *testing.T) {
	r := newReader(t)
	r.subscribe()
	r.ask("subscribe", "hub.lease_seconds", "1")
	r.expectEnd()
}

// Section 7.
func TestReaderThatAnswersGoneIsUnsubscribed(t *testing.T) {
	r := newReader(t)
	r.subscribe()
	r.pushStatus.Store(http.StatusGone)
	r.publish("last")
	r.expectEnd()
}

// Section 7: only 2xx is success, and a reader that has failed still gets later entries.
func TestFailedPushIsRetried(t *testing.T) {
	r := newReader(t)
	r.subscribe()
	for _, status := range []int64{http.StatusInternalServerError, http.StatusFound} {
		r.pushStatus.Store(status)
		failed := r.publish(fmt.Sprint("entry", status))
		must.Equal(t, "the retry", next(t, "a retry", r.pushes).body, failed.body)
	}
	r.publish("marker")
}

// PubSubHubbub 0.3.
func TestVerifyTokenIsEchoed(t *testing.T) {
	query := newReader(t).subscribe("hub.verify", "async", "hub.verify_token", "opaque")
	must.Equal(t, "the token", query.Get("hub.verify_token"), "opaque")
}

func TestReaderNeedsATokenAndCannotBeAWebPage(t *testing.T) {
	r := newReader(t)
	hub, refused := shared.URL+"/websub/hub", r.form("subscribe", "hub.topic", r.site.url+"/refused")
	must.Equal(t, "no token", postForm(t, hub, refused).status, http.StatusUnauthorized)
	must.Equal(t, "a wrong token", postForm(t, hub+"?token=forager_wrong", refused).status, http.StatusUnauthorized)
	must.Equal(t, "a page", postForm(t, hub+"?token="+r.token, refused, "Origin", "http://127.0.0.1:1").status, http.StatusForbidden)
	for _, address := range []string{hub + "?token=" + url.QueryEscape(r.token), withUser(hub, r.token), withUser(hub, "any:"+r.token)} {
		must.Equal(t, "a token in the URL", postForm(t, address, r.form("subscribe")).status, http.StatusAccepted)
		must.Equal(t, "the topic verified", r.nextVerification().Get("hub.topic"), r.site.url)
	}
}

func withUser(address, user string) string { return strings.Replace(address, "://", "://"+user+"@", 1) }
