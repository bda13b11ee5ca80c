package main

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/feedforager/forager/scripts/rig"
)

func roundName(number int) string {
	if number == 0 {
		return "first load"
	}
	return fmt.Sprint("round ", number)
}

func printRound(out io.Writer, name string, number int, cost round) {
	fmt.Fprintf(out, "%-15s  %-10s  %7.2f s of CPU  %6d requests  %6d not modified\n",
		name, roundName(number), cost.cpu.Seconds(), cost.requests, cost.notModified)
}

// rates returns feeds per CPU-second for the first load, and over all steady rounds.
func (r result) rates(feeds int) (first, steady float64) {
	var cpu time.Duration
	for _, cost := range r.rounds[1:] {
		cpu += cost.cpu
	}
	return float64(feeds) / r.rounds[0].cpu.Seconds(), float64(feeds*(len(r.rounds)-1)) / cpu.Seconds()
}

// printShares says where the CPU of a contender with several processes went.
func printShares(out io.Writer, processes []*rig.Process, rounds []round) {
	if len(processes) == 1 {
		return
	}
	for i, p := range processes {
		var steady time.Duration
		for _, cost := range rounds[1:] {
			steady += cost.byProcess[i]
		}
		fmt.Fprintf(out, "  %-25s  %7.2f s of the first load  %5.2f s of a steady round\n",
			p.Name(), rounds[0].byProcess[i].Seconds(), steady.Seconds()/float64(len(rounds)-1))
	}
}

func printTable(out io.Writer, feeds int, results []result) error {
	if len(results) == 0 {
		return nil
	}
	yardsticks := slices.DeleteFunc(slices.Clone(results), func(r result) bool { return r.name != scriptName && r.name != minifluxName })
	var headings strings.Builder
	for _, yardstick := range yardsticks {
		fmt.Fprintf(&headings, "× %s\t", yardstick.name)
	}
	fmt.Fprintf(out, "\nFeeds per CPU-second, on %d cores at a load average of %s\n\n", runtime.NumCPU(), rig.LoadAverage())
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', tabwriter.AlignRight)
	fmt.Fprintf(table, "\tfirst load\t%ssteady\t%[1]smemory at the end\t\n", &headings)
	for _, r := range results {
		first, steady := r.rates(feeds)
		var firstRatios, steadyRatios string
		for _, yardstick := range yardsticks {
			itsFirst, itsSteady := yardstick.rates(feeds)
			firstRatios += fmt.Sprintf("%.2f\t", first/itsFirst)
			steadyRatios += fmt.Sprintf("%.2f\t", steady/itsSteady)
		}
		fmt.Fprintf(table, "%s\t%.0f\t%s%.0f\t%s%d MiB\t\n", r.name, first, firstRatios, steady, steadyRatios, r.rounds[len(r.rounds)-1].rss>>20)
	}
	return table.Flush()
}
