package scheduler

import (
	"cmp"
	"time"

	"github.com/feedforager/forager/pkg/loop"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/services/scheduler/rhythm"
)

const (
	day                = 24 * time.Hour
	maxFailingInterval = 7 * day
	// firstBackOff is the least wait after a failure. It doubles with each one.
	firstBackOff = 15 * time.Minute
	// maxSetback is the longest that trouble of our own puts a poll off.
	maxSetback = 5 * time.Minute
	// jitter is the most by which a floor is lengthened, so that feeds do not move in step.
	jitter = 0.1
	// robotsIntervals is how many of the longest intervals a robots.txt is relied on for, up to a day.
	robotsIntervals = 10

	// firstHold is the wait after a 429 or 503 that names no time. It doubles with a host's strain.
	firstHold      = 10 * time.Second
	maxHold        = time.Hour
	maxStrain      = 10
	leastSlowedGap = 250 * time.Millisecond
	maxSlowedGap   = time.Minute
)

// policy turns what is known of a feed or a host into times. It is pure.
type policy struct {
	rhythm rhythm.Policy
	// ceiling caps every planned wait.
	ceiling time.Duration
}

func newPolicy(config Config) policy {
	return policy{
		rhythm:  rhythm.Policy{Eagerness: config.Eagerness, Max: cmp.Or(config.MaxInterval, day)},
		ceiling: cmp.Or(config.MaxInterval, maxFailingInterval),
	}
}

// nextPoll plans a healthy feed's poll. A publisher can slow us down but never
// speed us up, and the longest interval keeps a bad hint from parking a feed.
func (p policy) nextPoll(t *recordsv1.Target, habits *rhythm.Rhythm, now time.Time, random float64) (time.Time, recordsv1.Target_Reason) {
	if t.Crawler != foragerv1.Crawler_feed {
		return p.nextVisit(now, random), recordsv1.Target_weekly
	}
	next, reason := p.rhythm.Next(habits, now, int(t.Subscribers), random), recordsv1.Target_learned
	if isPushed(t, next) {
		next, reason = later(next, p.checkOnHub(t, now, random)), recordsv1.Target_pushed
	}
	if floor := now.Add(lengthen(min(t.FreshFor.AsDuration(), p.rhythm.Max), random)); floor.After(next) {
		next, reason = floor, recordsv1.Target_caching_headers
	}
	if floor := now.Add(lengthen(min(t.Hints.GetTtl().AsDuration(), p.rhythm.Max), random)); floor.After(next) {
		next, reason = floor, recordsv1.Target_feed_hints
	}
	latest := now.Add(p.rhythm.Max)
	if allowed := afterSkipped(t, next, latest, random); allowed.After(next) {
		next, reason = allowed, recordsv1.Target_feed_hints
	}
	if !next.Before(latest) {
		return latest, recordsv1.Target_max_interval
	}
	return next, reason
}

// afterSkipped moves a time out of the feed's skipHours and skipDays, but not past latest.
func afterSkipped(t *recordsv1.Target, at, latest time.Time, random float64) time.Time {
	for isSkipped(t, at) && at.Before(latest) {
		at = at.Truncate(time.Hour).Add(time.Hour + time.Duration(random*float64(time.Hour)))
	}
	if at.After(latest) {
		return latest
	}
	return at
}

func isSkipped(t *recordsv1.Target, at time.Time) bool {
	at = at.UTC()
	return t.Hints.GetSkipHours()>>at.Hour()&1 == 1 || t.Hints.GetSkipDays()>>at.Weekday()&1 == 1
}

// retry plans a failing feed's poll: never sooner than a healthy one's would
// be, nor while the failed response is fresh.
func (p policy) retry(t *recordsv1.Target, freshFor time.Duration, now time.Time, random float64) time.Time {
	habits := rhythm.Decode(t.Rhythm)
	usual, _ := p.nextPoll(t, &habits, now, random)
	if t.Crawler != foragerv1.Crawler_feed && t.Succeeded == nil && oftenPasses(t.Failure.GetCause()) {
		// A page that was never read has no usual pace to keep to, and its app is waiting.
		usual = now
	}
	least := max(usual.Sub(now), min(freshFor, p.rhythm.Max))
	wait := max(least, loop.Doubled(max(usual.Sub(now), firstBackOff), t.Failures-1, maxFailingInterval))
	return afterSkipped(t, now.Add(lengthen(wait, random)), now.Add(p.ceiling), random)
}

// recheckRules plans the poll of a feed that robots.txt bars.
func (p policy) recheckRules(now time.Time) time.Time { return now.Add(min(day, p.ceiling)) }

// setback is the wait after so many attempts in a row came to nothing.
func (p policy) setback(attempts uint32, random float64) time.Duration {
	if attempts <= 1 {
		return 0
	}
	return time.Duration((0.5 + random/2) * float64(loop.Doubled(time.Second, attempts-2, min(maxSetback, p.ceiling))))
}

// throttleHold is a host's wait after a 429 or 503 that names no time.
func (p policy) throttleHold(strain uint32) time.Duration {
	return loop.Doubled(firstHold, strain, min(maxHold, p.ceiling))
}

// slowedGap is a host's gap, widened while it has been throttling us.
func (p policy) slowedGap(gap time.Duration, strain uint32) time.Duration {
	if strain == 0 {
		return gap
	}
	return max(gap, loop.Doubled(max(gap, leastSlowedGap), strain, min(maxSlowedGap, p.ceiling)))
}

func (p policy) robotsMaxAge() time.Duration {
	return min(day, robotsIntervals*min(day, p.rhythm.Max))
}

func lengthen(wait time.Duration, random float64) time.Duration {
	return wait + time.Duration(float64(wait)*jitter*random)
}
