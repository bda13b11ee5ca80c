package console

import (
	"net/http"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

const (
	// latestEvents is how far back the overview looks for entries.
	latestEvents  = 200
	latestEntries = 8
	entryCreated  = "forager.entry.created"
)

type period struct {
	Name, Label string
	length      time.Duration
}

var periods = []period{{"quarter", "15 min", 15 * time.Minute}, {"", "Hour", time.Hour}, {"day", "Day", 24 * time.Hour}, {"week", "Week", 7 * 24 * time.Hour}}

type overviewPage struct {
	frame
	Periods      []period
	Activity     panel[foragerv1.GetActivityResponse]
	Feeds, Pages panel[foragerv1.CountFeedsResponse]
	Regions      panel[foragerv1.ListRegionsResponse]
	Events       panel[foragerv1.ListEventsResponse]
}

func (c *Console) showOverview(w http.ResponseWriter, r *http.Request) {
	page := &overviewPage{frame: c.frame(r, "Overview", ""), Periods: periods}
	page.Live = true
	chosen := slices.IndexFunc(periods, func(p period) bool { return p.Name == page.Query.Get("period") })
	if chosen < 0 {
		c.refuse(w, r, invalid("period must be one of those on offer"))
		return
	}
	calls := c.loader(r)
	load(calls, &page.Activity, c.API.GetActivity, &foragerv1.GetActivityRequest{Period: durationpb.New(periods[chosen].length)})
	load(calls, &page.Feeds, c.API.CountFeeds, &foragerv1.CountFeedsRequest{Kind: feedKind.value})
	load(calls, &page.Pages, c.API.CountFeeds, &foragerv1.CountFeedsRequest{Kind: pageKind.value})
	load(calls, &page.Regions, c.API.ListRegions, &foragerv1.ListRegionsRequest{})
	load(calls, &page.Events, c.API.ListEvents, &foragerv1.ListEventsRequest{Cursor: "now", Rewind: latestEvents, PageSize: latestEvents})
	calls.Wait()
	c.render(w, "overview", page)
}

func (p *overviewPage) Charts() (charts []chart) {
	for _, m := range measures {
		charts = append(charts, newChart(m, p.Activity.Value))
	}
	return charts
}

func (p *overviewPage) FeedCounts() stateCounts { return countsOf(p.Feeds.Value) }
func (p *overviewPage) PageCounts() stateCounts { return countsOf(p.Pages.Value) }

func (p *overviewPage) HasNoFetcher() bool {
	return p.Regions.Problem == nil && !slices.ContainsFunc(p.Regions.Value.Regions, func(region *foragerv1.Region) bool { return region.Fetchers > 0 })
}

// Entries returns the newest first, and each once however many apps were told of it.
func (p *overviewPage) Entries() (entries []*foragerv1.Event) {
	for _, event := range slices.Backward(p.Events.Value.Events) {
		isSame := func(other *foragerv1.Event) bool { return other.Data.Entry.GetId() == event.Data.Entry.GetId() }
		if event.Type == entryCreated && len(entries) < latestEntries && !slices.ContainsFunc(entries, isSame) {
			entries = append(entries, event)
		}
	}
	return entries
}

type saving struct {
	Name, Meaning string
	*foragerv1.Saving
}

func (p *overviewPage) Savings() []saving {
	total := p.Activity.Value.Total
	return []saving{
		{"Sharing", "One fetch serves every subscriber", total.GetBySharing()},
		{"304 Not Modified", "The site sent no body", total.GetByNotModified()},
		{"Push", "A hub made the poll needless", total.GetByPush()},
	}
}
