package pipeline

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"connectrpc.com/connect"

	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/sampleweb"
)

// listSites returns the snippet.
func (a *app) listSites(sites ...string) string {
	a.t.Helper()
	updated, err := a.api.UpdateTag(a.ctx, &foragerv1.UpdateTagRequest{App: a.name, AddSites: sites})
	must.OK(a.t, err)
	return updated.Tag.Snippet
}

// view reports a page as the tag does, and returns the status.
func (a *app) view(url, origin string) int {
	a.t.Helper()
	request, err := http.NewRequestWithContext(a.ctx, http.MethodPost, a.server.URL+"/tag?app="+a.name, strings.NewReader(url))
	must.OK(a.t, err)
	request.Header.Set("Origin", origin)
	response, err := http.DefaultClient.Do(request)
	must.OK(a.t, err)
	response.Body.Close()
	return response.StatusCode
}

func TestTagHasOnlyThePagesThatCarryItOnListedSitesCrawled(t *testing.T) {
	t.Parallel()
	a, web := newApp(t, shared), newWeb(t, 2)
	listed, other := web.Host(0), web.Host(1)
	snippet := a.listSites(listed.URL("/as/pasted"))
	tagged, bare, away, elsewhere := newPage(listed, "/tagged"), newPage(listed, "/bare"), newPage(listed, "/away"), newPage(other, "/tagged")
	tagged.tell("quince", snippet)
	bare.tell("medlar", strings.Replace(snippet, a.name, "another", 1))
	elsewhere.tell("damson", snippet)
	away.redirect(elsewhere, http.StatusFound)
	locked := listed.Handle("/locked", sampleweb.Status(http.StatusUnauthorized))

	must.List(t, []int{a.view(elsewhere.url, ""), a.view(tagged.url, other.URL("")), a.view("javascript:alert(1)", "")},
		http.StatusForbidden, http.StatusBadRequest, http.StatusBadRequest)
	for _, url := range []string{bare.url, away.url, listed.URL("/made-up"), locked, tagged.url, tagged.url + "#again"} {
		must.Equal(t, url, a.view(url, listed.URL("")), http.StatusNoContent)
	}
	a.awaitCount("page.indexed", 1)
	a.until("the others to be dropped", func() bool {
		return a.isUnknown(bare.url) && a.isUnknown(away.url) && a.isUnknown(listed.URL("/made-up")) && a.page(locked).Cause != nil
	})
	must.Equal(t, "events", len(a.Events()), 1)
	must.List(t, []int{web.Log().Count(tagged.url), web.Log().Count(bare.url)}, 1, 1)
	must.Equal(t, "the title", a.page(tagged.url).Page.Title, "All about quince")

	tagged.tell("quince", "")
	a.refresh(tagged.url)
	a.until("the page to be dropped with its tag", func() bool { return a.isUnknown(tagged.url) })
	a.cli("tag", "--remove", addressOf(listed))
	must.Equal(t, "a page is dropped with its site", a.isUnknown(locked), true)
}

func TestTagIsRateLimitedAndUsesNoneOfTheAppsQuota(t *testing.T) {
	t.Parallel()
	a, web := newApp(t, shared), newWeb(t, 1)
	_, err := a.api.PutApp(a.ctx, &foragerv1.PutAppRequest{Name: a.name, MaxSubscriptions: new(uint32(3))})
	must.OK(t, err)
	newPage(web.Host(0), "/page").tell("quince", a.listSites(addressOf(web.Host(0))))
	taken := 0
	for a.view(web.Host(0).URL(fmt.Sprint("/page?n=", taken)), "") == http.StatusNoContent {
		if taken++; taken > 1000 {
			t.Fatal("no view was refused")
		}
	}
	feed := newPage(web.Host(0), "/feed")
	feed.show(items("a"))
	a.follow(feed.url)
	a.until("as many pages as the quota", func() bool {
		pages, err := a.api.ListFeeds(a.ctx, &foragerv1.ListFeedsRequest{App: a.name, Kind: foragerv1.SubscribeRequest_page})
		must.OK(t, err)
		return len(pages.Feeds) == 3
	})
}

func TestUnviewedPageIsRetiredButARegisteredOneStays(t *testing.T) {
	t.Parallel()
	a, host := newApp(t, serve(t, "--tag-expiry", "2s")), newWeb(t, 1).Host(0)
	snippet := a.listSites(addressOf(host))
	forgotten, popular, registered := newPage(host, "/forgotten"), newPage(host, "/popular"), newPage(host, "/registered")
	for _, p := range []page{registered, popular, forgotten} {
		p.tell("quince", snippet)
	}
	a.register(registered.url)
	a.view(popular.url, "")
	a.view(forgotten.url, "")
	a.awaitCount("page.indexed", 3)
	a.until("the page to be retired", func() bool { return a.view(popular.url, "") == http.StatusNoContent && a.isUnknown(forgotten.url) })
	must.List(t, []bool{a.isUnknown(popular.url), a.isUnknown(registered.url)}, false, false)
}

func TestTagCountsOnSubdomainsAndNeverOnAPublicSuffix(t *testing.T) {
	t.Parallel()
	a := newApp(t, shared)
	for _, site := range []string{"com", "co.uk", "*.github.io"} {
		_, err := a.api.UpdateTag(a.ctx, &foragerv1.UpdateTagRequest{App: a.name, AddSites: []string{site}})
		must.Equal(t, site, connect.CodeOf(err), connect.CodeInvalidArgument)
	}
	must.Equal(t, "the CLI shows the snippet", strings.Contains(a.cli("tag", "Shop.Localhost"), `data-forager="`+a.name+`"`), true)
	must.List(t, []int{a.view("http://www.shop.localhost:1/", ""), a.view("http://workshop.localhost:1/", "")}, http.StatusNoContent, http.StatusForbidden)
	a.cli("tag", "--remove", "shop.localhost")
	must.Equal(t, "a view after removal", a.view("http://shop.localhost:1/", ""), http.StatusForbidden)
}
