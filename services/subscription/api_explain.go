package subscription

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/feedforager/forager/pkg/bus"
	"github.com/feedforager/forager/pkg/feedurl"
	"github.com/feedforager/forager/pkg/ids"
	"github.com/feedforager/forager/pkg/store"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/services/subscription/explain"
)

const (
	// explainPatience is how long a service may take to answer before it is said to be down.
	explainPatience = 3 * time.Second
	// aliasesSought bounds the addresses that are looked at in each step back along the moves.
	aliasesSought = 1000
	maxAliases    = 100
)

// ExplainFeed answers with what it can learn, since a service that is down is often the explanation.
func (a api) ExplainFeed(ctx context.Context, request *foragerv1.ExplainFeedRequest) (*foragerv1.ExplainFeedResponse, error) {
	f, err := a.findOne(ctx, request.Feed, request.App)
	if err != nil {
		return nil, err
	}
	response := &foragerv1.ExplainFeedResponse{}
	if response.Aliases, err = store.Get(ctx, a.db, func(tx *store.Tx) []string { return aliases(tx, f, request.App) }); err != nil {
		return nil, err
	}
	if f.Push != nil {
		response.Push = &foragerv1.Push{Hub: f.Push.Hub, Expires: f.Push.Expires}
	}
	facts := explain.Facts{ExplainFeedResponse: response, Agent: a.config.Bot.Agent}
	if asked, err := feedurl.Parse(request.Feed); err == nil && !ids.IsFeed(request.Feed) && asked.String() != f.Url {
		facts.MovedFrom = asked.String()
	}
	asking, cancel := context.WithTimeout(ctx, explainPatience)
	defer cancel()
	var calls sync.WaitGroup
	calls.Go(func() { response.Feed = a.describe(asking, request.App, f)[0] })
	calls.Go(func() {
		response.History, _ = bus.GetHistory.Call(asking, a.bus, &pipelinev1.GetHistoryRequest{FeedId: f.Id})
	})
	content, err := bus.GetContent.Call(asking, a.bus, &pipelinev1.GetContentRequest{FeedId: f.Id})
	facts.NoIndexer = err != nil
	newest, _ := bus.ListEntries.Call(asking, a.bus, &foragerv1.ListEntriesRequest{Feed: f.Id, PageSize: 1})
	calls.Wait()

	response.Feed.Info, response.Feed.Warnings = f.Info, content.GetWarnings()
	for _, entry := range newest.GetEntries() {
		response.LatestEntry = cmp.Or(entry.Published, entry.Updated, entry.FirstSeen)
	}
	if request.App != "" {
		hideOtherApps(response.History)
	}
	response.Explanation = facts.Sentences(time.Now())
	return response, nil
}

// aliases returns the URLs that lead to a feed. An app is told only of those that it subscribed by.
func aliases(tx *store.Tx, f *feed, app string) (urls []string) {
	leadTo := []string{f.Id}
	for hops := 0; hops < maxAliasHops && len(leadTo) > 0; hops++ {
		moved := store.Records[recordsv1.WatchedFeed](tx, `SELECT record FROM feeds WHERE moved_to = ANY($1) LIMIT $2`, leadTo, aliasesSought)
		leadTo = nil
		urlOf := map[string]string{}
		for _, old := range moved {
			leadTo, urlOf[ids.URL(old.Url)] = append(leadTo, old.Id), old.Url
		}
		shown := slices.Collect(maps.Keys(urlOf))
		if app != "" && len(shown) > 0 {
			shown = store.Values[string](tx, `SELECT DISTINCT url_id FROM subscriptions WHERE url_id = ANY($1) AND app = $2 AND feed_id = $3`, shown, app, f.Id)
		}
		for _, id := range shown {
			urls = append(urls, urlOf[id])
		}
	}
	urls = slices.Compact(slices.Sorted(slices.Values(urls)))
	return urls[:min(len(urls), maxAliases)]
}

// hideOtherApps removes what tells of the host's other feeds, and the traces, which another app may have begun.
func hideOtherApps(history *foragerv1.History) {
	if host := history.GetHost(); host != nil {
		host.Feeds, host.Backlog, host.Lateness, host.Robots = 0, 0, nil, nil
	}
	for _, fetch := range history.GetFetches() {
		fetch.TraceId = nil
	}
}
