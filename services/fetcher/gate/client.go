package gate

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/attribute"

	"github.com/feedforager/forager/pkg/netguard"
	"github.com/feedforager/forager/pkg/pace"
	"github.com/feedforager/forager/pkg/telemetry"
)

const (
	connectTimeout = 10 * time.Second
	// fallbackTimeout is an address's time to connect when there is another to try.
	fallbackTimeout = 3 * time.Second
	maxAddresses    = 4
	maxHeaderBytes  = 64 << 10
	// idleTimeout keeps a connection for a host's next job, and no longer.
	idleTimeout  = 5 * time.Second
	maxIdleConns = 512
)

// client makes single HTTP requests, within the limits of time and size.
type client struct {
	guard     netguard.Guard
	limits    Limits
	resolver  Resolver
	kit       telemetry.Kit
	transport *http.Transport
	slots     addressSlots
	downloads budget
	network   witness
	requests  *prometheus.CounterVec
	received  prometheus.Counter
}

// route is how a request reaches its site. It gets to the transport's hooks through the context.
type route struct {
	addresses []netip.Addr
	proxy     *url.URL
}

type routeKey struct{}

func newClient(config Config, kit telemetry.Kit) *client {
	c := &client{
		guard: config.Guard, limits: config.Limits, resolver: config.Resolver, kit: kit,
		downloads: newBudget(),
		requests: kit.Metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "site_requests_total", Help: "Requests sent to sites, by class of answer.",
		}, []string{"answer"}),
		received: kit.Metrics.NewCounter(prometheus.CounterOpts{
			Name: "site_received_bytes_total", Help: "Bytes of response bodies, as they came.",
		}),
	}
	if c.resolver == nil {
		c.resolver = net.DefaultResolver
	}
	c.transport = &http.Transport{
		Proxy:                  func(r *http.Request) (*url.URL, error) { return r.Context().Value(routeKey{}).(route).proxy, nil },
		DialContext:            c.dial,
		TLSClientConfig:        &tls.Config{ClientSessionCache: tls.NewLRUClientSessionCache(4096)},
		TLSHandshakeTimeout:    connectTimeout,
		ForceAttemptHTTP2:      true,
		DisableCompression:     true,
		MaxResponseHeaderBytes: maxHeaderBytes,
		IdleConnTimeout:        idleTimeout,
		MaxIdleConns:           maxIdleConns,
		MaxIdleConnsPerHost:    maxPerAddress,
	}
	return c
}

// do returns a response, a *Failure or a *PostponedError.
func (c *client) do(ctx context.Context, h hop, site pace.Site, book *addressBook) (*Response, error) {
	via := route{proxy: site.Proxy}
	if site.Proxy == nil {
		var err error
		if via.addresses, err = c.resolve(ctx, h.address.Host, book); err != nil {
			return nil, transportFailure(h.address.Host, err)
		}
		leave, entered := c.slots.enter(ctx, via.addresses[0], max(maxPerAddress, site.Parallel))
		if !entered {
			return nil, &PostponedError{Until: time.Now().Add(maxWait)}
		}
		defer leave()
	}
	ctx, span := c.kit.Tracer.Child(ctx, "http")
	response, err := c.exchange(context.WithValue(ctx, routeKey{}, via), h)
	if _, postponed := errors.AsType[*PostponedError](err); err != nil && !postponed {
		err = transportFailure(h.address.Host, err)
	}
	if err == nil && len(via.addresses) > 0 {
		response.server = via.addresses[0]
	}
	if err == nil && span.IsRecording() {
		span.SetAttributes(telemetry.Host.String(h.address.Host), attribute.Int("http.response.status_code", response.Status),
			attribute.Int("http.response.body.size", len(response.Raw)))
	}
	telemetry.End(span, err)
	c.requests.WithLabelValues(answerClass(response)).Inc()
	return response, err
}

func (c *client) exchange(ctx context.Context, h hop) (*Response, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	deadline := time.AfterFunc(c.limits.Answer, func() { cancel(context.DeadlineExceeded) })
	defer deadline.Stop()
	response := &Response{Address: h.address, Requested: time.Now()}
	request := &http.Request{Method: http.MethodGet, URL: h.address.URL(), Header: h.header}
	// Timing starts once connected, so that new and reused connections compare.
	var connected atomic.Int64
	timing := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(int64(time.Since(response.Requested))) }}
	answer, err := c.transport.RoundTrip(request.WithContext(httptrace.WithClientTrace(ctx, timing)))
	if err != nil {
		return nil, err
	}
	response.latency = time.Since(response.Requested) - time.Duration(connected.Load())
	defer answer.Body.Close()
	c.network.answered(time.Now())
	response.Status, response.Header = answer.StatusCode, answer.Header
	if err := c.download(ctx, answer, deadline, h.purpose, response); err != nil {
		return nil, err
	}
	response.Received = time.Now()
	c.received.Add(float64(len(response.Raw)))
	return response, nil
}

// dial connects to the addresses that were resolved for the request, through the guard.
func (c *client) dial(ctx context.Context, network, hostPort string) (conn net.Conn, err error) {
	ctx, span := c.kit.Tracer.Child(ctx, "connect")
	defer func() { telemetry.End(span, err) }()
	// Connections live for seconds, so keep-alive probes would only cost system calls.
	dialer := net.Dialer{Timeout: connectTimeout, KeepAlive: -1}
	via := ctx.Value(routeKey{}).(route)
	if via.proxy != nil {
		// The operator named the proxy, and it decides what lies behind it.
		if conn, err = dialer.DialContext(ctx, network, hostPort); err != nil {
			return nil, &PostponedError{Until: time.Now().Add(outageRetry), Reason: fmt.Errorf("reach the proxy: %w", err)}
		}
		return conn, nil
	}
	_, port, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	dialer.Control = c.guard.Control
	var first error
	for i, address := range via.addresses {
		if dialer.Timeout = fallbackTimeout; i == len(via.addresses)-1 {
			dialer.Timeout = connectTimeout
		}
		if conn, err = dialer.DialContext(ctx, network, net.JoinHostPort(address.String(), port)); err == nil {
			return conn, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, first
}

func answerClass(response *Response) string {
	switch {
	case response == nil:
		return "none"
	case response.Status == http.StatusNotModified:
		return "304"
	case response.Status == http.StatusTooManyRequests:
		return "429"
	}
	return [...]string{"1xx", "1xx", "2xx", "3xx", "4xx", "5xx"}[min(response.Status/100, 5)]
}
