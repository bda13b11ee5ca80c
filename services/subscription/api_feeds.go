package subscription

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/feedforager/forager/pkg/bus"
	"github.com/feedforager/forager/pkg/feedurl"
	"github.com/feedforager/forager/pkg/ids"
	"github.com/feedforager/forager/pkg/paging"
	"github.com/feedforager/forager/pkg/store"
	"github.com/feedforager/forager/pkg/telemetry"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// appRefreshInterval is how often an app may have one feed refreshed.
const appRefreshInterval = 5 * time.Minute

// find returns the watched feeds, or else pages, that an id or a URL names and that an app, if one is given, follows.
func (l *ledger) find(name, app string) ([]*feed, error) {
	for _, idOf := range [...]func(url string) string{ids.URL, ids.Page} {
		if found, err := l.lookUp(name, app, idOf); err != nil || len(found) > 0 {
			return found, err
		}
	}
	return nil, connect.NewError(connect.CodeNotFound, fmt.Errorf("there is no subscription to %s; `forager feeds` lists them", feedurl.Redact(name)))
}

// lookUp is find for one kind. A URL has a feed for each credential; the one with none comes first.
func (l *ledger) lookUp(name, app string, idOf func(url string) string) ([]*feed, error) {
	if ids.IsFeed(name) {
		return l.followed([]string{name}, app), nil
	}
	address, err := feedurl.Parse(name)
	if err != nil {
		return nil, invalid(err)
	}
	auth, err := credential(address, nil)
	if err != nil {
		return nil, invalid(err)
	}
	urlID := idOf(address.String())
	if auth != nil {
		return l.followed([]string{l.feedID(urlID, auth)}, app), nil
	}
	return l.followed(l.variants(urlID), app), nil
}

// variants returns the ids of a URL's feeds under every credential.
func (l *ledger) variants(urlID string) []string {
	return store.Values[string](l.tx, `SELECT id FROM feeds WHERE id >= $1 AND id < $2 ORDER BY id`, urlID, pastVariants(urlID))
}

// followed returns the watched feeds that ids lead to and that an app, if one is given, follows.
func (l *ledger) followed(candidates []string, app string) (found []*feed) {
	l.load(candidates...)
	for _, id := range candidates {
		if f := l.current(id); f != nil && (app == "" || f.follower(app) != nil) {
			found = append(found, f)
		}
	}
	return found
}

func (a api) findOne(ctx context.Context, name, app string) (f *feed, err error) {
	err = a.view(ctx, func(l *ledger) error {
		found, err := l.find(name, app)
		if err == nil {
			f = found[0]
		}
		return err
	})
	return f, err
}

func (a api) GetFeed(ctx context.Context, request *foragerv1.GetFeedRequest) (*foragerv1.GetFeedResponse, error) {
	f, err := a.findOne(ctx, request.Feed, request.App)
	if err != nil {
		return nil, err
	}
	shown := a.describe(ctx, request.App, f)[0]
	shown.Info = f.Info
	if content, err := bus.GetContent.Call(ctx, a.bus, &pipelinev1.GetContentRequest{FeedId: f.Id}); err == nil {
		shown.Warnings = content.Warnings
	}
	return &foragerv1.GetFeedResponse{Feed: shown}, nil
}

