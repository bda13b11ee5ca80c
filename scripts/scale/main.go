// Command scale measures one Forager process at a large number of feeds: the
// import, the first load, steady polling, every call, and a restart.
//
// Forager has its default settings, but for --max-interval. Arguments after -- go to `forager serve`.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/feedforager/forager/proto/forager/v1/foragerv1connect"
	"github.com/feedforager/forager/scripts/rig"
)

type options struct {
	feeds, hosts            int
	interval, window, delay time.Duration
	// repeats is how often each call is timed.
	repeats      int
	foragerFlags []string
}

func main() {
	var opts options
	flag.IntVar(&opts.feeds, "feeds", 1_000_000, "number of feeds")
	flag.IntVar(&opts.hosts, "hosts", 50_000, "number of hosts, at most 60,000")
	flag.DurationVar(&opts.interval, "interval", 1000*time.Second, "time between two polls of a feed")
	flag.DurationVar(&opts.window, "window", 10*time.Minute, "how long steady polling is measured; 0 to skip it")
	flag.DurationVar(&opts.delay, "delay", 200*time.Millisecond, "how long the sites take to answer")
	flag.IntVar(&opts.repeats, "repeats", 5, "how often each call is timed; 0 to skip them")
	flag.Parse()
	opts.foragerFlags = flag.Args()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Stdout, opts)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "scale:", err)
		os.Exit(1)
	}
}

// trial is a server, the sites that it polls, and where the figures go.
type trial struct {
	options
	*sites
	server *rig.Forager
	api    foragerv1connect.ForagerServiceClient
	// newcomer is a small app that subscribes throughout.
	newcomer *rig.App
	out      io.Writer
}

func run(ctx context.Context, out io.Writer, opts options) (err error) {
	if opts.feeds < 1 || opts.hosts < 1 || opts.interval < time.Second {
		return errors.New("-feeds and -hosts must be at least 1, and -interval a second")
	}
	// The slowest load that is worth waiting for is 100 feeds a second.
	ctx, cancel := context.WithTimeout(ctx, time.Duration(opts.feeds)*10*time.Millisecond+opts.interval+opts.window+10*time.Minute)
	defer cancel()
	t := &trial{options: opts, out: out}
	if t.sites, err = serveSites(opts); err != nil {
		return err
	}
	defer t.web.Close()
	flags := slices.Concat([]string{"--allow-net", "127.0.0.0/8", "--max-interval", opts.interval.String()}, opts.foragerFlags)
	if t.server, err = rig.Serve(ctx, rig.Config{Flags: flags}); err != nil {
		return err
	}
	defer t.server.Close()
	if t.newcomer, err = t.server.App(ctx, smallApp); err != nil {
		return err
	}
	defer t.newcomer.Close()
	t.api = t.server.Client()
	t.say("%d feeds on %d hosts that take %v to answer; Forager is at %s", opts.feeds, opts.hosts, opts.delay, t.server.URL)
	for _, phase := range []func(context.Context) error{t.rest, t.importAll, t.load, t.poll, t.timeCalls, t.restart} {
		if err := phase(ctx); err != nil {
			return fmt.Errorf("%w\n%s", err, t.server.LogTail())
		}
	}
	return nil
}

func (t *trial) say(format string, args ...any) { fmt.Fprintf(t.out, format+"\n", args...) }
