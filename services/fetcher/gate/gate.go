// Package gate is the one way out to a site. Every request, be it for a feed,
// a redirect's target or robots.txt, passes the shared cache, the site's lease
// and the address guard.
package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/attribute"

	"github.com/feedforager/forager/pkg/botauth"
	"github.com/feedforager/forager/pkg/feedurl"
	"github.com/feedforager/forager/pkg/loop"
	"github.com/feedforager/forager/pkg/netguard"
	"github.com/feedforager/forager/pkg/pace"
	"github.com/feedforager/forager/pkg/telemetry"
	"github.com/feedforager/forager/services/fetcher/cache"
	"github.com/feedforager/forager/services/fetcher/lease"
)

const (
	// maxWait is the longest that a worker waits for a site. Longer waits happen in the scheduler.
	maxWait = 2 * time.Second
	// busyPoll is how often a site that has a request open is tried again.
	busyPoll = 20 * time.Millisecond
	// leaseTTL is how long a dead fetcher keeps a site from others. A live one renews it.
	leaseTTL = 15 * time.Second
	// storeTimeout bounds a call to the leases or the cache.
	storeTimeout = 3 * time.Second
)

// Config is what a gate is built from.
type Config struct {
	Guard  netguard.Guard
	Sites  *pace.Table
	Leases lease.Store
	// Robots has its own budget, so that feeds cannot push out the rules.
	Responses, Robots cache.Store
	Limits            Limits
	// Signer, if set, signs every request.
	Signer *botauth.Signer
	// Resolver is the system's unless set.
	Resolver Resolver
}

// Gate is safe for concurrent use.
type Gate struct {
	config  Config
	kit     telemetry.Kit
	client  *client
	rules   *cache.Bounded[*siteRules]
	lookups *prometheus.CounterVec
	saved   *prometheus.CounterVec
}

// New returns a gate. Close it when done.
func New(config Config, kit telemetry.Kit) *Gate {
	return &Gate{
		config: config, kit: kit, client: newClient(config, kit),
		rules: cache.NewBounded[*siteRules](parsedRulesBudget),
		lookups: kit.Metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "cache_lookups_total", Help: "Responses that were needed, by whether the cache had them.",
		}, []string{"result"}),
		saved: kit.Metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "saved_bytes_total", Help: "Bytes of response bodies that sites did not have to send, by what saved them.",
		}, []string{"by"}),
	}
}

// Close drops idle connections.
func (g *Gate) Close() { g.client.transport.CloseIdleConnections() }

// hop is a single request.
type hop struct {
	address feedurl.Address
	// header holds the User-Agent, and any credential and validators.
	header http.Header
	// key names the response in the cache; the credential is part of it.
	key string
	// crawler keeps one crawler's errors from another.
	crawler    string
	freshAfter time.Time
	crawlDelay time.Duration
	purpose    purpose
}

// purpose is what differs between fetching a document and fetching robots.txt.
type purpose struct {
	cache cache.Store
	// A response is cached for ttl, or for errorTTL beyond any hold.
	ttl, errorTTL time.Duration
	isError       func(status int) bool
	robots        bool
	// maxBody and unwanted are the crawler's.
	maxBody  int64
	unwanted func(contentType string) *Failure
}

