package console

import (
	"net/http"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// kind is feeds or pages. Name is the path of one's page, and List that of the list.
type kind struct {
	Name, List, Title string
	value             foragerv1.SubscribeRequest_Kind
}

var (
	feedKind = kind{"feed", "feeds", "Feeds", foragerv1.SubscribeRequest_feed}
	pageKind = kind{"page", "pages", "Pages", foragerv1.SubscribeRequest_page}
)

func kindOf(crawler foragerv1.Crawler_Name) kind {
	if crawler == foragerv1.Crawler_content {
		return pageKind
	}
	return feedKind
}

type stateCount struct {
	State foragerv1.Feed_State
	Count uint32
}

type stateCounts []stateCount

func countsOf(counts *foragerv1.CountFeedsResponse) stateCounts {
	return stateCounts{
		{foragerv1.Feed_active, counts.Active}, {foragerv1.Feed_pending, counts.Pending}, {foragerv1.Feed_failing, counts.Failing},
		{foragerv1.Feed_blocked, counts.Blocked}, {foragerv1.Feed_gone, counts.Gone},
	}
}

func (counts stateCounts) Total() (total uint32) {
	for _, each := range counts {
		total += each.Count
	}
	return total
}

type feedsPage struct {
	frame
	Kind   kind
	Feeds  panel[foragerv1.ListFeedsResponse]
	Counts panel[foragerv1.CountFeedsResponse]
}

func (c *Console) showFeeds(k kind) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		page := &feedsPage{frame: c.frame(r, k.Title, k.List), Kind: k}
		query := fields{Values: page.Query}
		request := &foragerv1.ListFeedsRequest{
			Kind: k.value, Query: query.text("q"), App: query.text("app"), PageSize: pageSize, PageToken: query.text("page"),
			State: choice[foragerv1.Feed_State](&query, "state", foragerv1.Feed_State_value),
		}
		if query.err != nil {
			c.refuse(w, r, query.err)
			return
		}
		calls := c.loader(r)
		load(calls, &page.Feeds, c.API.ListFeeds, request)
		load(calls, &page.Counts, c.API.CountFeeds, &foragerv1.CountFeedsRequest{Kind: k.value})
		calls.Wait()
		c.render(w, "feeds", page)
	}
}

func (p *feedsPage) States() stateCounts { return countsOf(p.Counts.Value) }

// IsNarrowed reports whether more than the state limits the list, so that the counts do not describe it.
func (p *feedsPage) IsNarrowed() bool { return p.Query.Get("q") != "" || p.Query.Get("app") != "" }
