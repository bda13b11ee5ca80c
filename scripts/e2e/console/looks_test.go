package console

import (
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/rig"
	"github.com/feedforager/forager/scripts/sampleweb"
)

var shots = flag.String("shots", "", "a folder in which to save a screenshot of every page")

var screens = []struct {
	name, scheme string
	width        int64
}{{"wide", "light", 1280}, {"dark", "dark", 900}, {"narrow", "light", 360}}

// faults lists what is out of sight to the side, and the controls and charts that have no name.
const faults = `[
	...[...document.querySelectorAll("html, .card")].filter(e => e.scrollWidth > e.clientWidth + 1).map(e => "too wide: " + e.innerText.slice(0, 60)),
	...[...document.querySelectorAll("input:not([type=hidden], [hidden]), select, textarea, svg:not(svg svg)")]
		.filter(e => !e.labels?.length && !e.ariaLabel && !e.hasAttribute("aria-labelledby")).map(e => "no name: " + e.outerHTML.slice(0, 60)),
]`

// inspect loads and checks each page.
func (b *tab) inspect(scene string, pages map[string]string) {
	b.t.Helper()
	for _, name := range slices.Sorted(maps.Keys(pages)) {
		b.visit(pages[name])
		b.check(scene + "-" + name)
	}
}

// check looks at the present page on each screen.
func (b *tab) check(name string) {
	b.t.Helper()
	if text := evaluate[string](b, "document.body.innerText"); strings.Contains(text, "could not be") || !strings.Contains(text, "Forager") {
		b.t.Errorf("%s has failed:\n%s", name, text)
	}
	for _, screen := range screens {
		b.do(chromedp.EmulateViewport(screen.width, 640))
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia,
			emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}}})
		must.OK(b.t, err)
		for _, fault := range evaluate[[]string](b, faults) {
			b.t.Errorf("%s, %s: %s", name, screen.name, fault)
		}
		if *shots != "" {
			picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			must.OK(b.t, err)
			must.OK(b.t, os.WriteFile(filepath.Join(*shots, name+"-"+screen.name+".png"), picture, 0o644))
		}
	}
}

func TestEveryEmptyPageFitsAndIsLabelled(t *testing.T) {
	const token = "the-operators-token"
	b, forager := open(t, rig.Config{Token: token})
	b.inspect("empty", map[string]string{"sign-in": ""})
	b.fill("token", token)
	b.follow("button")
	b.inspect("empty", map[string]string{
		"overview": "", "feeds": "feeds", "pages": "pages", "subscribe": "subscribe", "import": "import", "hosts": "hosts",
		"search": "search", "no-results": "search?q=otter", "report": "report", "apps": "apps", "missing": "feed?id=example.org",
	})
	_, err := forager.Client().PutApp(b.ctx, &foragerv1.PutAppRequest{Name: "reader"})
	must.OK(b.t, err)
	b.inspect("empty", map[string]string{"app": "app?name=reader"})
	b.follow("[value=create-token]")
	b.check("empty-new-token")
}

