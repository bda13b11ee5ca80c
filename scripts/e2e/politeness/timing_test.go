package politeness

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"connectrpc.com/connect"

	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/sampleweb"
)

// Rule 4.
func TestOnlyABusyFeedIsPolledMoreThanHourly(t *testing.T) {
	s, host, now := steady.join(t), newHost(), time.Now()
	wait := func(path string, dates ...time.Time) time.Duration {
		return plannedWait(s.watch(host.Handle(path, answer(200, rss("", dates...)))))
	}
	unknown, busy := wait("/unknown"), wait("/busy", series(now, 5*time.Minute)...)
	quiet := wait("/quiet", series(now.AddDate(-1, 0, 0), 1000*time.Hour)...)
	if unknown < time.Hour || busy >= time.Hour || busy < 2*time.Minute || quiet < 4*time.Hour {
		t.Errorf("an unknown feed waits %v, a busy one %v and a quiet one %v", unknown, busy, quiet)
	}
}

// Rule 5.
func TestHintsPutOffEvenABusyFeed(t *testing.T) {
	s, host, now := steady.join(t), newHost(), time.Now().UTC()
	busy := series(now, 5*time.Minute)
	var hours strings.Builder
	for i := range 8 {
		fmt.Fprintf(&hours, "<hour>%d</hour>", (now.Hour()+i)%24)
	}
	days := fmt.Sprintf("<skipDays><day>%v</day><day>%v</day></skipDays>", now.Weekday(), now.AddDate(0, 0, 1).Weekday())
	for path, c := range map[string]struct {
		handler http.Handler
		least   time.Duration
	}{
		"/max-age": {answer(200, rss("", busy...), "Cache-Control", "max-age=21600"), 6 * time.Hour},
		"/years":   {answer(200, rss("", busy...), "Cache-Control", "max-age=999999999"), 24 * time.Hour},
		"/expires": {answer(200, rss("", busy...), "Expires", now.Add(7*time.Hour).Format(http.TimeFormat)), 6 * time.Hour},
		"/ttl":     {answer(200, rss("<ttl>360</ttl>", busy...)), 6 * time.Hour},
		"/hours":   {answer(200, rss("<skipHours>"+hours.String()+"</skipHours>", busy...)), 6 * time.Hour},
		"/days":    {answer(200, rss(days, busy...)), 23 * time.Hour},
	} {
		if wait := plannedWait(s.watch(host.Handle(path, c.handler))); wait < c.least || wait > 24*time.Hour+patience {
			t.Errorf("%s waits %v, want from %v to a day", path, wait, c.least)
		}
	}
}

// Rule 5.
func TestNotModifiedRenewsOrReplacesFreshness(t *testing.T) {
	s, host := steady.join(t), newHost()
	url := host.Handle("/feed", answer(200, rss(""), "ETag", `"1"`, "Cache-Control", "max-age=21600"))
	s.watch(url)
	host.Handle("/feed", answer(304, ""))
	renewed := plannedWait(s.poll(url))
	host.Handle("/feed", answer(304, "", "Cache-Control", "max-age=43200"))
	if replaced := plannedWait(s.poll(url)); renewed < 6*time.Hour || replaced < 12*time.Hour {
		t.Errorf("the waits are %v and %v, want 6 and 12 hours", renewed, replaced)
	}
}

// Rule 6.
func TestThrottlingWithNoHeaderStillSlowsTheHost(t *testing.T) {
	s, host := brisk.join(t), newHost()
	other := addFeed(host).URL()
	s.watch(host.Handle("/busy", answer(429, "")))
	s.watch(other)
	s.wantQuietAfterThrottling(host, time.Second)
}

// wantQuietAfterThrottling checks the wait after each 429 or 503 that was followed by a request.
func (s scene) wantQuietAfterThrottling(host *sampleweb.Host, least time.Duration) {
	s.Helper()
	seen, checked := requestsTo(host), false
	for i, next := range seen[1:] {
		if status := seen[i].Status; status == 429 || status == 503 {
			checked = true
			if wait := next.Start.Sub(seen[i].End); wait < least {
				s.Errorf("%s was asked for %v after a %d, want %v", next.URI, wait, status, least)
			}
		}
	}
	if !checked {
		s.Errorf("no request followed a throttled one: %v", seen)
	}
}

// Rule 7.
func TestCrawlDelaySpacesEveryRequestAndEveryHop(t *testing.T) {
	s, host := steady.join(t), newHost()
	host.Handle("/robots.txt", answer(200, "User-agent: *\nCrawl-delay: 600\n\nUser-agent: Forager\nCrawl-delay: 3\n"))
	s.wantState(host.Handle("/old", answer(302, "", "Location", addFeed(host).Path())), foragerv1.Feed_active)
	s.wantPace(host, 3*time.Second)
	s.wantCount(host.URL("/old"), 1)
}

// Rule 8.
func TestBacklogDrainsAtTheHostsPaceAfterDowntime(t *testing.T) {
	s, host := alone(t, "--max-interval", "1s"), newHost()
	var urls []string
	for range 10 {
		urls = append(urls, addFeed(host).URL())
	}
	s.subscribe(urls...)
	s.requests(urls[9], 1)
	must.OK(s, s.forager.Stop(s.ctx))
	stopped := time.Now()
	s.until("every feed to fall due", func() bool { return time.Since(stopped) > time.Second })
	must.OK(s, s.forager.Restart(s.ctx))
	for _, url := range urls {
		s.polledAfter(url, stopped)
	}
	s.wantPace(host, gap)
}

// Rule 9.
func TestFeedCostsOneRequestAndARefreshOneMore(t *testing.T) {
	s, host := steady.join(t), newHost()
	url := addFeed(host).URL()
	s.watch(url)
	for i := range 5 {
		s.ask(&foragerv1.SubscribeRequest{Url: url, App: fmt.Sprint("app", i), Subscriber: "reader", Backfill: 2})
	}
	s.watch(addFeed(host).URL())
	s.wantCount(url, 1)

	asked, byApp := time.Now(), &foragerv1.RefreshRequest{Feeds: []string{url}, App: "app0"}
	_, err := s.api.Refresh(s.ctx, byApp)
	must.OK(s, err)
	s.polledAfter(url, asked)
	if _, err := s.api.Refresh(s.ctx, byApp); connect.CodeOf(err) != connect.CodeResourceExhausted {
		t.Errorf("the app's second refresh got %v", err)
	}
	s.poll(url)
	s.watch(addFeed(host).URL())
	if seen := s.requests(url, 3); len(seen) != 3 || seen[1].Status != 304 || seen[2].Status != 304 {
		t.Errorf("the feed saw %v, want a fetch and two conditional requests", seen)
	}
	s.wantCount(host.URL("/robots.txt"), 1)
}

// Rule 9.
func TestNewSubscriberResetsNoBackOffAndNo410(t *testing.T) {
	s, host := steady.join(t), newHost()
	urls := []string{host.Handle("/broken", answer(500, "")), host.Handle("/removed", answer(410, ""))}
	for _, url := range urls {
		s.watch(url)
		_, err := s.api.Unsubscribe(s.ctx, &foragerv1.UnsubscribeRequest{Url: url})
		must.OK(s, err)
		s.ask(&foragerv1.SubscribeRequest{Url: url, Subscriber: "alice"})
		s.ask(&foragerv1.SubscribeRequest{Url: url, Subscriber: "bob"})
	}
	s.watch(addFeed(host).URL())
	for _, url := range urls {
		s.wantCount(url, 1)
	}
}
