// Searchbench loads one `forager serve` with generated feeds and pages, and
// times searches and page lookups through its API, one call at a time.
//
// Arguments after -- go to `forager serve`. With a --data or --database of
// one's own, the load is kept, and a second run of the same size skips it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
	"text/tabwriter"
	"time"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/rig"
)

type settings struct {
	entries, pages, rounds int
	postgres               bool
	flags                  []string
}

func main() {
	var s settings
	flag.IntVar(&s.entries, "entries", 100_000, "entries, a hundred to a feed")
	flag.IntVar(&s.pages, "pages", 5000, "pages")
	flag.IntVar(&s.rounds, "rounds", 200, "queries of each kind")
	flag.BoolVar(&s.postgres, "postgres", false, "start a PostgreSQL server and use it in place of SQLite")
	timeout := flag.Duration("timeout", time.Hour, "the longest that the run may take")
	flag.Parse()
	s.flags = flag.Args()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	ctx, cancel := context.WithTimeout(ctx, *timeout)
	err := run(ctx, os.Stdout, s)
	cancel()
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "searchbench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, s settings) error {
	if s.entries < entriesPerFeed || min(s.pages, s.rounds) < 1 {
		return errors.New("there must be at least a hundred entries, a page and a round")
	}
	flags := append([]string{"--allow-net", "127.0.0.0/8", "--host-gap", "0"}, s.flags...)
	if s.postgres {
		server, err := rig.StartPostgres(ctx, "")
		if err != nil {
			return err
		}
		defer server.Close()
		flags = append(flags, "--database", server.URL)
	}
	forager, err := rig.Serve(ctx, rig.Config{Flags: flags})
	if err != nil {
		return err
	}
	defer forager.Close()
	site := &install{api: forager.Client(), feeds: s.entries / entriesPerFeed, pages: s.pages, urls: map[string]string{}}
	started := time.Now()
	if err := site.load(ctx); err != nil {
		return fmt.Errorf("load: %w", err)
	}
	fetched := time.Since(started)
	usage, err := waitIndexed(ctx, forager)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%d entries and %d pages: stored in %v, indexed in %v, with %v of Forager's CPU\n\n", site.feeds*entriesPerFeed, s.pages,
		fetched.Round(time.Second), time.Since(started).Round(time.Second), usage.CPU.Round(time.Second))
	times, err := site.measure(ctx, s.rounds)
	if err != nil {
		return err
	}
	return times.print(out)
}

// timings has the calls' durations under each heading that they belong to.
type timings map[string][]time.Duration

const (
	allSearches = "all searches"
	pageLookup  = "page lookup"
)

func (t timings) add(since time.Time, headings ...string) {
	took := time.Since(since)
	for _, heading := range headings {
		t[heading] = append(t[heading], took)
	}
}

func (in *install) measure(ctx context.Context, rounds int) (timings, error) {
	times, random := timings{}, rand.New(rand.NewPCG(1, 1))
	// Most queries are the large app's, which has the most to look through.
	askers := append([]app{apps[0], apps[0]}, apps...)
	for round := range rounds {
		for _, kind := range mix {
			asker := askers[round%len(askers)]
			query := kind.make(asker.target(in, random))
			if query.Kind != nil {
				asker = apps[0]
			}
			query.App = asker.name
			started := time.Now()
			results, err := in.firstResults(ctx, query)
			times.add(started, kind.name, asker.name+" app", allSearches)
			if results == 0 || err != nil {
				return nil, errors.Join(fmt.Errorf("no result for %v", query), err)
			}
		}
	}
	for range rounds * len(mix) {
		n := random.IntN(in.pages)
		started := time.Now()
		response, err := in.api.GetPage(ctx, &foragerv1.GetPageRequest{Url: in.urls[pagePath(n)], App: apps[0].name})
		times.add(started, pageLookup)
		if response.GetPage().GetTitle() != spellAll(pageText(n).title) {
			return nil, errors.Join(fmt.Errorf("page %d has the title %q", n, response.GetPage().GetTitle()), err)
		}
	}
	return times, nil
}

// firstResults asks until it has a full page or there are no more, as `forager search` does.
func (in *install) firstResults(ctx context.Context, query *request) (results int, err error) {
	const wanted = 20
	for more := true; more; more = query.PageToken != "" && results < wanted {
		response, err := in.api.Search(ctx, query)
		if err != nil {
			return 0, err
		}
		results, query.PageToken = results+len(response.Results), response.NextPageToken
	}
	return results, nil
}

func (t timings) print(out io.Writer) error {
	var headings []string
	for _, kind := range mix {
		headings = append(headings, kind.name)
	}
	for _, a := range apps {
		headings = append(headings, a.name+" app")
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\tcalls\tp50\tp95\tp99\tmax")
	for _, heading := range append(headings, allSearches, pageLookup) {
		if sorted := slices.Sorted(slices.Values(t[heading])); len(sorted) > 0 {
			fmt.Fprintf(table, "%s\t%d\t%v\t%v\t%v\t%v\n", heading, len(sorted),
				rig.Percentile(sorted, 50), rig.Percentile(sorted, 95), rig.Percentile(sorted, 99), rig.Percentile(sorted, 100))
		}
	}
	fmt.Fprintf(table, "\n%d cores; load average %s\n", runtime.NumCPU(), rig.LoadAverage())
	return table.Flush()
}
