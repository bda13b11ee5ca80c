package pipeline

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/feedforager/forager/pkg/testenv/must"
	"github.com/feedforager/forager/scripts/sampleweb"
)

var started = time.Now()

// newWeb starts sites that stay up until the tests end. If a port were used
// again, the shared server would take a new feed for one that it knows.
func newWeb(t *testing.T, hosts int) *sampleweb.Web {
	t.Helper()
	web, err := sampleweb.Start(sampleweb.Config{Hosts: hosts})
	must.OK(t, err)
	return web
}

func addressOf(host *sampleweb.Host) string { return (&url.URL{Host: host.Name()}).Hostname() }

// page is an address whose answer a test writes by hand.
type page struct {
	host      *sampleweb.Host
	path, url string
}

func newPage(host *sampleweb.Host, path string) page { return page{host, path, host.URL(path)} }

func (p page) serve(handler http.Handler) { p.host.Handle(p.path, handler) }

// show serves a feed of items, or of any other elements.
func (p page) show(elements ...string) { p.serve(xmlHandler(rss(elements...))) }

func (p page) redirect(to page, status int) { p.serve(http.RedirectHandler(to.url, status)) }

func xmlHandler(document string) http.Handler {
	return sampleweb.Static("application/rss+xml", []byte(document))
}

func rss(elements ...string) string {
	return `<rss version="2.0" xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd"><channel><title>Notes</title>` +
		strings.Join(elements, "\n") + `</channel></rss>`
}

// item is an entry whose title is a letter, dated by its place in the alphabet.
func item(letter string) string { return itemWith(letter, pubDate(dateOf(letter))) }

func dateOf(letter string) time.Time {
	return started.Add(-time.Duration('z'+1-letter[0]) * time.Hour).Truncate(time.Second)
}

func pubDate(date time.Time) string { return "<pubDate>" + date.Format(time.RFC1123Z) + "</pubDate>" }

func itemWith(title, elements string) string {
	return fmt.Sprintf(`<item><title>%[1]s</title><guid isPermaLink="false">id-%[1]s</guid><link>https://example.com/%[1]s</link>%s</item>`, title, elements)
}

func items(letters string) (list string) {
	for _, letter := range letters {
		list += item(string(letter))
	}
	return list
}
