// Package page reads an HTML page: its main text, what it says of itself, and
// what it is about. It runs no script and fetches nothing. The result depends on
// the source alone, and no source makes it panic.
package page

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/feedforager/forager/pkg/feed/sanitise"
	"github.com/feedforager/forager/pkg/page/internal/content"
	"github.com/feedforager/forager/pkg/page/internal/keywords"
	"github.com/feedforager/forager/pkg/page/internal/tree"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// MaxBytes is the size of the largest body that is read.
const MaxBytes = 10 << 20

// Longer strings are cut.
const (
	maxTitleBytes       = 1 << 10
	maxDescriptionBytes = 2 << 10
	maxTextBytes        = 256 << 10
	maxHTMLBytes        = 384 << 10
)

var (
	// ErrNotAPage means that the body is not HTML.
	ErrNotAPage = errors.New("not an HTML page")
	// ErrLimit means that the page has too many bytes or too many parts.
	ErrLimit = errors.New("page exceeds a limit")
)

// Source is a response to read.
type Source struct {
	Body []byte
	// URL is where the body came from, after any redirects.
	URL, ContentType, ContentLanguage string
	// RobotsTags are the values of the X-Robots-Tag header.
	RobotsTags []string
	// Agents are the names that the crawler answers to in robots rules.
	Agents []string
}

// Reading is what was found in a page.
type Reading struct {
	Page *foragerv1.Page
	// Tags names the apps whose tag the page carries.
	Tags []string
}

// Read reads a page. Its errors match ErrNotAPage or ErrLimit.
func Read(src Source) (*Reading, error) {
	if len(src.Body) > MaxBytes {
		return nil, fmt.Errorf("%w: it has more than %d bytes", ErrLimit, MaxBytes)
	}
	markup, err := decode(src)
	if err != nil {
		return nil, err
	}
	doc, err := tree.Parse(markup, strings.Contains(mediaType(src.ContentType), "xml"))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrLimit, err)
	}
	meta := readMetadata(doc, src.URL)
	title := meta.title()
	main := content.Extract(doc, content.Hints{Title: title, Domain: meta.domain(), Article: meta.isArticle()})
	page := &foragerv1.Page{
		Url:          line(src.URL, sanitise.MaxURLBytes),
		Title:        title,
		Text:         content.Text(main, maxTextBytes),
		ContentHtml:  content.HTML(main, meta.base, maxHTMLBytes),
		Description:  meta.description(),
		ImageUrl:     meta.image(),
		CanonicalUrl: meta.canonical(),
		Published:    meta.published(),
		Noindex:      noindex(src, meta),
	}
	page.Language = pageLanguage(meta.language(src.ContentLanguage), cmp.Or(page.Text, page.Title+" "+page.Description))
	page.Keywords = keywords.Rank(keywords.Document{
		Title: title, Description: page.Description, Text: page.Text, Language: page.Language,
		Topics: meta.topics(), IsSite: meta.siteMatcher(),
	})
	return &Reading{Page: page, Tags: meta.tags}, nil
}

func line(text string, limit int) string {
	return strings.TrimSpace(sanitise.Clip(strings.Join(strings.Fields(sanitise.Chars(sanitise.Clip(text, 4*limit))), " "), limit))
}
