package explain_test

import (
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/services/subscription/explain"
)

const day = 24 * time.Hour

var noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

func at(offset time.Duration) *timestamppb.Timestamp { return timestamppb.New(noon.Add(offset)) }

func quietFeed() *explain.Facts {
	return &explain.Facts{Agent: "Forager", ExplainFeedResponse: &foragerv1.ExplainFeedResponse{
		Feed: &foragerv1.Feed{
			Url: "https://a.example/feed", State: foragerv1.Feed_active,
			LastPoll: at(-10 * time.Minute), NextPoll: at(50 * time.Minute), NextPollReason: new("learned"),
		},
		History:     &foragerv1.History{Host: &foragerv1.Host{Name: "a.example", Gap: durationpb.New(time.Second)}, LastSuccess: at(-10 * time.Minute)},
		LatestEntry: at(-9 * day),
	}}
}

func fail(f *explain.Facts, state foragerv1.Feed_State, cause foragerv1.Failure_Cause, reason string) {
	f.Feed.State, f.Feed.Cause, f.Feed.Reason = state, &cause, &reason
}

func TestEachSituationIsExplained(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*explain.Facts)
		// says has its parts in order, between bars.
		says, omits string
	}{
		"quiet":                  {func(*explain.Facts) {}, "last polled 10 minutes ago|nothing since its entry of 21 February 2026, 9 days ago|next poll is in 50 minutes: learned", "waited"},
		"quiet since an arrival": {func(f *explain.Facts) { f.History.LastArrival = at(-3 * time.Hour) }, "nothing since the entry that came 3 hours ago", "February"},
		"fresh":                  {func(f *explain.Facts) { f.History.LastArrival = f.Feed.LastPoll }, "new entry last came 10 minutes ago", "nothing"},
		"empty":                  {func(f *explain.Facts) { f.LatestEntry = nil }, "no entries", "published"},
		"dated in the future":    {func(f *explain.Facts) { f.LatestEntry = at(day) }, "Nothing has been added", "March"},
		"page":                   {func(f *explain.Facts) { f.Feed.Crawler = foragerv1.Crawler_content }, "page is working", "entr"},
		"pending": {func(f *explain.Facts) {
			f.Feed.State, f.Feed.LastPoll, f.Feed.NextPoll, f.History.Fetching = foragerv1.Feed_pending, nil, at(0), true
		}, "not been fetched yet|being fetched now", "working"},
		"unknown to the scheduler": {func(f *explain.Facts) { f.Feed, f.History = &foragerv1.Feed{}, &foragerv1.History{} }, "not been fetched yet", "next poll"},
		"failing": {func(f *explain.Facts) {
			fail(f, foragerv1.Feed_failing, foragerv1.Failure_not_found, "HTTP 404")
			f.History.Failures, f.History.FailingSince, f.History.LastSuccess = 4, at(-2*day), at(-3*day)
		}, "last 4 polls failed, starting 2 days ago: HTTP 404|last read 3 days ago|301|next poll", "working"},
		"failed once": {func(f *explain.Facts) { fail(f, foragerv1.Feed_active, foragerv1.Failure_timeout, "too slow") }, "last poll failed: too slow", "working"},
		"never read": {func(f *explain.Facts) {
			fail(f, foragerv1.Feed_failing, foragerv1.Failure_dns, "no address")
			f.History.LastSuccess = nil
		}, "never been read|DNS", "recovers"},
		"blocked":    {func(f *explain.Facts) { fail(f, foragerv1.Feed_blocked, foragerv1.Failure_robots, "line 2") }, "robots.txt|line 2|User-agent: Forager-Feed", "failed"},
		"gone":       {func(f *explain.Facts) { fail(f, foragerv1.Feed_gone, foragerv1.Failure_removed, "HTTP 410") }, "gone for good|forager refresh", "next poll"},
		"retired":    {func(f *explain.Facts) { fail(f, foragerv1.Feed_gone, foragerv1.Failure_dns, "no address") }, "failed for so long", "next poll"},
		"held":       {func(f *explain.Facts) { f.History.Host.HeldUntil = at(time.Hour) }, "a.example asked us to slow down|another 1 hour", "waited"},
		"backlog":    {func(f *explain.Facts) { f.Feed.NextPoll, f.History.Host.Backlog = at(-5*time.Minute), 900 }, "waited 5 minutes|900 URLs|every 1 second|due now", "fetcher"},
		"late":       {func(f *explain.Facts) { f.Feed.NextPoll = at(-5 * time.Minute) }, "waited 5 minutes|fetcher with room", "URLs"},
		"put off":    {func(f *explain.Facts) { f.History.Setbacks = 3 }, "no fault of the feed (3 in a row)", "failed"},
		"no fetcher": {func(f *explain.Facts) { f.History.NoFetcher, f.Feed.NextPoll = true, at(-time.Hour) }, "No fetcher|working", "waited"},
		"no scheduler": {func(f *explain.Facts) {
			f.History, f.Feed = nil, &foragerv1.Feed{State: foragerv1.Feed_active}
		}, "scheduler does not answer|was working", "next poll"},
		"no indexer":      {func(f *explain.Facts) { f.NoIndexer, f.LatestEntry = true, nil }, "indexer does not answer", "no entries"},
		"caching headers": {func(f *explain.Facts) { f.History.FreshFor = durationpb.New(time.Hour) }, "caching headers ask us to wait 1 hour", "ttl"},
		"short ttl":       {func(f *explain.Facts) { f.History.Ttl = durationpb.New(time.Minute) }, "working", "ttl"},
		"long ttl":        {func(f *explain.Facts) { f.History.Ttl = durationpb.New(7 * day) }, "ttl asks us to wait 7 days", "caching"},
		"pushed":          {func(f *explain.Facts) { f.Push, f.Feed.Push = &foragerv1.Push{Hub: "H", Expires: at(day)}, true }, "hub H pushes", "as usual"},
		"hub silent":      {func(f *explain.Facts) { f.Push = &foragerv1.Push{Hub: "H"} }, "has not confirmed", "rare"},
		"hub missed": {func(f *explain.Facts) {
			f.Push, f.History.HubMissed = &foragerv1.Push{Hub: "H", Expires: at(day)}, true
		}, "failed to push", "rare"},
		"moving": {func(f *explain.Facts) { f.History.MovingTo = new("NEW") }, "has moved to NEW", "leads to"},
		"moved":  {func(f *explain.Facts) { f.MovedFrom = "OLD" }, "OLD now leads to https://a.example/feed", "agree"},
	} {
		facts := quietFeed()
		c.change(facts)
		text := strings.Join(facts.Sentences(noon), " ")
		rest, found := text, !strings.Contains(text, c.omits)
		for part := range strings.SplitSeq(c.says, "|") {
			if found {
				_, rest, found = strings.Cut(rest, part)
			}
		}
		if !found {
			t.Errorf("%s: got %q, want %q without %q", name, text, c.says, c.omits)
		}
	}
}
