package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"connectrpc.com/connect"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/proto/forager/v1/foragerv1connect"
	"github.com/feedforager/forager/scripts/rig"
	"github.com/feedforager/forager/scripts/sampleweb"
)

// The most that the API takes or gives in one call.
const (
	importSize     = 10_000
	pageSize       = 1000
	searchPageSize = 100
)

const (
	entryCreated       = "entry.created"
	subscriptionActive = "subscription.active"
	searchedFeeds      = 40
)

// foragerSystem drives Forager as an app would, through the API and the event stream.
type foragerSystem struct {
	running []*rig.Process
	client  foragerv1connect.ForagerServiceClient
	app     *rig.App
	feeds   []*sampleweb.Feed
	awaited int
}

func serveFlags(opts options) []string {
	return slices.Concat([]string{"--allow-net", "127.0.0.0/8", "--host-gap", "0"}, opts.foragerFlags)
}

func startForager(ctx context.Context, _ string, s *sites, opts options) (contender, error) {
	forager, err := rig.Serve(ctx, rig.Config{Flags: serveFlags(opts), TrustPEM: s.web.CertificatePEM()})
	if err != nil {
		return nil, err
	}
	return connectTo(ctx, forager, []*rig.Process{forager.Process}, s)
}

func startCluster(ctx context.Context, _ string, s *sites, opts options) (contender, error) {
	cluster, err := rig.StartCluster(ctx, rig.ClusterConfig{Postgres: true, Flags: serveFlags(opts), TrustPEM: s.web.CertificatePEM()})
	if err != nil {
		return nil, err
	}
	return connectTo(ctx, cluster.Subscription, cluster.Processes(), s)
}

func connectTo(ctx context.Context, door *rig.Forager, running []*rig.Process, s *sites) (contender, error) {
	f := &foragerSystem{running: running, client: door.Client(), feeds: s.feeds}
	var err error
	if f.app, err = door.App(ctx, rig.DefaultApp); err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (f *foragerSystem) processes() []*rig.Process { return f.running }

func (f *foragerSystem) load(ctx context.Context) error {
	for batch := range slices.Chunk(f.feeds, importSize) {
		request := &foragerv1.ImportRequest{}
		for _, feed := range batch {
			request.Subscriptions = append(request.Subscriptions, &foragerv1.SubscribeRequest{Url: feed.URL()})
		}
		response, err := f.client.Import(ctx, request)
		if err != nil {
			return fmt.Errorf("import: %w", err)
		}
		if rejections := response.GetRejections(); len(rejections) > 0 {
			return fmt.Errorf("import rejected %d feeds, the first because %s", len(rejections), rejections[0].GetReason())
		}
	}
	// While a slow site keeps it waiting, Forager is idle without being done.
	_, err := f.app.WaitFor(ctx, subscriptionActive, len(f.feeds))
	return err
}

func (f *foragerSystem) poll(ctx context.Context, newEntries int) error {
	if _, err := f.client.Refresh(ctx, &foragerv1.RefreshRequest{All: true}); err != nil {
		return fmt.Errorf("refresh: %w", err)
	}
	f.awaited += newEntries
	_, err := f.app.WaitFor(ctx, entryCreated, f.awaited)
	return err
}

func (f *foragerSystem) announced(context.Context) ([]string, error) {
	var guids []string
	for _, event := range f.app.Events().OfType(entryCreated).Distinct() {
		guids = append(guids, event.GetData().GetEntry().GetGuid())
	}
	return guids, nil
}

// audit catches speed that was gained by putting off the index, or by failing on feeds that never published.
func (f *foragerSystem) audit(ctx context.Context) error {
	// The sample is small and starts with the last feed, so that the index has no time to catch up meanwhile.
	for i := len(f.feeds) - 1; i >= 0; i -= max(1, len(f.feeds)/searchedFeeds) {
		if err := f.findNewestEntry(ctx, f.feeds[i].URL()); err != nil {
			return fmt.Errorf("search in %s: %w", f.feeds[i].URL(), err)
		}
	}
	return f.checkAllActive(ctx)
}

func (f *foragerSystem) findNewestEntry(ctx context.Context, url string) error {
	listed, err := f.client.ListEntries(ctx, &foragerv1.ListEntriesRequest{Feed: url, PageSize: 1})
	if err != nil || len(listed.Entries) == 0 {
		return cmp.Or(err, errors.New("no entry is stored"))
	}
	entry := listed.Entries[0]
	if !strings.ContainsFunc(entry.Title, unicode.IsLetter) {
		return nil
	}
	phrase := `"` + strings.ReplaceAll(entry.Title, `"`, " ") + `"`
	found, err := f.client.Search(ctx, &foragerv1.SearchRequest{Query: phrase, Feed: url, PageSize: searchPageSize})
	switch {
	case connect.CodeOf(err) == connect.CodeFailedPrecondition: // Forager was given --search none.
		return nil
	case err == nil && !slices.ContainsFunc(found.Results, func(r *foragerv1.SearchResult) bool { return r.Id == entry.Id }):
		return fmt.Errorf("%s is not in the index, although the CPU was idle", phrase)
	}
	return err
}

func (f *foragerSystem) checkAllActive(ctx context.Context) error {
	listed := 0
	request := &foragerv1.ListFeedsRequest{PageSize: pageSize}
	for more := true; more; more = request.PageToken != "" {
		page, err := f.client.ListFeeds(ctx, request)
		if err != nil {
			return fmt.Errorf("list feeds: %w", err)
		}
		for _, feed := range page.GetFeeds() {
			if feed.GetState() != foragerv1.Feed_active {
				return fmt.Errorf("%s is %s: %s", feed.GetUrl(), feed.GetState(), feed.GetReason())
			}
		}
		listed += len(page.GetFeeds())
		request.PageToken = page.GetNextPageToken()
	}
	if listed != len(f.feeds) {
		return fmt.Errorf("%d of %d feeds are listed", listed, len(f.feeds))
	}
	return nil
}

func (f *foragerSystem) close() {
	if f.app != nil {
		f.app.Close()
	}
	for _, p := range f.running {
		p.Close()
	}
}
