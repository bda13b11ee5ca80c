package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/feedforager/forager/scripts/sampleweb"
)

// One feed in publishingShare gains an entry before each round.
const publishingShare = 10

var habits = [...]sampleweb.Habit{
	sampleweb.Conditional, sampleweb.Conditional, sampleweb.Conditional, sampleweb.SameBytes, sampleweb.NewBuildDate,
}

type workload struct {
	feeds, hosts        int
	entries, entryBytes int
	rounds              int
	tls                 bool
	delay               time.Duration
	// captures, if any, are served in turn in place of generated feeds.
	captures []*sampleweb.Capture
}

func (w workload) String() string {
	content := fmt.Sprintf("each with %d entries of about %d bytes", w.entries, w.entryBytes)
	if len(w.captures) > 0 {
		content = fmt.Sprintf("copies of %d real ones", len(w.captures))
	}
	scheme := "HTTP"
	if w.tls {
		scheme = "HTTPS"
	}
	return fmt.Sprintf("%d feeds, %s, on %d hosts over %s; %d steady rounds", w.feeds, content, w.hosts, scheme, w.rounds)
}

// sites is a workload being served. Every copy publishes in the same order.
type sites struct {
	web    *sampleweb.Web
	feeds  []*sampleweb.Feed
	random *rand.Rand
	// published has the GUID of every entry added so far.
	published []string
}

func (w workload) serve() (*sites, error) {
	web, err := sampleweb.Start(sampleweb.Config{Hosts: w.hosts, TLS: w.tls, Delay: w.delay, CountOnly: true})
	if err != nil {
		return nil, err
	}
	s := &sites{web: web, random: rand.New(rand.NewPCG(1, 1))}
	for i := range w.feeds {
		config := sampleweb.FeedConfig{Habit: habits[i%len(habits)], Entries: w.entries, EntryBytes: w.entryBytes}
		if i%2 == 1 {
			config.Format = sampleweb.Atom
		}
		if len(w.captures) > 0 {
			config.Capture = w.captures[i%len(w.captures)]
		}
		s.feeds = append(s.feeds, web.Host(i*w.hosts/w.feeds).AddFeed(config))
	}
	return s, nil
}

func (s *sites) urlsByHost() [][]string {
	var hosts [][]string
	for i, feed := range s.feeds {
		if i == 0 || feed.Host() != s.feeds[i-1].Host() {
			hosts = append(hosts, nil)
		}
		hosts[len(hosts)-1] = append(hosts[len(hosts)-1], feed.URL())
	}
	return hosts
}

// publish adds an entry to a share of the feeds and returns how many.
func (s *sites) publish() int {
	count := max(1, len(s.feeds)/publishingShare)
	for _, i := range s.random.Perm(len(s.feeds))[:count] {
		s.published = append(s.published, s.feeds[i].Publish().GUID)
	}
	return count
}

func (s *sites) requestCounts() []int {
	counts := make([]int, len(s.feeds))
	for i, feed := range s.feeds {
		counts[i] = feed.Requests()
	}
	return counts
}

// waitAskedSince returns once every feed has had a request since the counts were taken.
func (s *sites) waitAskedSince(ctx context.Context, counts []int) error {
	next := 0
	err := s.web.Log().Wait(ctx, func() bool {
		for next < len(s.feeds) && s.feeds[next].Requests() > counts[next] {
			next++
		}
		return next == len(s.feeds)
	})
	if err != nil {
		return fmt.Errorf("%s was not asked for: %w", s.feeds[next].URL(), err)
	}
	return nil
}
