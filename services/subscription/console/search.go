package console

import (
	"net/http"
	"time"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

const resultsInPage = 20

type searchPage struct {
	frame
	// Results has no value until there is a query.
	Results panel[foragerv1.SearchResponse]
}

func (c *Console) showSearch(w http.ResponseWriter, r *http.Request) {
	page := &searchPage{frame: c.frame(r, "Search", "search")}
	query := fields{Values: page.Query}
	request := &foragerv1.SearchRequest{
		Query: query.text("q"), App: query.text("app"), Feed: query.text("feed"), Language: query.text("language"),
		Kind:  choice[foragerv1.SearchResult_Kind](&query, "kind", foragerv1.SearchResult_Kind_value),
		Since: query.day("since"), Until: query.day("until"), PageSize: resultsInPage, PageToken: query.text("page"),
	}
	if request.Until != nil {
		// The last day is included.
		request.Until.Seconds += int64(hoursInDay * time.Hour / time.Second)
	}
	if page.Problem = c.problem(r.Context(), query.err); page.Problem == nil && request.Query != "" {
		calls := c.loader(r)
		load(calls, &page.Results, c.API.Search, request)
		calls.Wait()
	}
	c.render(w, "search", page)
}
