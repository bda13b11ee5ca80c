package indexer

import (
	"context"
	"math"

	"google.golang.org/protobuf/proto"

	"github.com/feedforager/forager/pkg/paging"
	"github.com/feedforager/forager/pkg/store"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

const replayPage = 500

// place is an entry's date and ordinal, by which a feed's entries are ordered.
type place [2]int64

func (s *Service) getContent(ctx context.Context, request *pipelinev1.GetContentRequest) (*pipelinev1.GetContentResponse, error) {
	return store.Get(ctx, s.db, func(tx *store.Tx) *pipelinev1.GetContentResponse {
		feed := findFeed(tx, request.FeedId)
		return &pipelinev1.GetContentResponse{Info: feed.GetInfo(), Warnings: feed.GetWarnings()}
	})
}

// readPage returns up to size entries of a query, which is given that limit as
// its last argument, and a token if there may be more.
func readPage(tx *store.Tx, size int, where string, args ...any) (entries []*pipelinev1.EntryChange, token string) {
	bytes := 0
	tx.Each(func(row store.Row) error {
		var at place
		var leftAt *int64
		var identity int64
		entry, article := &foragerv1.Entry{}, &recordsv1.Article{}
		if err := row.Scan(&at[0], &at[1], &leftAt, &identity, store.Into(entry), store.Into(article)); err != nil {
			return err
		}
		if entry.InFeed = new(leftAt == nil); article.Fetched != nil {
			entry.FullText, entry.FullHtml = &article.Text, &article.Html
		}
		entries, bytes = append(entries, &pipelinev1.EntryChange{Entry: entry, Identity: uint64(identity)}), bytes+proto.Size(entry)
		if len(entries) == size || bytes >= paging.MaxBytes {
			token = paging.Token(at)
			return store.ErrStop
		}
		return nil
	}, `SELECT dated, ordinal, left_at, identity, record, article FROM entries `+where, append(args, size)...)
	return entries, token
}

func (s *Service) listEntries(ctx context.Context, request *foragerv1.ListEntriesRequest) (*foragerv1.ListEntriesResponse, error) {
	before, err := paging.Position(request.PageToken, place{math.MaxInt64, 0})
	if err != nil {
		return nil, err
	}
	return store.Get(ctx, s.db, func(tx *store.Tx) *foragerv1.ListEntriesResponse {
		entries, token := readPage(tx, paging.Size(request.PageSize),
			`WHERE feed = $1 AND (dated, ordinal) < ($2, $3) ORDER BY dated DESC, ordinal DESC LIMIT $4`,
			findFeed(tx, request.Feed).GetNumber(), before[0], before[1])
		response := &foragerv1.ListEntriesResponse{NextPageToken: token}
		for _, stored := range entries {
			response.Entries = append(response.Entries, stored.Entry)
		}
		return response
	})
}

func (s *Service) replay(ctx context.Context, request *pipelinev1.ReplayRequest) (*pipelinev1.ReplayResponse, error) {
	response := &pipelinev1.ReplayResponse{}
	err := s.db.Read(ctx, func(tx *store.Tx) error {
		stored := findFeed(tx, request.FeedId)
		if stored.GetPage() != nil {
			response.Page = pageChange(stored, "")
			return nil
		}
		feed := stored.GetNumber()
		after, err := paging.Position(request.PageToken, replayStart(tx, feed, request))
		if err != nil {
			return err
		}
		entries, token := readPage(tx, replayPage,
			`WHERE feed = $1 AND (dated, ordinal) > ($2, $3) AND revision BETWEEN $4 AND $5 ORDER BY dated, ordinal LIMIT $6`,
			feed, after[0], after[1], request.FromRevision, request.ThroughRevision)
		response.NextPageToken = token
		response.Entries, err = sift(tx, entries, request)
		return err
	})
	return response, err
}

// replayStart is the place just before the first entry that a replay covers.
func replayStart(tx *store.Tx, feed int64, request *pipelinev1.ReplayRequest) place {
	start := place{math.MinInt64, 0}
	if request.Latest > 0 && request.PageToken == "" {
		tx.Each(func(row store.Row) error { return row.Scan(&start[0], &start[1]) },
			`SELECT dated, ordinal FROM entries WHERE feed = $1 AND revision <= $2 ORDER BY dated DESC, ordinal DESC LIMIT 1 OFFSET $3`,
			feed, request.ThroughRevision, int64(request.Latest))
	}
	if request.Since != nil && request.Since.Seconds > start[0] {
		return place{request.Since.Seconds, 0}
	}
	return start
}
