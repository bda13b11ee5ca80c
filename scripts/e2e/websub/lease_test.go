package websub

import (
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"hash"
	"net/http"
	"net/url"
	"testing"

	"github.com/feedforager/forager/pkg/testenv/must"
)

const week = "604800"

// hub is a publisher's hub. It accepts every request, and leaves the rest to the test.
type hub struct {
	t        *testing.T
	url      string
	requests chan lease
}

// lease is a request as a hub got it.
type lease struct {
	t      *testing.T
	form   url.Values
	header http.Header
}

func newHub(t *testing.T) *hub {
	return newHubAnswering(t, func(w http.ResponseWriter, _ lease) { w.WriteHeader(http.StatusAccepted) })
}

func newHubAnswering(t *testing.T, respond func(http.ResponseWriter, lease)) *hub {
	h := &hub{t: t, requests: make(chan lease, 100)}
	h.url = listen(t, func(w http.ResponseWriter, r *http.Request) {
		_ = r.ParseForm() // A form that is not in a POST's body shows as an empty one.
		asked := lease{t, r.PostForm, r.Header}
		h.requests <- asked
		respond(w, asked)
	}) + "/hub"
	return h
}

func (h *hub) next() lease {
	h.t.Helper()
	return next(h.t, "a request to the hub", h.requests)
}

func (l lease) callback() string { return l.form.Get("hub.callback") }

// verification is the URL by which a hub verifies the request. Overrides come as names and values in turn.
func (l lease) verification(seconds string, overrides ...string) string {
	query := url.Values{"hub.mode": l.form["hub.mode"], "hub.topic": l.form["hub.topic"], "hub.challenge": {"<b>challenge"}, "hub.lease_seconds": {seconds}}
	for i := 0; i < len(overrides); i += 2 {
		query.Set(overrides[i], overrides[i+1])
	}
	return l.callback() + "?" + query.Encode()
}

func (l lease) verify(seconds string) answer {
	l.t.Helper()
	got := call(l.t, http.MethodGet, l.verification(seconds), "")
	must.Equal(l.t, "the verification's status", got.status, http.StatusOK)
	must.Equal(l.t, "the echo", got.body, "<b>challenge")
	return got
}

var methods = map[string]func() hash.Hash{"sha1": sha1.New, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New}

func sign(method, secret, body string) string {
	mac := hmac.New(methods[method], []byte(secret))
	mac.Write([]byte(body))
	return fmt.Sprintf("%s=%x", method, mac.Sum(nil))
}

func (l lease) push(body string) {
	l.t.Helper()
	l.post(body, "X-Hub-Signature", sign("sha256", l.form.Get("hub.secret"), body))
}

// post expects the 2xx that section 7 requires.
func (l lease) post(body string, headers ...string) {
	l.t.Helper()
	must.Equal(l.t, "the push's status", call(l.t, http.MethodPost, l.callback(), body, headers...).status, http.StatusNoContent)
}

// scene is an app that follows a feed which names a hub.
type scene struct {
	*app
	hub   *hub
	site  *site
	lease lease
}

// requested returns once the hub has been asked.
func requested(t *testing.T) scene {
	t.Helper()
	t.Parallel()
	s := scene{app: newApp(t, shared), hub: newHub(t)}
	s.site = newSite(t, s.hub.url)
	s.follow(s.site)
	s.lease = s.hub.next()
	return s
}

// pushed returns once the hub is relied on.
func pushed(t *testing.T) scene {
	t.Helper()
	s := requested(t)
	s.lease.verify(week)
	s.awaitPush(s.site, true)
	return s
}
