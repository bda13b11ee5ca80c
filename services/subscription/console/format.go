package console

import (
	"cmp"
	"fmt"
	"html"
	"html/template"
	"math"
	"net/url"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/feedforager/forager/pkg/feed/sanitise"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// No function here returns template.HTML: whatever a site or a user wrote is escaped.
var templateFuncs = template.FuncMap{
	"asset":    func(name string) string { return link("assets/"+name, "v", assetVersion) },
	"bytes":    func(size float64) string { return humanize.Bytes(uint64(size)) },
	"count":    func(number uint32) string { return amount(float64(number)) },
	"plural":   func(number uint32, noun string) string { return plural(float64(number), noun) },
	"amount":   amount,
	"span":     span,
	"relative": func(at *timestamppb.Timestamp) string { return relative(at.AsTime(), time.Now()) },
	"sentence": sentence,
	"words":    func(name fmt.Stringer) string { return strings.ReplaceAll(name.String(), "_", " ") },
	"shorten":  shorten,
	"excerpt":  func(entry *foragerv1.Entry) string { return excerpt(cmp.Or(entry.Summary, entry.ContentHtml)) },
	"marked":   marked,
	"commands": commands,
	"isPast":   func(at *timestamppb.Timestamp) bool { return at != nil && time.Since(at.AsTime()) > time.Second },
	"webURL":   webURL,
	"feedLink": feedLink,
	"link":     link,
	"list":     func(items ...string) []string { return items },
	"join":     strings.Join,
}

func amount(number float64) string { return humanize.Comma(int64(math.Round(number))) }

func plural(number float64, noun string) string {
	return amount(number) + " " + english.PluralWord(int(math.Round(number)), noun, "")
}

// span returns a length of time in the unit that suits it.
func span(d time.Duration) string {
	unit, name := 24*time.Hour, "days"
	switch {
	case d <= 0:
		return "0 s"
	case d < time.Second:
		unit, name = time.Millisecond, "ms"
	case d < 2*time.Minute:
		unit, name = time.Second, "s"
	case d < 2*time.Hour:
		unit, name = time.Minute, "min"
	case d < 48*time.Hour:
		unit, name = time.Hour, "h"
	}
	if d < 10*unit && unit <= time.Second {
		return fmt.Sprintf("%g %s", float64(d.Round(unit/10))/float64(unit), name)
	}
	return amount(float64(d)/float64(unit)) + " " + name
}

func relative(at, now time.Time) string {
	switch d := at.Sub(now).Round(time.Second); {
	case d.Abs() > 30*24*time.Hour:
		return at.Format("2 Jan 2006")
	case d > 0:
		return "in " + span(d)
	case d < 0:
		return span(-d) + " ago"
	}
	return "now"
}

// sentence makes one of the API's reasons stand alone.
func sentence(text string) string {
	if text == "" {
		return ""
	}
	// A name such as robots.txt or page_token keeps its case.
	if word, _, _ := strings.Cut(text, " "); !strings.ContainsAny(word, "._/") {
		first, size := utf8.DecodeRuneInString(text)
		text = string(unicode.ToUpper(first)) + text[size:]
	}
	// A full stop could pass for part of a URL or a rule.
	if last := text[strings.LastIndex(text, " ")+1:]; !strings.ContainsAny(last, "./*$…") {
		text += "."
	}
	return text
}

// shorten keeps at most so many characters.
func shorten(most int, text string) string {
	if kept := fmt.Sprintf("%.*s", most, text); len(kept) < len(text) {
		return strings.TrimSpace(kept) + "…"
	}
	return text
}

func excerpt(markup string) string {
	const mostMarkup, mostText = 8 << 10, 200
	return shorten(mostText, sanitise.Text(fmt.Sprintf("%.*s", mostMarkup, markup)))
}

// run is a stretch of text that may stand out.
type run struct {
	Text     string
	IsMarked bool
}

// command finds what the API's messages quote for a terminal.
var command = regexp.MustCompile("`(forager [^`]*)`")

func commands(message string) []run {
	return marked(command.ReplaceAllString(html.EscapeString(message), "<mark>$1</mark>"))
}

// marked takes a snippet's HTML apart, so that nothing but its marks can reach a page.
func marked(snippet string) (runs []run) {
	for snippet != "" {
		before, rest, _ := strings.Cut(snippet, "<mark>")
		match, after, _ := strings.Cut(rest, "</mark>")
		runs, snippet = append(runs, run{Text: html.UnescapeString(before)}), after
		if match != "" {
			runs = append(runs, run{Text: html.UnescapeString(match), IsMarked: true})
		}
	}
	return runs
}

// webURL returns an address from a site if it is fit to be a link, and otherwise nothing.
func webURL(address string) string {
	if parsed, err := url.Parse(address); err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return ""
	}
	return address
}

func feedLink(crawler foragerv1.Crawler_Name, id string) string {
	return link(kindOf(crawler).Name, "id", id)
}
