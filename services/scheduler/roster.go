package scheduler

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/feedforager/forager/pkg/bus"
	"github.com/feedforager/forager/pkg/ids"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
)

// fetcherSilence is how long after its last announcement a fetcher is taken for dead.
const fetcherSilence = 7 * time.Second

// roster is the fetchers that this replica has heard from lately.
type roster struct {
	// since is when it began to listen.
	since time.Time

	mu       sync.Mutex
	fetchers map[string]heard
}

type heard struct {
	*pipelinev1.Announcement
	at time.Time
}

// region sums up a region's fetchers.
type region struct {
	fetchers, capacity int
	egress             []string
	// started is when the longest-running of them did.
	started time.Time
}

// fleet is the regions that have a fetcher.
type fleet map[string]region

func (s *Service) hearFetcher(data []byte) {
	announcement, err := bus.Decode[*pipelinev1.Announcement](data)
	if err == nil && ids.CheckName("region", announcement.Region) == nil && s.roster.hear(announcement, time.Now()) {
		s.changed.Notify()
		s.fleetChanged.Notify()
	}
}

// hear reports whether the announcement changes the fleet's capacity.
func (r *roster) hear(announcement *pipelinev1.Announcement, now time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.fetchers == nil {
		r.fetchers = map[string]heard{}
	}
	before := r.fetchers[announcement.Fetcher].GetCapacity()
	r.fetchers[announcement.Fetcher] = heard{announcement, now}
	return before != announcement.Capacity
}

func (r *roster) live(now time.Time) []heard {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.fetchers, func(_ string, h heard) bool { return now.Sub(h.at) > fetcherSilence })
	return slices.Collect(maps.Values(r.fetchers))
}

// longJobs returns the ids of the jobs that fetchers say they are still working on.
func (r *roster) longJobs(now time.Time) map[uint64]bool {
	ids := map[uint64]bool{}
	for _, fetcher := range r.live(now) {
		for _, id := range fetcher.LongJobs {
			ids[id] = true
		}
	}
	return ids
}

func (r *roster) fleet(now time.Time) fleet {
	regions := fleet{}
	for _, fetcher := range r.live(now) {
		sum, started := regions[fetcher.Region], fetcher.at.Add(-fetcher.Uptime.AsDuration())
		if sum.started.IsZero() || started.Before(sum.started) {
			sum.started = started
		}
		sum.fetchers, sum.capacity = sum.fetchers+1, sum.capacity+int(fetcher.Capacity)
		sum.egress = slices.Compact(slices.Sorted(slices.Values(append(sum.egress, fetcher.Egress...))))
		regions[fetcher.Region] = sum
	}
	return regions
}

func (f fleet) capacity() (total int) {
	for _, r := range f {
		total += r.capacity
	}
	return total
}

// standIn picks a working region for a host. Rendezvous hashing spreads hosts
// evenly, and gives every replica the same answer.
func (f fleet) standIn(host string) (chosen string) {
	var best uint64
	for name, r := range f {
		if score := xxh3.HashString(name + "/" + host); r.capacity > 0 && score >= best {
			chosen, best = name, score
		}
	}
	return chosen
}
