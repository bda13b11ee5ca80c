package fetcher

import (
	"time"

	"github.com/feedforager/forager/pkg/page"
	"github.com/feedforager/forager/pkg/robots"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/services/fetcher/gate"
)

const (
	acceptFeeds = "application/atom+xml, application/rss+xml, application/feed+json, application/xml;q=0.9, text/xml;q=0.9, */*;q=0.8"
	acceptPages = "text/html, application/xhtml+xml, */*;q=0.1"

	feedCacheTTL = time.Hour
	pageCacheTTL = 24 * time.Hour
)

// Policies say how each crawler obeys robots.txt.
type Policies map[foragerv1.Crawler_Name]robots.Policy

func (c Config) crawler(name foragerv1.Crawler_Name) gate.Crawler {
	crawler := gate.Crawler{Agents: c.Agent.Names(name), Policy: c.Robots[name], Accept: acceptFeeds, CacheTTL: feedCacheTTL}
	if name != foragerv1.Crawler_feed {
		crawler.Accept, crawler.CacheTTL, crawler.MaxBody, crawler.Unwanted = acceptPages, pageCacheTTL, page.MaxBytes, unlessHTML
	}
	return crawler
}

// unlessHTML spares a site the download of, say, the audio file that an entry links to.
func unlessHTML(contentType string) *gate.Failure {
	if page.MayBeHTML(contentType) {
		return nil
	}
	return gate.Fail(foragerv1.Failure_not_a_page, "it is %s, not HTML", contentType)
}
