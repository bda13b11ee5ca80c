package page

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// titleSeparator needs no spaces where the mark is not punctuation, or follows Chinese or Japanese.
var titleSeparator = regexp.MustCompile(`\s+(?:[-–—·•»«/>~]|::|--)\s+|\s*[|｜]\s*|:\s+|[\p{Han}\p{Hiragana}\p{Katakana}）」】？！](\s?[_－-]+)`)

// A closing name in brackets may be the site's.
var bracketed = regexp.MustCompile(`^(.+?)\s*[(\[（【]([^()\[\]（）【】]+)[)\]）】]$`)

// title returns the page's own title, without the name of its site or section.
func (m *metadata) title() string {
	headline := plain(m.linked.headline, maxTitleBytes)
	title := cmp.Or(plain(m.first("og:title", "twitter:title"), maxTitleBytes), m.titleText, headline, cmp.Or(m.headings...), m.masthead)
	isSite := m.siteMatcher()
	if isSite(title) {
		// Some sites give every page the same og:title.
		title = cmp.Or(m.titleText, title)
	}
	for trimmed := true; trimmed; {
		title, trimmed = trimSite(title, isSite)
	}
	// A heading that is one side of a separator shows that the other is not the title.
	for _, cut := range slices.Backward(cuts(title)) {
		for _, heading := range append(m.headings, headline) {
			switch name := letters(heading); {
			case name == letters(title):
				return title
			case cut.mark == ":" || name == "" || isSite(heading):
			case name == letters(cut.before) && len(cut.before) >= len(cut.after)/2:
				return cut.before
			case name == letters(cut.after) && slices.Contains(m.subheadings, letters(cut.before)):
				// The site has the first rank of heading, and the page the second.
				return cut.before
			case name == letters(cut.after) && len(cut.after) > len(cut.before):
				return cut.after
			}
		}
	}
	// Few write these marks in a headline, which is seldom shorter than what follows it.
	for _, cut := range cuts(title) {
		if strings.ContainsAny(cut.mark, "|｜_") && len(cut.before) >= len(cut.after)*3/4 {
			return cut.before
		}
	}
	return title
}

// siteMatcher returns a test for the names that the site may go by.
func (m *metadata) siteMatcher() func(string) bool {
	names := append(m.each("og:site_name", "application-name", "twitter:site"), m.linked.site, m.masthead)
	if m.address != nil {
		label, _, _ := strings.Cut(m.domain(), ".")
		names = append(names, m.address.Hostname(), m.domain(), label)
	}
	var sites []string
	for _, name := range names {
		if name = letters(plain(name, maxTitleBytes)); name != "" {
			sites = append(sites, name, "the"+name, name+"news", name+"blog")
		}
	}
	return func(name string) bool { return slices.Contains(sites, letters(name)) }
}

func trimSite(title string, isSite func(string) bool) (_ string, trimmed bool) {
	if m := bracketed.FindStringSubmatch(title); m != nil && isSite(m[2]) {
		return m[1], true
	}
	for _, cut := range cuts(title) {
		switch {
		case cut.mark != ":" && isSite(cut.after):
			return cut.before, true
		case isSite(cut.before):
			return cut.after, true
		}
	}
	return title, false
}

// A cut is a title divided at one separator.
type cut struct {
	before, after string
	mark          string
}

func cuts(title string) (all []cut) {
	const maxCuts = 8
	for _, at := range titleSeparator.FindAllStringSubmatchIndex(title, maxCuts) {
		start := max(at[0], at[2])
		if c := (cut{strings.TrimSpace(title[:start]), strings.TrimSpace(title[at[1]:]), strings.TrimSpace(title[start:at[1]])}); c.before != "" && c.after != "" {
			all = append(all, c)
		}
	}
	return all
}

// letters returns a name without its case, spacing and punctuation.
func letters(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}
