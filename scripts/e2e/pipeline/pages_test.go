package pipeline

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"connectrpc.com/connect"

	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/rig"
	"github.com/feedforager/forager/scripts/sampleweb"
)

// story is an article about a subject, with links of every kind that must not be followed.
func story(subject, head string) string {
	paragraph := fmt.Sprintf("<p>The %[1]s season opened early this year, and growers across the valley expect the largest %[1]s harvest in a decade.</p>", subject)
	return fmt.Sprintf(`<!doctype html><html lang="en"><head><title>All about %s</title>%s
		<link rel="canonical" href="/canonical"><link rel="alternate" type="application/rss+xml" href="/linked-feed">
		<link rel="stylesheet" href="/style.css"><meta property="og:image" content="/lead.jpg"><meta http-equiv="refresh" content="600; url=/next">
		<body><nav><a href="/home">Home</a></nav><article>%s<img src="/photo.jpg"><p>Read <a href="/more">more</a> of it.</p></article>`,
		subject, head, strings.Repeat(paragraph, 5))
}

func htmlHandler(document string) http.Handler {
	return sampleweb.Static("text/html", []byte(document))
}

func (p page) tell(subject, head string) { p.serve(htmlHandler(story(subject, head))) }

func setRobots(host *sampleweb.Host, rules string) {
	host.Handle("/robots.txt", sampleweb.Static("text/plain", []byte(rules)))
}

func paths(web *sampleweb.Web) (asked []string) {
	for _, request := range web.Log().Requests() {
		asked = append(asked, request.URI)
	}
	return asked
}

// register subscribes to a page, and returns the event that answers.
func (a *app) register(url string) *foragerv1.Event {
	a.t.Helper()
	return a.ask(&foragerv1.SubscribeRequest{Url: url, Kind: foragerv1.SubscribeRequest_page})
}

func (a *app) lookUp(url string) (*foragerv1.GetPageResponse, error) {
	return a.api.GetPage(a.ctx, &foragerv1.GetPageRequest{Url: url, App: a.name})
}

func (a *app) page(url string) *foragerv1.GetPageResponse {
	a.t.Helper()
	found, err := a.lookUp(url)
	must.OK(a.t, err)
	return found
}

func (a *app) isUnknown(url string) bool {
	_, err := a.lookUp(url)
	return connect.CodeOf(err) == connect.CodeNotFound
}

func (a *app) indexedTitles(count int) (titles []string) {
	a.t.Helper()
	for _, event := range a.awaitCount("page.indexed", count) {
		titles = append(titles, event.Data.Page.Title)
	}
	return titles
}

func TestRegisteredPageIsReadOnceAndNoLinkIsFollowed(t *testing.T) {
	t.Parallel()
	a, late, web := newApp(t, shared), newApp(t, shared), newWeb(t, 1)
	p := newPage(web.Host(0), "/story")
	p.tell("quince", "")
	must.Equal(t, "the answer", rig.TypeOf(a.register(p.url+"#top")), "subscription.active")
	must.List(t, a.indexedTitles(1), "All about quince")

	read := a.page(p.url + "#comments").Page
	must.List(t, []string{read.Language, read.CanonicalUrl, read.ImageUrl}, "en", web.Host(0).URL("/canonical"), web.Host(0).URL("/lead.jpg"))
	if !strings.Contains(read.Text, "largest quince harvest") || strings.Contains(read.Text, "Home") || !strings.Contains(read.Keywords[0], "quince") {
		t.Fatalf("the page was read as %v", read)
	}
	must.Equal(t, "another app's lookup is refused", late.isUnknown(p.url), true)
	late.cli("subscribe", "--kind", "page", p.url)
	must.List(t, late.indexedTitles(1), "All about quince")

	a.until("the next visit to be planned", func() bool { return a.feed(p.url).LastPoll != nil })
	if wait := time.Until(a.feed(p.url).NextPoll.AsTime()); wait < 167*time.Hour || wait > 168*time.Hour {
		t.Errorf("the next visit is in %v", wait)
	}
	_, err := a.api.Refresh(a.ctx, &foragerv1.RefreshRequest{Feeds: []string{p.url}, App: a.name})
	must.Equal(t, "an app's refresh", connect.CodeOf(err), connect.CodeFailedPrecondition)
	must.List(t, paths(web), "/robots.txt", "/story")
	if agent := web.Log().RequestsFor(p.url)[0].Header.Get("User-Agent"); !strings.HasPrefix(agent, "Forager-Content/") || strings.Contains(agent, "subscribers") {
		t.Errorf("the User-Agent is %q", agent)
	}
	must.Equal(t, "pages among the feeds", len(a.feeds()), 0)
	must.Equal(t, "pages in the export", strings.Contains(a.cli("export"), p.url), false)
}

