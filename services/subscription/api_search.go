package subscription

import (
	"context"
	"slices"

	"github.com/feedforager/forager/pkg/bus"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

func (a api) Search(ctx context.Context, request *foragerv1.SearchRequest) (*foragerv1.SearchResponse, error) {
	if request.Feed != "" {
		f, err := a.findOne(ctx, request.Feed, request.App)
		if err != nil {
			return nil, err
		}
		request.Feed = f.Id
	}
	response, err := bus.Search.Call(ctx, a.bus, request)
	if err != nil {
		return nil, err
	}
	return response, a.view(ctx, func(l *ledger) error {
		var feedIDs []string
		for _, result := range response.Results {
			feedIDs = append(feedIDs, result.Feed.GetId())
		}
		l.load(feedIDs...)
		// The indexer hears of an unsubscribe a moment later than the app does.
		response.Results = slices.DeleteFunc(response.Results, func(result *foragerv1.SearchResult) bool {
			f := l.feed(result.Feed.GetId())
			if !f.watched() || request.App != "" && f.follower(request.App) == nil {
				return true
			}
			result.Feed = f.ref()
			return false
		})
		return nil
	})
}
