package indexer

import (
	"context"
	"slices"

	"github.com/feedforager/forager/pkg/ids"
	"github.com/feedforager/forager/pkg/page"
	"github.com/feedforager/forager/pkg/store"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// maxRedirecting bounds the pages that one lookup considers.
const maxRedirecting = 1000

// indexPage stores the content crawler's reading of a page, and returns what is to be announced, if anything.
func (s *Service) indexPage(tx *store.Tx, document *pipelinev1.Document) *pipelinev1.ContentChange {
	ticket, fetched := document.Outcome.Ticket, document.Outcome.Fetched
	feed := feedAsOf(tx, ticket.FeedId, ticket.WatchedSince)
	if feed == nil || !fetched.AsTime().After(feed.Fetched.AsTime()) {
		return nil
	}
	known := feed.Page
	feed.Page = &recordsv1.IndexedPage{Page: document.Page, Tags: document.Tags, Revision: known.GetRevision(), Changed: known.GetChanged()}
	var change *pipelinev1.ContentChange
	switch {
	case feed.Fetched == nil || page.Differs(known.Page, document.Page):
		feed.Revision++
		feed.Page.Revision, feed.Page.Changed = feed.Revision, fetched
		change = pageChange(feed, ticket.Traceparent)
	case !slices.Equal(known.Tags, document.Tags):
		feed.Revision++
		change = pageChange(feed, ticket.Traceparent)
		change.Revision, change.Page = feed.Revision, nil
	}
	feed.Fetched = fetched
	saveFeed(tx, feed)
	s.search.PageChanged(tx, feed)
	var leadsTo *string
	if final := ids.Page(document.Page.Url); final != feed.Id {
		leadsTo = &final
	}
	tx.Exec(`UPDATE feeds SET leads_to = $2 WHERE number = $1`, feed.Number, leadsTo)
	return change
}

// pageChange announces a page under the revision of its last real change.
func pageChange(feed *recordsv1.IndexedFeed, traceparent string) *pipelinev1.ContentChange {
	return &pipelinev1.ContentChange{
		Crawler: foragerv1.Crawler_content, FeedId: feed.Id, WatchedSince: feed.WatchedSince, Traceparent: traceparent,
		Revision: feed.Page.Revision, Page: feed.Page.Page, Tags: feed.Page.Tags,
	}
}

// indexArticle gives an entry the text of its page, and returns the news of it.
func (s *Service) indexArticle(tx *store.Tx, document *pipelinev1.Document) *pipelinev1.ContentChange {
	ticket, read := document.Outcome.Ticket, document.Page
	feed, identity := findFeed(tx, ticket.Entry.GetFeedId()), int64(ticket.Entry.GetIdentity())
	known := store.Record[recordsv1.Article](tx, `SELECT article FROM entries WHERE feed = $1 AND identity = $2`, feed.GetNumber(), identity)
	if fetched := document.Outcome.Fetched; fetched.AsTime().After(known.GetFetched().AsTime()) {
		tx.Exec(`UPDATE entries SET article = $3 WHERE feed = $1 AND identity = $2`, feed.GetNumber(), identity,
			&recordsv1.Article{Text: read.Text, Html: read.ContentHtml, Noindex: read.Noindex, Fetched: fetched})
		s.search.EntryChanged(tx, feed, identity)
	}
	return &pipelinev1.ContentChange{
		Crawler: foragerv1.Crawler_article, FeedId: ticket.FeedId, WatchedSince: ticket.WatchedSince, Traceparent: ticket.Traceparent,
		Page: &foragerv1.Page{Text: read.Text, ContentHtml: read.ContentHtml},
	}
}

func (s *Service) getPage(ctx context.Context, request *pipelinev1.GetPageRequest) (*pipelinev1.GetPageResponse, error) {
	return store.Get(ctx, s.db, func(tx *store.Tx) *pipelinev1.GetPageResponse {
		stored := findFeed(tx, request.PageId).GetPage()
		return &pipelinev1.GetPageResponse{Page: stored.GetPage(), Changed: stored.GetChanged()}
	})
}

func (s *Service) findRedirects(ctx context.Context, request *pipelinev1.FindRedirectsRequest) (*pipelinev1.FindRedirectsResponse, error) {
	return store.Get(ctx, s.db, func(tx *store.Tx) *pipelinev1.FindRedirectsResponse {
		return &pipelinev1.FindRedirectsResponse{
			PageIds: store.Values[string](tx, `SELECT id FROM feeds WHERE leads_to = $1 AND expires IS NULL LIMIT $2`, request.PageId, maxRedirecting),
		}
	})
}
