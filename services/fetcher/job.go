package fetcher

import (
	"context"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"go.opentelemetry.io/otel/trace"

	"github.com/feedforager/forager/pkg/bus"
	"github.com/feedforager/forager/pkg/telemetry"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	"github.com/feedforager/forager/services/fetcher/gate"
)

// jobSlice is how long a job goes on starting tasks. It then hands back the
// rest, so that a new subscription never waits long behind a slow host's batch.
const jobSlice = time.Second

// handle does a job, and acknowledges it once all its outcomes are on their way.
func (s *Service) handle(ctx context.Context, message jetstream.Msg, stopping <-chan struct{}) {
	defer s.reporter.then(func() { _ = message.Ack() })
	defer bus.KeepAlive(message)()
	job, err := bus.Decode[*pipelinev1.Job](message.Data())
	if err != nil {
		s.kit.Log.Error("dropped a job that cannot be decoded", "error", err)
		return
	}
	// A redelivered job's first fetcher may have done any part of it. Only the
	// scheduler knows which, so all of it goes back and no site is asked twice.
	metadata, err := message.Metadata()
	abandoned := err == nil && metadata.NumDelivered > 1

	defer s.long.track(job.Id)()
	// The tasks whose outcomes die with this process come again, which only a shared cache keeps from the site.
	var hold time.Duration
	if s.config.Gate.Responses.Shared() {
		hold = jobSlice
	}
	report := s.reporter.forJob(hold)
	defer report.close()
	visit := s.gate.Visit(job, stopping)
	tasks := make(chan *pipelinev1.Task, len(job.Tasks))
	for _, task := range job.Tasks {
		tasks <- task
	}
	close(tasks)
	sliceEnd := time.Now().Add(jobSlice)
	lane := func() {
		for task := range tasks {
			if abandoned || visit.Stopping() || time.Now().After(sliceEnd) || visit.Ready().After(sliceEnd) {
				report.add(&pipelinev1.Outcome{Ticket: task.Ticket, Result: pipelinev1.Outcome_postponed, Pace: visit.Pace()})
			} else {
				s.perform(ctx, visit, job, task, report)
			}
		}
	}
	var lanes sync.WaitGroup
	for range min(s.config.Gate.Sites.Site(job.Host).Parallel, len(job.Tasks)) - 1 {
		lanes.Go(lane)
	}
	lane()
	lanes.Wait()
}

// perform does a task. Its outcome goes to the scheduler, by way of the indexer if there is a document.
func (s *Service) perform(ctx context.Context, visit *gate.Visit, job *pipelinev1.Job, task *pipelinev1.Task, report *jobReport) {
	started := time.Now()
	_, waited := s.kit.Tracer.Continue(ctx, task.Ticket.Traceparent, "queue wait", trace.WithTimestamp(job.Issued.AsTime()))
	waited.End()
	ctx, span := s.kit.Tracer.Continue(ctx, task.Ticket.Traceparent, "fetch")
	task.Ticket.Traceparent = telemetry.Traceparent(ctx)

	p := poll{Service: s, visit: visit, task: task, outcome: &pipelinev1.Outcome{Ticket: task.Ticket}}
	err := p.run(ctx)
	if !p.handedOver {
		p.settle(err)
		report.add(p.outcome)
	}
	if span.IsRecording() {
		span.SetAttributes(telemetry.FeedID.String(task.Ticket.FeedId), telemetry.Host.String(job.Host),
			telemetry.Region.String(s.config.Region), telemetry.Result.String(p.outcome.Result.String()))
	}
	telemetry.End(span, err)
	s.duration.Observe(time.Since(started).Seconds())
}
