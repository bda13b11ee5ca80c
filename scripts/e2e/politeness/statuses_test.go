package politeness

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/sampleweb"
)

func (s scene) wantFailing(url string, cause foragerv1.Failure_Cause) {
	s.Helper()
	if told := s.event("feed.failing", url); told.GetCause() != cause || told.GetReason() == "" {
		s.Errorf("%s fails with %v (%s), want %v", url, told.GetCause(), told.GetReason(), cause)
	}
}

// Rule 13.
func TestGoneFeedIsNotAskedForAgain(t *testing.T) {
	s, host := brisk.join(t), newHost()
	feed, other := addFeed(host), addFeed(host).URL()
	s.watch(feed.URL())
	host.Handle(feed.Path(), answer(410, ""))
	s.event("feed.gone", feed.URL())
	asked := web.Log().Count(feed.URL())
	s.subscribe(other)
	s.morePolls(other, 3)
	s.wantCount(feed.URL(), asked)
}

// Rule 13.
func TestSubscribersHearWhyAFeedFailsAndWhenItRecovers(t *testing.T) {
	for cause, handler := range map[foragerv1.Failure_Cause]http.Handler{
		foragerv1.Failure_server_error: answer(500, ""),
		foragerv1.Failure_not_found:    answer(404, ""),
		foragerv1.Failure_bot_wall:     answer(403, "<html><title>Just a moment...</title></html>"),
		foragerv1.Failure_not_a_feed:   answer(200, "<html><body>This domain is for sale</body></html>"),
	} {
		t.Run(cause.String(), func(t *testing.T) {
			s, feed := brisk.join(t), addFeed(newHost())
			s.watch(feed.URL())
			feed.Host().Handle(feed.Path(), handler)
			s.wantFailing(feed.URL(), cause)
			missed := feed.Publish()
			feed.Host().Handle(feed.Path(), nil)
			s.event("feed.recovered", feed.URL())
			if got := s.event("entry.created", feed.URL()).Entry; got.GetGuid() != missed.GUID {
				t.Errorf("got %v, want the entry published meanwhile", got)
			}
		})
	}
}

// Rule 13.
func TestUntrustedCertificateIsNamedAsTheCause(t *testing.T) {
	s := steady.join(t)
	url := addFeed(sampleweb.StartTest(t, sampleweb.Config{TLS: true}).Host(0)).URL()
	s.subscribe(url)
	s.wantFailing(url, foragerv1.Failure_tls)
}

// Rules 6 and 13.
func TestErrorsSlowAFeedToWeekly(t *testing.T) {
	s := steady.join(t)
	url := newHost().Handle("/feed", answer(404, ""))
	feed := s.watch(url)
	if wait := plannedWait(feed); wait < time.Hour {
		t.Errorf("after one error it waits %v", wait)
	}
	for range 8 {
		feed = s.poll(url)
	}
	if wait := plannedWait(feed); (wait-7*24*time.Hour).Abs() > patience || feed.State != foragerv1.Feed_failing {
		t.Errorf("after nine errors it is %v and waits %v", feed.State, wait)
	}
}

// Rule 14.
func TestOnlyThreePermanentRedirectsInARowEndRequestsToTheOldAddress(t *testing.T) {
	for status, asked := range map[int]int{301: 3, 308: 3, 302: 6, 307: 6} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			s, destination := brisk.join(t), addFeed(newHost()).URL()
			old := newHost().Handle("/old", answer(status, "", "Location", destination))
			s.subscribe(old)
			s.requests(destination, 6)
			if got := web.Log().Count(old); min(got, 6) != asked {
				t.Errorf("the old address was asked for %d times, want %d", got, asked)
			}
		})
	}
}

// Rule 14.
func TestInterruptedRedirectMovesNothing(t *testing.T) {
	s, host := steady.join(t), newHost()
	destination := addFeed(host).URL()
	old := host.Handle("/old", answer(301, "", "Location", destination))
	s.watch(old)
	for _, status := range []int{301, 302, 301, 301, 302, 302} {
		host.Handle("/old", answer(status, "", "Location", destination))
		s.poll(old)
	}
	s.wantCount(old, 7)
}

// Rule 14.
func TestFeedsThatConvergeArePolledAsOne(t *testing.T) {
	s, host := steady.join(t), newHost()
	destination := addFeed(host).URL()
	old := host.Handle("/old", answer(301, "", "Location", destination))
	s.watch(destination)
	s.ask(&foragerv1.SubscribeRequest{Url: old, Subscriber: "alice"})
	s.polledAfter(old, time.Unix(0, 0))
	s.poll(old)
	s.refresh(old)
	s.event("feed.moved", destination)
	s.poll(destination)
	seen := s.requests(destination, 4)
	if agent := seen[3].Header.Get("User-Agent"); len(seen) != 4 || !strings.Contains(agent, "2 subscribers") {
		t.Errorf("the feed saw %d requests, the fourth from %q", len(seen), agent)
	}
	s.wantCount(old, 3)
}

// Rule 14.
func TestRedirectLoopIsReportedAfterOneRound(t *testing.T) {
	s, host := steady.join(t), newHost()
	url := host.Handle("/a", answer(301, "", "Location", "/b"))
	host.Handle("/b", answer(301, "", "Location", "/a"))
	s.subscribe(url)
	s.wantFailing(url, foragerv1.Failure_redirect)
	s.wantCount(url, 1)
}

// Rule 14.
func TestCredentialDoesNotFollowARedirectElsewhere(t *testing.T) {
	s, elsewhere := steady.join(t), addFeed(newHost())
	url := newHost().Handle("/feed", answer(307, "", "Location", elsewhere.URL()))
	s.ask(&foragerv1.SubscribeRequest{Url: url, Auth: &foragerv1.Auth{Bearer: "hunter2", Headers: map[string]string{"X-Key": "hunter2"}}})
	s.requests(elsewhere.URL(), 1)
	if own, other := fmt.Sprint(s.requests(url, 1)), fmt.Sprint(requestsTo(elsewhere.Host())); strings.Count(own, "hunter2") != 2 || strings.Contains(other, "hunter2") {
		t.Errorf("the feed's site saw %s, and the other %s", own, other)
	}
}

func TestCompressionBombIsRefused(t *testing.T) {
	s := steady.join(t)
	var member bytes.Buffer
	writer := gzip.NewWriter(&member)
	_, _ = writer.Write(make([]byte, 1<<20))
	must.OK(s, writer.Close())
	// 10 GB of zeros in 10 MB.
	url := newHost().Handle("/feed", answer(200, strings.Repeat(member.String(), 10_000), "Content-Encoding", "gzip"))
	started := time.Now()
	s.subscribe(url)
	s.wantFailing(url, foragerv1.Failure_too_large)
	t.Logf("refused after %v", time.Since(started).Round(time.Millisecond))
}

func TestDrippingBodyIsCutOff(t *testing.T) {
	s := steady.join(t)
	url := newHost().Handle("/feed", http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		for ; request.Context().Err() == nil; <-time.After(100 * time.Millisecond) {
			fmt.Fprint(response, " ")
			_ = http.NewResponseController(response).Flush()
		}
	}))
	s.subscribe(url)
	s.wantFailing(url, foragerv1.Failure_timeout)
	request := s.requests(url, 1)[0]
	t.Logf("cut off after %v", request.End.Sub(request.Start).Round(time.Millisecond))
}
