package subscription

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/feedforager/forager/pkg/bus"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/services/subscription/explain"
)

// explainPatience is how long a service may take to answer before it is said to be down.
const explainPatience = 3 * time.Second

// ExplainFeed answers with what it can learn, since a service that is down is often the explanation.
func (a api) ExplainFeed(ctx context.Context, request *foragerv1.ExplainFeedRequest) (*foragerv1.ExplainFeedResponse, error) {
	f, err := a.findOne(ctx, request.Feed, request.App)
	if err != nil {
		return nil, err
	}
	response := &foragerv1.ExplainFeedResponse{}
	if f.Push != nil {
		response.Push = &foragerv1.Push{Hub: f.Push.Hub, Expires: f.Push.Expires}
	}
	facts := explain.Facts{ExplainFeedResponse: response, Agent: a.config.Bot.Agent}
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

// hideOtherApps removes what tells of the host's other feeds, and the traces, which another app may have begun.
func hideOtherApps(history *foragerv1.History) {
	if host := history.GetHost(); host != nil {
		host.Feeds, host.Backlog, host.Lateness, host.Robots = 0, 0, nil, nil
	}
	for _, fetch := range history.GetFetches() {
		fetch.TraceId = nil
	}
}
