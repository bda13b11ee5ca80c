package page

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gogs/chardet"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"

	"github.com/feedforager/forager/pkg/feed"
)

// MayBeHTML reports whether a response of this Content-Type is worth reading.
// Under a missing or general type, it is for Read to judge the body.
func MayBeHTML(contentType string) bool {
	switch media := mediaType(contentType); media {
	case "text/html", "application/xhtml+xml", "application/xml", "text/xml", "*/*", "unknown/unknown", "application/unknown":
		return true
	default:
		return !strings.Contains(media, "/")
	}
}

// mediaType, unlike mime.ParseMediaType, also reads a malformed or repeated header.
func mediaType(contentType string) string {
	if end := strings.IndexAny(contentType, ";,"); end >= 0 {
		contentType = contentType[:end]
	}
	return strings.ToLower(strings.TrimSpace(contentType))
}

// decode returns the body in UTF-8, if it is HTML.
func decode(src Source) ([]byte, error) {
	if !MayBeHTML(src.ContentType) {
		return nil, fmt.Errorf("%w: its type is %.80q", ErrNotAPage, mediaType(src.ContentType))
	}
	if sniffed := mediaType(http.DetectContentType(src.Body)); isBinary(sniffed, src.Body) {
		return nil, fmt.Errorf("%w: the body looks like %s", ErrNotAPage, sniffed)
	}
	markup, err := bodyEncoding(src).NewDecoder().Bytes(src.Body)
	if err != nil {
		return nil, fmt.Errorf("%w: the body is not in its charset: %w", ErrNotAPage, err)
	}
	markup = bytes.TrimLeft(markup, "\ufeff\x00 \t\r\n")
	if !isHTML(markup, mediaType(src.ContentType) == "text/html") {
		return nil, fmt.Errorf("%w: the body has no HTML at its start", ErrNotAPage)
	}
	return markup, nil
}

// isBinary asks for a NUL too, since the sniffer takes one stray control character, or "BM", for proof.
func isBinary(sniffed string, body []byte) bool {
	start := body[:min(len(body), 1<<10)]
	return sniffed == "application/pdf" ||
		!strings.HasPrefix(sniffed, "text/") && bytes.Contains(start, []byte{0}) && !bytes.HasPrefix(bytes.TrimLeft(start, "\x00 \t\r\n"), []byte("<"))
}

// isHTML judges by the first tag. If the server declared HTML, as a browser
// would believe, only what is plainly another format is refused.
func isHTML(markup []byte, declared bool) bool {
	if len(markup) == 0 || (markup[0] == '{' || markup[0] == '[') && json.Valid(markup) {
		return false
	}
	for z := html.NewTokenizer(bytes.NewReader(markup)); ; {
		switch z.Next() {
		case html.ErrorToken:
			return declared
		case html.StartTagToken, html.SelfClosingTagToken:
			name, _ := z.TagName()
			switch string(name) {
			case "rss", "feed", "rdf:rdf", "opml", "urlset", "sitemapindex":
				return false
			}
			return declared || markup[0] == '<' && atom.Lookup(name) != 0 && string(name) != "svg"
		}
	}
}

const (
	// maxSniffBytes is how much of a page is searched for signs of its encoding.
	maxSniffBytes = 256 << 10
	// minLead is the confidence, of 100, by which a guess must beat Windows-1252.
	minLead = 20
)

var charsetMeta = regexp.MustCompile(`(?i)<meta[^<>]{1,200}charset\s*=`)

// bodyEncoding follows browsers, which look further than the standard's first
// kilobyte: at a later meta element, at an XML declaration, and then at the bytes themselves.
func bodyEncoding(src Source) encoding.Encoding {
	enc, _, _ := charset.DetermineEncoding(src.Body, "text/html; charset="+feed.HeaderCharset(src.ContentType))
	if enc != charmap.Windows1252 { // A declared Windows-1252 comes wrapped.
		return enc
	}
	if utf8.Valid(src.Body) {
		return encoding.Nop
	}
	start := src.Body[:min(len(src.Body), maxSniffBytes)]
	if at := charsetMeta.FindIndex(start); at != nil {
		enc, _, _ = charset.DetermineEncoding(start[at[0]:], "")
		return enc
	}
	if declared, _ := charset.Lookup(feed.XMLCharset(start)); declared != nil {
		return declared
	}
	if guessed, _ := charset.Lookup(guessCharset(start)); guessed != nil {
		return guessed
	}
	return enc
}

// guessCharset returns "" unless a charset fits clearly better than the default.
func guessCharset(body []byte) string {
	guesses, err := chardet.NewHtmlDetector().DetectAll(body)
	if err != nil {
		return ""
	}
	// DetectBest would settle a tie by a race between goroutines.
	best := slices.MinFunc(guesses, func(a, b chardet.Result) int {
		return cmp.Or(b.Confidence-a.Confidence, strings.Compare(a.Charset, b.Charset))
	})
	lead := best.Confidence
	for _, guess := range guesses {
		if guess.Charset == "ISO-8859-1" || guess.Charset == "windows-1252" {
			lead -= guess.Confidence
		}
	}
	if lead < minLead {
		return ""
	}
	return strings.Replace(best.Charset, "GB-", "GB", 1)
}
