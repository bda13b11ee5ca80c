package politeness

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/sampleweb"
)

func withHosts(t *testing.T, rules ...string) scene {
	path := filepath.Join(t.TempDir(), "forager.yaml")
	must.OK(t, os.WriteFile(path, []byte("hosts:\n  - {"+strings.Join(rules, "}\n  - {")+"}\n"), 0o600))
	return alone(t, "--config", path)
}

func hostName(host *sampleweb.Host) string {
	name, _, _ := strings.Cut(host.Name(), ":")
	return name
}

// crowd is a feed that counts its open requests. Once enough have been open at once, each stays a moment.
type crowd struct {
	enough     int
	mu         sync.Mutex
	open, most int
}

func (c *crowd) add(change int) (most int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open += change
	c.most = max(c.most, c.open)
	return c.most
}

func (c *crowd) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	stay := 200 * time.Millisecond
	if c.add(1) < c.enough {
		stay = time.Second
	}
	<-time.After(stay)
	c.add(-1)
	answer(200, rss(""))(response, request)
}

func (s scene) importAll(urls []string) {
	s.Helper()
	for batch := range slices.Chunk(urls, 10_000) {
		request := &foragerv1.ImportRequest{}
		for _, url := range batch {
			request.Subscriptions = append(request.Subscriptions, &foragerv1.SubscribeRequest{Url: url})
		}
		_, err := s.api.Import(s.ctx, request)
		must.OK(s, err)
	}
}

func numbered(format string, count int) (urls []string) {
	for i := range count {
		urls = append(urls, fmt.Sprintf(format, i))
	}
	return urls
}

func TestHostRuleSetsGapAndParallelRequests(t *testing.T) {
	slow, wide, counted := newHost(), newHost(), &crowd{enough: 3}
	s := withHosts(t, "host: "+hostName(slow)+", gap: 400ms", "host: "+hostName(wide)+", gap: 0s, parallel: 3")
	urls := append(numbered(wide.Handle("/feed", counted)+"?%d", 12), numbered(addFeed(slow).URL()+"?%d", 3)...)
	s.importAll(urls)
	for _, url := range urls {
		s.requests(url, 1)
	}
	s.wantPace(slow, 400*time.Millisecond)
	s.wantCount(wide.URL("/robots.txt"), 1)
	if most := counted.add(0); most != 3 {
		t.Errorf("%d requests were open at once, want 3", most)
	}
}

func TestDomainRuleSendsSubdomainsThroughItsProxyAtOnePace(t *testing.T) {
	proxy := newHost()
	proxy.Handle("/feed", answer(200, rss("")))
	s := withHosts(t, `domain: platform.test, gap: 200ms, proxy: "http://user:secret@`+proxy.Name()+`"`)
	urls := numbered("http://blog%d.platform.test/feed", 3)
	s.subscribe(urls...)
	for _, url := range urls {
		s.wantState(url, foragerv1.Feed_active)
	}
	s.wantPace(proxy, 200*time.Millisecond)
	for _, request := range requestsTo(proxy) {
		if !strings.HasPrefix(request.URI, "http://blog") || request.Header.Get("Proxy-Authorization") == "" {
			t.Errorf("the proxy saw %v", request)
		}
	}
}

// Rule 7. A proxy stands in for the subdomains, so that none is looked up.
func TestDomainBacksOffAsOneWhenSiblingsThrottle(t *testing.T) {
	proxy := newHost()
	var asked atomic.Int64
	proxy.Handle("/busy", answer(429, "", "Retry-After", "3600"))
	proxy.Handle("/feed", http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		asked.Add(1)
		answer(200, rss(""))(response, request)
	}))
	var rules []string
	for _, name := range []string{"a.blogs.test", "b.blogs.test", "c.blogs.test", "other.test"} {
		rules = append(rules, "host: "+name+`, proxy: "http://`+proxy.Name()+`"`)
	}
	s := withHosts(t, rules...)
	s.watch("http://a.blogs.test/busy")
	s.watch("http://b.blogs.test/busy")
	s.subscribe("http://c.blogs.test/feed")
	s.wantState("http://other.test/feed", foragerv1.Feed_active)
	if next := s.feed("http://c.blogs.test/feed").NextPoll.AsTime(); asked.Load() != 1 || time.Until(next) < 50*time.Minute {
		t.Errorf("%d feeds were asked for, and the sibling is next polled at %v", asked.Load(), next)
	}
}

// It runs by itself, since it loads the machine and measures time.
func TestHugeHostAndThrottlingHostDelayNoOther(t *testing.T) {
	const interval, tolerated = time.Second, 10 * time.Second
	s := newScene(t, serve(t, "--max-interval", interval.String()))
	var others []string
	for range 20 {
		// With this header, each poll is planned exactly an interval after the last.
		others = append(others, newHost().Handle("/feed", answer(200, rss(""), "Cache-Control", "max-age=3600")))
	}
	s.subscribe(others...)
	huge, throttling := newHost(), newHost()
	throttling.Handle("/robots.txt", answer(429, ""))
	s.importAll(numbered(throttling.Handle("/feed", answer(429, ""))+"?%d", 1000))
	s.importAll(numbered(addFeed(huge).URL()+"?%d", 50_000))
	s.until("the backlog to show", func() bool {
		listed, err := s.api.ListHosts(s.ctx, &foragerv1.ListHostsRequest{})
		must.OK(s, err)
		return slices.ContainsFunc(listed.Hosts, func(host *foragerv1.Host) bool { return host.Feeds == 50_000 && host.Backlog > 40_000 })
	})
	s.morePolls(others[0], 5)

	var late []time.Duration
	for _, url := range others {
		s.requests(url, web.Log().Count(others[0])-1)
		polls := web.Log().RequestsFor(url)
		for i, next := range polls[1:] {
			late = append(late, next.Start.Sub(polls[i].End)-interval)
		}
	}
	slices.Sort(late)
	t.Logf("lateness of %d polls: median %v, 99th percentile %v, worst %v; the huge host had %d requests and the throttling one %d",
		len(late), late[len(late)/2], late[len(late)*99/100], slices.Max(late), web.Log().Pace(huge).Requests, web.Log().Pace(throttling).Requests)
	if slices.Max(late) > tolerated {
		t.Errorf("a poll was %v late", slices.Max(late))
	}
	s.wantPace(huge, gap)
	s.wantQuietAfterThrottling(throttling, interval)
}
