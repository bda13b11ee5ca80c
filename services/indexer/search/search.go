package search

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"connectrpc.com/connect"

	"github.com/feedforager/forager/pkg/feed/sanitise"
	"github.com/feedforager/forager/pkg/paging"
	"github.com/feedforager/forager/pkg/store"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

const (
	defaultPageSize = 20
	maxPageSize     = 100
	// windowSize is how many candidates are ranked together. It bounds the work for a common word.
	windowSize = 500
	// patience is how long a search reads windows for a page that does not fill.
	patience = 2 * time.Second
)

// hit is a match, and its place in a window's order.
type hit struct {
	Score         float64
	Dated, Number int64
}

func (h hit) compare(other hit) int {
	return cmp.Or(cmp.Compare(other.Score, h.Score), cmp.Compare(other.Dated, h.Dated), cmp.Compare(other.Number, h.Number))
}

// position is how far a search has got. It goes through the documents twice, from the
// newest back, a window at a time: for those whose title matches, and then for the others.
type position struct {
	// Top is above the documents that were there for the first page.
	Top      int64
	Untitled bool
	// The window has the numbers from From to just below Under. From is 0 until it has been read.
	From, Under int64
	// Last is the window's last hit that was shown.
	Last *hit
}

// searching is one call.
type searching struct {
	tx           *store.Tx
	engine       engine
	scope        Scope
	request      *foragerv1.SearchRequest
	query        query
	since, until int64
	// filter is the request's filters as a condition.
	filter condition
	feeds  map[int64]*recordsv1.IndexedFeed
}

// Search returns a page of results. The request names a feed only by id, and so do the results.
func (x *Index) Search(ctx context.Context, request *foragerv1.SearchRequest) (*foragerv1.SearchResponse, error) {
	if x.scope == None {
		return nil, connect.NewError(connect.CodeFailedPrecondition, errors.New("search is off: the indexer runs with --search none"))
	}
	at, err := paging.Position(request.PageToken, position{})
	if err != nil {
		return nil, err
	}
	if err := x.searches.Acquire(ctx, 1); err != nil {
		return nil, connect.NewError(connect.CodeUnavailable, errors.New("too many searches are waiting; try again"))
	}
	defer x.searches.Release(1)
	s := &searching{engine: x.engine, scope: x.scope, request: request, query: parseQuery(request.Query), feeds: map[int64]*recordsv1.IndexedFeed{}}
	return store.Get(ctx, x.db, func(tx *store.Tx) *foragerv1.SearchResponse {
		s.tx = tx
		if s.readFilters(); len(s.query.wanted) == 0 || s.since > s.until {
			return &foragerv1.SearchResponse{}
		}
		if at.Top == 0 {
			at.Top = readState(tx).Documents + 1
			at.Under = at.Top
		}
		return s.page(at)
	})
}

func (s *searching) readFilters() {
	request, filter := s.request, &s.filter
	if request.App != "" {
		filter.all = append(filter.all, appTag(request.App))
	}
	if request.Feed != "" {
		filter.all = append(filter.all, feedTag(store.Value[int64](s.tx, `SELECT number FROM feeds WHERE id = $1`, request.Feed)))
	} else {
		filter.none = append(filter.none, unlistedTag)
	}
	if request.Kind != nil {
		filter.all = append(filter.all, kindTag(*request.Kind))
	}
	if tags := languageTags(request.Language); len(tags) > 0 {
		filter.all = append(filter.all, tags[len(tags)-1])
	}
	s.since, s.until = math.MinInt64, math.MaxInt64
	if request.Since != nil {
		s.since = request.Since.Seconds
	}
	if request.Until != nil {
		s.until = request.Until.AsTime().Add(-time.Nanosecond).Unix()
	}
	if request.Since != nil || request.Until != nil {
		filter.anyOf = append(filter.anyOf, rangeTags(s.since, s.until))
	}
}

func (s *searching) page(at position) *foragerv1.SearchResponse {
	response := &foragerv1.SearchResponse{}
	size := int(min(cmp.Or(s.request.PageSize, defaultPageSize), maxPageSize))
	for started := time.Now(); time.Since(started) < patience; {
		hits, keys := s.window(&at)
		for _, h := range hits {
			if len(response.Results) == size {
				response.NextPageToken = paging.Token(at)
				return response
			}
			if result := s.show(keys[h.Number], h); result != nil {
				response.Results = append(response.Results, result)
			}
			at.Last = &h
		}
		switch {
		case at.From > 1:
			at = position{Top: at.Top, Untitled: at.Untitled, Under: at.From}
		case !at.Untitled:
			at = position{Top: at.Top, Untitled: true, Under: at.Top}
		default:
			return response
		}
		if len(response.Results) == size {
			break
		}
	}
	response.NextPageToken = paging.Token(at)
	return response
}

// window returns the hits of a position's window that are still to be shown, best first. It sets From if that is unset.
func (s *searching) window(at *position) (hits []hit, keys map[int64]key) {
	all, none := s.query.lookups()
	if !at.Untitled {
		for i := range all {
			all[i] = titleSign + all[i]
		}
	}
	c := condition{all: append(all, s.filter.all...), none: append(none, s.filter.none...), anyOf: s.filter.anyOf}
	numbers := s.engine.newest(s.tx, c, min(at.Under, readState(s.tx).Documents+1), windowSize)
	// Between two pages, a window keeps its lower end unless edits have filled it past its size.
	if at.From = max(at.From, 1); len(numbers) == windowSize {
		at.From = max(at.From, numbers[windowSize-1])
	}
	if numbers = slices.DeleteFunc(numbers, func(n int64) bool { return n < at.From }); len(numbers) == 0 {
		return nil, nil
	}
	keys = map[int64]key{}
	s.tx.Each(func(row store.Row) error {
		var h hit
		var k key
		var title, body []byte
		if err := row.Scan(&h.Number, &k.feed, &k.identity, &h.Dated, &title, &body); err != nil {
			return err
		}
		h.Score = s.query.score(title, body)
		if h.Score > 0 && (h.Score <= titledScore) == at.Untitled && (at.Last == nil || h.compare(*at.Last) > 0) {
			hits, keys[h.Number] = append(hits, h), k
		}
		return nil
	}, `SELECT number, feed, identity, dated, title, body FROM search_documents WHERE number = ANY($1) AND dated BETWEEN $2 AND $3`,
		numbers, s.since, s.until)
	slices.SortFunc(hits, hit.compare)
	return hits, keys
}

// show returns a hit as the records have it now, or nil if it may no longer be found.
func (s *searching) show(k key, h hit) *foragerv1.SearchResult {
	feed, known := s.feeds[k.feed]
	if !known {
		feed = feedByNumber(s.tx, k.feed)
		s.feeds[k.feed] = feed
	}
	if !s.scope.listed(feed) || s.request.App != "" && !slices.Contains(feed.Apps, s.request.App) {
		return nil
	}
	var d *document
	if k.identity == own {
		d = ownDocument(feed)
	} else {
		entryDocuments(s.tx, feed, func(found *document) error { d = found; return nil }, `identity = $2`, k.identity)
	}
	if d == nil || d.unlisted && s.request.Feed == "" {
		return nil
	}
	body := readText(sanitise.Line(d.body()))
	if s.query.score(readText(d.result.Title).prints, body.prints) == 0 {
		return nil
	}
	d.result.Score = h.Score
	d.result.Snippet, d.result.SnippetHtml = s.query.snippet(body)
	return d.result
}
