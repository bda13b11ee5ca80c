package websub

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/rig"
)

func expectLearned(t *testing.T, f *foragerv1.Feed) {
	t.Helper()
	must.Equal(t, "push", f.Push, false)
	must.Contain(t, f.GetNextPollReason(), "learned")
	if wait := time.Until(f.NextPoll.AsTime()); wait > 12*time.Hour {
		t.Fatalf("the next poll is %v away", wait)
	}
}

func TestEntryBothPushedAndPolledIsAnnouncedOnce(t *testing.T) {
	s := pushed(t)
	s.site.publish("pushed-first")
	s.lease.push(s.site.document("pushed-first"))
	s.expectEntries("pushed-first")
	s.poll(s.site)
	must.Equal(t, "push, after a poll that found nothing unpushed", s.feed(s.site).Push, true)

	s.site.publish("polled-first")
	s.poll(s.site)
	s.lease.push(s.site.document("polled-first", "pushed-first", "history"))
	s.lease.push(s.site.document("marker"))
	s.expectEntries("pushed-first", "polled-first", "marker")
}

func TestPushedFeedIsPolledDailyUntilAPollFindsAnUnpushedEntry(t *testing.T) {
	s := pushed(t)
	var shown struct {
		Push     bool      `json:"push"`
		NextPoll time.Time `json:"next_poll"`
	}
	must.OK(t, json.Unmarshal([]byte(shared.CLITest(t, "feeds", "--json", "--app", s.name)), &shown))
	if wait := time.Until(shown.NextPoll); !shown.Push || wait < 21*time.Hour || wait > 24*time.Hour {
		t.Fatalf("push is %v, and the next poll %v away", shown.Push, wait)
	}
	s.site.publish("unpushed")
	s.poll(s.site)
	expectLearned(t, s.feed(s.site))

	s.lease.push(s.site.document("pushed-again"))
	s.awaitPush(s.site, true)
	s.expectEntries("unpushed", "pushed-again")
}

func TestLapsedLeaseGoesBackToTheLearnedSchedule(t *testing.T) {
	s := pushed(t)
	s.lease.verify("1")
	expectLearned(t, s.awaitPush(s.site, false))
}

func TestFailingOrHangingHubDoesNotHoldUpPolling(t *testing.T) {
	t.Parallel()
	a := newApp(t, rig.ServeTest(t, public()))
	for _, respond := range []func(http.ResponseWriter, lease){
		func(w http.ResponseWriter, _ lease) { w.WriteHeader(http.StatusInternalServerError) },
		func(http.ResponseWriter, lease) { <-t.Context().Done() },
	} {
		h := newHubAnswering(t, respond)
		s := newSite(t, h.url)
		a.follow(s)
		h.next()
		s.publish("polled")
		a.poll(s)
		expectLearned(t, a.feed(s))
	}
	s := newSite(t, "")
	a.follow(s)
	s.publish("marker")
	a.poll(s)
	a.expectEntries("polled", "polled", "marker")
}

func publishPing(t *testing.T, topic string, headers ...string) int {
	t.Helper()
	return postForm(t, shared.URL+"/websub/hub", url.Values{"hub.mode": {"publish"}, "hub.url": {topic}}, headers...).status
}

func TestPingCausesOneFetch(t *testing.T) {
	t.Parallel()
	for name, ping := range map[string]func(scene){
		"empty":        func(s scene) { s.lease.post("") },
		"empty signed": func(s scene) { s.lease.push("") },
		"no entries":   func(s scene) { s.lease.push(s.site.document()) },
		"too large":    func(s scene) { s.lease.push(strings.Repeat(" ", 4<<20+1)) },
		"publish":      func(s scene) { must.Equal(s.t, "the status", publishPing(s.t, s.site.url), http.StatusNoContent) },
	} {
		t.Run(name, func(t *testing.T) {
			s := pushed(t)
			s.site.publish("pinged")
			sent := time.Now()
			ping(s)
			s.expectEntries("pinged")
			s.awaitPoll(s.site, sent)
			must.Contain(t, s.feed(s.site).GetNextPollReason(), "a hub pushes it")
			must.Equal(t, "fetches, with the first", s.site.fetches.Load(), 2)
		})
	}
}

func TestFloodOfPingsCausesFewFetches(t *testing.T) {
	s := pushed(t)
	flooded := time.Now()
	for range 40 {
		s.lease.post("")
		publishPing(t, s.site.url)
	}
	// Once a ping waits for a later time, no more of them can bring a fetch forward.
	until(t, "a ping to be put off", func() bool {
		s.lease.post("")
		f := s.feed(s.site)
		return strings.Contains(f.GetNextPollReason(), "has changed") && time.Until(f.NextPoll.AsTime()) > 20*time.Second
	})
	if got, most := s.site.fetches.Load()-1, 1+int64(time.Since(flooded)/time.Minute); got < 1 || got > most {
		t.Fatalf("the pings caused %d fetches, want from 1 to %d", got, most)
	}
}

func TestPingForAnUnwatchedFeedOrFromAWebPageFetchesNothing(t *testing.T) {
	t.Parallel()
	a, unwatched, watched, marker := newApp(t, shared), newSite(t, ""), newSite(t, ""), newSite(t, "")
	a.follow(watched)
	a.follow(marker)
	must.Equal(t, "an unwatched feed", publishPing(t, unwatched.url), http.StatusNoContent)
	must.Equal(t, "a feed's id", publishPing(t, a.feed(watched).Id), http.StatusNoContent)
	must.Equal(t, "from a page", publishPing(t, watched.url, "Sec-Fetch-Site", "cross-site"), http.StatusForbidden)
	marker.publish("marker")
	publishPing(t, marker.url)
	a.expectEntries("marker")
	must.Contain(t, a.feed(watched).GetNextPollReason(), "learned")
	must.Equal(t, "fetches", [2]int64{unwatched.fetches.Load(), watched.fetches.Load()}, [2]int64{0, 1})
}
