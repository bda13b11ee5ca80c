package pipeline

import (
	"encoding/hex"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/nats-io/nats.go"
	tracev1 "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/feedforager/forager/pkg/testenv/must"
	"github.com/feedforager/forager/scripts/rig"
	"github.com/feedforager/forager/scripts/sampleweb"
)

// collector receives OTLP over HTTP.
type collector struct {
	url      string
	mu       sync.Mutex
	received []*tracev1.ResourceSpans
}

func newCollector(t *testing.T) *collector {
	c := &collector{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		// TracesData has the wire form of an export request.
		export := &tracev1.TracesData{}
		if body, err := io.ReadAll(r.Body); err == nil && proto.Unmarshal(body, export) == nil {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.received = append(c.received, export.ResourceSpans...)
		}
	}))
	t.Cleanup(server.Close)
	c.url = server.URL
	return c
}

func (c *collector) env() []string { return []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + c.url} }

func (c *collector) spans() []*tracev1.ResourceSpans {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.received)
}

// trace returns the services that have a span in a trace, and each span's parent.
func (c *collector) trace(id string) (services []string, parents map[string]string) {
	names, parents := map[string]bool{}, map[string]string{}
	for _, resource := range c.spans() {
		name := ""
		for _, attribute := range resource.Resource.Attributes {
			if attribute.Key == "service.name" {
				name = attribute.Value.GetStringValue()
			}
		}
		for _, scope := range resource.ScopeSpans {
			for _, span := range scope.Spans {
				if hex.EncodeToString(span.TraceId) == id {
					names[name], parents[hex.EncodeToString(span.SpanId)] = true, hex.EncodeToString(span.ParentSpanId)
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(names)), parents
}

func TestOneTraceFollowsASubscribeThroughAllFourServices(t *testing.T) {
	t.Parallel()
	const traceID, appSpan = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
	traces, feed := newCollector(t), newWeb(t, 1).Host(0).AddFeed(sampleweb.FeedConfig{})
	a := newApp(t, rig.ServeTest(t, rig.Config{Flags: rig.Loopback(), Env: traces.env()}))
	conn, err := nats.Connect(a.server.NATSURL)
	must.OK(t, err)
	defer conn.Close()
	must.OK(t, conn.PublishMsg(&nats.Msg{
		Subject: "forager.subscribe." + a.name, Data: []byte(`{"url":"` + feed.URL() + `"}`),
		Header: nats.Header{"traceparent": {"00-" + traceID + "-" + appSpan + "-01"}},
	}))
	must.Contain(t, a.awaitCount("subscription.active", 1)[0].GetTraceparent(), traceID)

	// Stopping exports what is buffered.
	must.OK(t, a.server.Stop(a.ctx))
	services, parents := traces.trace(traceID)
	must.List(t, services, "forager-fetcher", "forager-indexer", "forager-scheduler", "forager-subscription")
	for span, parent := range parents {
		if parent != appSpan && parents[parent] == "" {
			t.Errorf("the parent of span %s is not in the trace", span)
		}
	}
}
