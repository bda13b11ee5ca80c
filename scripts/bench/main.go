// Command bench measures feeds per CPU-second: for Forager, for a bare Colly and
// gofeed script, and for conditional GET and gunzip alone, which is the limit.
// Flags add Forager as separate services, and Miniflux.
//
// Each contender runs in processes of its own against a fresh copy of the same
// sites. Its CPU is counted until it is idle again; that of the sites is not.
// Arguments after -- go to `forager serve`.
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
	"strings"
	"syscall"
	"time"
)

type options struct {
	workload     workload
	contenders   []string
	foragerFlags []string
	roundTimeout time.Duration
}

func main() {
	if err := runAsAsked(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func runAsAsked() error {
	if name := os.Getenv(workerVariable); name != "" {
		return work(name, os.Stdin, os.Stdout)
	}
	opts, err := parseOptions(os.Args[1:])
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return run(ctx, os.Stdout, opts)
}

func parseOptions(args []string) (options, error) {
	var opts options
	w := &opts.workload
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	flags.IntVar(&w.feeds, "feeds", 2000, "number of feeds")
	flags.IntVar(&w.hosts, "hosts", 200, "number of hosts")
	flags.IntVar(&w.entries, "entries", 25, "entries in a feed")
	flags.IntVar(&w.entryBytes, "entry-bytes", 1300, "size of an entry's HTML")
	flags.IntVar(&w.rounds, "rounds", 5, "steady rounds after the first load")
	flags.BoolVar(&w.tls, "tls", false, "serve over HTTPS")
	flags.DurationVar(&w.delay, "delay", 0, "how long the sites take to answer")
	useCorpus := flags.Bool("real", false, "serve the feeds of -corpus in place of generated ones")
	corpus := flags.String("corpus", "../shared/corpus/feeds", "folder of captured feeds, for -real")
	names := flags.String("contenders", "limit,script,forager", "which to run, in order")
	cluster := flags.Bool("cluster", false, "add forager-cluster: separate services on real NATS, Redis and PostgreSQL")
	miniflux := flags.Bool("miniflux", false, "add Miniflux, built from "+minifluxModule+", on PostgreSQL; it takes minutes")
	flags.DurationVar(&opts.roundTimeout, "timeout", 5*time.Minute, "the longest that one round may take")
	if err := flags.Parse(args); err != nil {
		return options{}, err
	}
	if min(w.feeds, w.hosts, w.entries, w.entryBytes, w.rounds) < 1 {
		return options{}, errors.New("sizes and rounds must be at least 1")
	}
	opts.foragerFlags = flags.Args()
	opts.contenders = strings.Split(*names, ",")
	if *cluster {
		opts.contenders = append(opts.contenders, clusterName)
	}
	if *miniflux {
		opts.contenders = append(opts.contenders, minifluxName)
	}
	if *useCorpus && slices.Contains(opts.contenders, minifluxName) {
		return options{}, errors.New("-real cannot go with Miniflux, which would ask the real sites for their icons")
	}
	for _, name := range opts.contenders {
		if starters[name] == nil {
			return options{}, fmt.Errorf("no contender is named %q", name)
		}
	}
	var err error
	if *useCorpus {
		w.captures, err = readCorpus(*corpus)
	}
	return opts, err
}

// run reports on those that finished even if another fails.
func run(ctx context.Context, out io.Writer, opts options) error {
	fmt.Fprintf(out, "%s\n\n", opts.workload)
	var results []result
	var failures []error
	for _, name := range opts.contenders {
		measured, err := measure(ctx, out, name, opts)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", name, err))
		} else {
			results = append(results, measured)
		}
		if ctx.Err() != nil {
			break
		}
	}
	return errors.Join(append(failures, printTable(out, opts.workload.feeds, results))...)
}
