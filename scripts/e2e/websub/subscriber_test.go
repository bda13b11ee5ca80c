package websub

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/feedforager/forager/pkg/testenv/must"
)

// Sections 4 and 5.1: embedded links name the hub, and the topic is the self URL.
func TestHubAndTopicAreFoundInTheDocument(t *testing.T) {
	t.Parallel()
	a := newApp(t, shared)
	for _, kind := range []format{atom, rss, jsonFeed} {
		h := newHub(t)
		s := newSite(t, h.url)
		s.format, s.self = kind, s.url+"/canonical"
		a.follow(s)
		must.Equal(t, "the topic in "+string(kind), h.next().form.Get("hub.topic"), s.self)
	}
}

// Section 4: Link headers are checked first, and discovery stops there.
func TestLinkHeadersComeBeforeTheDocument(t *testing.T) {
	t.Parallel()
	inHeader, inBody := newHub(t), newHub(t)
	s := newSite(t, inBody.url)
	s.self, s.link = s.url+"/body", fmt.Sprintf(`<%s>; rel="hub", <header>; rel="self"`, inHeader.url)
	a := newApp(t, shared)
	a.follow(s)
	asked := inHeader.next()
	must.Equal(t, "the topic", asked.form.Get("hub.topic"), strings.TrimSuffix(s.url, "/feed")+"/header")
	asked.verify(week)
	a.awaitPush(s, true)
	must.Equal(t, "requests to the document's hub", len(inBody.requests), 0)
}

// Sections 5.1 and 5.1.1.
func TestRequestIsAFormWithACallbackAndSecretOfItsOwn(t *testing.T) {
	s := requested(t)
	form := s.lease.form
	must.Equal(t, "the content type", s.lease.header.Get("Content-Type"), "application/x-www-form-urlencoded; charset=utf-8")
	must.Equal(t, "the mode", form.Get("hub.mode"), "subscribe")
	must.Equal(t, "the topic", form.Get("hub.topic"), s.site.url)
	must.Equal(t, "the lease", form.Get("hub.lease_seconds"), "864000")
	s.follow(newSite(t, s.hub.url))
	other := s.hub.next()
	for name, prefix := range map[string]string{"hub.callback": shared.URL + "/websub/callback/", "hub.secret": ""} {
		random, ok := strings.CutPrefix(form.Get(name), prefix)
		if !ok || len(random) < 26 || len(random) >= 200 || form.Get(name) == other.form.Get(name) {
			t.Errorf("%s is %q, and %q for another feed", name, form.Get(name), other.form.Get(name))
		}
	}
}

// Section 5.1.2.
func TestRequestFollowsTheHubsRedirect(t *testing.T) {
	t.Parallel()
	a, final := newApp(t, shared), newHub(t)
	for _, status := range []int{http.StatusTemporaryRedirect, http.StatusPermanentRedirect} {
		s := newSite(t, listen(t, http.RedirectHandler(final.url, status).ServeHTTP)+"/hub")
		a.follow(s)
		asked := final.next()
		must.Equal(t, "the topic", asked.form.Get("hub.topic"), s.url)
		must.Equal(t, "the referrer, which could hold a token", asked.header.Get("Referer"), "")
	}
}

// Sections 5.3.1 and 8.2.
func TestOnlyWhatWasAskedForIsConfirmed(t *testing.T) {
	s := requested(t)
	for name, url := range map[string]string{
		"another topic":    s.lease.verification(week, "hub.topic", s.site.url+"/other"),
		"unsubscribing":    s.lease.verification(week, "hub.mode", "unsubscribe"),
		"no challenge":     s.lease.verification(week, "hub.challenge", ""),
		"another callback": strings.Replace(s.lease.verification(week), s.lease.callback(), shared.URL+"/websub/callback/"+strings.Repeat("A", 26), 1),
	} {
		must.Equal(t, name, call(t, http.MethodGet, url, "").status, http.StatusNotFound)
	}
	header := s.lease.verify(week).header
	must.Equal(t, "the echo's type", header.Get("Content-Type"), "application/octet-stream")
	must.Equal(t, "sniffing", header.Get("X-Content-Type-Options"), "nosniff")
}

// Section 5.2: a hub may deny a subscription at any point.
func TestDenialEndsRelianceOnTheHub(t *testing.T) {
	s := pushed(t)
	must.Equal(t, "the status", call(t, http.MethodGet, s.lease.verification("", "hub.mode", "denied", "hub.challenge", ""), "").status, http.StatusOK)
	expectLearned(t, s.awaitPush(s.site, false))
}

// Section 5.3.1.
func TestLeaseIsRenewedWithoutInterruption(t *testing.T) {
	s := requested(t)
	s.lease.verify("2")
	renewal := s.hub.next()
	must.Equal(t, "the renewal", renewal.form.Encode(), s.lease.form.Encode())
	s.lease.push(s.site.document("during"))
	renewal.verify(week)
	s.awaitPush(s.site, true)
	renewal.push(s.site.document("after"))
	s.expectEntries("during", "after")
}

