package politeness

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/feedforager/forager/pkg/testenv/must"
)

// Rules 1 and 2.
func TestValidatorsGoBackAsTheLastBodyGaveThem(t *testing.T) {
	s, host := steady.join(t), newHost()
	pairs := [][2]string{
		{"", ""},
		{`W/"Ab c-gzip"`, "Monday, 02-Mar-20 12:00:00 GMT"},
		{"unquoted-\xe9", ""},
		{"", "2020-03-02 12:00 +0100"},
		{"", ""},
	}
	url := host.Handle("/feed", answer(200, rss("")))
	s.watch(url)
	for _, pair := range append(pairs[1:], pairs[0]) {
		host.Handle("/feed", answer(200, rss(""), "ETag", pair[0], "Last-Modified", pair[1]))
		s.poll(url)
	}
	for i, request := range s.requests(url, len(pairs)+1)[1:] {
		for j, name := range []string{"If-None-Match", "If-Modified-Since"} {
			if got, sent := request.Header[name]; sent != (pairs[i][j] != "") || sent && got[0] != pairs[i][j] {
				t.Errorf("after %q, %s is %q", pairs[i], name, got)
			}
		}
	}
}

// Rules 2 and 8.
func TestRestartCausesNoFetchAndKeepsValidators(t *testing.T) {
	s, host := alone(t), newHost()
	url := addFeed(host).URL()
	s.watch(url)
	for _, end := range []func(){func() { must.OK(s, s.forager.Stop(s.ctx)) }, s.forager.Kill} {
		end()
		must.OK(s, s.forager.Restart(s.ctx))
		s.watch(addFeed(newHost()).URL())
	}
	if seen := requestsTo(host); len(seen) != 2 {
		t.Errorf("the site saw %v, want robots.txt and the feed", seen)
	}
	s.poll(url)
	if status := s.requests(url, 2)[1].Status; status != http.StatusNotModified {
		t.Errorf("the next poll got %d", status)
	}
}

// Rule 3.
func TestNewBodyUnderOldValidatorsIsRead(t *testing.T) {
	s, host := steady.join(t), newHost()
	old := time.Now().Add(-time.Hour)
	url := host.Handle("/feed", answer(200, rss("", old), "ETag", `"same"`))
	s.watch(url)
	host.Handle("/feed", answer(200, rss("", time.Now(), old), "ETag", `"same"`))
	s.poll(url)
	s.event("entry.created", url)
}

// Rule 3.
func TestOnlyAServerStuckOn304GetsAnUnconditionalRequest(t *testing.T) {
	for name, c := range map[string]struct {
		modified      time.Time
		unconditional int
	}{"future": {time.Now().AddDate(5, 0, 0), 1}, "past": {time.Now().AddDate(-1, 0, 0), 0}} {
		t.Run(name, func(t *testing.T) {
			s := steady.join(t)
			url := newHost().Handle("/feed", http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
				if request.Header.Get("If-Modified-Since") != "" {
					response.WriteHeader(http.StatusNotModified)
					return
				}
				answer(200, rss(""), "Last-Modified", c.modified.UTC().Format(http.TimeFormat))(response, request)
			}))
			s.watch(url)
			var statuses []int
			for i := range 23 {
				s.poll(url)
				statuses = append(statuses, s.requests(url, i+2)[i+1].Status)
			}
			if bodies := slices.DeleteFunc(slices.Clone(statuses), func(status int) bool { return status != 200 }); len(bodies) != c.unconditional {
				t.Errorf("the polls got %v", statuses)
			}
		})
	}
}
