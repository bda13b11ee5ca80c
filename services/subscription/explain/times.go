package explain

import (
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"
)

const day = 24 * time.Hour

// when words a time as a distance from now, which needs no time zone.
func (a *account) when(at *timestamppb.Timestamp) string {
	switch ahead := at.AsTime().Sub(a.now); {
	case ahead > 0:
		return "in " + span(max(ahead.Round(time.Second), time.Second))
	case ahead > -time.Second:
		return "just now"
	default:
		return span(-ahead.Round(time.Second)) + " ago"
	}
}

func (a *account) dated(at *timestamppb.Timestamp) string {
	return fmt.Sprintf("%s, %s", at.AsTime().Format("2 January 2006"), a.when(at))
}

// span words a duration in the largest unit of which it has two, or exactly one.
func span(d time.Duration) string {
	for _, unit := range []struct {
		length time.Duration
		name   string
	}{{365 * day, "year"}, {day, "day"}, {time.Hour, "hour"}, {time.Minute, "minute"}, {time.Second, "second"}} {
		if d == unit.length {
			return "1 " + unit.name
		}
		if d >= 2*unit.length {
			return fmt.Sprintf("%d %ss", d.Round(unit.length)/unit.length, unit.name)
		}
	}
	if d > time.Second {
		return fmt.Sprintf("%.1f seconds", d.Seconds())
	}
	return fmt.Sprintf("%d ms", max(d, 0).Milliseconds())
}
