package pipeline

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/rig"
	"github.com/feedforager/forager/scripts/sampleweb"
)

func itemAt(title, link string) string {
	return fmt.Sprintf(`<item><title>%[1]s</title><guid isPermaLink="false">id-%[1]s</guid><link>%s</link></item>`, title, link)
}

func (a *app) followInFull(feed page) {
	a.t.Helper()
	feed.show(items("a"))
	a.ask(&foragerv1.SubscribeRequest{Url: feed.url, FullText: true})
}

func (a *app) fullText(title string) *foragerv1.EventData {
	a.t.Helper()
	return a.await(func(event *foragerv1.Event) bool { return line(event) == "entry.fulltext "+title }).Data
}

func TestSlowPageHoldsBackNoEventAndItsTextFollows(t *testing.T) {
	t.Parallel()
	a, plain, web := newApp(t, shared), newApp(t, shared), newWeb(t, 2)
	feed, release := newPage(web.Host(0), "/feed"), make(chan struct{})
	link := web.Host(1).Handle("/story", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		<-release
		htmlHandler(story("quince", "")).ServeHTTP(w, r)
	}))
	a.followInFull(feed)
	plain.follow(feed.url)
	a.see(feed, itemAt("slow", link), items("a"))
	a.expectStory("entry.created slow")
	close(release)

	got := a.fullText("slow").Entry
	if !strings.Contains(got.GetFullText(), "quince harvest") || !strings.Contains(got.GetFullHtml(), "<p>") || got.Id != a.awaitEntry("slow").Data.Entry.Id {
		t.Fatalf("got %v", got)
	}
	must.Equal(t, "the stored text", a.entries(feed.url)[0].GetFullText(), got.GetFullText())
	must.Equal(t, "the crawler", strings.HasPrefix(web.Log().RequestsFor(link)[0].Header.Get("User-Agent"), "Forager-Article/"), true)

	a.see(feed, item("z"), itemAt("slow", link), items("a"))
	plain.expectStory("entry.created slow", "entry.created z")
	late := newApp(t, shared)
	late.ask(&foragerv1.SubscribeRequest{Url: feed.url, FullText: true, BackfillAll: true})
	must.Equal(t, "a backfill's text", late.fullText("slow").Entry.GetFullText(), got.GetFullText())
	must.Equal(t, "requests for the page", web.Log().Count(link), 1)
}

func TestEditedEntryHasItsPageReadAgain(t *testing.T) {
	t.Parallel()
	a, web := newApp(t, shared), newWeb(t, 1)
	feed, p := newPage(web.Host(0), "/feed"), newPage(web.Host(0), "/story")
	p.tell("quince", "")
	a.followInFull(feed)
	a.see(feed, itemAt("first", p.url), items("a"))
	a.fullText("first")
	p.tell("medlar", "")
	a.see(feed, strings.Replace(itemAt("first", p.url), "<title>first", "<title>corrected", 1), items("a"))
	must.Equal(t, "the new text", strings.Contains(a.fullText("corrected").Entry.GetFullText(), "medlar"), true)
	a.expectStory("entry.created first", "entry.fulltext first", "entry.updated corrected", "entry.fulltext corrected")

	a.see(feed, strings.Replace(itemAt("first", p.url+"-moved"), "<title>first", "<title>relinked", 1), items("a"))
	must.Equal(t, "the cause", a.fullText("relinked").GetCause(), foragerv1.Failure_not_found)
	must.Equal(t, "the old page's text", a.entries(feed.url)[0].FullText, nil)
}

func TestEntryThatLinksIntoASharedPageGetsANewCopy(t *testing.T) {
	t.Parallel()
	a, web := newApp(t, shared), newWeb(t, 1)
	feed, p := newPage(web.Host(0), "/feed"), newPage(web.Host(0), "/changes")
	a.followInFull(feed)
	listed := items("a")
	for _, subject := range []string{"quince", "medlar"} {
		p.tell(subject, "")
		listed = itemAt(subject, p.url+"#"+subject) + listed
		a.see(feed, listed)
		must.Equal(t, "its own text", strings.Contains(a.fullText(subject).Entry.GetFullText(), subject), true)
	}
}

