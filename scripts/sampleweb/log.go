package sampleweb

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"
)

// Request is one request, as the site saw it.
type Request struct {
	// Host is the Name of the host that was dialled.
	Host string
	// URI is the path and query as they were sent.
	URI    string
	URL    string
	Method string
	Header http.Header
	// End is taken before the client can have seen the end of the answer, so a
	// client that waits its turn is never accused of an overlap or a short gap.
	Start, End time.Time
	// Status is 0 if the request ended with no answer.
	Status int
}

// Pace is how a host was treated.
type Pace struct {
	// Requests counts those that have begun.
	Requests int
	// Overlaps counts those that began while another was being answered.
	Overlaps int
	// SmallestGap is the least time from the end of a request to the start of
	// the next: 0 after an overlap, and before the second request.
	SmallestGap time.Duration
}

type hostTraffic struct {
	Pace
	inFlight int
	lastEnd  time.Time
}

// Log is the sites' record. A request enters it when it ends.
type Log struct {
	countOnly bool

	mu       sync.Mutex
	requests []Request
	total    int
	byURL    map[string][]Request
	byStatus map[int]int
	byHost   map[*Host]hostTraffic
	// changed is nil unless someone waits.
	changed chan struct{}
}

func newLog(countOnly bool) *Log {
	return &Log{countOnly: countOnly, byURL: map[string][]Request{}, byStatus: map[int]int{}, byHost: map[*Host]hostTraffic{}}
}

// Requests returns every request in the order they ended; none if CountOnly.
func (l *Log) Requests() []Request {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.requests)
}

// RequestsFor returns the requests for one URL, query included; none if CountOnly.
func (l *Log) RequestsFor(url string) []Request {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.byURL[url])
}

// Count returns the number of requests for one URL, query included. If the log is
// CountOnly it is 0; see [Feed.Requests].
func (l *Log) Count(url string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.byURL[url])
}

// Total returns the number of requests to all hosts.
func (l *Log) Total() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.total
}

// CountStatus returns the number of answers with a status code.
func (l *Log) CountStatus(code int) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.byStatus[code]
}

// Pace returns how one host has been treated.
func (l *Log) Pace(host *Host) Pace {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.byHost[host].Pace
}

// CheckPace returns an error that names the hosts which saw requests overlap, or
// follow each other by less than gap.
func (l *Log) CheckPace(gap time.Duration) error {
	const mostNamed = 10
	l.mu.Lock()
	defer l.mu.Unlock()
	var faults []error
	for host, traffic := range l.byHost {
		switch {
		case traffic.Overlaps > 0:
			faults = append(faults, fmt.Errorf("%s: %d of %d requests overlapped another", host.Name(), traffic.Overlaps, traffic.Requests))
		case traffic.Requests > 1 && traffic.SmallestGap < gap:
			faults = append(faults, fmt.Errorf("%s: two requests were %v apart, less than %v", host.Name(), traffic.SmallestGap, gap))
		}
	}
	if len(faults) > mostNamed {
		faults = append(faults[:mostNamed], fmt.Errorf("and %d more hosts", len(faults)-mostNamed))
	}
	return errors.Join(faults...)
}

// Wait returns once the condition holds, trying it now and as requests end. The
// condition may call any method of the log or of a feed.
func (l *Log) Wait(ctx context.Context, condition func() bool) error {
	for {
		changed := l.nextChange()
		if condition() {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return fmt.Errorf("wait on the sites' log, with %d requests in it: %w", l.Total(), context.Cause(ctx))
		}
	}
}

// WaitCount returns once a URL has been asked for at least count times.
func (l *Log) WaitCount(ctx context.Context, url string, count int) error {
	if err := l.Wait(ctx, func() bool { return l.Count(url) >= count }); err != nil {
		return fmt.Errorf("%s had %d of %d requests: %w", url, l.Count(url), count, err)
	}
	return nil
}

func (l *Log) nextChange() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.changed == nil {
		l.changed = make(chan struct{})
	}
	return l.changed
}

func (l *Log) begin(host *Host) time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	traffic := l.byHost[host]
	switch gap := now.Sub(traffic.lastEnd); {
	case traffic.inFlight > 0:
		traffic.Overlaps++
		traffic.SmallestGap = 0
	case traffic.Requests == 1:
		traffic.SmallestGap = gap
	default:
		traffic.SmallestGap = min(traffic.SmallestGap, gap)
	}
	traffic.Requests++
	traffic.inFlight++
	l.byHost[host] = traffic
	return now
}

func (l *Log) end(host *Host, request *http.Request, start time.Time, status int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	traffic := l.byHost[host]
	traffic.inFlight--
	traffic.lastEnd = time.Now()
	l.byHost[host] = traffic
	l.total++
	l.byStatus[status]++
	if !l.countOnly {
		url := host.URL(request.RequestURI)
		ended := Request{
			Host: host.Name(), URI: request.RequestURI, URL: url, Method: request.Method, Header: request.Header.Clone(),
			Start: start, End: traffic.lastEnd, Status: status,
		}
		l.requests, l.byURL[url] = append(l.requests, ended), append(l.byURL[url], ended)
	}
	if l.changed != nil {
		close(l.changed)
		l.changed = nil
	}
}
