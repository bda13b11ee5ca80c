package scheduler

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"connectrpc.com/connect"

	"github.com/feedforager/forager/pkg/store"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

type reportRequest = foragerv1.GetAccessReportRequest

func problemLine(host string, crawler foragerv1.Crawler_Name, url string, cause foragerv1.Failure_Cause, attempts uint32, reason string) string {
	return strings.TrimSpace(fmt.Sprintf("%s %d %s %02d x%d %s", host, crawler, url, cause, attempts, reason))
}

// problems returns a line for each problem on all of a report's pages, as of a time.
func (h harness) problems(request *reportRequest, now time.Time) (lines []string) {
	h.t.Helper()
	for more := true; more; more = request.PageToken != "" {
		page, err := newReportPage(request)
		h.pass(0, err)
		report, err := store.Get(h.t.Context(), h.db, func(tx *store.Tx) *foragerv1.GetAccessReportResponse { return page.read(tx, now) })
		h.pass(0, err)
		for _, p := range report.Problems {
			lines = append(lines, problemLine(p.Host, p.Crawler, p.Url, p.Cause, p.Attempts, p.Reason))
			if p.First.AsTime().Before(report.From.AsTime()) || p.Last.AsTime().Before(p.First.AsTime()) || p.Last.AsTime().After(report.Until.AsTime()) {
				h.t.Errorf("%v is not from %v until %v", p, report.From, report.Until)
			}
		}
		request.PageToken = report.NextPageToken
	}
	return lines
}

func wantLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("\n got %q\nwant %q", got, want)
	}
}

func TestOnlyASitesOwnFailuresAreReportedAndEachOnce(t *testing.T) {
	eachScheduler(t, func(t *testing.T, h harness) {
		const missing, putOff, page, ours = "http://a.example/missing", "http://b.example/feed", "http://c.example/", "http://d.example/"
		h.watch(missing, putOff, page, ours)
		tickets := h.wantIssued(missing, putOff, page, ours)
		failed, discovery := failedOutcome(tickets[0], foragerv1.Failure_not_found), failedOutcome(tickets[2], foragerv1.Failure_not_a_feed)
		discovery.DiscoveredUrl = page + "feed"
		h.report(failed, failed, discovery, &pipelinev1.Outcome{Ticket: tickets[1], Result: pipelinev1.Outcome_postponed})
		h.report(failed, failedOutcome(tickets[3], foragerv1.Failure_unknown))
		wantLines(t, h.problems(&reportRequest{}, time.Now()), "a.example 0 "+missing+" 06 x1")
	})
}

func TestReportMatchesAPlainTallyWhateverItsFiltersAndPageSize(t *testing.T) {
	eachScheduler(t, func(t *testing.T, h harness) {
		type key struct {
			week    int
			host    string
			crawler foragerv1.Crawler_Name
			url     string
			cause   foragerv1.Failure_Cause
		}
		random, hosts := rand.New(rand.NewPCG(1, 2)), []string{"a.example", "a.example.org", "www.a.example"}
		attempts, reasons := map[key]uint32{}, map[key]string{}
		h.write(func(tx *store.Tx) {
			for ago := 3*daysPerWeek - 1; ago >= 0; ago-- {
				for i := range 25 {
					k := key{week: max(ago-1, 0) / daysPerWeek, host: hosts[random.IntN(3)], crawler: crawlers[random.IntN(3)], cause: foragerv1.Failure_Cause(9 + random.IntN(2))}
					k.url = "https://" + k.host + ":8443/" + strings.Repeat("x", random.IntN(5))
					attempts[k], reasons[k] = attempts[k]+1, fmt.Sprint(ago, "/", i)
					recordProblem(tx, &target{Target: &recordsv1.Target{Id: "id", Url: k.url, Crawler: k.crawler}},
						&foragerv1.Failure{Cause: k.cause, Reason: reasons[k]}, noon.AddDate(0, 0, -ago))
				}
			}
		})
		for range 30 {
			request, host := &reportRequest{WeeksAgo: random.Uint32N(4), PageSize: 1 + random.Uint32N(30)}, ""
			if random.IntN(2) == 0 {
				host = hosts[random.IntN(3)]
				request.Host = "HTTP://" + strings.ToUpper(host) + ":81/path"
			}
			if random.IntN(2) == 0 {
				request.Crawler = &crawlers[random.IntN(3)]
			}
			var want []string
			for k, count := range attempts {
				if k.week == int(request.WeeksAgo) && (host == "" || k.host == host) && (request.Crawler == nil || k.crawler == *request.Crawler) {
					want = append(want, problemLine(k.host, k.crawler, k.url, k.cause, count, reasons[k]))
				}
			}
			slices.Sort(want)
			wantLines(t, h.problems(request, noon), want...)
		}
	})
}

