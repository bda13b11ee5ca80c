package politeness

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/rig"
	"github.com/feedforager/forager/scripts/sampleweb"
)

// Rules 6 and 12.
func TestWholeFleetWaitsOutRetryAfterUnderOneName(t *testing.T) {
	t.Parallel()
	const hold = 3 * time.Second
	inSeconds, byDate, elsewhere := newHost(), newHost(), newHost()
	flags := []string{
		"--allow-net", "127.0.0.0/8", "--host-gap", gap.String(), "--max-interval", "1s", "--redis", rig.StartRedisTest(t).URL,
		"--pin", hostName(inSeconds) + "=home," + hostName(byDate) + "=home," + hostName(elsewhere) + "=away",
	}
	s := newScene(t, rig.ServeTest(t, rig.Config{Flags: append([]string{"--region", "home"}, flags...)}))
	rig.ServeTest(t, rig.Config{Services: []string{"fetcher"}, NATS: s.forager.NATSURL, Flags: append([]string{"--region", "away"}, flags...)})
	s.until("both regions to work", func() bool {
		listed, err := s.api.ListRegions(s.ctx, &foragerv1.ListRegionsRequest{})
		return err == nil && len(listed.Regions) == 2
	})

	hosts := map[*sampleweb.Host]http.HandlerFunc{
		inSeconds: answer(429, "", "Retry-After", "3"),
		byDate: func(response http.ResponseWriter, request *http.Request) {
			answer(503, "", "Retry-After", time.Now().Add(hold+2*time.Second).UTC().Format(http.TimeFormat))(response, request)
		},
	}
	var redirected []string
	for host, throttle := range hosts {
		s.watch(host.Handle("/busy", throttle))
		host.Handle("/busy", answer(200, rss("")))
		// The other region's fetcher is led to the host, and knows of the hold only through Redis.
		redirected = append(redirected, addFeed(host).URL())
		s.subscribe(elsewhere.Handle("/"+hostName(host), answer(302, "", "Location", redirected[len(redirected)-1])), addFeed(host).URL())
		s.refresh(host.URL("/busy"))
	}
	for _, url := range redirected {
		s.requests(url, 1)
	}
	var agents []string
	for host := range hosts {
		s.wantQuietAfterThrottling(host, hold)
		s.wantPace(host, gap)
		for _, request := range requestsTo(host) {
			agents = append(agents, request.Header.Get("User-Agent"))
		}
	}
	if agents = slices.Compact(agents); len(agents) != 1 || strings.Contains(agents[0], "http") {
		t.Errorf("the sites saw %q, want one name and, with no --public-url, no link", agents)
	}
}

func TestLosingRedisPausesFetchingAndBlamesNoFeed(t *testing.T) {
	t.Parallel()
	redis := rig.StartRedisTest(t)
	s := newScene(t, serve(t, "--max-interval", "1s", "--redis", redis.URL))
	app, feed, added := s.forager.AppTest(t, rig.DefaultApp), addFeed(newHost()), addFeed(newHost())
	s.watch(feed.URL())

	redis.Kill()
	s.subscribe(added.URL())
	s.until("several polls to be missed", func() bool { return time.Since(s.feed(feed.URL()).LastPoll.AsTime()) > 5*time.Second })
	if seen := requestsTo(added.Host()); len(seen) > 0 {
		t.Errorf("with no leases, a site saw %v", seen)
	}
	feed.Publish()
	must.OK(s, redis.Restart(s.ctx))

	s.wantState(added.URL(), foragerv1.Feed_active)
	_, err := app.WaitFor(s.ctx, "entry.created", 1)
	must.OK(s, err)
	if blamed := app.Events().OfType("feed.failing"); len(blamed) > 0 {
		t.Errorf("subscribers were told %v", blamed)
	}
}
