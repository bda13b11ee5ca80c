// Package subscription is Forager's public door. It owns who subscribes to
// what, takes requests by NATS and HTTP, and turns the other services' changes
// into events for each app.
package subscription

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/feedforager/forager/pkg/bus"
	"github.com/feedforager/forager/pkg/changelog"
	"github.com/feedforager/forager/pkg/loop"
	"github.com/feedforager/forager/pkg/netguard"
	"github.com/feedforager/forager/pkg/store"
	"github.com/feedforager/forager/pkg/telemetry"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	"github.com/feedforager/forager/services/subscription/delivery"
)

//go:embed migrations
var migrations embed.FS

// Schema is the subscription service's tables.
var Schema = store.Schema{Service: "subscription", Migrations: migrations}

// Config is the subscription service's settings.
type Config struct {
	// Guard, if set, refuses a barred address at once. Fetchers check every address regardless.
	Guard *netguard.Guard
	// Outbound is for the requests to webhooks, hubs and readers.
	Outbound netguard.Guard
	// PublicURL, which has no final slash, lets hubs call back. DefaultHub is for the feeds that name none.
	PublicURL, DefaultHub string
	// LocalURL is where the API is reached if there is no PublicURL.
	LocalURL string
	// Token is the operator's. It is required if Exposed.
	Token string
	// Exposed is set if the API can be reached from other machines.
	Exposed bool
	Bot     Bot
	// TagExpiry is how long after its last view a tag's page is retired.
	TagExpiry time.Duration
	// JaegerURL, if set, is where the console links traces to.
	JaegerURL *url.URL
}

// Validate reports a setting that cannot work.
func (c Config) Validate() error {
	if c.Exposed && c.Token == "" {
		return errors.New("--token is required with --public-url or a --listen address that is not loopback")
	}
	if c.TagExpiry < time.Second {
		return errors.New("--tag-expiry must be at least a second")
	}
	if hub, err := url.Parse(c.DefaultHub); c.DefaultHub != "" && (err != nil || hub.Host == "" || c.PublicURL == "") {
		return errors.New("--hub must be a URL, and needs --public-url")
	}
	return nil
}

// Service is the subscription service.
type Service struct {
	config  Config
	db      *store.DB
	bus     *bus.Bus
	kit     telemetry.Kit
	metrics metrics
	watches *changelog.Writer[*pipelinev1.WatchChanges]
	// credentialKey keys the hash of a credential in a feed's id.
	credentialKey []byte

	outbound   *http.Client
	sender     *delivery.Sender
	rates      rates
	pings      *rate.Limiter
	pushMemory *semaphore.Weighted
	// natsRates runs on the times of publishing. Sharing a limiter with the present would refill it at each step back.
	natsRates rates
	// readings are the readers' requests that wait to be verified.
	readings chan reading
	views    *views

	// stored and queued wake this replica's publisher and replayer. announced wakes its readers of events.
	stored, queued, announced loop.Signal
	// leasesChanged wakes the loop that talks to hubs.
	leasesChanged loop.Signal
	stopping      chan struct{}
}

// New returns a service that is ready to run.
func New(ctx context.Context, config Config, db *store.DB, b *bus.Bus, kit telemetry.Kit) (*Service, error) {
	s := &Service{
		config: config, db: db, bus: b, kit: kit, metrics: newMetrics(kit),
		watches: changelog.Watches.Writer(db, b), stopping: make(chan struct{}),
		outbound: newOutbound(config.Outbound, config.Bot.Agent), pings: rate.NewLimiter(pingsPerSecond, pingsPerSecond),
		pushMemory: semaphore.NewWeighted(pushBudget), readings: make(chan reading, maxConfirmations), views: newViews(),
	}
	s.sender = &delivery.Sender{DB: db, Client: s.outbound, Kit: kit}
	err := db.Write(ctx, func(tx *store.Tx) error {
		tx.Exec(`INSERT INTO secrets (name, value) VALUES ('credential key', $1) ON CONFLICT DO NOTHING`, []byte(rand.Text()))
		s.credentialKey = store.Value[[]byte](tx, `SELECT value FROM secrets WHERE name = 'credential key'`)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("load the credential key: %w", err)
	}
	return s, nil
}

// Ready reports whether the service can work.
func (s *Service) Ready(ctx context.Context) error { return s.db.Ping(ctx) }

// Run works until ctx ends.
func (s *Service) Run(ctx context.Context) {
	context.AfterFunc(ctx, func() { close(s.stopping) })
	defer s.outbound.CloseIdleConnections()
	defer s.watches.Serve(ctx)()
	defer s.bus.Listen(eventsWakeSubject, func([]byte) { s.announced.Notify() })()

	log := s.kit.Log
	statuses := changelog.Reader[*pipelinev1.StatusChanges]{
		Log: changelog.Statuses, Name: Schema.Service, DB: s.db, Bus: s.bus, Apply: s.applyStatuses,
	}
	content := changelog.Reader[*pipelinev1.ContentChanges]{
		Log: changelog.Content, Name: Schema.Service, DB: s.db, Bus: s.bus, Apply: s.applyContent,
	}
	loop.All(ctx,
		func(ctx context.Context) { s.bus.Consume(ctx, log, bus.Requests, requestBatching, s.takeRequests) },
		func(ctx context.Context) { statuses.Run(ctx, log) },
		func(ctx context.Context) { content.Run(ctx, log) },
		func(ctx context.Context) { loop.Run(ctx, log, "publish events", &s.stored, s.publish) },
		func(ctx context.Context) { loop.Run(ctx, log, "replay entries", &s.queued, s.replay) },
		func(ctx context.Context) { loop.Run(ctx, log, "ask hubs", &s.leasesChanged, s.askHubs) },
		func(ctx context.Context) { loop.Run(ctx, log, "end readers' leases", nil, s.endLeases) },
		func(ctx context.Context) { loop.Run(ctx, log, "store views", nil, s.storeViews) },
		s.confirmReadings,
		s.sender.Run,
		func(ctx context.Context) { loop.Run(ctx, log, "sweep", nil, s.sweep) },
	)
}
