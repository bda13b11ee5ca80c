package scheduler

import (
	"context"
	"math/rand/v2"
	"time"

	"go.opentelemetry.io/otel/trace"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/feedforager/forager/pkg/bus"
	"github.com/feedforager/forager/pkg/telemetry"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
)

const (
	// jobSpan is how far ahead a job's tasks may reach at the host's pace.
	jobSpan      = time.Second
	maxTasks     = 16
	maxBulkTasks = 4
	// One turn in importTurns goes to a host's import, which a backlog of polls would otherwise starve.
	importTurns = 4
	// tracedPolls is how many polls a second are traced before sampling begins.
	tracedPolls = 5
)

// buildJob returns a host's due tasks and opens the job on it, or returns nil if none is due.
func (r *round) buildJob(host *recordsv1.Host, region string) *pipelinev1.Job {
	site := r.config.Sites.Site(host.Name)
	gap := r.policy.slowedGap(site.Gap, host.Strain)
	size := maxTasks * site.Parallel
	if known := max(gap, host.Gap.AsDuration()); known > 0 {
		size = min(size, max(int(jobSpan/known), 1))
	}
	job := &pipelinev1.Job{
		Id: rand.Uint64(), Host: host.Name, Issued: timestamppb.New(r.now), Gap: durationpb.New(gap),
		ThrottleHold: durationpb.New(r.policy.throttleHold(host.Strain)), RobotsMaxAge: durationpb.New(r.policy.robotsMaxAge()),
	}
	open := &recordsv1.OpenJob{Id: job.Id, Region: region, Expires: timestamppb.New(r.now.Add(jobLifetime))}
	bytes := 0
	for _, t := range r.dueTargets(host.Name, size, site.Parallel) {
		if region != host.Region && isRefusal(t.Failure) && isRefusing(host, r.now) {
			// A stand-in must not get around a refusal, so this feed waits for its own region.
			r.policy.putOff(t, r.now.Add(jobSpan), rand.Float64())
			r.ledger.change(t)
			continue
		}
		task := r.buildTask(t, job, region)
		if bytes += proto.Size(task); bytes > bus.MaxData && len(job.Tasks) > 0 {
			break
		}
		job.Tasks, open.FeedIds = append(job.Tasks, task), append(open.FeedIds, t.Id)
		open.Bulk = open.Bulk || t.lane == bulk
		if t.lane == polling {
			r.metrics.lateness.Observe(r.now.Sub(t.due).Seconds())
		}
	}
	if len(job.Tasks) == 0 {
		return nil
	}
	host.Job = open
	return job
}

func (r *round) dueTargets(site string, size, parallel int) []*target {
	tx, now := r.ledger.tx, r.now.UnixNano()
	due := loadTargets(tx, `WHERE site = $1 AND lane IN (0, 1) AND due <= $2 ORDER BY lane, due LIMIT $3`, site, now, size)
	importsTurn := len(due) == 0 || len(due) == size && due[0].lane != urgent && rand.IntN(importTurns) == 0
	if !importsTurn || r.imports.size(r.fleet.capacity(), r.now) <= r.openBulk {
		return due
	}
	if first := loadTargets(tx, `WHERE site = $1 AND lane = 2 AND due <= $2 ORDER BY due LIMIT $3`, site, now, min(size, maxBulkTasks*parallel)); len(first) > 0 {
		return first
	}
	return due
}

func (r *round) buildTask(t *target, job *pipelinev1.Job, region string) *pipelinev1.Task {
	task := &pipelinev1.Task{
		Ticket: &pipelinev1.Ticket{
			FeedId: t.Id, WatchedSince: t.WatchedSince, JobId: job.Id, Host: job.Host, Crawler: t.Crawler, Entry: t.Entry,
			Refresh: timestamppb.New(t.refresh), Ping: t.Ping.GetAsked(), Traceparent: r.trace(t, region),
		},
		Url: t.Url, Auth: t.Auth, Subscribers: t.Subscribers, Validators: t.Validators, State: t.State,
		FreshAfter: timestamppb.New(later(later(t.Fetched.AsTime(), t.refresh), t.Ping.GetAsked().AsTime())),
		Discover:   t.Succeeded == nil && !t.Discovered,
	}
	switch {
	case t.wantsProbe():
		task.Url, task.Validators, task.Ticket.Probe = t.MoveUrl, nil, true
	case needsBody(t.Target, r.now) && t.Validators != nil:
		task.Validators.Etag, task.Validators.LastModified = nil, nil
	}
	return task
}

// wantsProbe reports whether a target's turn goes to the address that it names. That
// brings no entries, so it gives way to a refresh.
func (t *target) wantsProbe() bool {
	return t.Reason == recordsv1.Target_move_check && !t.refresh.After(t.Fetched.AsTime())
}

// trace continues the trace of a subscribe or a refresh, and starts one for a sample of other polls.
func (r *round) trace(t *target, region string) string {
	if t.Traceparent == "" && !r.sample() {
		return ""
	}
	// The span covers the time for which the poll was late.
	ctx, span := r.kit.Tracer.Begin(context.Background(), t.Traceparent, "dispatch", trace.WithTimestamp(t.due),
		trace.WithAttributes(telemetry.FeedID.String(t.Id), telemetry.Host.String(t.site), telemetry.Region.String(region)))
	defer span.End()
	return telemetry.Traceparent(ctx)
}

// sample picks every poll of a small install, and a fixed share of a large one's.
func (r *round) sample() bool {
	return r.config.TraceRatio > 0 && (r.traces.AllowN(r.now, 1) || rand.Float64() < r.config.TraceRatio)
}
