package subscription

import (
	"context"
	"errors"
	"strconv"
	"time"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/feedforager/forager/pkg/paging"
	"github.com/feedforager/forager/pkg/store"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

const (
	maxEventWait    = time.Minute
	streamHeartbeat = 20 * time.Second
)

// ListEvents checks its token at each look, so that revoking the token ends a wait or a stream.
func (a api) ListEvents(ctx context.Context, request *foragerv1.ListEventsRequest) (*foragerv1.ListEventsResponse, error) {
	if err := checkNames(request.App, ""); err != nil {
		return nil, invalid(err)
	}
	giveUp := time.After(min(request.Wait.AsDuration(), maxEventWait))
	response := &foragerv1.ListEventsResponse{Cursor: request.Cursor}
	for {
		announced := a.announced.Next()
		err := a.db.Read(ctx, func(tx *store.Tx) error {
			if isRevoked(ctx, tx) {
				return errNoToken
			}
			return nextEvents(tx, request, response)
		})
		if err != nil || len(response.Events) > 0 {
			return response, err
		}
		select {
		case <-announced:
		case <-time.After(pollInterval):
		case <-giveUp:
			return response, nil
		case <-a.stopping:
			return response, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (a api) StreamEvents(ctx context.Context, request *foragerv1.StreamEventsRequest, stream *connect.ServerStream[foragerv1.StreamEventsResponse]) error {
	next := &foragerv1.ListEventsRequest{App: request.App, Cursor: request.Cursor, PageSize: paging.MaxSize}
	for {
		page, err := a.ListEvents(ctx, next)
		if err == nil {
			err = stream.Send(&foragerv1.StreamEventsResponse{Events: page.Events, Cursor: page.Cursor})
		}
		if err != nil {
			return err
		}
		select {
		case <-a.stopping:
			return connect.NewError(connect.CodeUnavailable, errors.New("the server is stopping; call again with the last cursor"))
		default:
			next.Cursor, next.Wait = page.Cursor, durationpb.New(streamHeartbeat)
		}
	}
}

// nextEvents reads on from the response's cursor, and advances it.
func nextEvents(tx *store.Tx, request *foragerv1.ListEventsRequest, response *foragerv1.ListEventsResponse) error {
	head, expired := tx.Counter(eventsCounter), tx.Counter(expiredCounter+request.App)
	after, err := strconv.ParseInt(response.Cursor, 10, 64)
	switch {
	case response.Cursor == "":
		after = expired
	case response.Cursor == "now":
		after = max(expired, head-int64(request.Rewind))
	case err != nil || after < 0 || after > head:
		return invalid(errors.New("cursor is not one that this server gave"))
	case after < expired:
		return connect.NewError(connect.CodeOutOfRange,
			errors.New("the cursor has expired: events after it are more than seven days old and gone; list each feed's entries to catch up"))
	}
	events, last, full := readEvents(tx, request.App, after, paging.Size(request.PageSize))
	if !full {
		last = head
	}
	response.Events, response.Cursor = events, strconv.FormatInt(last, 10)
	return nil
}