func TestLongURLsThatStartAlikeAreReportedApart(t *testing.T) {
	eachScheduler(t, func(t *testing.T, h harness) {
		// Random, since PostgreSQL would compress a repetitive one to fit its index.
		random, url := rand.New(rand.NewPCG(1, 2)), "http://a.example/"
		for len(url) < 4000 {
			url += fmt.Sprintf("%x", random.Uint64())
		}
		h.write(func(tx *store.Tx) {
			for _, end := range []string{"a", "b"} {
				article := &recordsv1.Target{Id: end, Url: url + end, Crawler: foragerv1.Crawler_article, Entry: &pipelinev1.EntryKey{FeedId: "feed"}}
				recordProblem(tx, &target{Target: article}, &foragerv1.Failure{}, noon)
			}
		})
		wantLines(t, slices.Sorted(slices.Values(h.problems(&reportRequest{PageSize: 1}, noon))), "a.example 2 "+url+"a 00 x1", "a.example 2 "+url+"b 00 x1")
	})
}

func TestThirteenWeeksOfProblemsAreKept(t *testing.T) {
	eachScheduler(t, func(t *testing.T, h harness) {
		now := time.Now()
		h.write(func(tx *store.Tx) {
			for _, ago := range []time.Duration{91, 92} {
				recordProblem(tx, activeTarget(), &foragerv1.Failure{}, now.Add(-ago*day))
			}
		})
		h.pass(h.sweep(t.Context()))
		wantLines(t, h.problems(&reportRequest{WeeksAgo: 12}, now.Add(-day)), "a.example.org 0 http://a.example.org/feed 00 x1")
	})
}

func TestReportRefusesWhatItCannotAnswer(t *testing.T) {
	for _, request := range []*reportRequest{{WeeksAgo: 13}, {Host: "two words"}, {Crawler: new(foragerv1.Crawler_Name(7))}, {PageToken: "?"}} {
		if _, err := newReportPage(request); connect.CodeOf(err) != connect.CodeInvalidArgument {
			t.Errorf("%v: got %v", request, err)
		}
	}
}

func (h harness) hosts(query string) (lines []string) {
	h.t.Helper()
	response, err := h.listHosts(h.t.Context(), &foragerv1.ListHostsRequest{Query: query})
	h.pass(0, err)
	for _, host := range response.Hosts {
		parts := []string{host.Name}
		for _, verdict := range host.Robots {
			parts = append(parts, fmt.Sprintf("%s:%d:%s", verdict.Crawler, verdict.Barred, verdict.GetReason()))
		}
		lines = append(lines, strings.Join(parts, " "))
	}
	return lines
}

func TestHostShowsWhatRobotsTxtBarsNow(t *testing.T) {
	eachScheduler(t, func(t *testing.T, h harness) {
		urls := []string{"http://a.example/1", "http://a.example/2"}
		h.watch(urls...)
		wantLines(t, h.hosts(""), "a.example")
		for i, ticket := range h.wantIssued(urls...) {
			barred := failedOutcome(ticket, foragerv1.Failure_robots)
			barred.Failure.Reason = fmt.Sprint("line ", i)
			h.report(barred)
		}
		wantLines(t, h.hosts(""), "a.example feed:2:line 1")
		h.unwatch(urls[1])
		wantLines(t, h.hosts(""), "a.example feed:1:line 0")
		h.refresh(urls[0])
		h.report(readOutcome(h.wantIssued(urls[0])[0]))
		wantLines(t, h.hosts(""), "a.example feed:0:")
	})
}

func TestHostsAreFoundByAnyPartOfTheirName(t *testing.T) {
	eachScheduler(t, func(t *testing.T, h harness) {
		h.watch("http://a_b.example/", "http://axb.example/", "http://xn--bcher-kva.example/")
		for query, want := range map[string][]string{
			"A_B": {"a_b.example"}, "b.ex": {"a_b.example", "axb.example"}, "https://AXB.example:8/feed": {"axb.example"},
			"Bücher": {"xn--bcher-kva.example"}, "%": nil, `\`: nil, "\x00": nil,
		} {
			wantLines(t, h.hosts(query), want...)
		}
	})
}