func TestPageIsAskedForConditionallyAndAnnouncedOnlyOnARealChange(t *testing.T) {
	t.Parallel()
	a, web := newApp(t, shared), newWeb(t, 1)
	p := newPage(web.Host(0), "/story")
	publish := func(version, robots, document string) {
		p.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Etag", `"`+version+`"`)
			if robots != "" {
				w.Header().Set("X-Robots-Tag", robots)
			}
			http.ServeContent(w, r, "story.html", time.Time{}, strings.NewReader(document))
		}))
	}
	publish("1", "", story("quince", ""))
	a.register(p.url)
	a.until("the first visit", func() bool { return a.feed(p.url).LastPoll != nil })
	a.poll(p.url)
	must.Equal(t, "304s", web.Log().CountStatus(http.StatusNotModified), 1)

	publish("2", "", story("quince", `<script nonce="a1b2">track(1700000000)</script>`))
	a.poll(p.url)
	publish("3", "", story("medlar", ""))
	a.poll(p.url)
	must.List(t, a.indexedTitles(2), "All about quince", "All about medlar")

	// A server that gains the header keeps its ETags.
	publish("3", "noindex", story("medlar", ""))
	a.refresh(p.url)
	must.Equal(t, "noindex", a.awaitCount("page.indexed", 3)[2].Data.Page.Noindex, true)
}

func TestRedirectingPageAnswersByEitherURLAndIsVisitedAgainWhereItWas(t *testing.T) {
	t.Parallel()
	a, stranger, web := newApp(t, shared), newApp(t, shared), newWeb(t, 1)
	old, moved := newPage(web.Host(0), "/old"), newPage(web.Host(0), "/new")
	old.redirect(moved, http.StatusMovedPermanently)
	moved.tell("quince", "")
	a.register(old.url)
	a.until("the first visit", func() bool { return a.feed(old.url).LastPoll != nil })
	for range 4 {
		a.poll(old.url)
	}
	must.Equal(t, "requests for the old URL", web.Log().Count(old.url), 5)
	must.List(t, []string{a.page(old.url).Page.Url, a.page(moved.url).Page.Url, a.page(moved.url).Url}, moved.url, moved.url, old.url)
	must.Equal(t, "a stranger's lookup is refused", stranger.isUnknown(moved.url), true)

	old.tell("medlar", "")
	a.poll(old.url)
	must.List(t, a.indexedTitles(2), "All about quince", "All about medlar")
	must.Equal(t, "the former destination is unknown", a.isUnknown(moved.url), true)
}

