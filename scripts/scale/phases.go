package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/feedforager/forager/pkg/loop"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/rig"
)

const (
	largeApp, smallApp = "large", "small"
	restSpan           = 5 * time.Second
	progressInterval   = time.Minute
)

// cost is what a phase took.
type cost struct {
	wall, cpu time.Duration
	requests  int
	// peak is the most resident memory that was sampled.
	peak int64
	// answers are the times that new subscriptions took to be active, sorted.
	answers []time.Duration
}

func (c cost) String() string {
	text := fmt.Sprintf("%.2f cores, at most %d MB", c.cpu.Seconds()/c.wall.Seconds(), c.peak/1e6)
	if len(c.answers) > 0 {
		text += fmt.Sprintf("; %d new subscriptions were active in %v at the median, %v at p99 and %v at worst", len(c.answers),
			rig.Percentile(c.answers, 50), rig.Percentile(c.answers, 99), rig.Percentile(c.answers, 100))
	}
	return text + "; load " + rig.LoadAverage()
}

// measure runs a phase, while sampling memory and subscribing to one new feed after another.
func (t *trial) measure(ctx context.Context, phase func() error) (c cost, err error) {
	before, err := t.server.Usage()
	if err != nil {
		return c, err
	}
	started, asked := time.Now(), t.web.Log().Total()
	during, end := context.WithCancel(ctx)
	var probeErr error
	loop.All(during,
		func(context.Context) {
			defer end()
			err = phase()
			after, usageErr := t.server.Usage()
			c.wall, c.cpu, c.requests, err = time.Since(started), after.CPU-before.CPU, t.web.Log().Total()-asked, errors.Join(err, usageErr)
		},
		func(during context.Context) {
			for loop.Sleep(during, 100*time.Millisecond, nil) {
				usage, _ := t.server.Usage() // The phase reports a server that has died.
				c.peak = max(c.peak, usage.RSS)
			}
		},
		func(during context.Context) {
			for probeErr == nil && loop.Sleep(during, 500*time.Millisecond, nil) {
				var took time.Duration
				took, probeErr = t.subscribeAnew(ctx)
				c.answers = append(c.answers, took)
			}
		})
	slices.Sort(c.answers)
	return c, errors.Join(err, probeErr)
}

func (t *trial) subscribeAnew(ctx context.Context) (time.Duration, error) {
	url, started := t.newFeed().URL(), time.Now()
	if err := t.newcomer.Subscribe(&foragerv1.SubscribeRequest{Url: url}); err != nil {
		return 0, err
	}
	_, err := t.newcomer.Wait(ctx, func(events rig.Events) bool {
		return slices.ContainsFunc(events, func(event *foragerv1.Event) bool {
			return event.Data.GetRequestedUrl() == url && event.Data.Feed.GetState() == foragerv1.Feed_active
		})
	})
	return time.Since(started), err
}

func (t *trial) rest(ctx context.Context) error {
	if _, err := t.subscribeAnew(ctx); err != nil {
		return err
	}
	before, err := rig.WaitIdle(ctx, t.server.Process)
	loop.Sleep(ctx, restSpan, nil)
	after, afterErr := t.server.Usage()
	t.say("Idle: %.2f%% of a core", 100*(after.CPU-before.CPU).Seconds()/restSpan.Seconds())
	return errors.Join(err, afterErr)
}

func (t *trial) importAll(ctx context.Context) error {
	var list strings.Builder
	for _, feed := range t.listed {
		list.WriteString(feed.URL() + "\n")
	}
	file := filepath.Join(t.server.Dir(), "feeds.txt")
	if err := os.WriteFile(file, []byte(list.String()), 0o600); err != nil {
		return err
	}
	c, err := t.measure(ctx, func() error {
		output, err := t.server.CLI(ctx, "import", file, "--app", largeApp, "--json")
		if err == nil && !strings.Contains(output.Stdout, fmt.Sprintf(`"added":%d,`, t.feeds)) {
			err = fmt.Errorf("the import says %.200s%s", output.Stdout, output.Stderr)
		}
		return err
	})
	t.say("Import: %.1f s, or %.0f a second; %v", c.wall.Seconds(), float64(t.feeds)/c.wall.Seconds(), c)
	return err
}

func (t *trial) load(ctx context.Context) error {
	c, err := t.measure(ctx, func() error {
		for said := time.Now(); loop.Sleep(ctx, 250*time.Millisecond, nil); {
			counts, err := t.count(ctx)
			// One may be the newcomer's.
			if err != nil || counts.Pending <= 1 {
				return err
			}
			if time.Since(said) > progressInterval {
				t.say("  %d to go", counts.Pending)
				said = time.Now()
			}
		}
		return ctx.Err()
	})
	t.say("The rest of the first load: %.0f s, %d requests; %v", c.wall.Seconds(), c.requests, c)
	return err
}

// count fails if any feed has.
func (t *trial) count(ctx context.Context) (*foragerv1.CountFeedsResponse, error) {
	counts, err := t.api.CountFeeds(ctx, &foragerv1.CountFeedsRequest{})
	if err == nil && counts.Failing+counts.Blocked+counts.Gone > 0 {
		err = fmt.Errorf("feeds are failing: %v", counts)
	}
	return counts, err
}

func (t *trial) poll(ctx context.Context) error {
	if t.window == 0 {
		return nil
	}
	publishing, stop := context.WithCancel(ctx)
	defer stop()
	go t.publish(publishing, t.interval)
	polls, err := t.expectPolls(ctx)
	if err != nil {
		return err
	}
	// If the load took less than an interval, no feed is due yet.
	loop.Sleep(ctx, time.Until(polls.first()), nil)
	c, err := t.measure(ctx, func() error {
		loop.Sleep(ctx, t.window, nil)
		_, err := t.count(ctx)
		return err
	})
	late := polls.lateness(time.Now())
	if err != nil || len(late) == 0 {
		return errors.Join(err, errors.New("polling was not measured"))
	}
	t.say("Polling: %.0f requests a second for %v, at %.0f µs of CPU each; %v", float64(c.requests)/c.wall.Seconds(), t.window,
		float64(c.cpu.Microseconds())/float64(c.requests), c)
	t.say("Lateness of %d polls, from the planned time to the request at the site: %v at the median, %v at p99 and %v at worst", len(late),
		rig.Percentile(late, 50), rig.Percentile(late, 99), rig.Percentile(late, 100))
	return nil
}

func (t *trial) restart(ctx context.Context) error {
	started := time.Now()
	if err := t.server.Stop(ctx); err != nil {
		return err
	}
	t.say("Stop: %.1f s; the data folder holds %d MB", time.Since(started).Seconds(), folderSize(t.server.DataDir())/1e6)
	for _, after := range []string{"a stop", "kill -9"} {
		started = time.Now()
		if err := t.server.Restart(ctx); err != nil {
			return err
		}
		ready := time.Since(started)
		if _, err := t.subscribeAnew(ctx); err != nil {
			return err
		}
		t.say("After %s: ready in %.1f s, and a new subscription is active by %.1f s", after, ready.Seconds(), time.Since(started).Seconds())
	}
	return nil
}

func folderSize(dir string) (bytes int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			bytes += info.Size()
		}
		return err
	})
	return bytes
}
