package scheduler

import (
	"maps"
	"math"
	"net/netip"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// A host's nearest region is learned from jobs that were due anyway. A server's
// own delays only add to the network's, so each region is judged by its quickest answer.
const (
	// firstTrials is how many jobs each region gets before the choice is made.
	firstTrials = 2
	keptTimings = 4
	// After that, one job in retrialJobs goes to another region, in case the site has moved.
	retrialJobs = 50
	// A region takes a host over only if it is quicker by both of these, so that noise moves none.
	takeoverRatio  = 0.85
	takeoverMargin = 3 * time.Millisecond
	// refusalMemory outlasts the longest back-off, so a refusal that stands is renewed in time.
	refusalMemory = 30 * day
)

// place returns the region for a host's next job, and updates the host's own.
func (f fleet) place(host *recordsv1.Host, pins Pins, now time.Time, hasRoom func(region string) bool) string {
	address, _ := netip.AddrFromSlice(host.Address)
	pinned := pins.region(host.Name, address)
	switch {
	case f[pinned].capacity > 0:
		host.Region = pinned
		return pinned
	case host.Region == "":
		host.Region = f.standIn(host.Name)
	case pinned == "" && host.Answering && host.Strain == 0 && !isRefusing(host, now):
		if trial := f.nextTrial(host); trial != "" && hasRoom(trial) {
			host.SettledJobs = 0
			return trial
		}
	}
	host.SettledJobs++
	return f.serving(host)
}

// serving is a host's own region or, while that has no fetcher, the next best.
func (f fleet) serving(host *recordsv1.Host) string {
	if host.Region == "" || f[host.Region].capacity > 0 || f.capacity() == 0 {
		return host.Region
	}
	standIn, best := f.standIn(host.Name), time.Duration(math.MaxInt64)
	for _, timing := range host.Timings {
		if took, answered := quickest(timing); answered && took < best && f[timing.Region].capacity > 0 {
			standIn, best = timing.Region, took
		}
	}
	return standIn
}

// nextTrial returns a region that is due to be timed, or "".
func (f fleet) nextTrial(host *recordsv1.Host) string {
	if len(f) < 2 {
		return ""
	}
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if f[name].capacity > 0 && len(timingOf(host, name).GetMicroseconds()) < firstTrials {
			return name
		}
	}
	if host.SettledJobs >= retrialJobs {
		// Timings are in the order in which they were last added to.
		for _, timing := range host.Timings {
			if timing.Region != host.Region && f[timing.Region].capacity > 0 {
				return timing.Region
			}
		}
	}
	return ""
}

func timingOf(host *recordsv1.Host, region string) *recordsv1.Timing {
	if i := slices.IndexFunc(host.Timings, func(timing *recordsv1.Timing) bool { return timing.Region == region }); i >= 0 {
		return host.Timings[i]
	}
	return nil
}

func quickest(timing *recordsv1.Timing) (best time.Duration, answered bool) {
	for _, microseconds := range timing.GetMicroseconds() {
		if took := time.Duration(microseconds) * time.Microsecond; took > 0 && (!answered || took < best) {
			best, answered = took, true
		}
	}
	return best, answered
}

// learnPlace takes in one outcome of a host's job.
func learnPlace(host *recordsv1.Host, job *recordsv1.OpenJob, outcome *pipelinev1.Outcome, now time.Time) {
	switch {
	case outcome.Ticket.Crawler == foragerv1.Crawler_article && outcome.Failure.GetCause() == foragerv1.Failure_robots:
		// Rules for all crawlers are common, and say nothing of this region.
	case isRefusal(outcome.Failure):
		if !isRefusing(host, now) {
			host.Region = job.Region
		}
		host.Refusal = &recordsv1.Refusal{FeedId: outcome.Ticket.FeedId, Refused: timestamppb.New(now)}
	case host.Refusal.GetFeedId() == outcome.Ticket.FeedId && outcome.Failure == nil && outcome.Result != pipelinev1.Outcome_postponed:
		host.Refusal = nil
	}
	latency, cause := outcome.Pace.GetLatency(), outcome.Failure.GetCause()
	if job.Timed || latency == nil && cause != foragerv1.Failure_connection && cause != foragerv1.Failure_timeout {
		return
	}
	job.Timed, host.Answering = true, latency != nil
	if latency != nil {
		host.Address = outcome.Pace.Address
	}
	addTiming(host, job.Region, latency.AsDuration())
	if !isRefusing(host, now) {
		chooseRegion(host)
	}
}

func addTiming(host *recordsv1.Host, region string, took time.Duration) {
	kept := append(timingOf(host, region).GetMicroseconds(), uint32((took + time.Microsecond - 1).Microseconds()))
	host.Timings = slices.DeleteFunc(host.Timings, func(timing *recordsv1.Timing) bool { return timing.Region == region })
	host.Timings = append(host.Timings, &recordsv1.Timing{Region: region, Microseconds: kept[max(len(kept)-keptTimings, 0):]})
}

// chooseRegion moves a host to a region that is clearly quicker than its own.
// A region that the host has stopped answering keeps it: that may be a refusal too.
func chooseRegion(host *recordsv1.Host) {
	own := timingOf(host, host.Region)
	current, answered := quickest(own)
	if !answered || len(own.Microseconds) < firstTrials {
		return
	}
	bar := min(time.Duration(float64(current)*takeoverRatio), current-takeoverMargin)
	for _, timing := range host.Timings {
		if took, answered := quickest(timing); answered && took < bar {
			host.Region, bar = timing.Region, took
		}
	}
}

func isRefusal(failure *foragerv1.Failure) bool {
	cause := failure.GetCause()
	return cause == foragerv1.Failure_forbidden || cause == foragerv1.Failure_bot_wall || cause == foragerv1.Failure_robots
}

func isRefusing(host *recordsv1.Host, now time.Time) bool {
	return host.Refusal != nil && now.Sub(host.Refusal.Refused.AsTime()) < refusalMemory
}
