// Package fetcher runs in a region and does the scheduler's jobs: it fetches
// through the gate, parses, and passes on what changed. It stores nothing.
package fetcher

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/netip"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/feedforager/forager/pkg/bus"
	"github.com/feedforager/forager/pkg/ids"
	"github.com/feedforager/forager/pkg/loop"
	"github.com/feedforager/forager/pkg/telemetry"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/services/fetcher/gate"
)

const (
	announceInterval = 2 * time.Second
	// shutdownGrace is how long open requests may take once the fetcher is stopping.
	shutdownGrace = 5 * time.Second
	jobPrefetch   = 64
)

// Config is a fetcher's settings.
type Config struct {
	Region string
	// Workers is how many jobs, and so hosts, are worked on at once.
	Workers int
	// Egress is the address ranges that sites see.
	Egress []netip.Prefix
	Agent  Agent
	Robots Policies
	Gate   gate.Config
}

// Validate reports a setting that cannot work.
func (c Config) Validate() error {
	if c.Workers < 1 {
		return errors.New("--workers must be at least 1")
	}
	return errors.Join(ids.CheckName("region", c.Region), c.Agent.validate())
}

// Service is a fetcher.
type Service struct {
	config   Config
	id       string
	bus      *bus.Bus
	kit      telemetry.Kit
	gate     *gate.Gate
	decoder  *gate.Decoder
	pages    *pageReader
	reporter *reporter
	crawlers [len(suffixes)]gate.Crawler
	duration prometheus.Histogram
	long     longJobs
}

// New returns a fetcher that is ready to run.
func New(config Config, b *bus.Bus, kit telemetry.Kit) *Service {
	s := &Service{
		config: config, id: strconv.FormatUint(rand.Uint64(), 36), bus: b, kit: kit,
		gate: gate.New(config.Gate, kit), reporter: newReporter(b, kit.Log),
		decoder: gate.NewDecoder(config.Gate.Limits), pages: newPageReader(config.Gate.Limits),
		duration: kit.Metrics.NewHistogram(prometheus.HistogramOpts{
			Name: "fetch_duration_seconds", Help: "Time to fetch and parse a feed or a page.", Buckets: prometheus.ExponentialBuckets(0.005, 3, 9),
		}),
	}
	for name := range s.crawlers {
		s.crawlers[name] = config.crawler(foragerv1.Crawler_Name(name))
	}
	return s
}

// Ready reports whether the fetcher can fetch.
func (s *Service) Ready(ctx context.Context) error { return s.config.Gate.Leases.Ping(ctx) }

// Run works until ctx ends, then finishes its open requests and hands back the rest.
func (s *Service) Run(ctx context.Context) {
	defer s.gate.Close()
	reporting, stopReporting := context.WithCancel(context.WithoutCancel(ctx))
	loop.All(ctx,
		s.announce,
		func(context.Context) { s.reporter.run(reporting) },
		func(ctx context.Context) {
			defer stopReporting()
			s.work(ctx)
		})
}

func (s *Service) work(ctx context.Context) {
	finishing, cancel := loop.Linger(ctx, shutdownGrace)
	defer cancel()
	// Workers are kept, since a new goroutine would grow its stack again for each job.
	var workers sync.WaitGroup
	jobs, started := make(chan jetstream.Msg), 0
	s.bus.Receive(ctx, s.kit.Log, bus.Jobs(s.config.Region), min(jobPrefetch, s.config.Workers), func(job jetstream.Msg) {
		select {
		case jobs <- job:
			return
		default:
		}
		if started < s.config.Workers {
			started++
			workers.Go(func() {
				for job := range jobs {
					s.handle(finishing, job, ctx.Done())
				}
			})
		}
		jobs <- job
	})
	close(jobs)
	workers.Wait()
}

// announce tells the scheduler how much this fetcher can take: nothing while it has no leases.
func (s *Service) announce(ctx context.Context) {
	started := time.Now()
	var asked loop.Signal
	defer s.bus.Listen(bus.RollCallSubject, func([]byte) { asked.Notify() })()
	announcement := &pipelinev1.Announcement{Fetcher: s.id, Region: s.config.Region}
	for _, prefix := range s.config.Egress {
		announcement.Egress = append(announcement.Egress, prefix.String())
	}
	loop.Run(ctx, s.kit.Log, "reach Redis", &asked, func(ctx context.Context) (time.Duration, error) {
		ctx, cancel := context.WithTimeout(ctx, announceInterval)
		defer cancel()
		err := s.Ready(ctx)
		if announcement.Capacity = uint32(s.config.Workers); err != nil {
			announcement.Capacity = 0
		}
		announcement.Uptime, announcement.LongJobs = durationpb.New(time.Since(started)), s.long.list()
		s.bus.Broadcast(bus.FetchersSubject, announcement)
		return announceInterval, err
	})
	announcement.Capacity = 0
	s.bus.Broadcast(bus.FetchersSubject, announcement)
}
