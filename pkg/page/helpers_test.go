package page_test

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/feedforager/forager/pkg/page"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

const address = "https://www.harbour.example/notes/tides"

func source(markup string) page.Source {
	return page.Source{Body: []byte(markup), URL: address, ContentType: "text/html", Agents: []string{"Forager-Content", "Forager"}}
}

func read(tb testing.TB, src page.Source) *page.Reading {
	tb.Helper()
	reading, err := page.Read(src)
	if err != nil {
		tb.Fatal(err)
	}
	return reading
}

func readMarkup(tb testing.TB, markup string) *foragerv1.Page {
	tb.Helper()
	return read(tb, source(markup)).Page
}

// checkStrings fails unless every string is clean and within its limit.
func checkStrings(tb testing.TB, p *foragerv1.Page) {
	tb.Helper()
	check := func(s string, limit int, allowed string) {
		tb.Helper()
		control := strings.ContainsFunc(s, func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune(allowed, r) })
		if len(s) > limit || control || !utf8.ValidString(s) {
			tb.Errorf("unclean, or over %d bytes: %.200q", limit, s)
		}
	}
	check(p.Text, 256<<10, "\n\t")
	check(p.ContentHtml, 384<<10, "\n\t")
	check(p.Title, 1<<10, "")
	check(p.Description, 2<<10, "")
	check(p.Language, 64, "")
	for _, link := range []string{p.Url, p.ImageUrl, p.CanonicalUrl} {
		check(link, 8<<10, "")
	}
	for _, keyword := range p.Keywords {
		check(keyword, 256, "")
	}
	if len(p.Keywords) > 20 || strings.Contains(p.ContentHtml, "<script") || p.Published != nil && !p.Published.IsValid() {
		tb.Errorf("%d keywords, published %v, HTML %.200q", len(p.Keywords), p.Published, p.ContentHtml)
	}
}
