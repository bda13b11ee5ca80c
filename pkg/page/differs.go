package page

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/feedforager/forager/pkg/identity"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// Differs reports whether a page really changed between two readings: in its
// title, the words of its text, its addresses or noindex. Nil is no reading.
func Differs(before, after *foragerv1.Page) bool {
	if before == nil || after == nil {
		return before != after
	}
	return before.Noindex != after.Noindex ||
		!sameAddress(before.Url, after.Url) || !sameAddress(before.CanonicalUrl, after.CanonicalUrl) ||
		!sameWords(before.Title, after.Title) || !sameWords(before.Text, after.Text)
}

func sameAddress(a, b string) bool {
	return origin(a) == origin(b) && identity.SameLocation(a, b)
}

func origin(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + strings.ToLower(u.Host)
}

var query = regexp.MustCompile(`(https?://[^\s?]+)\?\S+`)

func sameWords(a, b string) bool {
	return a == b || identity.SameText(query.ReplaceAllString(a, "$1"), query.ReplaceAllString(b, "$1"))
}
