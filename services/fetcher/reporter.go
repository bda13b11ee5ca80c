package fetcher

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/feedforager/forager/pkg/bus"
	"github.com/feedforager/forager/pkg/loop"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
)

// reportInterval is the least time between two batches of outcomes.
const reportInterval = 20 * time.Millisecond

// reporter sends outcomes to the scheduler in batches.
type reporter struct {
	bus  *bus.Bus
	log  *slog.Logger
	wake loop.Signal

	mu       sync.Mutex
	outcomes []*pipelinev1.Outcome
	sent     []func()
}

func newReporter(b *bus.Bus, log *slog.Logger) *reporter { return &reporter{bus: b, log: log} }

func (r *reporter) report(outcomes ...*pipelinev1.Outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.outcomes = append(r.outcomes, outcomes...)
	r.wake.Notify()
}

// then calls sent once the outcomes reported so far are stored.
func (r *reporter) then(sent func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sent = append(r.sent, sent)
	r.wake.Notify()
}

// run sends batches until ctx ends, and then the last one.
func (r *reporter) run(ctx context.Context) {
	finishing, cancel := loop.Linger(ctx, time.Second)
	defer cancel()
	loop.Run(ctx, r.log, "report outcomes", &r.wake, func(ctx context.Context) (time.Duration, error) {
		err := r.flush(finishing)
		loop.Sleep(ctx, reportInterval, nil)
		return time.Hour, err
	})
	if err := r.flush(finishing); err != nil {
		r.log.Warn("outcomes not reported; their jobs will be issued again", "error", err)
	}
}

// flush drops what it cannot send. The jobs are then issued again, and answered from the cache.
func (r *reporter) flush(ctx context.Context) error {
	r.mu.Lock()
	outcomes, sent := r.outcomes, r.sent
	r.outcomes, r.sent = nil, nil
	r.mu.Unlock()
	if err := r.bus.PublishOutcomes(ctx, outcomes); err != nil {
		return err
	}
	for _, done := range sent {
		done()
	}
	return nil
}

// jobReport holds a job's outcomes for a while, so that the scheduler writes their host once and not for each.
type jobReport struct {
	reporter *reporter
	timer    *time.Timer

	mu      sync.Mutex
	holding bool
	held    []*pipelinev1.Outcome
}

func (r *reporter) forJob(hold time.Duration) *jobReport {
	j := &jobReport{reporter: r, holding: hold > 0}
	if j.holding {
		j.timer = time.AfterFunc(hold, j.release)
	}
	return j
}

// add passes on a failure at once, since an app may be waiting to hear of it.
func (j *jobReport) add(outcome *pipelinev1.Outcome) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.held = append(j.held, outcome); !j.holding || outcome.Result == pipelinev1.Outcome_failed {
		j.passOn()
	}
}

// release passes on what is held, and from then on holds nothing.
func (j *jobReport) release() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.holding = false
	j.passOn()
}

func (j *jobReport) close() {
	if j.timer != nil {
		j.timer.Stop()
	}
	j.release()
}

func (j *jobReport) passOn() {
	if len(j.held) > 0 {
		j.reporter.report(j.held...)
		j.held = nil
	}
}
