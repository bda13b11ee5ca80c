// Package scheduler decides what is fetched, when and from where. It owns
// each feed's due time, validators and health, and each host's pace.
//
// Hosts take turns, one small job at a time each, so a slow or huge host
// starves no other. Nothing is held in memory for a feed or a host.
package scheduler

import (
	"context"
	"embed"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/feedforager/forager/pkg/bus"
	"github.com/feedforager/forager/pkg/changelog"
	"github.com/feedforager/forager/pkg/loop"
	"github.com/feedforager/forager/pkg/pace"
	"github.com/feedforager/forager/pkg/store"
	"github.com/feedforager/forager/pkg/telemetry"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
)

//go:embed migrations
var migrations embed.FS

// Schema is the scheduler's tables.
var Schema = store.Schema{Service: "scheduler", Migrations: migrations}

// Config is the scheduler's settings.
type Config struct {
	Sites *pace.Table
	Pins  Pins
	// MaxInterval, if set, caps every planned gap but a Retry-After.
	MaxInterval time.Duration
	// Eagerness trades requests for delay.
	Eagerness float64
	// TraceRatio is the share of ordinary polls that are traced, beyond the first few each second.
	TraceRatio float64
}

// Validate reports a setting that cannot work.
func (c Config) Validate() error {
	if c.MaxInterval < 0 {
		return errors.New("--max-interval must not be negative")
	}
	if c.TraceRatio < 0 || c.TraceRatio > 1 {
		return errors.New("--trace-ratio must be from 0 to 1")
	}
	return newPolicy(c).rhythm.Validate()
}

// Service is the scheduler.
type Service struct {
	config   Config
	policy   policy
	db       *store.DB
	bus      *bus.Bus
	kit      telemetry.Kit
	metrics  metrics
	statuses *changelog.Writer[*pipelinev1.StatusChanges]
	roster   roster
	imports  window
	traces   *rate.Limiter
	// openJobs is as of the dispatcher's last look.
	openJobs atomic.Int64
	// changed wakes the dispatcher, and hurried also ends its rest between two rounds.
	changed, hurried loop.Signal
	// untidy wakes the sweeper.
	untidy loop.Signal
	// fleetChanged wakes the keeper of the regions table.
	fleetChanged loop.Signal
}

// New returns a scheduler that is ready to run.
func New(config Config, db *store.DB, b *bus.Bus, kit telemetry.Kit) *Service {
	return &Service{
		config: config, policy: newPolicy(config), db: db, bus: b, kit: kit, metrics: newMetrics(kit),
		statuses: changelog.Statuses.Writer(db, b), roster: roster{since: time.Now()}, traces: rate.NewLimiter(tracedPolls, 10*tracedPolls),
	}
}

// Ready reports whether the scheduler can work.
func (s *Service) Ready(ctx context.Context) error { return s.db.Ping(ctx) }

// Run works until ctx ends.
func (s *Service) Run(ctx context.Context) {
	defer s.statuses.Serve(ctx)()
	defer bus.GetSchedules.Serve(ctx, s.bus, s.getSchedules)()
	defer bus.ListHosts.Serve(ctx, s.bus, s.listHosts)()
	defer bus.GetHistory.Serve(ctx, s.bus, s.getHistory)()
	defer bus.GetActivity.Serve(ctx, s.bus, s.getActivity)()
	defer bus.GetAccessReport.Serve(ctx, s.bus, s.getAccessReport)()
	defer bus.ListRegions.Serve(ctx, s.bus, s.listRegions)()
	defer s.bus.Listen(bus.FetchersSubject, s.hearFetcher)()
	s.bus.Broadcast(bus.RollCallSubject, nil)

	log := s.kit.Log
	watches := changelog.Reader[*pipelinev1.WatchChanges]{
		Log: changelog.Watches, Name: Schema.Service, DB: s.db, Bus: s.bus, Apply: s.applyWatches,
	}
	loop.All(ctx,
		func(ctx context.Context) { watches.Run(ctx, log) },
		func(ctx context.Context) { s.bus.Consume(ctx, log, bus.Outcomes, outcomeBatching, s.takeOutcomes) },
		func(ctx context.Context) { loop.Run(ctx, log, "dispatch", &s.changed, s.dispatch) },
		func(ctx context.Context) { loop.Run(ctx, log, "expire jobs", nil, s.expire) },
		func(ctx context.Context) { loop.Run(ctx, log, "record regions", &s.fleetChanged, s.recordRegions) },
		func(ctx context.Context) { loop.Run(ctx, log, "sweep", &s.untidy, s.sweep) },
	)
}
