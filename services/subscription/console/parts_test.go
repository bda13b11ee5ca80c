package console

import (
	"html"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

var monday = time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)

func TestSessionEndsAndCannotBeExtended(t *testing.T) {
	secret, ends := []byte("secret"), monday.Add(time.Hour)
	session := seal(secret, ends.Unix())
	if !isCurrent(secret, session, monday) || isCurrent(secret, session, ends) {
		t.Error("a session must hold until its end, and no longer")
	}
	if isCurrent(secret, "9"+session, ends) || isCurrent([]byte("other"), session, monday) || isCurrent(nil, seal(nil, ends.Unix()), monday) {
		t.Error("a forged session was taken")
	}
}

func FuzzSignInLeadsOnlyToTheConsole(f *testing.F) {
	for _, next := range []string{"", "feed?id=1", "//evil.test", "https://evil.test", `\\evil.test`, "../x", "feeds?q=%0d%0aSet-Cookie:x", "?//evil.test", "feeds/../.."} {
		f.Add(next)
	}
	console, base := New(Config{}), &url.URL{Scheme: "https", Host: "example.org", Path: "/forager/sign-in"}
	f.Fuzz(func(t *testing.T, next string) {
		to, err := base.Parse(console.destination(next))
		if err != nil {
			t.Fatal(err)
		}
		if _, known := console.pages[strings.TrimPrefix(to.Path, "/forager/")]; !known || to.Host != base.Host || to.Scheme != base.Scheme {
			t.Fatalf("%q leads to %s", next, to)
		}
	})
}

func FuzzSnippetKeepsItsTextAndItsMarks(f *testing.F) {
	f.Add("a <b> & ", "<mark>", "</mark> &amp;")
	f.Fuzz(func(t *testing.T, before, match, after string) {
		var all, matches string
		for _, each := range marked(html.EscapeString(before) + "<mark>" + html.EscapeString(match) + "</mark>" + html.EscapeString(after)) {
			if all += each.Text; each.IsMarked {
				matches += each.Text
			}
		}
		if all != before+match+after || matches != match {
			t.Fatalf("got %q, with %q marked", all, matches)
		}
	})
}

func TestTimesReadAsPeopleSayThem(t *testing.T) {
	for offset, want := range map[time.Duration]string{
		0: "now", -5 * time.Second: "5 s ago", 150 * time.Second: "in 3 min", -26 * time.Hour: "26 h ago", 72 * time.Hour: "in 3 days", -40 * 24 * time.Hour: "21 Jan 2026",
	} {
		if got := relative(monday.Add(offset), monday); got != want {
			t.Errorf("%v: got %q, want %q", offset, got, want)
		}
	}
}

func TestReasonBecomesASentenceWithoutChangingWhatItQuotes(t *testing.T) {
	for reason, want := range map[string]string{
		"it timed out": "It timed out.", "robots.txt says Disallow: /": "robots.txt says Disallow: /", "Done.": "Done.", "": "",
	} {
		if got := sentence(reason); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestBarsAreInProportionToARoundScale(t *testing.T) {
	activity := &foragerv1.GetActivityResponse{Step: durationpb.New(time.Minute), Steps: []*foragerv1.Activity{
		{Start: timestamppb.New(monday), Polls: 3500, Failures: 1}, {Start: timestamppb.New(monday.Add(time.Minute)), Polls: 1000},
	}}
	c := newChart(measures[0], activity)
	got := []string{c.Top, c.Middle, c.Centre, c.Bars[0].WholeHeight.String(), c.Bars[0].PartHeight.String(), c.Bars[1].WholeHeight.String(), c.Bars[1].PartHeight.String()}
	if want := []string{"4,000", "2,000", "00:01", "87.50%", "1.00%", "25.00%", "0.00%"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for peak := 0.0; peak < 1e12; peak = peak*1.07 + 1 {
		if top := roundCount(peak); top < peak || top > 2*peak+2 || int64(top)%2 != 0 {
			t.Fatalf("a peak of %v has a scale of %v", peak, top)
		}
	}
}

func TestHeatMapPutsPollsInTheirHours(t *testing.T) {
	at := func(hours time.Duration) *timestamppb.Timestamp {
		return timestamppb.New(monday.Add(hours * time.Hour))
	}
	history := &foragerv1.History{
		Publishing: make([]float64, hoursInWeek), Planned: []*timestamppb.Timestamp{at(33)},
		Fetches: []*foragerv1.Fetch{{Time: at(-1)}, {Time: at(-1), Result: foragerv1.Fetch_pushed}, {Time: at(-1 - hoursInWeek)}},
	}
	history.Publishing[23], history.Publishing[2*hoursInDay+9] = 0.5, 1
	m := newHeatMap(history, monday)
	got := []string{m.Busiest, m.Hours[33].Label(), m.Hours[hoursInWeek-1].Label()}
	want := []string{
		"Tue 09:00, Sun 23:00",
		"Tue 09:00: 100% of its busiest hour; 0 recent polls, 1 planned",
		"Sun 23:00: 50% of its busiest hour; 1 recent poll, 0 planned",
	}
	if !slices.Equal(got, want) || !m.Hours[0].IsNow {
		t.Errorf("got %q, want %q", got, want)
	}
}
