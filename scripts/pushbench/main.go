// Pushbench measures the time from a WebSub hub's POST to the app's event on
// NATS, through one `forager serve` with default settings on loopback.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"

	"github.com/feedforager/forager/scripts/rig"
)

type settings struct {
	feeds, pushes, rate int
}

func main() {
	var s settings
	flag.IntVar(&s.feeds, "feeds", 20, "feeds, each on a host of its own")
	flag.IntVar(&s.pushes, "pushes", 3000, "pushes of one new entry each")
	flag.IntVar(&s.rate, "rate", 100, "pushes a second")
	flag.Parse()
	if err := run(s); err != nil {
		fmt.Fprintln(os.Stderr, "pushbench:", err)
		os.Exit(1)
	}
}

func run(s settings) error {
	if min(s.feeds, s.pushes, s.rate) < 1 {
		return fmt.Errorf("every setting must be positive: %+v", s)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	before := rig.LoadAverage()
	delays, err := measure(ctx, s)
	if err != nil {
		return err
	}
	slices.Sort(delays)
	fmt.Printf("%d pushes at %d a second to %d feeds\n", len(delays), s.rate, s.feeds)
	fmt.Printf("p50 %v, p90 %v, p99 %v, max %v\n",
		rig.Percentile(delays, 50), rig.Percentile(delays, 90), rig.Percentile(delays, 99), rig.Percentile(delays, 100))
	fmt.Printf("%d cores; load average %s before, %s after\n", runtime.NumCPU(), before, rig.LoadAverage())
	return nil
}