// describe adds the scheduler's side to feeds. While it is down, they are shown without.
func (a api) describe(ctx context.Context, app string, feeds ...*feed) []*foragerv1.Feed {
	request := &pipelinev1.GetSchedulesRequest{}
	for _, f := range feeds {
		request.FeedIds = append(request.FeedIds, f.Id)
	}
	planned, _ := bus.GetSchedules.Call(ctx, a.bus, request)
	shown := make([]*foragerv1.Feed, len(feeds))
	for i, f := range feeds {
		shown[i] = &foragerv1.Feed{
			Id: f.Id, Url: f.Url, Title: f.Info.GetTitle(), State: f.State, Subscribers: f.subscribers(), Authenticated: f.Auth != nil, Crawler: f.Crawler,
		}
		if app != "" {
			shown[i].Subscribers = f.follower(app).GetSubscribers()
		}
		failure := f.Failure
		if schedule := planned.GetSchedules()[f.Id]; schedule != nil {
			shown[i].Region, shown[i].NextPoll, shown[i].LastPoll = schedule.Region, schedule.NextPoll, schedule.LastPoll
			if shown[i].Push = schedule.Push; schedule.NextPoll != nil {
				shown[i].NextPollReason = &schedule.Reason
			}
			if schedule.Failure != nil {
				failure = schedule.Failure
			}
		}
		if failure != nil {
			shown[i].Cause, shown[i].Reason = &failure.Cause, &failure.Reason
		}
	}
	return shown
}

func (a api) ListEntries(ctx context.Context, request *foragerv1.ListEntriesRequest) (*foragerv1.ListEntriesResponse, error) {
	f, err := a.findOne(ctx, request.Feed, request.App)
	if err != nil {
		return nil, err
	}
	request.Feed = f.Id
	return bus.ListEntries.Call(ctx, a.bus, request)
}

func (a api) ListHosts(ctx context.Context, request *foragerv1.ListHostsRequest) (*foragerv1.ListHostsResponse, error) {
	return bus.ListHosts.Call(ctx, a.bus, request)
}

func (a api) ListRegions(ctx context.Context, request *foragerv1.ListRegionsRequest) (*foragerv1.ListRegionsResponse, error) {
	return bus.ListRegions.Call(ctx, a.bus, request)
}

func (a api) Refresh(ctx context.Context, request *foragerv1.RefreshRequest) (_ *foragerv1.RefreshResponse, err error) {
	switch {
	case request.All == (len(request.Feeds) > 0), len(request.Feeds) > paging.MaxSize:
		return nil, invalid(fmt.Errorf("give either all or from 1 to %d feeds", paging.MaxSize))
	case request.All && request.App != "":
		return nil, connect.NewError(connect.CodePermissionDenied, errors.New("only the operator can refresh all feeds"))
	}
	ctx, span := a.begin(ctx, "refresh")
	defer func() { telemetry.End(span, err) }()
	return &foragerv1.RefreshResponse{}, a.change(ctx, func(l *ledger) error {
		refresh := &pipelinev1.Refresh{All: request.All, Asked: timestamppb.New(l.now), Traceparent: telemetry.Traceparent(ctx)}
		for _, name := range request.Feeds {
			found, err := l.find(name, request.App)
			if err != nil {
				return err
			}
			for _, f := range found {
				if slices.Contains(refresh.FeedIds, f.Id) {
					continue
				}
				if err := l.allowRefresh(f, request.App); err != nil {
					return err
				}
				refresh.FeedIds = append(refresh.FeedIds, f.Id)
			}
		}
		l.refreshes = append(l.refreshes, refresh)
		return nil
	})
}

func (l *ledger) allowRefresh(f *feed, app string) error {
	if app == "" {
		return nil
	}
	if f.isPage() {
		return connect.NewError(connect.CodeFailedPrecondition, fmt.Errorf("%s is a page, which is read weekly; only the operator can have it read sooner", f.Url))
	}
	if f.State == foragerv1.Feed_gone {
		return connect.NewError(connect.CodeFailedPrecondition, fmt.Errorf("%s is gone; only the operator can have it tried again", f.Url))
	}
	follower := f.follower(app)
	if wait := follower.Refreshed.AsTime().Add(appRefreshInterval).Sub(l.now); wait > 0 {
		return connect.NewError(connect.CodeResourceExhausted,
			fmt.Errorf("an app may refresh a feed once in five minutes; try %s again in %s", f.Url, wait.Round(time.Second)))
	}
	follower.Refreshed = timestamppb.New(l.now)
	l.touch(f)
	return nil
}