func TestEveryFullPageFitsAndIsLabelled(t *testing.T) {
	b, forager := open(t, traced(t))
	web := sampleweb.StartTest(t, sampleweb.Config{Hosts: 5})
	api, app, long := forager.Client(), forager.AppTest(t, "reader"), strings.Repeat("Unbroken", 25)
	subscriptions := 0
	subscribe := func(request *foragerv1.SubscribeRequest) string {
		request.App, subscriptions = "reader", subscriptions+1
		response, err := api.Subscribe(b.ctx, request)
		must.OK(b.t, err)
		return response.Subscription.FeedId
	}

	var feeds []*sampleweb.Feed
	for i := range 6 {
		feeds = append(feeds, web.Host(i%3).AddFeed(sampleweb.FeedConfig{}))
		subscribe(&foragerv1.SubscribeRequest{Url: feeds[i].URL()})
	}
	wordy, broken := web.Host(0).AddFeed(sampleweb.FeedConfig{}), feeds[2]
	wordy.SetTitle(long)
	daily := web.Host(3).Handle("/feed.xml", sampleweb.Static("application/rss+xml", weekdayFeed(time.Now())))
	article := web.Host(3).Handle("/otters", sampleweb.Static("text/html", []byte(otterPage)))
	web.Host(4).Handle("/robots.txt", sampleweb.Static("text/plain", []byte("User-agent: Forager\nDisallow: /\n")))
	subscribe(&foragerv1.SubscribeRequest{Url: daily, Subscriber: "bob"})
	pages := map[string]string{
		"feed":    "feed?id=" + subscribe(&foragerv1.SubscribeRequest{Url: daily, Subscriber: "alice"}),
		"long":    "feed?id=" + subscribe(&foragerv1.SubscribeRequest{Url: wordy.URL() + "?" + long, Subscriber: long}),
		"page":    "page?id=" + subscribe(&foragerv1.SubscribeRequest{Url: article, Kind: foragerv1.SubscribeRequest_page}),
		"failing": "feed?id=" + url.QueryEscape(broken.URL()),
		"blocked": "feed?id=" + subscribe(&foragerv1.SubscribeRequest{Url: web.Host(4).URL("/" + long)}),
	}
	_, err := app.WaitFor(b.ctx, "subscription.active", subscriptions)
	must.OK(b.t, err)

	_, err = api.SetWebhook(b.ctx, &foragerv1.SetWebhookRequest{App: "reader", Url: web.Host(0).URL("/hook"), Types: []string{"entry.created"}})
	must.OK(b.t, err)
	_, err = api.UpdateTag(b.ctx, &foragerv1.UpdateTagRequest{App: "reader", AddSites: []string{"example.org", "news.example.com"}})
	must.OK(b.t, err)
	for _, note := range []string{"production", long} {
		_, err = api.CreateToken(b.ctx, &foragerv1.CreateTokenRequest{App: "reader", Note: note})
		must.OK(b.t, err)
	}

	broken.Host().Handle(broken.Path(), sampleweb.Status(http.StatusInternalServerError))
	for _, feed := range append(feeds, wordy) {
		feed.Publish()
	}
	_, err = api.Refresh(b.ctx, &foragerv1.RefreshRequest{All: true})
	must.OK(b.t, err)
	_, err = app.WaitFor(b.ctx, "entry.created", len(feeds))
	must.OK(b.t, err)
	b.visit(pages["failing"])
	b.see("#explanation", "500")
	b.visit(pages["feed"])
	b.see("#side", `"last spring" is not a date`)

	maps.Copy(pages, map[string]string{
		"overview": "", "feeds": "feeds", "pages": "pages", "hosts": "hosts", "search": "search?q=otter", "report": "report",
		"apps": "apps", "app": "app?name=reader", "subscribe": "subscribe?kind=page&backfill=5&username=alice",
	})
	b.inspect("full", pages)
}

// weekdayFeed has published in office hours for six weeks. One entry has a bad date.
func weekdayFeed(now time.Time) []byte {
	document := []byte(`<rss version="2.0"><channel><title>Estuary Field Notes</title><link>https://example.org/</link>`)
	for i := range 6 * 7 * 3 {
		at := now.Truncate(24*time.Hour).AddDate(0, 0, -1-i/3).Add(time.Duration(15-i%3*3-i%5%2) * time.Hour).UTC()
		if at.Weekday() != time.Saturday && at.Weekday() != time.Sunday {
			document = fmt.Appendf(document, `<item><title>The count on %s</title><link>https://example.org/%d</link><pubDate>%s</pubDate>
				<description>An otter and %d herons were seen from the footpath, between the sluice and the old ferry steps.</description></item>`,
				at.Format("Monday at 15:04"), i, at.Format(time.RFC1123Z), 2+i%7)
		}
	}
	return append(document, "<item><title>Welcome</title><pubDate>last spring</pubDate></item></channel></rss>"...)
}

const otterPage = `<!doctype html><html lang="en"><title>How to find an otter</title>
<meta name="description" content="Tracks, spraints and patience on a tidal river."><article><h1>How to find an otter</h1>
<p>An otter is seldom seen, but it leaves signs along the river bank. Look for tracks with five toes in the soft mud below a bridge,
and for flattened grass where it slides into the water.</p>
<p>The best time on a tidal river is the hour after low water, when the otter hunts for eels and crabs in the pools.
Sit downwind, keep still, and watch for a line of bubbles.</p></article>`
