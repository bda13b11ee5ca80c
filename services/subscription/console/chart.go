package console

import (
	"fmt"
	"math"
	"time"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// percent is a coordinate. Charts have no other kind, so they fit any width while their text keeps its size.
type percent float64

func (p percent) String() string { return fmt.Sprintf("%.2f%%", float64(p)) }

func share(part, whole float64) percent {
	if whole == 0 {
		return 0
	}
	return percent(100 * part / whole)
}

// measure is what a chart shows: an amount for each step, and a part of it that stands out.
type measure struct {
	Title string
	// Whole and Part name the two, and Class colours them.
	Whole, Part, Class string
	read               func(*foragerv1.Activity) (whole, part float64)
	format             func(float64) string
	// scale returns the top of the axis.
	scale func(peak float64) float64
}

var measures = []measure{
	{"Polls", "polls", "failed", "polls", func(a *foragerv1.Activity) (float64, float64) {
		return a.GetPolls(), a.GetFailures()
	}, amount, roundCount},
	{"New entries", "new", "", "entries", func(a *foragerv1.Activity) (float64, float64) {
		return a.GetEntries(), 0
	}, amount, roundCount},
	{"Lateness", "worst", "mean", "lateness", func(a *foragerv1.Activity) (float64, float64) {
		return float64(a.GetMaxLateness().AsDuration()), float64(a.GetMeanLateness().AsDuration())
	}, func(d float64) string { return span(time.Duration(d)) }, roundDuration},
}

// roundCount returns a round, even number that is at least peak, so that its half is a whole number too.
func roundCount(peak float64) float64 {
	step := max(2, 2*math.Pow(10, math.Floor(math.Log10(peak/2))))
	return max(2, math.Ceil(peak/step)*step)
}

func roundDuration(peak float64) float64 {
	// Above two of a unit, the scale's half is shown in that unit too.
	for _, unit := range []time.Duration{hoursInDay * time.Hour, time.Hour, time.Minute, time.Second} {
		if peak > 2*float64(unit) {
			return roundCount(peak/float64(unit)) * float64(unit)
		}
	}
	return roundCount(peak/float64(time.Millisecond)) * float64(time.Millisecond)
}

// chart is a measure over a period, as bars.
type chart struct {
	measure
	// WholeTotal and PartTotal are for the period. Top and Middle label the axis.
	WholeTotal, PartTotal, Top, Middle string
	// From and Centre label the times.
	From, Centre string
	BarWidth     percent
	Bars         []bar
}

type bar struct {
	When, Whole, Part       string
	X                       percent
	WholeHeight, PartHeight percent
}

func newChart(m measure, activity *foragerv1.GetActivityResponse) chart {
	whole, part := m.read(activity.Total)
	c := chart{measure: m, WholeTotal: m.format(whole), PartTotal: m.format(part)}
	peak, steps := 0.0, float64(len(activity.Steps))
	for _, step := range activity.Steps {
		whole, _ := m.read(step)
		peak = max(peak, whole)
	}
	top, layout := m.scale(peak), "15:04"
	if activity.Step.AsDuration()*time.Duration(steps) > 12*time.Hour {
		layout = "Mon 15:04"
	}
	const filled = 0.76
	c.Top, c.Middle, c.BarWidth = m.format(top), m.format(top/2), share(filled, steps)
	for i, step := range activity.Steps {
		whole, part := m.read(step)
		c.Bars = append(c.Bars, bar{
			When: step.Start.AsTime().Format(layout), Whole: m.format(whole), Part: m.format(part),
			X: share(float64(i)+(1-filled)/2, steps), WholeHeight: visible(share(whole, top)), PartHeight: visible(share(part, top)),
		})
	}
	if len(c.Bars) > 0 {
		c.From, c.Centre = c.Bars[0].When, c.Bars[len(c.Bars)/2].When
	}
	return c
}

// visible keeps one failure in a million polls from vanishing.
func visible(height percent) percent {
	if height == 0 {
		return 0
	}
	return max(height, 1)
}
