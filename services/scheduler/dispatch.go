package scheduler

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/feedforager/forager/pkg/bus"
	"github.com/feedforager/forager/pkg/loop"
	"github.com/feedforager/forager/pkg/store"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
)

const (
	// Transactions are spaced so that each is a batch: by restPerJob for each open job, up to maxRest.
	leastRest, restPerJob, maxRest = 10 * time.Millisecond, time.Millisecond, 80 * time.Millisecond
	// idleInterval bounds the delay before another replica's changes are noticed.
	idleInterval  = time.Second
	hostsPerQueue = 512
)

// queueColumns are the columns of the hosts table that order each lane's queue.
var queueColumns = [...]string{urgent: "urgent_at", polling: "poll_at", bulk: "bulk_at"}

// round is one pass of the dispatcher.
type round struct {
	*Service
	now   time.Time
	fleet fleet
	// queues are the regions in which hosts may be waiting.
	queues   []string
	open     map[string]int
	openBulk int

	ledger *ledger
	holds  domainHolds
	jobs   []bus.Message
	issued []string
}

// dispatch issues a job to each host whose turn has come, as far as the fetchers have room.
func (s *Service) dispatch(ctx context.Context) (time.Duration, error) {
	r, hurried := &round{Service: s, now: time.Now()}, s.hurried.Next()
	if r.fleet = s.roster.fleet(r.now); r.fleet.capacity() == 0 {
		return idleInterval, nil
	}
	wait, err := store.Get(ctx, s.db, r.untilNextTurn)
	if err != nil || wait > 0 {
		return wait, err
	}
	if err := s.db.Write(ctx, r.issue); err != nil {
		return 0, err
	}
	// Jobs that are on record should go out even if the service is stopping.
	finishing, cancel := loop.Linger(ctx, time.Second)
	defer cancel()
	if err := s.bus.Publish(finishing, r.jobs...); err != nil {
		return 0, errors.Join(err, s.abandon(finishing, r.issued, r.now.Add(jobLifetime)))
	}
	loop.Sleep(ctx, leastRest-time.Since(r.now), nil)
	loop.Sleep(ctx, s.rest()-time.Since(r.now), hurried)
	return 0, nil
}

// rest is the time from one transaction to the next. The more hosts are at work, the less any of them gains from haste.
func (s *Service) rest() time.Duration {
	return min(time.Duration(s.openJobs.Load())*restPerJob, maxRest)
}

func (r *round) survey(tx *store.Tx) {
	r.queues = store.Values[string](tx, `SELECT name FROM regions ORDER BY name`)
	r.open, r.openBulk = map[string]int{}, 0
	total := 0
	tx.Each(func(row store.Row) error {
		var name string
		var jobs, bulkJobs int
		err := row.Scan(&name, &jobs, &bulkJobs)
		r.open[name], r.openBulk, total = jobs, r.openBulk+bulkJobs, total+jobs
		return err
	}, `SELECT job_region, count(*), sum(job_bulk) FROM hosts WHERE job_region IS NOT NULL GROUP BY job_region`)
	r.openJobs.Store(int64(total))
	for _, name := range r.queues[min(1, len(r.queues)):] {
		r.metrics.openJobs.WithLabelValues(name).Set(float64(r.open[name]))
		r.metrics.capacity.WithLabelValues(name).Set(float64(r.fleet[name].capacity))
	}
}

// room is how many more jobs may go to the hosts in a region's queue for a lane.
func (r *round) room(queue string, l lane) int {
	capacity, open := r.fleet[queue].capacity, r.open[queue]
	if capacity == 0 {
		// These hosts are spread over the regions that work.
		capacity, open = r.fleet.capacity(), 0
		for name, jobs := range r.open {
			if r.fleet[name].capacity > 0 {
				open += jobs
			}
		}
	}
	if l != urgent {
		capacity -= capacity / 16 // Kept for new subscriptions.
	}
	if l == bulk {
		return min(capacity-open, r.imports.size(r.fleet.capacity(), r.now)-r.openBulk)
	}
	return capacity - open
}

// untilNextTurn is the wait for the first host that there is room for.
func (r *round) untilNextTurn(tx *store.Tx) time.Duration {
	r.survey(tx)
	next := int64(math.MaxInt64)
	for l, column := range queueColumns {
		for _, queue := range r.queues {
			if r.room(queue, lane(l)) > 0 {
				turns := store.Values[int64](tx, `SELECT `+column+` FROM hosts WHERE region = $1 AND `+column+` IS NOT NULL ORDER BY `+column+` LIMIT 1`, queue)
				next = slices.Min(append(turns, next))
			}
		}
	}
	return min(time.Unix(0, next).Sub(r.now), idleInterval)
}

func (r *round) issue(tx *store.Tx) error {
	r.survey(tx)
	r.now = time.Now()
	for name := range r.fleet {
		if !slices.Contains(r.queues, name) {
			tx.Exec(`INSERT INTO regions (name) VALUES ($1)`, name)
		}
	}
	r.ledger, r.holds = newLedger(tx), loadDomainHolds(tx, r.now)
	for l, column := range queueColumns {
		for _, queue := range r.queues {
			room := min(r.room(queue, lane(l)), hostsPerQueue)
			if room <= 0 {
				continue
			}
			for _, host := range store.Records[recordsv1.Host](tx,
				`SELECT record FROM hosts WHERE region = $1 AND `+column+` <= $2 ORDER BY `+column+` LIMIT $3`, queue, r.now.UnixNano(), room) {
				if err := r.offerTurn(host); err != nil {
					return err
				}
			}
		}
	}
	r.ledger.write()
	return nil
}

// offerTurn issues a host's job, unless it has had its turn in this round or must still wait.
func (r *round) offerTurn(host *recordsv1.Host) error {
	if r.ledger.hosts[host.Name] != nil {
		return nil
	}
	r.ledger.hosts[host.Name] = host
	if r.holds.apply(host); host.Ready.AsTime().After(r.now) {
		return nil
	}
	region := r.fleet.place(host, r.config.Pins, r.now, func(name string) bool { return r.room(name, polling) > 0 })
	job := r.buildJob(host, region)
	if job == nil {
		return nil
	}
	host.Job.Issued = r.now.UnixNano()
	message, err := bus.Encode(bus.JobsSubject(region), job)
	r.jobs, r.issued = append(r.jobs, message), append(r.issued, host.Name)
	if r.open[region]++; host.Job.Bulk {
		r.openBulk++
	}
	return err
}
