package pipeline

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/rig"
	"github.com/feedforager/forager/scripts/sampleweb"
)

// logPeakRSS reports on Linux only.
func logPeakRSS(t *testing.T, server *rig.Forager) {
	t.Helper()
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", server.PID()))
	if peak := regexp.MustCompile(`VmHWM:\s*(.*)`).FindSubmatch(status); peak != nil {
		t.Logf("peak RSS: %s", peak[1])
	}
}

// podcast returns a feed with episodes from the latest down to 1, each of about 6 kB.
func podcast(latest int) string {
	notes := strings.Repeat("<p>"+strings.Repeat("Talk of this and that. ", 25)+"</p>", 10)
	episodes := make([]string, latest)
	for i := range episodes {
		number := latest - i
		episodes[i] = itemWith(fmt.Sprint("episode-", number), fmt.Sprintf(
			`<enclosure url="https://example.com/%d.mp3" type="audio/mpeg" length="1"/><description><![CDATA[%[1]d%s]]></description>`, number, notes))
	}
	return rss(episodes...)
}

func TestSixtyMegabytePodcastIsStoredAndItsNextEpisodeAnnounced(t *testing.T) {
	t.Parallel()
	const episodes = 10_000
	a, p, document := newApp(t, serve(t)), newPage(newWeb(t, 1).Host(0), "/feed"), podcast(episodes)
	must.Equal(t, "at least 60 MB", len(document) >= 60e6, true)
	p.serve(xmlHandler(document))
	defer p.serve(nil)
	a.follow(p.url)
	must.Equal(t, "episodes stored", len(a.entries(p.url)), episodes)
	p.serve(xmlHandler(podcast(episodes + 1)))
	a.poll(p.url)
	a.expectStory("entry.created episode-10001")
	t.Logf("the feed has %d bytes", len(document))
	logPeakRSS(t, a.server)
}

func TestManyLargeFeedsAtOnceAreAllStored(t *testing.T) {
	t.Parallel()
	const feeds, episodes = 12, 1500
	a, web, document := newApp(t, serve(t)), sampleweb.StartTest(t, sampleweb.Config{Hosts: feeds}), podcast(episodes)
	handler := xmlHandler(document)
	for _, host := range web.Hosts() {
		must.OK(t, a.Subscribe(&foragerv1.SubscribeRequest{Url: host.Handle("/feed", handler), Backfill: 1}))
	}
	for _, event := range a.awaitCount("entry.backfilled", feeds) {
		must.Equal(t, "the latest episode", event.Data.Entry.Title, "episode-1500")
	}
	t.Logf("%d feeds of %d bytes", feeds, len(document))
	logPeakRSS(t, a.server)
}

func TestEntryTooLargeForAMessageIsFlaggedAndWholeInTheAPI(t *testing.T) {
	t.Parallel()
	a, p := following(t, items("a"))
	text := strings.TrimSpace(strings.Repeat("word ", 500_000))
	a.see(p, items("c"), itemWith("b", pubDate(dateOf("b"))+"<description>"+text+"</description>"), items("a"))
	a.expectStory("entry.created b", "entry.created c")
	sent, stored := a.awaitEntry("b").Data.Entry, a.entries(p.url)[1]
	must.List(t, []bool{sent.GetContentOmitted(), stored.GetContentOmitted(), strings.Contains(stored.Summary+stored.ContentHtml, text)}, true, false, true)
}
