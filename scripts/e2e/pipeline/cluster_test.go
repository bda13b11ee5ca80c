package pipeline

import (
	"maps"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/rig"
	"github.com/feedforager/forager/scripts/sampleweb"
)

func TestTwoRegionsKeepEachHostsPaceAndFetchEachURLOnce(t *testing.T) {
	t.Parallel()
	const gap, feedsPerHost = 100 * time.Millisecond, 4
	web := sampleweb.StartTest(t, sampleweb.Config{Hosts: 8, Delay: 10 * time.Millisecond})
	cluster := rig.StartClusterTest(t, rig.ClusterConfig{Regions: []string{"eu", "us"}, Flags: []string{
		"--allow-net", "127.0.0.0/8", "--host-gap", gap.String(), "--pin", addressOf(web.Host(0)) + "=eu", "--pin", addressOf(web.Host(1)) + "=us",
	}})
	a := newApp(t, cluster.Subscription)
	a.until("both fetchers", func() bool {
		listed, err := a.api.ListRegions(a.ctx, &foragerv1.ListRegionsRequest{})
		return err == nil && len(listed.Regions) == 2
	})
	var feeds []*sampleweb.Feed
	var urls []string
	for _, host := range web.Hosts() {
		for range feedsPerHost {
			feed := host.AddFeed(sampleweb.FeedConfig{})
			feeds, urls = append(feeds, feed), append(urls, feed.URL())
		}
	}
	// Each region is sent to the other's host, so that only the lease and the cache keep them apart.
	for i := range 2 {
		alias := newPage(web.Host(i), "/alias")
		alias.redirect(newPage(web.Host(1-i), feeds[(1-i)*feedsPerHost].Path()), http.StatusFound)
		urls = append(urls, alias.url)
	}
	for _, url := range urls {
		must.OK(t, a.Subscribe(&foragerv1.SubscribeRequest{Url: url}))
	}
	a.awaitCount("subscription.active", len(urls))
	a.settle(started)
	for _, feed := range feeds {
		must.Equal(t, "requests for "+feed.URL(), feed.Requests(), 1)
		feed.Publish()
	}
	asked := time.Now()
	a.server.CLITest(t, "refresh", "--all")
	a.awaitCount("entry.created", len(urls))
	a.settle(asked)

	must.OK(t, web.Log().CheckPace(gap))
	for _, url := range urls {
		must.Equal(t, "requests for "+url, web.Log().Count(url), 2)
	}
	regions, smallest := map[string]bool{}, time.Hour
	for _, f := range a.feeds() {
		regions[f.Region] = true
	}
	must.List(t, slices.Sorted(maps.Keys(regions)), "eu", "us")
	for _, host := range web.Hosts() {
		must.Equal(t, "requests for robots.txt", web.Log().Count(host.URL("/robots.txt")), 1)
		smallest = min(smallest, web.Log().Pace(host).SmallestGap)
	}
	t.Logf("%d URLs cost %d requests in two cycles; the smallest gap was %s", len(urls), web.Log().Total(), smallest)
}

func TestSubscribeSentWhileTheSubscriptionServiceIsDownIsNotLost(t *testing.T) {
	t.Parallel()
	cluster, host := rig.StartClusterTest(t, rig.ClusterConfig{Flags: rig.Loopback()}), newWeb(t, 1).Host(0)
	a, kept, dropped := newApp(t, cluster.Subscription), host.AddFeed(sampleweb.FeedConfig{}), host.AddFeed(sampleweb.FeedConfig{})
	must.OK(t, cluster.Subscription.Stop(a.ctx))
	must.OK(t, a.Subscribe(&foragerv1.SubscribeRequest{Url: dropped.URL()}))
	must.OK(t, a.Unsubscribe(&foragerv1.UnsubscribeRequest{Url: dropped.URL()}))
	must.OK(t, a.Subscribe(&foragerv1.SubscribeRequest{Url: kept.URL()}))
	must.OK(t, cluster.Subscription.Restart(a.ctx))
	a.await(func(event *foragerv1.Event) bool { return event.Data.GetRequestedUrl() == kept.URL() })
	must.Equal(t, "feeds", len(a.feeds()), 1)
}