// get answers a hop from the cache or, under the site's lease, from the site.
func (v *Visit) get(ctx context.Context, h hop) (*Response, error) {
	// A claim uses up the site's turn. Were it spent on a cached redirect, the next hop would never get one.
	if cached := v.cached(ctx, h); cached != nil {
		return cached, nil
	}
	site := v.gate.config.Sites.Site(h.address.Site())
	claim := lease.Claim{
		Site: site.Name, Token: strconv.FormatUint(rand.Uint64(), 36),
		Parallel: site.Parallel, Gap: v.gapFor(site, h.crawlDelay), TTL: leaseTTL,
	}
	for giveUp := time.Now().Add(maxWait); ; {
		grant, err := v.acquire(ctx, claim)
		if err != nil {
			return nil, &PostponedError{Until: time.Now().Add(maxWait), Reason: fmt.Errorf("acquire the lease of %s: %w", site.Name, err)}
		}
		// The cache is read again, since the site's last holder may have fetched just this.
		if cached := v.cached(ctx, h); cached != nil {
			if grant.Held {
				v.gate.release(ctx, claim, 0)
			}
			return cached, nil
		}
		if grant.Held {
			return v.request(ctx, h, site, claim)
		}
		if err := v.await(ctx, site, grant.Wait, giveUp); err != nil {
			return nil, err
		}
	}
}

func (v *Visit) acquire(ctx context.Context, claim lease.Claim) (lease.Grant, error) {
	ctx, span := v.gate.kit.Tracer.Child(ctx, "lease")
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	grant, err := v.gate.config.Leases.Acquire(ctx, claim)
	span.SetAttributes(attribute.Bool("forager.held", grant.Held))
	telemetry.End(span, err)
	return grant, err
}

func (g *Gate) release(ctx context.Context, claim lease.Claim, pause time.Duration) {
	// Even a fetcher that is stopping must record a hold.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	if err := g.config.Leases.Release(ctx, claim, pause); err != nil {
		g.kit.Log.Warn("lease not released; it will expire", "host", claim.Site, "error", err)
	}
}

// await sleeps for a site's wait, which is 0 while it has a request open, or
// returns a *PostponedError if that would take too long.
func (v *Visit) await(ctx context.Context, site pace.Site, wait time.Duration, giveUp time.Time) error {
	ready := time.Now().Add(cmp.Or(wait, busyPoll))
	if ready.Before(giveUp) && loop.Sleep(ctx, time.Until(ready), v.stopping) && !v.Stopping() {
		return nil
	}
	if site.Name == v.site && wait > 0 {
		v.noteReady(ready)
		return &PostponedError{}
	}
	return &PostponedError{Until: ready}
}

// request asks the site, and releases the claim with the pause that its answer calls for.
func (v *Visit) request(ctx context.Context, h hop, site pace.Site, claim lease.Claim) (*Response, error) {
	v.gate.lookups.WithLabelValues("miss").Inc()
	if signer := v.gate.config.Signer; signer != nil {
		signer.Sign(h.header, h.address.URL().Host, time.Now())
	}
	held, stop := v.gate.renewing(ctx, claim)
	response, err := v.gate.client.do(held, h, site, &v.addresses)
	if err != nil && held.Err() != nil {
		err = &PostponedError{Reason: context.Cause(held)}
	}
	stop()
	pause := claim.Gap
	if err == nil {
		response.Hold = response.hold(v.throttleHold, h.purpose.robots)
		pause = max(pause, response.Hold)
		v.store(ctx, h, response, claim.Gap)
	}
	v.gate.release(ctx, claim, pause)
	if site.Name == v.site {
		v.noteAnswer(claim.Gap, pause, response)
	}
	return response, err
}

// renewing keeps a claim alive until stop is called. The context ends if the claim is lost.
func (g *Gate) renewing(ctx context.Context, claim lease.Claim) (held context.Context, stop func()) {
	held, cancel := context.WithCancelCause(ctx)
	ended := make(chan struct{})
	timer := time.AfterFunc(leaseTTL/3, func() {
		defer close(ended)
		for {
			ctx, done := context.WithTimeout(held, storeTimeout)
			grant, err := g.config.Leases.Acquire(ctx, claim)
			done()
			if !grant.Held {
				cancel(errors.Join(errors.New("the lease was lost"), err))
			}
			if !loop.Sleep(held, leaseTTL/3, nil) {
				return
			}
		}
	})
	return held, func() {
		cancel(nil)
		if !timer.Stop() {
			<-ended // A renewal that landed after the release would take the site anew.
		}
	}
}
