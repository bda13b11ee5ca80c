package websub

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/feedforager/forager/pkg/testenv/must"
)

// reader subscribes to a site at Forager's hub, for an app of its own.
type reader struct {
	*app
	site            *site
	token, callback string
	// verifications has the raw query of each GET, once its answer is decided.
	verifications chan string
	pushes        chan push
	// A status that is not 0 answers the next request of its kind. A verification's 200 has a wrong echo.
	verifyStatus, pushStatus atomic.Int64
}

type push struct {
	query, body string
	header      http.Header
}

func newReader(t *testing.T) *reader {
	t.Helper()
	t.Parallel()
	r := &reader{app: newApp(t, shared), site: newSite(t, ""), verifications: make(chan string, 100), pushes: make(chan push, 100)}
	r.token, r.callback = r.newToken(), listen(t, r.serve)+"/callback"
	return r
}

func (r *reader) serve(w http.ResponseWriter, request *http.Request) {
	// Following a redirect would end in success, which a hub must not have.
	w.Header().Set("Location", request.URL.String())
	if request.Method == http.MethodPost {
		body, _ := io.ReadAll(request.Body)
		if status := r.pushStatus.Swap(0); status != 0 {
			w.WriteHeader(int(status))
		}
		r.pushes <- push{request.URL.RawQuery, string(body), request.Header}
		_, _ = io.WriteString(w, "error: a hub must ignore this body")
		return
	}
	echo := request.URL.Query().Get("hub.challenge")
	if status := int(r.verifyStatus.Swap(0)); status == http.StatusOK {
		echo = "something else"
	} else if status != 0 {
		w.WriteHeader(status)
	}
	r.verifications <- request.URL.RawQuery
	_, _ = io.WriteString(w, echo)
}

// form takes more parameters as names and values in turn.
func (r *reader) form(mode string, more ...string) url.Values {
	form := url.Values{"hub.mode": {mode}, "hub.topic": {r.site.url}, "hub.callback": {r.callback}}
	for i := 0; i < len(more); i += 2 {
		form.Set(more[i], more[i+1])
	}
	return form
}

func (r *reader) send(form url.Values) answer {
	r.t.Helper()
	return postForm(r.t, shared.URL+"/websub/hub", form, "Authorization", "Bearer "+r.token)
}

// ask expects the 202 of section 5.1.2, and returns the verification's query.
func (r *reader) ask(mode string, more ...string) url.Values {
	r.t.Helper()
	must.Equal(r.t, "the request's status", r.send(r.form(mode, more...)).status, http.StatusAccepted)
	return r.nextVerification()
}

func (r *reader) nextVerification() url.Values {
	r.t.Helper()
	query, err := url.ParseQuery(next(r.t, "a verification", r.verifications))
	must.OK(r.t, err)
	return query
}

// subscribe returns once the hub has stored the subscription, which it announces to the app.
func (r *reader) subscribe(more ...string) url.Values {
	r.t.Helper()
	before := len(r.Events().OfType("subscription.active"))
	query := r.ask("subscribe", more...)
	until(r.t, "the subscription", func() bool { return len(r.Events().OfType("subscription.active")) > before })
	r.awaitBaseline(r.site)
	return query
}

// publish returns the next push, which must hold the new entry.
func (r *reader) publish(title string) push {
	r.t.Helper()
	r.site.publish(title)
	r.poll(r.site)
	got := next(r.t, "a push", r.pushes)
	must.Contain(r.t, got.body, title)
	return got
}

// expectEnd waits for the subscription to go, and shows by a new one that nothing was pushed in between.
func (r *reader) expectEnd() {
	r.t.Helper()
	until(r.t, "the subscription to end", func() bool { return r.feed(r.site) == nil })
	r.follow(r.site)
	r.site.publish("unwanted")
	r.poll(r.site)
	until(r.t, "the entry", func() bool {
		created := r.Events().OfType("entry.created")
		return len(created) > 0 && created[len(created)-1].Data.Entry.Title == "unwanted"
	})
	r.subscribe()
	r.site.publish("marker")
	r.poll(r.site)
	// An earlier push may have been retried before the end.
	for body := ""; !strings.Contains(body, "marker"); {
		body = next(r.t, "a push", r.pushes).body
		must.Equal(r.t, "the entry from after the end is pushed", strings.Contains(body, "unwanted"), false)
	}
}
