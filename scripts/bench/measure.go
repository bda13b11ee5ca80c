package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/feedforager/forager/scripts/rig"
)

const (
	limitName    = "limit"
	scriptName   = "script"
	foragerName  = "forager"
	clusterName  = "forager-cluster"
	minifluxName = "miniflux"
)

// contender is a running system that polls the sites.
type contender interface {
	processes() []*rig.Process
	// load starts the first fetch of every feed, whose entries are not new.
	load(ctx context.Context) error
	// poll starts another, and returns once it has announced that many entries or given up.
	poll(ctx context.Context, newEntries int) error
	// announced returns the GUID of each entry that it has called new so far.
	announced(ctx context.Context) ([]string, error)
	// audit runs after the first load and after the last round. What it costs is not counted.
	audit(ctx context.Context) error
	close()
}

type starter func(ctx context.Context, name string, s *sites, opts options) (contender, error)

var starters = map[string]starter{
	limitName:    startWorker,
	scriptName:   startWorker,
	foragerName:  startForager,
	clusterName:  startCluster,
	minifluxName: startMiniflux,
}

type result struct {
	name string
	// rounds holds the first load, then each steady round.
	rounds []round
}

type round struct {
	cpu                   time.Duration
	rss                   int64
	requests, notModified int
	// byProcess is cpu, split in the order of the contender's processes.
	byProcess []time.Duration
}

func measure(ctx context.Context, out io.Writer, name string, opts options) (result, error) {
	s, err := opts.workload.serve()
	if err != nil {
		return result{}, err
	}
	defer s.web.Close()
	c, err := starters[name](ctx, name, s, opts)
	if err != nil {
		return result{}, err
	}
	defer c.close()
	t := &trial{name: name, sites: s, contender: c, timeout: opts.roundTimeout}
	rounds, err := t.run(ctx, out, opts.workload.rounds)
	if err != nil && ctx.Err() == nil {
		for _, p := range c.processes() {
			err = fmt.Errorf("%w\nlog of %s:\n%s", err, p.Name(), p.LogTail())
		}
	}
	return result{name: name, rounds: rounds}, err
}

// trial is one contender's turn on its copy of the sites.
type trial struct {
	name      string
	sites     *sites
	contender contender
	timeout   time.Duration
	// spent is the totals when the last round ended. Each round starts from
	// there, so work that is put off is still charged.
	spent round
}

func (t *trial) run(ctx context.Context, out io.Writer, steadyRounds int) ([]round, error) {
	startup, cancel := context.WithTimeout(ctx, t.timeout)
	defer cancel()
	if _, err := t.settle(startup); err != nil {
		return nil, err
	}
	var rounds []round
	for number := range steadyRounds + 1 {
		cost, err := t.round(ctx, number)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", roundName(number), err)
		}
		printRound(out, t.name, number, cost)
		rounds = append(rounds, cost)
		if number == 0 || number == steadyRounds {
			if err := t.audit(ctx); err != nil {
				return nil, fmt.Errorf("audit after %s: %w", roundName(number), err)
			}
		}
	}
	printShares(out, t.contender.processes(), rounds)
	return rounds, nil
}

func (t *trial) audit(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, t.timeout)
	defer cancel()
	if err := t.contender.audit(ctx); err != nil {
		return err
	}
	_, err := t.spend()
	return err
}

func (t *trial) round(ctx context.Context, number int) (round, error) {
	ctx, cancel := context.WithTimeout(ctx, t.timeout)
	defer cancel()
	counts := t.sites.requestCounts()
	var err error
	if number == 0 {
		err = t.contender.load(ctx)
	} else {
		err = t.contender.poll(ctx, t.sites.publish())
	}
	if err != nil {
		return round{}, err
	}
	if err := t.sites.waitAskedSince(ctx, counts); err != nil {
		return round{}, err
	}
	cost, err := t.settle(ctx)
	if err != nil || t.name == limitName { // The limit parses nothing, so it finds nothing.
		return cost, err
	}
	announced, err := t.contender.announced(ctx)
	if err != nil {
		return round{}, err
	}
	return cost, compareEntries(t.sites.published, announced)
}

// settle waits until the contender is idle and returns what it has cost.
func (t *trial) settle(ctx context.Context) (round, error) {
	if _, err := rig.WaitIdle(ctx, t.contender.processes()...); err != nil {
		return round{}, err
	}
	return t.spend()
}

// spend returns what the contender has cost since the last call.
func (t *trial) spend() (round, error) {
	log, before := t.sites.web.Log(), t.spent
	t.spent = round{requests: log.Total(), notModified: log.CountStatus(http.StatusNotModified)}
	cost := round{requests: t.spent.requests - before.requests, notModified: t.spent.notModified - before.notModified}
	for i, p := range t.contender.processes() {
		usage, err := p.Usage()
		if err != nil {
			return round{}, err
		}
		t.spent.byProcess = append(t.spent.byProcess, usage.CPU)
		if before.byProcess != nil {
			usage.CPU -= before.byProcess[i]
		}
		cost.cpu, cost.rss, cost.byProcess = cost.cpu+usage.CPU, cost.rss+usage.RSS, append(cost.byProcess, usage.CPU)
	}
	return cost, nil
}

// compareEntries wants each published entry announced once, and no other.
func compareEntries(published, announced []string) error {
	awaited := make(map[string]bool, len(published))
	for _, guid := range published {
		awaited[guid] = true
	}
	for _, guid := range announced {
		if !awaited[guid] {
			return fmt.Errorf("announced %q, which is not new", guid)
		}
		delete(awaited, guid)
	}
	for guid := range awaited {
		return fmt.Errorf("missed %d of %d new entries, among them %q", len(awaited), len(published), guid)
	}
	return nil
}
