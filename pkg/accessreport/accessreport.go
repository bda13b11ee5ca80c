// Package accessreport has what the services and the CLI share of the crawler
// access report: its order, its advice to site owners, and its CSV.
package accessreport

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"github.com/feedforager/forager/pkg/feedurl"
	"github.com/feedforager/forager/pkg/ids"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

const (
	// Weeks is how many are kept, the present one included.
	Weeks = 13
	// orderedBytes is how much of a URL decides its place. A whole one may not fit in an index.
	orderedBytes = 400
)

// ErrNoCrawler refuses a name that no crawler has.
var ErrNoCrawler = errors.New("crawler must be feed, content or article")

// Crawler returns the crawler with a name, or nil for an empty one, which means all.
func Crawler(name string) (crawler *foragerv1.Crawler_Name, err error) {
	if number, known := foragerv1.Crawler_Name_value[name]; known {
		crawler = new(foragerv1.Crawler_Name(number))
	} else if name != "" {
		err = ErrNoCrawler
	}
	return crawler, err
}

// Host returns the site that a person means by a host name, an address or a URL.
func Host(typed string) (string, error) {
	// An IPv6 address needs its brackets only in a URL.
	if ip, err := netip.ParseAddr(strings.TrimSpace(typed)); err == nil {
		return feedurl.ParseHost(ip.String())
	}
	address, err := feedurl.Parse(typed)
	if err != nil {
		return "", fmt.Errorf("%.200q is not a host name or a URL", feedurl.Redact(typed))
	}
	return address.Site(), nil
}

// Position is where a problem stands in a report. No two problems have the same.
type Position struct {
	Host    string
	Crawler foragerv1.Crawler_Name
	// Place orders one crawler's problems at one host.
	Place string
}

// PositionOf returns a problem's position, which as a page token resumes after it.
func PositionOf(problem *foragerv1.AccessProblem) Position {
	url := problem.Url
	if len(url) > orderedBytes {
		url = url[:orderedBytes] + ids.Derive(url)
	}
	return Position{Host: problem.Host, Crawler: problem.Crawler, Place: fmt.Sprintf("%s %s %02d", url, problem.FeedId, problem.Cause)}
}

// Compare orders by host, crawler and URL.
func (p Position) Compare(other Position) int {
	return cmp.Or(strings.Compare(p.Host, other.Host), cmp.Compare(p.Crawler, other.Crawler), strings.Compare(p.Place, other.Place))
}
