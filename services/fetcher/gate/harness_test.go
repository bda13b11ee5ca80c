package gate

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/feedforager/forager/pkg/feedurl"
	"github.com/feedforager/forager/pkg/netguard"
	"github.com/feedforager/forager/pkg/pace"
	"github.com/feedforager/forager/pkg/robots"
	"github.com/feedforager/forager/pkg/telemetry"
	"github.com/feedforager/forager/pkg/testenv"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/services/fetcher/cache"
	"github.com/feedforager/forager/services/fetcher/lease"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// resolver gives every name the test server's address, but for a few that fail.
type resolver struct {
	down atomic.Bool
}

func (r *resolver) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	if missing := host == "missing.test"; r.down.Load() || missing || host == "lame.test" {
		return nil, &net.DNSError{Name: host, IsNotFound: missing && !r.down.Load()}
	}
	return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
}

func (r *resolver) LookupNS(context.Context, string) ([]*net.NS, error) {
	if r.down.Load() {
		return nil, &net.DNSError{IsTimeout: true}
	}
	return nil, nil
}

// world is a gate and one server, which stands for every host.
type world struct {
	*testing.T
	config Config
	dns    resolver
	policy robots.Policy
	server *httptest.Server
	gate   func() *Gate

	mu       sync.Mutex
	handlers map[string]http.HandlerFunc
	seen     []*http.Request
}

// newWorld's config may be changed until the first fetch.
func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{T: t, policy: robots.Ignore, handlers: map[string]http.HandlerFunc{}}
	w.server = httptest.NewServer(w)
	t.Cleanup(w.server.Close)
	w.config = Config{
		Guard:  netguard.Guard{Allowed: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}},
		Leases: lease.NewMemory(), Responses: cache.NewMemory(1 << 30), Robots: cache.NewMemory(1 << 30),
		Limits: DefaultLimits(), Resolver: &w.dns,
	}
	w.setPace(0)
	w.gate = sync.OnceValue(func() *Gate { return New(w.config, telemetry.Discard()) })
	t.Cleanup(func() { w.gate().Close() })
	return w
}

func (w *world) setPace(gap time.Duration, rules ...pace.Rule) {
	var err error
	if w.config.Sites, err = pace.NewTable(pace.Config{Gap: gap, Rules: rules}); err != nil {
		w.Fatal(err)
	}
}

func (w *world) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	w.mu.Lock()
	w.seen = append(w.seen, request.Clone(context.Background()))
	handler := w.handlers[request.URL.Path]
	w.mu.Unlock()
	if handler != nil {
		handler(response, request)
	}
}

// handle serves a path on every host. Other paths answer an empty 200.
func (w *world) handle(path string, handler http.HandlerFunc) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.handlers[path] = handler
}

// answer serves a fixed response, whose headers are given as names and values in turn.
func (w *world) answer(path string, status int, body string, headers ...string) {
	w.handle(path, func(response http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(headers, 2) {
			response.Header().Set(pair[0], pair[1])
		}
		response.WriteHeader(status)
		_, _ = io.WriteString(response, body)
	})
}

func (w *world) requests(path string) []*http.Request {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(w.seen), func(r *http.Request) bool { return r.URL.Path != path })
}

func (w *world) wantRequests(path string, want int) {
	w.Helper()
	if got := len(w.requests(path)); got != want {
		w.Fatalf("%s was asked for %d times, want %d", path, got, want)
	}
}

// url turns "a.test/feed" into an address on the server.
func (w *world) url(hostAndPath string) string {
	server, _ := url.Parse(w.server.URL)
	return "http://" + strings.Replace(hostAndPath, "/", ":"+server.Port()+"/", 1)
}

func (w *world) request(hostAndPath string) Request {
	address, err := feedurl.Parse(w.url(hostAndPath))
	if err != nil {
		w.Error(err)
	}
	return Request{Crawler: Crawler{Agents: []string{"Forager-Feed"}, Policy: w.policy, CacheTTL: time.Hour}, UserAgent: "Forager-Feed/test", Address: address, Healthy: true}
}

func (w *world) visit(host string) *Visit {
	return w.gate().Visit(&pipelinev1.Job{Host: host, RobotsMaxAge: durationpb.New(time.Hour), ThrottleHold: durationpb.New(time.Minute)}, nil)
}

func (w *world) fetch(request Request) (*Result, error) {
	result, err := w.visit(request.Address.Site()).Fetch(w.Context(), request)
	if err == nil {
		w.Cleanup(result.Close)
	}
	return result, err
}

func (w *world) mustFetch(request Request) *Result {
	w.Helper()
	result, err := w.fetch(request)
	if err != nil {
		w.Fatal(err)
	}
	return result
}

func (w *world) wantFailure(request Request, cause foragerv1.Failure_Cause) {
	w.Helper()
	_, err := w.fetch(request)
	wantCause(w.T, err, cause)
}

func (w *world) wantPostponed(request Request) PostponedError {
	w.Helper()
	_, err := w.fetch(request)
	postponed, ok := errors.AsType[*PostponedError](err)
	if !ok {
		w.Fatalf("%s: got %v, want it postponed", request.Address.String(), err)
	}
	return *postponed
}

func wantCause(t *testing.T, err error, cause foragerv1.Failure_Cause) {
	t.Helper()
	if failure, ok := errors.AsType[*Failure](err); !ok || failure.Cause != cause {
		t.Fatalf("got %#v, want a failure of cause %v", err, cause)
	}
}
