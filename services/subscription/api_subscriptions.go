package subscription

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"connectrpc.com/connect"
	"go.opentelemetry.io/otel/trace"

	"github.com/feedforager/forager/pkg/paging"
	"github.com/feedforager/forager/pkg/telemetry"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

const (
	maxImport = 10_000
	// importChunk keeps an import's transactions short, since other subscriptions and events wait for each.
	importChunk = 500
)

// api is the public API.
type api struct {
	*Service
}

func invalid(err error) error { return connect.NewError(connect.CodeInvalidArgument, err) }

// begin starts a call's span, under the caller's trace if it sent one.
func (a api) begin(ctx context.Context, name string) (context.Context, trace.Span) {
	traceparent := ""
	if call, ok := connect.CallInfoForHandlerContext(ctx); ok {
		traceparent = call.RequestHeader().Get(telemetry.Header)
	}
	return a.kit.Tracer.Begin(ctx, traceparent, name, trace.WithSpanKind(trace.SpanKindServer))
}

func (a api) take(ctx context.Context, orders ...*order) (receipts []receipt, err error) {
	err = a.change(ctx, func(l *ledger) error {
		receipts = l.takeOrders(orders)
		return nil
	})
	return receipts, err
}

func (a api) Subscribe(ctx context.Context, request *foragerv1.SubscribeRequest) (_ *foragerv1.SubscribeResponse, err error) {
	o, err := a.subscribeOrder(request, time.Now())
	if err != nil {
		return nil, invalid(err)
	}
	ctx, span := a.begin(ctx, "subscribe")
	defer func() { telemetry.End(span, err) }()
	span.SetAttributes(telemetry.App.String(o.app), telemetry.FeedID.String(o.feedID), telemetry.Host.String(o.address.Host))
	o.traceparent = telemetry.Traceparent(ctx)
	receipts, err := a.take(ctx, o)
	if err != nil {
		return nil, err
	}
	if receipts[0].refusal != nil {
		return nil, connect.NewError(connect.CodeResourceExhausted, receipts[0].refusal)
	}
	return &foragerv1.SubscribeResponse{Subscription: present(receipts[0].subscription)}, nil
}

func (a api) Import(ctx context.Context, request *foragerv1.ImportRequest) (_ *foragerv1.ImportResponse, err error) {
	if len(request.Subscriptions) > maxImport {
		return nil, invalid(fmt.Errorf("send at most %d subscriptions in a call", maxImport))
	}
	ctx, span := a.begin(ctx, "import")
	defer func() { telemetry.End(span, err) }()
	now, response := time.Now(), &foragerv1.ImportResponse{}
	var orders []*order
	var indexes []int
	reject := func(index int, cause error) {
		response.Rejections = append(response.Rejections, &foragerv1.ImportResponse_Rejection{Index: uint32(index), Reason: cause.Error()})
	}
	for i, subscription := range request.Subscriptions {
		if o, err := a.subscribeOrder(subscription, now); err != nil {
			reject(i, err)
		} else {
			o.bulk, orders, indexes = true, append(orders, o), append(indexes, i)
		}
	}
	var receipts []receipt
	for chunk := range slices.Chunk(orders, importChunk) {
		taken, err := a.take(ctx, chunk...)
		if err != nil {
			return nil, err
		}
		receipts = append(receipts, taken...)
	}
	for i, r := range receipts {
		switch {
		case r.refusal != nil:
			reject(indexes[i], r.refusal)
		case r.changed:
			response.Added++
		default:
			response.Existing++
		}
	}
	return response, nil
}

func (a api) Unsubscribe(ctx context.Context, request *foragerv1.UnsubscribeRequest) (*foragerv1.UnsubscribeResponse, error) {
	orders, err := unsubscribeOrders(request, time.Now())
	if err != nil {
		return nil, invalid(err)
	}
	receipts, err := a.take(ctx, orders...)
	return &foragerv1.UnsubscribeResponse{Removed: slices.ContainsFunc(receipts, func(r receipt) bool { return r.changed })}, err
}

func (a api) GetSubscription(ctx context.Context, request *foragerv1.GetSubscriptionRequest) (*foragerv1.GetSubscriptionResponse, error) {
	k, _, err := parseKey(request.App, request.Subscriber, request.Url, request.Kind)
	if err != nil {
		return nil, invalid(err)
	}
	response := &foragerv1.GetSubscriptionResponse{}
	return response, a.view(ctx, func(l *ledger) error {
		found := l.subscriptions(`url_id = $1 AND app = $2 AND subscriber = $3`, k.urlID, k.app, k.subscriber)
		if len(found) == 0 || found[0].FeedId == "" && found[0].Rejection == "" {
			return connect.NewError(connect.CodeNotFound, errors.New("there is no such subscription"))
		}
		response.Subscription = present(found[0])
		return nil
	})
}

func (a api) ListSubscribers(ctx context.Context, request *foragerv1.ListSubscribersRequest) (*foragerv1.ListSubscribersResponse, error) {
	// A position is an app and a subscriber. No app's name is empty, but a subscriber's may be.
	after, err := paging.Position(request.PageToken, [2]string{})
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(checkNames(request.App, ""), checkNames(after[0], after[1])); err != nil {
		return nil, invalid(err)
	}
	response := &foragerv1.ListSubscribersResponse{}
	return response, a.view(ctx, func(l *ledger) error {
		found, err := l.find(request.Feed, request.App)
		if err != nil {
			return err
		}
		size := paging.Size(request.PageSize)
		subs := l.subscriptions(`feed_id = $1 AND (app, subscriber) > ($2, $3) AND $4 IN ('', app) ORDER BY app, subscriber LIMIT $5`,
			found[0].Id, after[0], after[1], request.App, size)
		for _, sub := range subs {
			if who := [2]string{sub.App, sub.Subscriber}; who != after {
				after, response.Subscribers = who, append(response.Subscribers, present(sub))
			}
		}
		if len(subs) == size {
			response.NextPageToken = paging.Token(after)
		}
		return nil
	})
}

func present(sub *recordsv1.Subscription) *foragerv1.Subscription {
	shown := &foragerv1.Subscription{
		App: sub.App, Subscriber: sub.Subscriber, RequestedUrl: sub.RequestedUrl, Ref: sub.Ref, FeedId: sub.FeedId, Joined: sub.Joined,
		Kind: sub.Kind, FullText: sub.FullText,
	}
	if sub.Rejection != "" {
		shown.State, shown.Reason = foragerv1.Subscription_rejected, &sub.Rejection
	} else if sub.Answered {
		shown.State = foragerv1.Subscription_active
	}
	return shown
}
