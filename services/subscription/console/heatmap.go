package console

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

const (
	hoursInDay  = 24
	daysInWeek  = 7
	hoursInWeek = daysInWeek * hoursInDay
	heatLevels  = 4
)

// heatMap is a week of hours in UTC, with Monday on top: when a feed publishes, and when it is polled.
type heatMap struct {
	Hours [hoursInWeek]hour
	// Busiest names the hours in which it publishes most, and is empty if nothing is known.
	Busiest string
	Planned uint32
}

type hour struct {
	// Index counts from Monday 00:00.
	Index         int
	Publishing    float64
	Past, Planned int
	IsNow         bool
}

func hourOfWeek(at time.Time) int {
	at = at.UTC()
	return fromMonday(int(at.Weekday())*hoursInDay + at.Hour())
}

func fromMonday(fromSunday int) int { return (fromSunday + hoursInWeek - hoursInDay) % hoursInWeek }

func newHeatMap(history *foragerv1.History, now time.Time) *heatMap {
	m := &heatMap{Planned: uint32(len(history.GetPlanned()))}
	for i := range m.Hours {
		m.Hours[i].Index = i
	}
	for i, publishing := range history.GetPublishing() {
		m.Hours[fromMonday(i)].Publishing = publishing
	}
	for _, fetch := range history.GetFetches() {
		if at := fetch.Time.AsTime(); fetch.Result != foragerv1.Fetch_pushed && now.Sub(at) < hoursInWeek*time.Hour {
			m.Hours[hourOfWeek(at)].Past++
		}
	}
	for _, planned := range history.GetPlanned() {
		m.Hours[hourOfWeek(planned.AsTime())].Planned++
	}
	m.Hours[hourOfWeek(now)].IsNow = true

	const named = 3
	var busiest []string
	for _, h := range slices.SortedStableFunc(slices.Values(m.Hours[:]), func(a, b hour) int { return cmp.Compare(b.Publishing, a.Publishing) })[:named] {
		if h.Publishing > 0 {
			busiest = append(busiest, h.name())
		}
	}
	m.Busiest = strings.Join(busiest, ", ")
	return m
}

func (h hour) name() string {
	return fmt.Sprintf("%.3s %02d:00", time.Weekday((h.Index/hoursInDay+1)%daysInWeek), h.Index%hoursInDay)
}

func (h hour) X() percent { return share(float64(h.Index%hoursInDay), hoursInDay) }
func (h hour) Y() percent { return share(float64(h.Index/hoursInDay), daysInWeek) }

// Level is the shade, from 0 to heatLevels.
func (h hour) Level() int { return int(math.Round(h.Publishing * heatLevels)) }

// Label says all that the hour's square shows.
func (h hour) Label() string {
	return fmt.Sprintf("%s: %.0f%% of its busiest hour; %s, %d planned", h.name(), 100*h.Publishing, plural(float64(h.Past), "recent poll"), h.Planned)
}
