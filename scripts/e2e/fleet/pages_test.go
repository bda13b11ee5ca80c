package fleet

import (
	"strings"
	"testing"

	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/rig"
	"github.com/feedforager/forager/scripts/sampleweb"
)

func TestPageWantedByBothCrawlersFromTwoRegionsIsDownloadedOnce(t *testing.T) {
	t.Parallel()
	ctx, leases, nats := rig.Patiently(t), rig.StartRedisTest(t), rig.StartNATSTest(t)
	web := sampleweb.StartTest(t, sampleweb.Config{Hosts: 1})
	regional := func(region string) rig.Config {
		return rig.Config{Services: fetcher, NATS: nats.URL, Flags: rig.Loopback("--redis", leases.URL, "--region", region)}
	}
	team := rig.StartTeamTest(t, rig.Config{Services: home, NATS: nats.URL, Flags: rig.Loopback("--max-interval", "1h")}, regional("eu"))
	api, app, feed := team[0].Client(), team[0].AppTest(t, "default"), web.Host(0).AddFeed(sampleweb.FeedConfig{})
	entry := feed.Publish()
	web.Host(0).Handle(strings.TrimPrefix(entry.URL, web.Host(0).URL("")), sampleweb.Static("text/html", []byte("<title>Post</title><article>"+entry.HTML)))

	_, err := api.Subscribe(ctx, &foragerv1.SubscribeRequest{Url: entry.URL, Kind: foragerv1.SubscribeRequest_page})
	must.OK(t, err)
	indexed, err := app.WaitFor(ctx, "page.indexed", 1)
	must.OK(t, err)

	must.OK(t, team[1].Stop(ctx))
	rig.StartTeamTest(t, regional("us"))
	_, err = api.Subscribe(ctx, &foragerv1.SubscribeRequest{Url: feed.URL(), FullText: true, Backfill: 1})
	must.OK(t, err)
	events, err := app.WaitFor(ctx, "entry.fulltext", 1)
	must.OK(t, err)
	text, want := events[0].Data.Entry.GetFullText(), indexed[0].Data.Page.Text
	if text != want || text == "" || web.Log().Count(entry.URL) != 1 {
		t.Fatalf("%d requests gave %q and %q", web.Log().Count(entry.URL), text, want)
	}
}
