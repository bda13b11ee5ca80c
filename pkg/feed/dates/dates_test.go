package dates

import (
	"errors"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestSpellings(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2026-03-17T18:30:00Z": {
			"Tue, 17 Mar 2026 18:30:00 GMT", "Tue, 17 Mar 2026 14:30:00 EDT", "17 Mar 26 10:30 PST",
			"Tues, 17 March 2026 19:30:00 +01:00", "Wed, 18 Mar 2026 00:00:00 IST", "Fri, 17 Mar 2026 18:30:00 UT",
			"Tue Mar 17 19:30:00 CET 2026", "Tue Mar 17 2026 20:30:00 GMT+0200 (Eastern European Time)",
			"March 17th, 2026 at 6:30 p.m.", "6:30 PM, 17 March 2026", "17-Mar-2026 21:30 UTC+3",
			"March 17, 2026 11:30 AM Pacific Daylight Time", "Tue, 17 Mar 2026 018:30:00 Z",
			"2026-03-17T18:30", "2026-03-17 19:30:00+0100", "2026-03-17t18:30:00z", "20260317T133000-05", "20260317183000",
			"2026/3/17 18:30:00", "2026年3月17日 18:30", "17.03.2026 19:30 MEZ", "3/17/2026 6:30 PM", "17/03/2026 18:30",
			"mar, 17 mar 2026 19:30:00 +0100", "17 März 2026 18:30", "17 марта 2026 21:30 MSK", "17 mars 2026 18h30",
			"1773772200", "1773772200000",
		},
		"2026-03-04T00:00:00Z":    {"2026-03-04", "20260304", "4.3.2026", "March 4, 2026", "4 Mar 2026 12:00 AM", "2026-03-03T24:00:00Z"},
		"2026-08-04T00:00:00Z":    {"mar, 04 ago 2026"},
		"1999-12-01T00:00:00Z":    {"1 Dec 99", "December 1999", "1999-12"},
		"2026-03-17T18:30:00.25Z": {"2026-03-17 18:30:00,25"},
	} {
		for _, s := range spellings {
			if got, err := Parse(s); err != nil || got.Format(time.RFC3339Nano) != want {
				t.Errorf("Parse(%q) = %v, %v; want %s", s, got, err, want)
			}
		}
	}
}

func TestWhatIsNotADateGivesNone(t *testing.T) {
	for s, want := range map[string]error{
		"":                                nil,
		"Mon, 01 Jan 0001 00:00:00 +0000": nil,
		"yesterday":                       errUnreadable,
		"30 Feb 2026":                     errUnreadable,
		"0000-00-00 00:00:00":             errUnreadable,
		"2026-03-17 25:00":                errUnreadable,
		"9999-12-31T23:00:00-05:00":       errUnreadable,
		"03/04/2026":                      errAmbiguous,
	} {
		if got, err := Parse(s); !got.IsZero() || !errors.Is(err, want) {
			t.Errorf("Parse(%q) = %v, %v; want no time and %v", s, got, err, want)
		}
	}
}

func TestUnknownZoneIsReported(t *testing.T) {
	for _, s := range []string{"17 Mar 2026 18:30 XYZ", "17 Mar 2026 18:30 +3000"} {
		if got, err := Parse(s); got.Format(time.RFC3339) != "2026-03-17T18:30:00Z" || !errors.Is(err, errUnknownZone) {
			t.Errorf("Parse(%q) = %v, %v", s, got, err)
		}
	}
}

func TestAnyMomentSurvivesAnyLayout(t *testing.T) {
	layouts := []string{
		time.RFC1123Z, time.RFC3339, time.RubyDate, "Monday, January 2, 2006 3:04:05 PM -07:00",
		"2 Jan 2006 15:04:05 GMT-0700", "2006/1/2 15:04:05 -0700", "20060102T150405Z0700", "2.1.2006 15:04:05 -0700",
	}
	rapid.Check(t, func(t *rapid.T) {
		zone := time.FixedZone("", rapid.IntRange(-48, 56).Draw(t, "quarter hours")*900)
		want := time.Unix(rapid.Int64Range(0, 1<<33).Draw(t, "unix"), 0)
		s := want.In(zone).Format(rapid.SampledFrom(layouts).Draw(t, "layout"))
		if got, err := Parse(s); err != nil || !got.Equal(want) {
			t.Fatalf("Parse(%q) = %v, %v; want %v", s, got, err, want.UTC())
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, s := range []string{"Tue, 17 Mar 2026 14:30:00 EDT", "20260317T133000-05", "3/17/26 6:30 p.m. (x)", "1773772200"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		got, _ := Parse(s)
		if again, err := Parse(got.Format(time.RFC3339Nano)); err != nil || !again.Equal(got) {
			t.Fatalf("Parse(%q) = %v, which reads back as %v, %v", s, got, again, err)
		}
	})
}
