package pipeline

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/sampleweb"
)

func TestAccessReportNamesEachCrawlersOwnProblems(t *testing.T) {
	t.Parallel()
	server, host := serve(t), newWeb(t, 1).Host(0)
	a, other := newApp(t, server), newApp(t, server)
	host.Handle("/robots.txt", sampleweb.Static("text/plain", []byte("User-agent: *\nDisallow: /story\n")))
	story := host.Handle("/story", sampleweb.Static("text/html", []byte("<title>A story</title><p>"+strings.Repeat("The tide came in at noon. ", 40))))
	missing, feed := host.Handle("/missing", http.NotFoundHandler()), newPage(host, "/feed")
	feed.show(`<item><title>a</title><link>` + story + `</link></item>`)

	a.ask(&foragerv1.SubscribeRequest{Url: story, Kind: foragerv1.SubscribeRequest_page})
	a.ask(&foragerv1.SubscribeRequest{Url: feed.url, FullText: true, Backfill: 1})
	a.awaitCount("entry.fulltext", 1)
	other.follow(missing)
	other.poll(missing)

	rows := func(text string) (lines []string) {
		records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
		must.OK(t, err)
		for _, cells := range records[1:] {
			lines = append(lines, fmt.Sprint(cells[1:3], cells[4], " ", cells[7]))
		}
		return lines
	}
	notFound, barred := "[feed "+missing+"]not_found 2", "[article "+story+"]robots 1"
	_, download := send(t, http.MethodGet, server.URL+"/report.csv?host="+addressOf(host), "", nil)
	must.List(t, rows(download), notFound, barred)
	must.Equal(t, "the CLI's CSV", server.CLITest(t, "report", story, "--csv"), download)
	must.List(t, rows(a.cli("report", "--csv")), barred)
	must.List(t, rows(other.cli("report", "--csv")), notFound)
	must.Contain(t, server.CLITest(t, "report", "--crawler", "article"), "line 2", "Disallow: /story", "User-agent: Forager-Article", "1 problem from")
	must.Contain(t, server.CLITest(t, "report", "--crawler", "content"), "No problems")
	must.Contain(t, server.CLITest(t, "report", "--weeks-ago", "1"), "No problems")
	must.Contain(t, other.cli("report", "--json"), `"cause":"not_found"`, `"attempts":2`)
	must.Contain(t, other.cli("explain", missing), "The last 2 polls failed", "HTTP 404", "never been read", "backing off")
	must.Contain(t, a.cli("explain", story), "The page is working", "each week")
}

func TestHistoryAndActivityAgreeWithTheSite(t *testing.T) {
	t.Parallel()
	a, feed := newApp(t, serve(t)), newPage(newWeb(t, 1).Host(0), "/feed")
	show := func(letters string) {
		feed.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Etag", `"`+letters+`"`)
			http.ServeContent(w, r, "feed.xml", time.Time{}, strings.NewReader(rss(items(letters))))
		}))
	}
	show("ba")
	a.follow(feed.url)
	a.poll(feed.url)
	must.Contain(t, a.cli("explain", feed.url), "The feed is working", "published nothing since its entry of", "The next poll is in")
	show("dcba")
	a.poll(feed.url)

	explained, err := a.api.ExplainFeed(a.ctx, &foragerv1.ExplainFeedRequest{Feed: feed.url})
	must.OK(t, err)
	var fetches []string
	for _, fetch := range explained.History.Fetches {
		fetches = append(fetches, fmt.Sprint(fetch.Result, " ", fetch.Status, " ", fetch.NewEntries))
	}
	must.List(t, fetches, "changed 200 2", "unchanged 304 0", "changed 200 0")
	must.Equal(t, "the latest entry", explained.LatestEntry.AsTime(), dateOf("d").UTC())

	activity, err := a.api.GetActivity(a.ctx, &foragerv1.GetActivityRequest{})
	must.OK(t, err)
	total, first, second := activity.Total, float64(len(rss(items("ba")))), float64(len(rss(items("dcba"))))
	must.List(t, []float64{total.Polls, total.Entries, total.Bytes, total.ByNotModified.Bytes}, 3, 2, first+second, first)
}
