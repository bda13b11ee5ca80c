// Package indexer decides what is new or changed in each document, stores it
// and answers queries about it. It owns the entries, the pages, the ids seen and the search index.
package indexer

import (
	"context"
	"embed"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/feedforager/forager/pkg/bus"
	"github.com/feedforager/forager/pkg/changelog"
	"github.com/feedforager/forager/pkg/loop"
	"github.com/feedforager/forager/pkg/store"
	"github.com/feedforager/forager/pkg/telemetry"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	"github.com/feedforager/forager/services/indexer/search"
)

//go:embed migrations
var migrations embed.FS

// Schema is the indexer's tables.
var Schema = store.Schema{Service: "indexer", Migrations: migrations, Derived: search.Tables}

// Config is the indexer's settings.
type Config struct {
	// Retention is how long an entry is kept once it has left its feed.
	Retention time.Duration
	Search    SearchScope
}

// SearchScope is what is indexed for search: all, podcasts or none.
type SearchScope = search.Scope

// Validate reports a setting that cannot work.
func (c Config) Validate() error {
	if c.Retention <= 0 {
		return errors.New("--retention must be positive")
	}
	return nil
}

// Service is the indexer.
type Service struct {
	config  Config
	db      *store.DB
	bus     *bus.Bus
	kit     telemetry.Kit
	search  *search.Index
	changes *changelog.Writer[*pipelinev1.ContentChanges]
	entries *prometheus.CounterVec
}

// New returns an indexer that is ready to run.
func New(config Config, db *store.DB, b *bus.Bus, kit telemetry.Kit) *Service {
	index := search.New(db, config.Search)
	kit.Metrics.NewGaugeFunc(prometheus.GaugeOpts{Name: "search_behind", Help: "1 while the search index has a backlog or is being rebuilt."}, func() float64 {
		if index.Behind() {
			return 1
		}
		return 0
	})
	return &Service{
		config: config, db: db, bus: b, kit: kit, changes: changelog.Content.Writer(db, b), search: index,
		entries: kit.Metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "entries_total", Help: "Entries announced, by kind of change.",
		}, []string{"kind"}),
	}
}

// Ready reports whether the indexer can work.
func (s *Service) Ready(ctx context.Context) error { return s.db.Ping(ctx) }

// Run works until ctx ends.
func (s *Service) Run(ctx context.Context) {
	defer s.changes.Serve(ctx)()
	defer bus.GetContent.Serve(ctx, s.bus, s.getContent)()
	defer bus.ListEntries.Serve(ctx, s.bus, s.listEntries)()
	defer bus.Replay.Serve(ctx, s.bus, s.replay)()
	defer bus.GetPage.Serve(ctx, s.bus, s.getPage)()
	defer bus.FindRedirects.Serve(ctx, s.bus, s.findRedirects)()
	defer bus.Search.Serve(ctx, s.bus, s.search.Search)()

	log := s.kit.Log
	watches := changelog.Reader[*pipelinev1.WatchChanges]{
		Log: changelog.Watches, Name: Schema.Service, DB: s.db, Bus: s.bus, Apply: s.applyWatches,
	}
	loop.All(ctx,
		func(ctx context.Context) { watches.Run(ctx, log) },
		func(ctx context.Context) { s.bus.Consume(ctx, log, bus.Documents, documentBatching, s.takeDocuments) },
		func(ctx context.Context) { loop.Run(ctx, log, "sweep", nil, s.sweep) },
		func(ctx context.Context) { s.search.Run(ctx, log) },
	)
}
