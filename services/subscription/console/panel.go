package console

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"connectrpc.com/connect"
)

const (
	// panelWait is how long a page waits for a service that has stopped answering. ExplainFeed gives up a little sooner, and says so.
	panelWait = 4 * time.Second
	// pageSize is for a list that fills a page, and panelSize for one that shares it.
	pageSize  = 50
	panelSize = 10
)

// problem is a failure in words for the operator.
type problem struct {
	Message string
	status  int
}

var statuses = map[connect.Code]int{
	connect.CodeInvalidArgument:    http.StatusBadRequest,
	connect.CodeFailedPrecondition: http.StatusBadRequest,
	connect.CodeOutOfRange:         http.StatusBadRequest,
	connect.CodeNotFound:           http.StatusNotFound,
	connect.CodePermissionDenied:   http.StatusForbidden,
	connect.CodeResourceExhausted:  http.StatusTooManyRequests,
}

// problem returns nil for no error.
func (c *Console) problem(ctx context.Context, err error) *problem {
	if err == nil {
		return nil
	}
	found := &problem{Message: "The server did not answer in time.", status: http.StatusServiceUnavailable}
	if refusal, ok := errors.AsType[*connect.Error](c.Door.HideFault(ctx, err)); ok {
		found.Message = sentence(refusal.Message())
		if status, known := statuses[refusal.Code()]; known {
			found.status = status
		}
	}
	return found
}

// IsMissing reports whether the thing that was asked for does not exist.
func (p *problem) IsMissing() bool { return p != nil && p.status == http.StatusNotFound }

func invalid(format string, args ...any) error {
	return connect.NewError(connect.CodeInvalidArgument, fmt.Errorf(format, args...))
}

// panel is the part of a page that one call fills. If the call fails, the rest of the page still shows.
type panel[Response any] struct {
	// Value is empty, never nil, after a failure.
	Value   *Response
	Problem *problem
}

// loader makes a page's calls side by side.
type loader struct {
	sync.WaitGroup
	console *Console
	ctx     context.Context
}

func (c *Console) loader(r *http.Request) *loader { return &loader{console: c, ctx: r.Context()} }

// load starts a call. The panel is filled once the loader has been waited for.
func load[Request, Response any](l *loader, into *panel[Response], call func(context.Context, *Request) (*Response, error), request *Request) {
	l.Go(func() {
		ctx, cancel := context.WithTimeout(l.ctx, panelWait)
		defer cancel()
		response, err := call(ctx, request)
		if err != nil {
			response = new(Response)
		}
		into.Value, into.Problem = response, l.console.problem(ctx, err)
	})
}

// cut pages a list that the API returns whole. Its tokens are offsets.
func cut[Item any](items []Item, token string, size int) (page []Item, next string) {
	start, _ := strconv.Atoi(token)
	start = min(max(start, 0), len(items))
	if end := start + size; end < len(items) {
		return items[start:end], strconv.Itoa(end)
	}
	return items[start:], ""
}
