package rhythm

import (
	"bytes"
	"flag"
	"math"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// TestMain seeds the property tests; -rapid.seed overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func peakAndTotal(profile [7][24]float64) (peakDay time.Weekday, peakHour int, total float64) {
	for d, hours := range profile {
		for h, entries := range hours {
			total += entries
			if entries > profile[peakDay][peakHour] {
				peakDay, peakHour = time.Weekday(d), h
			}
		}
	}
	return peakDay, peakHour, total
}

func TestProfileIsSeededFromDatesInAnyOrderAndZone(t *testing.T) {
	first := monday.Add(-30*week + 3*day + 22*time.Hour).In(time.FixedZone("", 9*secondsPerHour))
	dates := slices.Repeat(every(week, first, monday), 3)
	slices.Reverse(dates)
	given := slices.Clone(dates)
	r := seeded(dates)
	if d, h, total := peakAndTotal(r.Profile()); d != time.Thursday || h != 22 || math.Abs(total-3) > 0.3 {
		t.Errorf("peak on %v at %d, %.2f entries a week", d, h, total)
	}
	if !slices.Equal(dates, given) {
		t.Error("the caller's dates were changed")
	}
}

func TestFalseDatesAtTheFirstFetchTeachNothing(t *testing.T) {
	for name, dates := range map[string][]time.Time{
		"future":    every(day, monday.Add(day), monday.Add(month)),
		"all equal": slices.Repeat([]time.Time{monday.AddDate(-4, 0, 0)}, 20),
		"one build": every(time.Second, monday.Add(-time.Hour), monday.Add(-time.Hour+20*time.Second)),
		"epoch":     {{}, time.Unix(0, 0), time.Unix(86400, 0)},
	} {
		if r := seeded(dates); r != (Rhythm{}) {
			t.Errorf("%s: learned %+v", name, r)
		}
	}
}

func TestHabitIsLearnedFromChangesWhenDatesAreAbsentOrFalse(t *testing.T) {
	const span = 2 * month
	published := every(day, monday.Add(-month+14*time.Hour+30*time.Minute), monday.Add(span))
	for name, stated := range map[string]func(published, polled time.Time) time.Time{
		"absent":     func(_, _ time.Time) time.Time { return time.Time{} },
		"future":     func(at, _ time.Time) time.Time { return at.Add(9 * time.Hour) },
		"constant":   func(_, _ time.Time) time.Time { return monday.AddDate(-1, 0, 0) },
		"backdated":  func(at, _ time.Time) time.Time { return at.AddDate(-1, 0, 0).Add(-5 * time.Hour) },
		"day only":   func(at, _ time.Time) time.Time { return at.Truncate(day) },
		"each build": func(_, polled time.Time) time.Time { return polled },
	} {
		h := simulation{published: published, stated: stated}.run(span)
		_, hour, _ := peakAndTotal(h.rhythm.Profile())
		if delay, polls := h.recentDelay(), h.pollsPerDay(span); hour != 14 || delay > 30*time.Minute || polls > 24 {
			t.Errorf("%s: peak at %d, delay of %v at %.1f polls a day", name, hour, delay, polls)
		}
	}
}

func TestWindowOutlivesAPollThatDoesNotKnowIt(t *testing.T) {
	var r Rhythm
	r.Observe(Poll{At: monday, Window: 15})
	r.Observe(Poll{At: monday.Add(time.Hour), Previous: monday})
	if r.window != 15 {
		t.Errorf("window is %d", r.window)
	}
}

func TestUnreadableDataKnowsNothing(t *testing.T) {
	r := seeded(steady(day, monday))
	good := r.Encode()
	for name, data := range map[string][]byte{
		"empty":         nil,
		"cut short":     good[:len(good)-1],
		"later version": append([]byte{version + 1}, good[1:]...),
		"not a number":  append([]byte{version}, bytes.Repeat([]byte{0xff}, len(good)-1)...),
	} {
		if got := Decode(data); got != (Rhythm{}) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func drawTime(t *rapid.T, label string) time.Time {
	return monday.Add(time.Duration(rapid.Int64Range(-1e9, 1e9).Draw(t, label)) * time.Second)
}

// drawRhythm observes polls in no order, with dates that need make no sense.
func drawRhythm(t *rapid.T) Rhythm {
	var r Rhythm
	for range rapid.IntRange(0, 8).Draw(t, "polls") {
		p := Poll{At: drawTime(t, "at"), Undated: rapid.IntRange(-1, 1000).Draw(t, "undated"), Window: rapid.IntRange(-1, 1e6).Draw(t, "window")}
		if rapid.Bool().Draw(t, "again") {
			p.Previous = drawTime(t, "previous")
		}
		for range rapid.IntRange(0, 20).Draw(t, "dates") {
			p.Dates = append(p.Dates, drawTime(t, "date"))
		}
		r.Observe(p)
	}
	return r
}

func TestGapsKeepTheirBoundsAndJitterOnlyLengthens(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, now := drawRhythm(t), drawTime(t, "now")
		p := Policy{
			Eagerness: rapid.Float64Range(minEagerness, maxEagerness).Draw(t, "eagerness"),
			Max:       rapid.SampledFrom([]time.Duration{time.Second, time.Minute, time.Hour, day, month}).Draw(t, "max"),
		}
		subscribers, random := rapid.Int().Draw(t, "subscribers"), rapid.Float64Range(0, 0.999999).Draw(t, "random")
		plain, jittered := p.Next(&r, now, subscribers, 0).Sub(now), p.Next(&r, now, subscribers, random).Sub(now)
		if plain < min(MinWindowGap, p.Max/2)-time.Microsecond || jittered < plain || jittered > p.Max {
			t.Fatalf("gap is %v, and %v with jitter", plain, jittered)
		}
	})
}

func TestStoringARhythmKeepsItsProfile(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := drawRhythm(t)
		data := r.Encode()
		back := Decode(data)
		if len(data) > 100 || !bytes.Equal(back.Encode(), data) {
			t.Fatalf("%x is stored again as %x", data, back.Encode())
		}
		want := r.Profile()
		for d, hours := range back.Profile() {
			for h, got := range hours {
				if math.IsNaN(got) || math.Abs(got-want[d][h]) > 0.02*want[d][h]+1e-9 {
					t.Fatalf("day %d, hour %d: got %v, want %v", d, h, got, want[d][h])
				}
			}
		}
	})
}

func FuzzDecode(f *testing.F) {
	r := seeded(steady(day, monday))
	f.Add(r.Encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		r := Decode(data)
		if gap := DefaultPolicy().Next(&r, monday, 1, 0.5).Sub(monday); gap < MinWindowGap || gap > day {
			t.Errorf("gap is %v", gap)
		}
	})
}
