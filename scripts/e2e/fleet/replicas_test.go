package fleet

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/feedforager/forager/pkg/testenv"
	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/rig"
	"github.com/feedforager/forager/scripts/sampleweb"
)

func TestReplicasPollEachFeedOnceACycleAndCoverForEachOther(t *testing.T) {
	t.Parallel()
	const interval = 2 * time.Second
	postgres, leases, nats := rig.StartPostgresTest(t), rig.StartRedisTest(t), rig.StartNATSTest(t)
	var configs []rig.Config
	for range 3 {
		for _, service := range []string{"subscription", "scheduler", "indexer", "fetcher"} {
			configs = append(configs, rig.Config{
				Services: []string{service}, NATS: nats.URL,
				Flags: rig.Loopback("--database", postgres.URL, "--redis", leases.URL, "--max-interval", interval.String()),
			})
		}
	}
	// All twelve race to migrate an empty database.
	team := rig.StartTeamTest(t, configs...)
	web := sampleweb.StartTest(t, sampleweb.Config{Hosts: 20})
	feeds, app := feedOnEachHost(web), team[0].AppTest(t, rig.DefaultApp)
	follow(t, team[0], app, feeds...)
	publishAndHear(t, app, feeds...)
	for i, replica := range team[:8] {
		// One replica of each service stops in good order, and another is killed.
		if i < 4 {
			must.OK(t, replica.Stop(rig.Patiently(t)))
		} else {
			replica.Kill()
		}
		publishAndHear(t, app, feeds...)
	}

	if heard := len(app.Events().OfType("entry.created").Distinct()); heard != 9*len(feeds) {
		t.Errorf("%d entries were announced, want %d", heard, 9*len(feeds))
	}
	var longest time.Duration
	for _, feed := range feeds {
		requests, early := web.Log().RequestsFor(feed.URL()), 0
		for i := 1; i < len(requests); i++ {
			gap := requests[i].Start.Sub(requests[i-1].Start)
			// Jitter puts a capped interval between half of the cap and the cap.
			if longest = max(longest, gap); gap < interval/2 {
				early++
			}
		}
		if early > 0 {
			t.Errorf("%s was polled twice in a cycle %d times", feed.URL(), early)
		}
	}
	if t.Logf("the longest time between two polls was %s", longest); longest > interval+time.Minute {
		t.Errorf("a poll was delayed by %s", longest-interval)
	}
}

func TestDownloadSurvivesItsFetcherInTheCache(t *testing.T) {
	t.Parallel()
	leases, nats := rig.StartRedisTest(t), rig.StartNATSTest(t)
	link, err := rig.StartLink(strings.TrimPrefix(nats.URL, "nats://"))
	must.OK(t, err)
	t.Cleanup(link.Close)
	settings := rig.Loopback("--redis", leases.URL)
	team := rig.StartTeamTest(t, rig.Config{Services: home, NATS: nats.URL, Flags: settings},
		rig.Config{Services: fetcher, NATS: "nats://" + link.Address, Flags: settings})
	web := sampleweb.StartTest(t, sampleweb.Config{})
	feed := web.Host(0).AddFeed(sampleweb.FeedConfig{})
	var once sync.Once
	url := web.Host(0).Handle("/feed", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// From here on the fetcher can neither report nor acknowledge.
		once.Do(link.Cut)
		feed.ServeHTTP(w, r)
	}))
	app := team[0].AppTest(t, rig.DefaultApp)
	must.OK(t, app.Subscribe(&foragerv1.SubscribeRequest{Url: url}))

	cache := redis.NewClient(&redis.Options{Addr: strings.TrimPrefix(leases.URL, "redis://")})
	defer cache.Close()
	testenv.Eventually(t, "the download to be cached", func() bool { return len(cache.Keys(t.Context(), "*responses*").Val()) > 0 })
	team[1].Kill()
	if events := app.Events(); len(events) > 0 {
		t.Fatalf("the first fetcher got through: %v", events)
	}
	rig.StartTeamTest(t, rig.Config{Services: fetcher, NATS: nats.URL, Flags: settings})
	active, err := app.WaitFor(rig.Patiently(t), "subscription.active", 1)
	must.OK(t, err)
	if title, count := active[0].Data.Feed.Title, web.Log().Count(url); title != feed.Title() || count != 1 {
		t.Errorf("the feed %q was downloaded %d times, want %q once", title, count, feed.Title())
	}
}
