// Package rhythm learns when a feed publishes and decides when to poll it.
//
// It is pure: time and randomness are arguments. It knows nothing of publishers'
// hints, failures or a host's pace, which the caller applies to its answer.
package rhythm

import (
	"math"
)

const (
	hoursPerDay = 24
	daysPerWeek = 7
)

// horizons are the spans, in hours, over which the rate is averaged. The short
// one follows a change of pace; the long one outlasts a holiday.
var horizons = [...]float64{14 * hoursPerDay, 120 * hoursPerDay}

// An unknown feed is credited with priorReleases in priorHours, which has it
// polled hourly until a few hours of evidence outweigh them.
const (
	priorReleases = 0.25
	priorHours    = priorReleases / oftenRate
)

// Rhythm is what is known of one feed's publishing. It counts releases: entries
// that appear together are one release, since one poll finds them all.
// The zero value knows nothing.
type Rhythm struct {
	// tallies are as of the last poll.
	tallies [len(horizons)]tally
	habits  habits
	// surge is the entries per hour that the last few polls found.
	surge  float64
	window uint16
	// settled is set once the feed has been polled twice.
	settled bool
}

// tally is what was seen and for how long, all fading with age.
type tally struct {
	releases, entries, hours float64
}

func (t tally) aged(hours, horizon float64) tally {
	kept := math.Exp(-hours / horizon)
	return tally{releases: t.releases * kept, entries: t.entries * kept, hours: t.hours*kept + horizon*(1-kept)}
}

// rate is releases per hour as of the last poll. Time since then is no evidence
// of silence, as nobody looked.
func (r *Rhythm) rate() float64 {
	var sum float64
	for _, t := range r.tallies {
		sum += (t.releases + priorReleases) / (t.hours + priorHours)
	}
	return sum / float64(len(r.tallies))
}

// Profile is the expected entries in each hour of the week (UTC, Sunday first).
// It is all zero until some are seen. Like the rate, it changes only with a poll.
func (r *Rhythm) Profile() [7][24]float64 {
	var profile [daysPerWeek][hoursPerDay]float64
	var rate float64
	for _, t := range r.tallies {
		rate += t.entries / (t.hours + priorHours) / float64(len(r.tallies))
	}
	byDay, byHour := r.habits.factors()
	for day := range profile {
		for hour := range profile[day] {
			profile[day][hour] = rate * byDay[day] * byHour[hour]
		}
	}
	return profile
}