func TestLookupSaysWhyAPageCannotBeRead(t *testing.T) {
	t.Parallel()
	a, web := newApp(t, shared), newWeb(t, 2)
	host, release := web.Host(0), make(chan struct{})
	defer close(release)
	setRobots(host, "User-agent: *\nDisallow: /\n\nUser-agent: Forager-Content\nDisallow: /private\n")
	for url, want := range map[string]foragerv1.Failure_Cause{
		host.Handle("/private", htmlHandler(story("quince", ""))): foragerv1.Failure_robots,
		host.URL("/missing"): foragerv1.Failure_not_found,
		host.Handle("/login", sampleweb.Status(http.StatusUnauthorized)):                 foragerv1.Failure_unauthorized,
		host.Handle("/talk.mp3", sampleweb.Static("audio/mpeg", []byte("ID3"))):          foragerv1.Failure_not_a_page,
		host.Handle("/huge", htmlHandler(strings.Repeat("<p>A very long page.", 1<<20))): foragerv1.Failure_too_large,
	} {
		a.register(url)
		if found := a.page(url); found.GetCause() != want || found.GetReason() == "" || found.Page != nil {
			t.Errorf("%s: got %v, want %v", url, found, want)
		}
	}
	must.Equal(t, "requests for the barred page", web.Log().Count(host.URL("/private")), 0)

	slow := web.Host(1).Handle("/slow", http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-release }))
	a.cli("subscribe", "--kind", "page", "--wait", "0", slow)
	must.Equal(t, "the state", a.page(slow).State, foragerv1.Feed_pending)
	must.Equal(t, "the CLI says so", strings.Contains(a.cli("page", slow), "pending"), true)
}

func TestPageThatIsTakenDownIsNoLongerShown(t *testing.T) {
	t.Parallel()
	a, p := newApp(t, shared), newPage(newWeb(t, 1).Host(0), "/story")
	p.tell("quince", "")
	a.register(p.url)
	p.serve(sampleweb.Status(http.StatusNotFound))
	a.refresh(p.url)
	a.awaitCount("feed.failing", 1)
	must.Equal(t, "the page", a.page(p.url).Page, nil)

	p.serve(sampleweb.Status(http.StatusInternalServerError))
	a.refresh(p.url)
	a.awaitCount("feed.failing", 2)
	must.Equal(t, "the page after another failure", a.page(p.url).Page, nil)
	late := newApp(t, shared)
	late.register(p.url)

	p.tell("quince", "")
	a.refresh(p.url)
	a.awaitCount("feed.recovered", 1)
	must.List(t, late.indexedTitles(1), "All about quince")
	must.Equal(t, "the title", a.page(p.url).Page.GetTitle(), "All about quince")
}

func TestOneURLCanBeBothAPageAndTheWayToAFeed(t *testing.T) {
	t.Parallel()
	a, web := newApp(t, shared), newWeb(t, 1)
	p := newPage(web.Host(0), "/")
	p.tell("quince", "")
	newPage(web.Host(0), "/linked-feed").show(items("a"))
	a.follow(p.url)
	a.register(p.url)
	must.List(t, []int{len(a.feeds()), len(a.indexedTitles(1)), web.Log().Count(p.url)}, 1, 1, 1)

	a.cli("unsubscribe", "--kind", "page", p.url)
	must.List(t, []bool{a.isUnknown(p.url), len(a.feeds()) == 1}, true, true)
	a.register(p.url)
	must.OK(t, a.Unsubscribe(&foragerv1.UnsubscribeRequest{Url: p.url}))
	a.until("both to end", func() bool { return a.isUnknown(p.url) && len(a.feeds()) == 0 })
}

func TestInspectShowsAPageWithoutAServer(t *testing.T) {
	t.Parallel()
	p := newPage(newWeb(t, 1).Host(0), "/story")
	p.tell("quince", "")
	output, err := rig.CLI(t.Context(), slices.Concat([]string{"inspect", "--kind", "page", "--json", p.url}, rig.Loopback())...)
	must.OK(t, err)
	var seen struct {
		Title, Text, Language string
		Keywords              []string
	}
	must.OK(t, json.Unmarshal([]byte(output.Stdout), &seen))
	if seen.Title != "All about quince" || seen.Language != "en" || len(seen.Keywords) == 0 || !strings.Contains(seen.Text, "quince harvest") {
		t.Fatalf("got %+v", seen)
	}
}
