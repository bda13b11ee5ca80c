package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/feedforager/forager/pkg/loop"
	"github.com/feedforager/forager/pkg/paging"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/proto/forager/v1/foragerv1connect"
	"github.com/feedforager/forager/scripts/rig"
	"github.com/feedforager/forager/scripts/sampleweb"
)

const (
	hosts      = 50
	importSize = 10_000
)

// install is a running Forager and what it has been given.
type install struct {
	api          foragerv1connect.ForagerServiceClient
	feeds, pages int
	// urls has each feed and page that has been read, by its path.
	urls map[string]string
}

// load subscribes the apps and waits until all has been fetched. An install that has it all already is left as it is.
func (in *install) load(ctx context.Context) error {
	if done, err := in.fetched(ctx); done || err != nil {
		return err
	}
	web, err := sampleweb.Start(sampleweb.Config{Hosts: hosts, CountOnly: true})
	if err != nil {
		return err
	}
	defer web.Close()
	var all []*foragerv1.SubscribeRequest
	for n := range max(in.feeds, in.pages) {
		host := web.Host(n % hosts)
		for _, a := range apps {
			if n < in.feeds && n%a.every == 0 {
				all = append(all, &foragerv1.SubscribeRequest{App: a.name, Url: host.Handle(feedPath(n), serveFeed(n))})
			}
		}
		if n < in.pages {
			all = append(all, &foragerv1.SubscribeRequest{App: apps[0].name, Url: host.Handle(pagePath(n), servePage(n)), Kind: foragerv1.SubscribeRequest_page})
		}
	}
	for batch := range slices.Chunk(all, importSize) {
		response, err := in.api.Import(ctx, &foragerv1.ImportRequest{Subscriptions: batch})
		if err != nil {
			return err
		}
		if len(response.Rejections) > 0 {
			return fmt.Errorf("a subscription was rejected: %s", response.Rejections[0].GetReason())
		}
	}
	for loop.Sleep(ctx, time.Second+time.Duration(in.feeds)*time.Millisecond, nil) {
		if done, err := in.fetched(ctx); done || err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (in *install) fetched(ctx context.Context) (bool, error) {
	for _, kind := range []foragerv1.SubscribeRequest_Kind{foragerv1.SubscribeRequest_feed, foragerv1.SubscribeRequest_page} {
		request := &foragerv1.ListFeedsRequest{Kind: kind, State: new(foragerv1.Feed_active), PageSize: paging.MaxSize}
		for more := true; more; more = request.PageToken != "" {
			page, err := in.api.ListFeeds(ctx, request)
			if err != nil {
				return false, err
			}
			for _, feed := range page.Feeds {
				if address, err := url.Parse(feed.Url); err == nil {
					in.urls[address.Path] = feed.Url
				}
			}
			request.PageToken = page.NextPageToken
		}
	}
	return len(in.urls) == in.feeds+in.pages, nil
}

// waitIndexed returns Forager's usage once it is idle, and not just waiting for PostgreSQL to index.
func waitIndexed(ctx context.Context, forager *rig.Forager) (rig.Usage, error) {
	for {
		usage, err := rig.WaitIdle(ctx, forager.Process)
		if err != nil {
			return usage, err
		}
		response, err := http.Get(forager.URL + "/metrics")
		if err != nil {
			return usage, err
		}
		metrics, err := io.ReadAll(response.Body)
		if response.Body.Close(); err != nil || strings.Contains(string(metrics), "\nforager_search_behind 0\n") {
			return usage, err
		}
	}
}
