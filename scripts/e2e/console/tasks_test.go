package console

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"connectrpc.com/connect"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/feedforager/forager/pkg/client"
	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/rig"
	"github.com/feedforager/forager/scripts/sampleweb"
)

const (
	markup    = `<img src=x onerror=alert(1)><b>"bold"</b>`
	jaegerURL = "https://jaeger.test/ui"
)

func (b *tab) subscribe(address, subscriber string) {
	b.t.Helper()
	b.visit("subscribe")
	b.fill("url", address)
	b.fill("subscriber", subscriber)
	b.follow("[value=subscribe]")
}

func TestSubscribeWatchAnEntryArriveAndFindIt(t *testing.T) {
	b, forager := open(t, rig.Config{})
	feed := sampleweb.StartTest(t, sampleweb.Config{}).Host(0).AddFeed(sampleweb.FeedConfig{})
	b.subscribe(feed.URL(), "alice")
	b.see("#heading", "Active")
	b.see("#entries", feed.Entries()[0].Title)

	b.visit("")
	b.see("#entries", "No new entries")
	evaluate[bool](b, "window.sameDocument = true")
	entry := feed.Publish()
	_, err := forager.Client().Refresh(b.ctx, &foragerv1.RefreshRequest{All: true})
	must.OK(b.t, err)
	b.see("#entries", entry.Title)
	if !evaluate[bool](b, "window.sameDocument === true") {
		t.Error("the page was loaded again")
	}

	b.follow("nav [href=search]")
	b.fill("q", `"`+entry.Title+`"`)
	b.follow("form[role=search] button")
	b.see("#results li", entry.Title)
	if link := evaluate[string](b, "document.querySelector('#results li a').href"); link != entry.URL {
		t.Errorf("the result leads to %s, not %s", link, entry.URL)
	}
}

// traced sends spans to a collector that drops them.
func traced(t *testing.T) rig.Config {
	collector := httptest.NewServer(sampleweb.Status(http.StatusOK))
	t.Cleanup(collector.Close)
	return rig.Config{Flags: []string{"--jaeger-url", jaegerURL}, Env: []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + collector.URL}}
}

func TestViewingAPageThatCarriesTheTagHasItCrawled(t *testing.T) {
	b, forager := open(t, rig.Config{})
	host := sampleweb.StartTest(t, sampleweb.Config{}).Host(0)
	listed, err := forager.Client().UpdateTag(b.ctx, &foragerv1.UpdateTagRequest{AddSites: []string{host.URL("")}})
	must.OK(t, err)
	page := host.Handle("/otters", sampleweb.Static("text/html", []byte("<title>Otters</title>"+listed.Tag.Snippet+"<p>Otters live by rivers.")))
	b.do(chromedp.Navigate(page + "?part=2#tracks"))
	indexed, err := forager.AppTest(t, rig.DefaultApp).WaitFor(b.ctx, "page.indexed", 1)
	must.OK(t, err)
	must.List(t, []string{indexed[0].Data.Page.Url, indexed[0].Data.Page.Title}, page+"?part=2", "Otters")
}

func TestFailingFeedSaysWhy(t *testing.T) {
	b, _ := open(t, traced(t))
	feed := sampleweb.StartTest(t, sampleweb.Config{}).Host(0).AddFeed(sampleweb.FeedConfig{})
	b.subscribe(feed.URL(), "")
	b.see("#heading", "Active")
	feed.Host().Handle(feed.Path(), sampleweb.Status(http.StatusInternalServerError))
	b.follow("[value=refresh]")
	b.see("#explanation", "500")
	b.see("#fetches tbody tr", "server error")
	link := evaluate[string](b, "document.querySelector('#fetches tbody a').href")
	if id, found := strings.CutPrefix(link, jaegerURL+"/trace/"); !found || len(id) != 32 {
		t.Errorf("the trace is at %s", link)
	}

	b.follow("#fetches header a")
	b.see("tbody", feed.URL())
	b.see("tbody", "server error")
	csv, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("fetch(document.querySelector('.heading a').href).then(r => r.text())", chromedp.EvalAwaitPromise))
	if err != nil || !strings.Contains(csv, ",feed,"+feed.URL()+",") {
		t.Errorf("the download is %q, %v", csv, err)
	}
}

func TestPendingSubscriptionGoesOnToTheFeedThatAPageNames(t *testing.T) {
	b, _ := open(t, rig.Config{})
	site := sampleweb.StartTest(t, sampleweb.Config{}).Host(0)
	feed, answer := site.AddFeed(sampleweb.FeedConfig{}), make(chan struct{})
	home := sampleweb.Static("text/html", fmt.Appendf(nil, `<!doctype html><link rel="alternate" type="application/rss+xml" href=%q>`, feed.URL()))
	b.subscribe(site.Handle("/", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-answer:
			home.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	})), "")
	b.see("#heading", "Pending")
	close(answer)
	b.see("[role=status]", "Subscribed")
	b.see("#heading", feed.URL())
}