// Sections 5.1, 5.3 and 7: the lease in an unsubscription is ignored, and a push after it gets 410.
func TestLastSubscriberUnsubscribesAtTheHub(t *testing.T) {
	s := pushed(t)
	last := newApp(t, shared)
	last.follow(s.site)
	s.unfollow(s.site)
	s.lease.push(s.site.document("still"))
	last.expectEntries("still")
	must.Equal(t, "requests while one app is left", len(s.hub.requests), 0)

	last.unfollow(s.site)
	leaving := s.hub.next()
	must.Equal(t, "the mode", leaving.form.Get("hub.mode"), "unsubscribe")
	must.Equal(t, "the callback", leaving.callback(), s.lease.callback())
	must.Equal(t, "a late verification", call(t, http.MethodGet, s.lease.verification(week), "").status, http.StatusNotFound)
	leaving.verify("nonsense")
	must.Equal(t, "a late push", call(t, http.MethodPost, leaving.callback(), s.site.document("late")).status, http.StatusGone)
}

// Section 6.1.
func TestLeaseFollowsAFeedToItsNewHub(t *testing.T) {
	s := pushed(t)
	successor := newHub(t)
	s.site.setHub(successor.url)
	s.site.publish("moved")
	s.poll(s.site)
	must.Equal(t, "the old hub's mode", s.hub.next().form.Get("hub.mode"), "unsubscribe")
	asked := successor.next()
	if asked.callback() == s.lease.callback() {
		t.Fatal("the new hub got the old one's callback")
	}
	asked.verify(week)
	asked.push(s.site.document("pushed"))
	s.expectEntries("moved", "pushed")
}

// Sections 7.1.1 and 7.1.2. PubSubHubbub 0.4 hubs sign with sha1, and otherwise behave as here.
func TestEveryRecognisedSignatureMethodIsAccepted(t *testing.T) {
	s := pushed(t)
	names := []string{"sha1", "sha256", "sha384", "sha512"}
	for _, method := range names {
		body := s.site.document(method)
		s.lease.post(body, "X-Hub-Signature", sign(method, s.lease.form.Get("hub.secret"), body))
	}
	s.expectEntries(names...)
}

// Section 7.1.2.
func TestWrongOrMissingSignatureChangesNothing(t *testing.T) {
	s := pushed(t)
	before, secret, body := s.feed(s.site), s.lease.form.Get("hub.secret"), s.site.document("forged")
	s.lease.post(body)
	for _, signature := range []string{sign("sha256", "wrong", body), sign("sha256", secret, body+" "), sign("sha1", "", body), "sha256=", "md5=00", "none"} {
		s.lease.post(body, "X-Hub-Signature", signature)
		s.lease.post("", "X-Hub-Signature", signature)
	}
	s.lease.push(s.site.document("genuine"))
	s.expectEntries("genuine")
	must.Equal(t, "the next poll", s.feed(s.site).NextPoll.AsTime(), before.NextPoll.AsTime())
	must.Equal(t, "fetches", s.site.fetches.Load(), 1)
}

// Section 7: Link headers must not be used to identify the subscription.
func TestPushBelongsToItsCallbackWhateverItsLinksSay(t *testing.T) {
	s := pushed(t)
	bystander, other := newApp(t, shared), newSite(t, "")
	bystander.follow(other)
	body := s.site.document("mine")
	s.lease.post(body, "X-Hub-Signature", sign("sha256", s.lease.form.Get("hub.secret"), body), "Link", "<"+other.url+`>; rel="self"`)
	s.expectEntries("mine")
	other.publish("marker")
	bystander.poll(other)
	bystander.expectEntries("marker")
}

// A PubSubHubbub 0.3 hub requires hub.verify, may verify before it answers, and renews a lease by itself.
func TestPubSubHubbub03HubVerifiesAtOnceAndRenewsUnasked(t *testing.T) {
	t.Parallel()
	h := newHubAnswering(t, func(w http.ResponseWriter, asked lease) {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, asked.verification(week), nil)
		if err != nil || !asked.form.Has("hub.verify") {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		if response, err := http.DefaultClient.Do(request); err == nil {
			_, _ = io.Copy(io.Discard, response.Body)
			response.Body.Close()
		}
		w.WriteHeader(http.StatusNoContent)
	})
	a, s := newApp(t, shared), newSite(t, h.url)
	a.follow(s)
	a.awaitPush(s, true)
	asked := h.next()
	asked.verify("")
	body := s.document("old-style")
	asked.post(body, "Content-Type", string(atom), "X-Hub-Signature", sign("sha1", asked.form.Get("hub.secret"), body))
	a.expectEntries("old-style")
}
