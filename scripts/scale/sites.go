package main

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/feedforager/forager/scripts/sampleweb"
)

const (
	// spareHosts have no imported feed, and are for new subscriptions.
	spareHosts = 2000
	// One feed in publishingShare gains an entry in each interval.
	publishingShare = 10
)

var habits = [...]sampleweb.Habit{
	sampleweb.Conditional, sampleweb.Conditional, sampleweb.Conditional, sampleweb.SameBytes, sampleweb.NewBuildDate,
}

type sites struct {
	web *sampleweb.Web
	// listed is in no order, as a list of real feeds is.
	listed []*sampleweb.Feed
	// spare is the next host for a new subscription.
	spare int
}

func smallFeed(i int) sampleweb.FeedConfig {
	return sampleweb.FeedConfig{Habit: habits[i%len(habits)], Format: sampleweb.Format(i % 2), Entries: 2, EntryBytes: 100}
}

func serveSites(opts options) (*sites, error) {
	web, err := sampleweb.Start(sampleweb.Config{Hosts: opts.hosts + spareHosts, Delay: opts.delay, CountOnly: true})
	if err != nil {
		return nil, err
	}
	s := &sites{web: web, spare: opts.hosts}
	for i := range opts.feeds {
		s.listed = append(s.listed, web.Host(i*opts.hosts/opts.feeds).AddFeed(smallFeed(i)))
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(s.listed), func(i, j int) { s.listed[i], s.listed[j] = s.listed[j], s.listed[i] })
	return s, nil
}

// newFeed returns a feed that nobody follows, on a host that has not been asked lately.
func (s *sites) newFeed() *sampleweb.Feed {
	host := s.web.Host(s.spare)
	if s.spare++; s.spare == len(s.web.Hosts()) {
		s.spare -= spareHosts
	}
	return host.AddFeed(smallFeed(0))
}

// publish has the sites publish at their rate until ctx ends.
func (s *sites) publish(ctx context.Context, interval time.Duration) {
	ticker := time.NewTicker(max(interval*publishingShare/time.Duration(len(s.listed)), time.Millisecond))
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			s.listed[rand.IntN(len(s.listed))].Publish()
		}
	}
}
