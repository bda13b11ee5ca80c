package main

import (
	"context"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// maxTimed is how many feeds have a poll timed.
const maxTimed = 5000

// expectedPoll is a feed's next poll: when Forager says that it will be, and when its site saw it.
type expectedPoll struct {
	planned time.Time
	seen    atomic.Pointer[time.Time]
}

type expectedPolls []*expectedPoll

// expectPolls times the next poll of a sample of the feeds.
func (t *trial) expectPolls(ctx context.Context) (polls expectedPolls, err error) {
	for _, feed := range t.listed[:min(maxTimed, len(t.listed))] {
		poll := &expectedPoll{}
		feed.Host().Handle(feed.Path(), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			// A handler runs once the site's delay is over.
			poll.seen.CompareAndSwap(nil, new(time.Now().Add(-t.delay)))
			feed.ServeHTTP(w, r)
		}))
		found, err := t.api.GetFeed(ctx, &foragerv1.GetFeedRequest{Feed: feed.URL()})
		if err != nil {
			return nil, err
		}
		// A poll that is due may have been made already.
		if poll.planned = found.Feed.NextPoll.AsTime(); poll.planned.After(time.Now()) && poll.seen.Load() == nil {
			polls = append(polls, poll)
		}
	}
	return polls, nil
}

func (polls expectedPolls) first() (first time.Time) {
	for _, poll := range polls {
		if first.IsZero() || poll.planned.Before(first) {
			first = poll.planned
		}
	}
	return first
}

// lateness is sorted. A poll that has yet to come counts as late until now.
func (polls expectedPolls) lateness(now time.Time) (late []time.Duration) {
	for _, poll := range polls {
		if seen := poll.seen.Load(); seen != nil {
			late = append(late, seen.Sub(poll.planned))
		} else if poll.planned.Before(now) {
			late = append(late, now.Sub(poll.planned))
		}
	}
	slices.Sort(late)
	return late
}
