package main

import (
	"context"
	"net/http"
	"sync"
	"time"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/sampleweb"
)

var sites = [...]struct {
	title       string
	config      sampleweb.FeedConfig
	every       time.Duration
	subscribers []string
}{
	{"The Harbour Gazette", sampleweb.FeedConfig{Format: sampleweb.RSS}, 5 * time.Second, []string{"alice", "bob", "carol"}},
	{"Orchard Notebook", sampleweb.FeedConfig{Format: sampleweb.Atom}, 8 * time.Second, []string{"alice", "bob"}},
	{"Night Sky Almanac", sampleweb.FeedConfig{Format: sampleweb.RSS, Habit: sampleweb.NewBuildDate}, 13 * time.Second, []string{"carol"}},
	{"Workshop Weekly", sampleweb.FeedConfig{Format: sampleweb.Atom, Habit: sampleweb.SameBytes}, 21 * time.Second, []string{"bob"}},
}

// These hosts follow those of the sites.
const (
	brokenHost = len(sites) + iota
	closedHost
	spareHost
	hosts
)

const tidesPage = `<!doctype html><html lang="en"><title>Reading a tide table</title><article><h1>Reading a tide table</h1>
<p>A tide table gives the time and the height of each high and low water at one harbour. Heights are measured from
chart datum, so add them to the depth on the chart to know how much water lies under the keel.</p>
<p>The range is greatest at spring tides, a day or two after the new and the full moon, and least at neap tides.</p></article>`

// openSites fills the web, whose feeds publish until the context ends. It returns what
// to subscribe to, and a feed that is left for the visitor.
func openSites(ctx context.Context, web *sampleweb.Web, background *sync.WaitGroup) (requests []*foragerv1.SubscribeRequest, spareURL string) {
	for i, site := range sites {
		feed := web.Host(i).AddFeed(site.config)
		feed.SetTitle(site.title)
		background.Go(func() { feed.PublishEvery(ctx, site.every) })
		for _, subscriber := range site.subscribers {
			requests = append(requests, &foragerv1.SubscribeRequest{Url: feed.URL(), Subscriber: subscriber})
		}
	}
	spare := web.Host(spareHost).AddFeed(sampleweb.FeedConfig{})
	background.Go(func() { spare.PublishEvery(ctx, sites[0].every) })
	web.Host(closedHost).Handle("/robots.txt", sampleweb.Static("text/plain", []byte("User-agent: Forager\nDisallow: /\n")))
	return append(requests,
		&foragerv1.SubscribeRequest{Url: web.Host(0).Handle("/tides", sampleweb.Static("text/html", []byte(tidesPage))), Kind: foragerv1.SubscribeRequest_page},
		&foragerv1.SubscribeRequest{Url: web.Host(brokenHost).Handle("/feed.xml", sampleweb.Status(http.StatusNotFound))},
		&foragerv1.SubscribeRequest{Url: web.Host(closedHost).AddFeed(sampleweb.FeedConfig{}).URL()},
	), spare.URL()
}
