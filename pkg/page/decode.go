package page

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/gogs/chardet"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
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

// isBinary forgives markup a stray control character, which is all that the sniffer goes by.
func isBinary(sniffed string, body []byte) bool {
	return !strings.HasPrefix(sniffed, "text/") && !bytes.HasPrefix(bytes.TrimLeft(body, "\x00 \t\r\n"), []byte("<"))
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
	// minConfidence, of 100, is what a guess needs to displace Windows-1252.
	minConfidence = 30
)

var charsetMeta = regexp.MustCompile(`(?i)<meta[^<>]{1,200}charset\s*=`)

// bodyEncoding follows browsers, which look further than the standard's first
// kilobyte: at a later meta element, and then at the bytes themselves.
func bodyEncoding(src Source) encoding.Encoding {
	enc, _, _ := charset.DetermineEncoding(src.Body, src.ContentType)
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
	guess, err := chardet.NewHtmlDetector().DetectBest(start)
	if err != nil || guess.Confidence < minConfidence {
		return enc
	}
	if guessed, _ := charset.Lookup(strings.Replace(guess.Charset, "GB-", "GB", 1)); guessed != nil {
		return guessed
	}
	return enc
}
