package scheduler

import (
	"maps"
	"slices"
	"time"

	"github.com/feedforager/forager/pkg/store"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// lane is a target's place in its host's line. The numbers are stored.
type lane int64

const (
	// urgent is for new subscriptions and refreshes.
	urgent lane = iota
	polling
	// bulk is for the first fetches of an import.
	bulk
	// parked targets are gone or have moved.
	parked
	// unwatched targets are kept for a while, so that subscribing again resets no back-off.
	unwatched
)

// target is a row of the targets table.
type target struct {
	*recordsv1.Target
	// number is 0 until the row is stored.
	number int64
	site   string
	lane   lane
	due    time.Time
	// refresh is when one was last asked for.
	refresh time.Time
}

const selectTargets = `SELECT number, site, lane, due, refresh, record FROM targets `

func loadTargets(tx *store.Tx, where string, args ...any) []*target {
	var targets []*target
	tx.Each(func(row store.Row) error {
		t := &target{Target: &recordsv1.Target{}}
		var due, refresh int64
		err := row.Scan(&t.number, &t.site, (*int64)(&t.lane), &due, &refresh, store.Into(t.Target))
		t.due, t.refresh = time.Unix(0, due), time.Unix(0, refresh)
		targets = append(targets, t)
		return err
	}, selectTargets+where, args...)
	return targets
}

// ledger holds the rows that one transaction changes, and writes each once.
type ledger struct {
	tx      *store.Tx
	targets map[string]*target
	// hosts has a nil value for one that is to be written but not yet loaded.
	hosts    map[string]*recordsv1.Host
	changed  []*target
	statuses []*pipelinev1.Status
	activity activity
}

func newLedger(tx *store.Tx) *ledger {
	return &ledger{tx: tx, targets: map[string]*target{}, hosts: map[string]*recordsv1.Host{}}
}

// load reads the targets that exist.
func (l *ledger) load(ids []string) {
	ids = slices.DeleteFunc(ids, func(id string) bool { return l.targets[id] != nil })
	if len(ids) > 0 {
		for _, t := range loadTargets(l.tx, `WHERE id = ANY($1)`, ids) {
			l.targets[t.Id] = t
		}
	}
}

// touch marks a host to be written, with its places in the queues worked out anew.
func (l *ledger) touch(site string) {
	if _, known := l.hosts[site]; !known {
		l.hosts[site] = nil
	}
}

// change marks a target to be written.
func (l *ledger) change(t *target) {
	l.targets[t.Id] = t
	l.changed = append(l.changed, t)
	l.touch(t.site)
}

// loadHosts reads or makes the hosts that were touched.
func (l *ledger) loadHosts() {
	var names []string
	for name, host := range l.hosts {
		if host == nil {
			names = append(names, name)
			l.hosts[name] = &recordsv1.Host{Name: name}
		}
	}
	if len(names) > 0 {
		for _, host := range store.Records[recordsv1.Host](l.tx, `SELECT record FROM hosts WHERE name = ANY($1)`, names) {
			l.hosts[host.Name] = host
		}
	}
}

func (l *ledger) write() {
	written := make(map[*target]bool, len(l.changed))
	for _, t := range l.changed {
		if !written[t] {
			written[t] = true
			writeTarget(l.tx, t)
		}
	}
	l.loadHosts()
	for _, name := range slices.Sorted(maps.Keys(l.hosts)) {
		writeHost(l.tx, l.hosts[name])
	}
}

func writeTarget(tx *store.Tx, t *target) {
	if t.number == 0 {
		tx.Exec(`INSERT INTO targets (id, site, lane, due, refresh, record) VALUES ($1, $2, $3, $4, $5, $6)`,
			t.Id, t.site, int64(t.lane), t.due.UnixNano(), t.refresh.UnixNano(), t.Target)
		return
	}
	tx.Exec(`UPDATE targets SET site = $2, lane = $3, due = $4, refresh = $5, record = $6, barred = $7 WHERE number = $1`,
		t.number, t.site, int64(t.lane), t.due.UnixNano(), t.refresh.UnixNano(), t.Target, t.barredCrawler())
}

// barredCrawler is the target's crawler while robots.txt bars it, and otherwise nil.
// An article is retired at once, and so counts for as long as its row is kept.
func (t *target) barredCrawler() *int64 {
	if t.Failure.GetCause() != foragerv1.Failure_robots || t.lane == unwatched && t.Crawler != foragerv1.Crawler_article {
		return nil
	}
	return new(int64(t.Crawler))
}

const (
	// A host's turn in a lane comes when its first target there is due and its pace allows.
	turnInLane = `(SELECT CASE WHEN due > $3 THEN due ELSE $3 END FROM targets WHERE site = $1 AND lane = `
	firstDue   = ` ORDER BY due LIMIT 1)`
	queueHost  = `INSERT INTO hosts (name, region, urgent_at, poll_at, bulk_at, record)
		VALUES ($1, $2, ` + turnInLane + `0` + firstDue + `, ` + turnInLane + `1` + firstDue + `, ` + turnInLane + `2` + firstDue + `, $4)
		ON CONFLICT (name) DO UPDATE SET region = excluded.region, record = excluded.record,
			urgent_at = excluded.urgent_at, poll_at = excluded.poll_at, bulk_at = excluded.bulk_at,
			job_region = NULL, job_bulk = NULL, job_expires = NULL`
)

func writeHost(tx *store.Tx, host *recordsv1.Host) {
	job := host.Job
	if job == nil {
		tx.Exec(queueHost, host.Name, host.Region, host.Ready.AsTime().UnixNano(), host)
		return
	}
	isBulk := 0
	if job.Bulk {
		isBulk = 1
	}
	tx.Exec(`UPDATE hosts SET region = $2, record = $3, job_region = $4, job_bulk = $5, job_expires = $6,
		urgent_at = NULL, poll_at = NULL, bulk_at = NULL WHERE name = $1`,
		host.Name, host.Region, host, job.Region, isBulk, job.Expires.AsTime().UnixNano())
}

// commit writes a ledger and its status changes, and has the dispatcher look again.
func (s *Service) commit(l *ledger) {
	l.write()
	if len(l.statuses) > 0 {
		s.statuses.Append(l.tx, &pipelinev1.StatusChanges{Statuses: l.statuses})
	}
	l.tx.OnCommit(s.changed.Notify)
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
