package console

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

const (
	// mostPageText is how many characters of a page's text are shown.
	mostPageText = 20_000
	// overdue is how late a poll may be before the page draws attention to it.
	overdue = time.Minute
)

// feedPage is a feed's page, or a page's.
type feedPage struct {
	frame
	*foragerv1.ExplainFeedResponse
	Kind        kind
	Entries     panel[foragerv1.ListEntriesResponse]
	Content     panel[foragerv1.GetPageResponse]
	Subscribers panel[foragerv1.ListSubscribersResponse]
	jaeger      *url.URL
}

func (c *Console) showFeed(w http.ResponseWriter, r *http.Request) {
	c.renderFeed(w, r, r.URL.Query().Get("id"))
}

func (c *Console) renderFeed(w http.ResponseWriter, r *http.Request, name string) {
	page := &feedPage{frame: c.frame(r, "", ""), jaeger: c.JaegerURL}
	var explained panel[foragerv1.ExplainFeedResponse]
	calls := c.loader(r)
	load(calls, &explained, c.API.ExplainFeed, &foragerv1.ExplainFeedRequest{Feed: name})
	calls.Wait()
	if page.Problem = explained.Problem; page.Problem != nil {
		page.Title, page.Section = http.StatusText(page.status()), feedKind.List
		c.render(w, "refusal", page)
		return
	}
	feed := explained.Value.Feed
	page.ExplainFeedResponse, page.Kind, page.Live = explained.Value, kindOf(feed.Crawler), true
	page.Title, page.Section = cmp.Or(feed.Title, feed.Url), page.Kind.List
	page.path, page.Query = page.Kind.Name, url.Values{"id": {feed.Id}, "entries": page.Query["entries"], "subscribers": page.Query["subscribers"]}
	if page.Kind == pageKind {
		load(calls, &page.Content, c.API.GetPage, &foragerv1.GetPageRequest{Url: feed.Id})
	} else {
		load(calls, &page.Entries, c.API.ListEntries, &foragerv1.ListEntriesRequest{Feed: feed.Id, PageSize: panelSize, PageToken: page.Query.Get("entries")})
	}
	load(calls, &page.Subscribers, c.API.ListSubscribers,
		&foragerv1.ListSubscribersRequest{Feed: feed.Id, PageSize: panelSize, PageToken: page.Query.Get("subscribers")})
	calls.Wait()
	c.render(w, "feed", page)
}

// Tone colours the explanation. It is the state, unless a feed in good standing has just met trouble.
func (p *feedPage) Tone() string {
	isWaiting := p.History.GetHost().GetHeldUntil() != nil || p.Feed.NextPoll != nil && time.Since(p.Feed.NextPoll.AsTime()) > overdue
	isServiceDown := p.History == nil || p.Entries.Problem != nil || p.Content.Problem != nil
	if p.Feed.State == foragerv1.Feed_active && (p.Feed.Cause != nil || isWaiting || isServiceDown) {
		return "wary"
	}
	return p.Feed.State.String()
}

func (p *feedPage) HeatMap() *heatMap { return newHeatMap(p.History, time.Now()) }

func (p *feedPage) IsTraced() bool {
	return slices.ContainsFunc(p.History.GetFetches(), func(fetch *foragerv1.Fetch) bool { return fetch.TraceId != nil })
}

// Trace returns where Jaeger shows a trace, or nothing if Jaeger's address is not known.
func (p *feedPage) Trace(id string) string {
	if p.jaeger == nil {
		return ""
	}
	return p.jaeger.JoinPath("trace", id).String()
}

func (p *feedPage) Paragraphs() []string {
	return strings.Split(shorten(mostPageText, p.Content.Value.Page.GetText()), "\n\n")
}

func (c *Console) refresh(w http.ResponseWriter, r *http.Request) {
	id := r.URL.Query().Get("id")
	if _, err := c.API.Refresh(r.Context(), &foragerv1.RefreshRequest{Feeds: []string{id}}); err != nil {
		c.refuse(w, r, err)
		return
	}
	redirect(w, link(strings.TrimPrefix(r.URL.Path, "/"), "id", id, "done", "refreshed"))
}

func (c *Console) unsubscribe(w http.ResponseWriter, r *http.Request) {
	form := fields{Values: r.PostForm}
	request := &foragerv1.UnsubscribeRequest{
		Url: form.Get("url"), App: form.Get("app"), Subscriber: form.Get("subscriber"), Kind: new(chosenKind(&form).value),
	}
	err := form.err
	if err == nil {
		_, err = c.API.Unsubscribe(r.Context(), request)
	}
	if err != nil {
		c.refuse(w, r, err)
		return
	}
	// The feed's page goes with its last subscriber.
	left, err := c.API.GetFeed(r.Context(), &foragerv1.GetFeedRequest{Feed: r.URL.Query().Get("id")})
	if k := chosenKind(&form); err != nil {
		redirect(w, link(k.List, "done", "unsubscribed"))
	} else {
		redirect(w, link(k.Name, "id", left.Feed.Id, "done", "unsubscribed"))
	}
}