func TestMarkupShowsAsText(t *testing.T) {
	b, _ := open(t, rig.Config{})
	document := fmt.Sprintf(`{"version": "https://jsonfeed.org/version/1.1", "title": %[1]q, "items": [{"id": "1", "title": %[1]q, "content_text": "otter"}]}`, markup)
	site := sampleweb.StartTest(t, sampleweb.Config{}).Host(0)
	b.subscribe(site.Handle("/feed.json", sampleweb.Static("application/feed+json", []byte(document))), markup)
	expectText := func(selectors ...string) {
		t.Helper()
		for _, selector := range selectors {
			b.see(selector, markup)
		}
		if evaluate[bool](b, "document.querySelector('main img, main b') !== null") {
			t.Error("markup became elements")
		}
	}
	expectText("h1", "#entries", "#subscribers")
	b.visit("feeds?q=" + url.QueryEscape(markup))
	expectText("tbody")
	b.visit("search?q=otter")
	expectText("#results")
	b.see("#results mark", "otter")
}

func TestSignInByKeyboardAndOutUnderAProxysPath(t *testing.T) {
	const token = "the-operators-token"
	proxy := httptest.NewUnstartedServer(nil)
	t.Cleanup(proxy.Close)
	public := "http://" + proxy.Listener.Addr().String() + "/forager"
	b, forager := open(t, rig.Config{Token: token, Flags: []string{"--public-url", public}})
	upstream, err := url.Parse(forager.URL)
	must.OK(b.t, err)
	proxy.Config.Handler = http.StripPrefix("/forager", &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(upstream) }})
	proxy.Start()
	b.base = public + "/"

	b.visit("hosts")
	b.fill("token", "a guess")
	b.follow("button")
	b.see("[role=alert]", "not the operator's token")
	b.fill("token", token)
	b.press(kb.Enter)
	b.see("h1", "Hosts")
	// Past the skip link, the name and the overview.
	b.press(kb.Tab + kb.Tab + kb.Tab + kb.Tab + kb.Enter)
	b.see("h1", "Feeds")
	if cookies := evaluate[string](b, "document.cookie"); cookies != "" {
		t.Errorf("a script can read %q", cookies)
	}
	b.follow("nav [href=apps]")
	b.follow("[action=sign-out] button")
	b.visit("apps")
	b.see("h1", "Sign in")
}

func TestImportAndUnsubscribeWithoutJavaScript(t *testing.T) {
	b, forager := open(t, rig.Config{})
	_, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	must.OK(b.t, err)
	site := sampleweb.StartTest(t, sampleweb.Config{}).Host(0)
	opml := []byte("<opml><body>\n<outline xmlUrl='ftp://example.org/feed'/>\n")
	for range 51 {
		opml = fmt.Appendf(opml, "<outline xmlUrl=%q/>\n", site.AddFeed(sampleweb.FeedConfig{}).URL())
	}
	file := filepath.Join(t.TempDir(), "feeds.opml")
	must.OK(b.t, os.WriteFile(file, append(opml, "</body></opml>"...), 0o600))
	b.visit("import")
	b.do(chromedp.SetUploadFiles(chromedp.CSS("[name=file]"), []string{file}))
	b.follow("[value=import]")
	b.see("#result b", "51")
	b.see("#result li", "Line 2: ftp://example.org/feed")
	b.check("full-import")

	b.visit("feeds")
	b.follow("[rel=next]")
	if rows := evaluate[int](b, "document.querySelectorAll('tbody tr').length"); rows != 1 {
		t.Errorf("the second page has %d feeds", rows)
	}
	b.follow("tbody a")
	if !evaluate[bool](b, "document.getElementById('live').hidden") {
		t.Error("the page's script ran")
	}
	b.follow("[value=unsubscribe]")
	b.see("[role=status]", "Unsubscribed")
	left, err := forager.Client().ListFeeds(b.ctx, &foragerv1.ListFeedsRequest{})
	if err != nil || len(left.Feeds) != 50 {
		t.Errorf("%d feeds are left, %v", len(left.GetFeeds()), err)
	}
}

func TestSetUpAnApp(t *testing.T) {
	b, forager := open(t, rig.Config{})
	api := forager.Client()
	b.visit("apps")
	b.fill("name", "reader")
	b.follow("[value=create]")

	b.follow("[value=create-token]")
	app := client.New(forager.URL, evaluate[string](b, "document.getElementById('secret').innerText"))
	b.do(chromedp.SetValue(chromedp.CSS("[name=max_rate]"), "70"))
	b.follow("[value=set-quotas]")
	if apps, err := api.ListApps(b.ctx, &foragerv1.ListAppsRequest{}); err != nil || apps.Apps[0].MaxRate != 70 || apps.Apps[0].MaxSubscriptions != 100_000 {
		t.Errorf("the apps are %v, %v", apps, err)
	}

	b.fill("add", "example.org")
	b.follow("[name=add] + button")
	b.see("#tag li", "example.org")
	b.follow("#tag li button")
	b.see("#tag", "no sites yet")

	b.fill("url", sampleweb.StartTest(t, sampleweb.Config{}).Host(0).URL("/hook"))
	b.do(chromedp.Click(chromedp.CSS("[value='entry.created']")))
	b.follow("[value=set-webhook]")
	b.see("#secret", "whsec_")
	if set, err := app.GetWebhook(b.ctx, &foragerv1.GetWebhookRequest{}); err != nil || fmt.Sprint(set.Webhook.Types) != "[entry.created]" {
		t.Errorf("the webhook is %v, %v", set, err)
	}
	b.follow("[value=delete-webhook]")
	b.see("#webhook", "None yet")

	b.follow("[value=revoke-token]")
	if _, err := app.ListFeeds(b.ctx, &foragerv1.ListFeedsRequest{}); connect.CodeOf(err) != connect.CodeUnauthenticated {
		t.Errorf("with a revoked token: %v", err)
	}
}
