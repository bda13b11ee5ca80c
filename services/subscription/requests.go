package subscription

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"go.opentelemetry.io/otel/trace"

	"github.com/feedforager/forager/pkg/apijson"
	"github.com/feedforager/forager/pkg/bus"
	"github.com/feedforager/forager/pkg/feedurl"
	"github.com/feedforager/forager/pkg/ids"
	"github.com/feedforager/forager/pkg/telemetry"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

const (
	maxRequestBytes = 64 << 10
	// burst is how many requests waiting at once make an import, whose first fetches yield to other work.
	burst = 100
)

var requestBatching = bus.Batching{Messages: 1000, Bytes: 4 << 20}

// request is a message on forager.subscribe or forager.unsubscribe.
type request struct {
	jetstream.Msg
	app         string
	unsubscribe bool
	published   time.Time
	// occasion tells it from every other request.
	occasion string
	waiting  uint64
}

// takeRequests applies a batch of requests. A bad one is answered with subscription.rejected.
func (s *Service) takeRequests(ctx context.Context, messages []jetstream.Msg) error {
	var spans []trace.Span
	err := s.change(ctx, func(l *ledger) error {
		var orders []*order
		var taken []request
		for _, message := range messages {
			r := readRequest(message)
			ctx, span := s.kit.Tracer.Begin(ctx, traceparentOf(message), r.verb(), trace.WithSpanKind(trace.SpanKindConsumer))
			spans = append(spans, span)
			asked, err := s.ordersOf(r)
			// A backlog is judged by when it was published. Leaving is never refused.
			if err == nil && !r.unsubscribe && !s.natsRates.allow(l.account(r.app).App, r.published) {
				err = errTooFast(l.account(r.app).App)
			}
			if err != nil {
				span.SetAttributes(telemetry.Result.String("rejected"))
				l.reject(r, err, telemetry.Traceparent(ctx))
				continue
			}
			o := asked[0]
			span.SetAttributes(telemetry.App.String(o.app), telemetry.FeedID.String(o.feedID), telemetry.Host.String(o.address.Host))
			o.traceparent, o.bulk = telemetry.Traceparent(ctx), uint64(len(messages))+r.waiting >= burst
			for _, each := range asked {
				orders, taken = append(orders, each), append(taken, r)
			}
		}
		for i, receipt := range l.takeOrders(orders) {
			if receipt.refusal != nil {
				l.reject(taken[i], receipt.refusal, orders[i].traceparent)
			}
		}
		return nil
	})
	for _, span := range spans {
		telemetry.End(span, err)
	}
	return err
}

func readRequest(message jetstream.Msg) request {
	r := request{Msg: message, published: time.Now()}
	rest, isSubscribe := strings.CutPrefix(message.Subject(), bus.SubscribeSubject)
	if r.unsubscribe = !isSubscribe; r.unsubscribe {
		rest = strings.TrimPrefix(rest, bus.UnsubscribeSubject)
	}
	r.app = cmp.Or(strings.TrimPrefix(rest, "."), defaultApp)
	if metadata, err := message.Metadata(); err == nil {
		r.published, r.waiting = metadata.Timestamp, metadata.NumPending
		r.occasion = strconv.FormatUint(metadata.Sequence.Stream, 10)
	}
	r.occasion += " " + strconv.FormatInt(r.published.UnixNano(), 10)
	return r
}

func (r request) verb() string {
	if r.unsubscribe {
		return "unsubscribe"
	}
	return "subscribe"
}

// traceparentOf ignores case, since NATS keeps a header's and libraries differ in theirs.
func traceparentOf(message jetstream.Msg) string {
	for name, values := range message.Headers() {
		if strings.EqualFold(name, telemetry.Header) && len(values) > 0 {
			return values[0]
		}
	}
	return ""
}

func (s *Service) ordersOf(r request) ([]*order, error) {
	if len(r.Data()) > maxRequestBytes {
		return nil, fmt.Errorf("the request is larger than %d bytes", maxRequestBytes)
	}
	if r.unsubscribe {
		body := &foragerv1.UnsubscribeRequest{}
		if err := cmp.Or(apijson.Unmarshal(r.Data(), body), r.claim(&body.App)); err != nil {
			return nil, err
		}
		return unsubscribeOrders(body, r.published)
	}
	body := &foragerv1.SubscribeRequest{}
	if err := cmp.Or(apijson.Unmarshal(r.Data(), body), r.claim(&body.App)); err != nil {
		return nil, err
	}
	o, err := s.subscribeOrder(body, r.published)
	return []*order{o}, err
}

// claim sets a body's app to the subject's. Only the subject is subject to NATS's permissions.
func (r request) claim(app *string) error {
	if *app != "" && *app != r.app {
		return fmt.Errorf("the subject names the app, and it is not the body's; publish to forager.%s.<app>", r.verb())
	}
	*app = r.app
	return nil
}

// reject answers a bad request, echoing as much of it as can be read.
func (l *ledger) reject(r request, cause error, traceparent string) {
	var readable struct{ URL, Subscriber, Ref string }
	if len(r.Data()) <= maxRequestBytes {
		_ = json.Unmarshal(r.Data(), &readable) // It fills the fields that it can.
	}
	reason, app := cause.Error(), r.app
	if r.unsubscribe {
		reason = "unsubscribe: " + reason
	}
	if ids.CheckName("app", app) != nil {
		app = defaultApp
	}
	l.emit(app, subscriptionRejected, r.occasion, &foragerv1.EventData{
		Reason: &reason, Subscriber: &readable.Subscriber, RequestedUrl: new(feedurl.Redact(readable.URL)), Ref: &readable.Ref,
	}, traceparent)
}
