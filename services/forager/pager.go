package main

import (
	"cmp"
	"context"
	"iter"
	"math"

	"github.com/feedforager/forager/pkg/client"
	"github.com/feedforager/forager/pkg/paging"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/services/forager/terminal"
)

// firstPage is small, so that a long listing starts at once.
const firstPage = 100

// pages yields up to limit items of a paged call, or all for 0, and ends after an error.
// What has been printed is flushed before each further page is waited for.
func pages[T any](out *terminal.Printer, limit uint32, fetch func(size uint32, token string) (items []T, next string, err error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		left := cmp.Or(limit, math.MaxUint32)
		items, token, err := fetch(min(left, firstPage), "")
		for err == nil {
			for _, item := range items {
				if left--; !yield(item, nil) || left == 0 {
					return
				}
			}
			if token == "" {
				return
			}
			if err = out.Flush(); err == nil {
				items, token, err = fetch(min(left, paging.MaxSize), token)
			}
		}
		yield(*new(T), err)
	}
}

func onePage[T any](items []T, err error) iter.Seq2[T, error] {
	return pages(nil, 0, func(uint32, string) ([]T, string, error) { return items, "", err })
}

func allFeeds(ctx context.Context, out *terminal.Printer, api *client.Client, request *foragerv1.ListFeedsRequest) iter.Seq2[*foragerv1.Feed, error] {
	return pages(out, 0, func(size uint32, token string) ([]*foragerv1.Feed, string, error) {
		request.PageSize, request.PageToken = size, token
		page, err := api.ListFeeds(ctx, request)
		return page.GetFeeds(), page.GetNextPageToken(), err
	})
}