func TestFullTextSaysWhyAPageCouldNotBeRead(t *testing.T) {
	t.Parallel()
	server := serve(t, "--max-interval", "1s")
	a, web := newApp(t, server), newWeb(t, 2)
	feed, host := newPage(web.Host(0), "/feed"), web.Host(1)
	feed.show(itemAt("a", ""))
	a.ask(&foragerv1.SubscribeRequest{Url: feed.url, FullText: true})
	broken := host.Handle("/broken", sampleweb.Status(http.StatusInternalServerError))
	feed.show(itemAt("missing", host.URL("/missing")), itemAt("broken", broken), itemAt("unlinked", ""), itemAt("a", ""),
		itemAt("audio", host.Handle("/talk.mp3", sampleweb.Static("audio/mpeg", []byte("ID3")))))
	for title, want := range map[string]foragerv1.Failure_Cause{
		"missing": foragerv1.Failure_not_found, "broken": foragerv1.Failure_server_error,
		"unlinked": foragerv1.Failure_not_a_page, "audio": foragerv1.Failure_not_a_page,
	} {
		if got := a.fullText(title); got.GetCause() != want || got.GetReason() == "" || got.Entry.FullText != nil {
			t.Errorf("%s: got %v", title, got)
		}
	}
	must.List(t, []int{web.Log().Count(host.URL("/missing")), web.Log().Count(broken)}, 1, 3)

	late := newApp(t, server)
	late.ask(&foragerv1.SubscribeRequest{Url: feed.url, FullText: true, BackfillAll: true})
	must.Equal(t, "a backfill's cause", late.fullText("missing").GetCause(), foragerv1.Failure_not_found)
	must.Equal(t, "requests for the missing page", web.Log().Count(host.URL("/missing")), 1)
	must.Equal(t, "the feed's state", a.feed(feed.url).State, foragerv1.Feed_active)
}

func TestRulesForAllBarOnlyTheArticleCrawlerEvenFromTheCache(t *testing.T) {
	t.Parallel()
	a, web := newApp(t, shared), newWeb(t, 1)
	feed, p := newPage(web.Host(0), "/feed"), newPage(web.Host(0), "/story")
	setRobots(web.Host(0), "User-agent: *\nDisallow: /\n")
	p.tell("quince", "")
	a.register(p.url)
	must.List(t, a.indexedTitles(1), "All about quince")
	a.followInFull(feed)
	a.see(feed, itemAt("barred", p.url), items("a"))
	if got := a.fullText("barred"); got.GetCause() != foragerv1.Failure_robots || !strings.Contains(got.GetReason(), "line 2") || got.Entry.FullText != nil {
		t.Fatalf("got %v", got)
	}
	must.Equal(t, "requests for the page", web.Log().Count(p.url), 1)

	report, err := a.api.GetAccessReport(a.ctx, &foragerv1.GetAccessReportRequest{App: a.name})
	must.OK(t, err)
	must.Equal(t, "problems", len(report.Problems), 1)
	must.Equal(t, "whose problem", report.Problems[0].Crawler, foragerv1.Crawler_article)
}

func TestCrawlerThatTheSiteRefusedGetsNoOthersCopy(t *testing.T) {
	t.Parallel()
	a, web := newApp(t, shared), newWeb(t, 1)
	feed := newPage(web.Host(0), "/feed")
	link := web.Host(0).Handle("/story", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.UserAgent(), "Article") {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		htmlHandler(story("quince", "")).ServeHTTP(w, r)
	}))
	a.followInFull(feed)
	a.see(feed, itemAt("first", link+"#1"), items("a"))
	must.Equal(t, "the cause", a.fullText("first").GetCause(), foragerv1.Failure_forbidden)
	must.Equal(t, "the content crawler's answer", rig.TypeOf(a.register(link)), "subscription.active")
	must.List(t, a.indexedTitles(1), "All about quince")
	a.see(feed, itemAt("second", link+"#2"), itemAt("first", link+"#1"), items("a"))
	must.Equal(t, "the cause", a.fullText("second").GetCause(), foragerv1.Failure_forbidden)
}
