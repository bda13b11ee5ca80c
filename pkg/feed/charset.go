package feed

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// maxDeclarationOffset allows for junk before the XML declaration.
const maxDeclarationOffset = 8 << 10

// signatures are the byte order marks, longest first, and then the first
// character in UTF-16, without which the declaration could not be read (XML 1.0
// appendix F).
var signatures = []struct {
	prefix   string
	encoding encoding.Encoding
}{
	{"\xef\xbb\xbf", unicode.UTF8},
	{"\xff\xfe\x00\x00", utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)},
	{"\x00\x00\xfe\xff", utf32.UTF32(utf32.BigEndian, utf32.UseBOM)},
	{"\xff\xfe", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)},
	{"\xfe\xff", unicode.UTF16(unicode.BigEndian, unicode.UseBOM)},
	{"<\x00?\x00", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)},
	{"\x00<\x00?", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
}

var (
	// Unlike mime.ParseMediaType, this finds the charset in a malformed header too.
	charsetParam     = regexp.MustCompile(`(?i)charset\s*=\s*["']?([\w.:-]+)`)
	declaredEncoding = regexp.MustCompile(`^<\?xml[^>]*?encoding\s*=\s*["']?([\w.:-]+)`)
)

// toUTF8 decodes a body by its declared charset. UTF-8 is neither copied nor
// checked here, since most of it is never read.
func toUTF8(src Source, note func(string)) ([]byte, error) {
	text := src.Body
	if enc := declaredCharset(src, note); enc != unicode.UTF8 {
		var err error
		if text, err = enc.NewDecoder().Bytes(text); err != nil {
			return nil, fmt.Errorf("%w: the body is not in its declared charset: %w", ErrNotAFeed, err)
		}
	}
	return bytes.TrimLeft(text, "\ufeff\x00 \t\r\n"), nil
}

func declaredCharset(src Source, note func(string)) encoding.Encoding {
	for _, s := range signatures {
		if bytes.HasPrefix(src.Body, []byte(s.prefix)) {
			return s.encoding
		}
	}
	if label := HeaderCharset(src.ContentType); label != "" {
		if enc := lookupCharset(label, note); enc != nil {
			return enc
		}
	}
	// A declaration that could be read as ASCII is not in UTF-16, whatever it says.
	if label := XMLCharset(src.Body); label != "" && !strings.HasPrefix(strings.ToLower(label), "utf-16") {
		if enc := lookupCharset(label, note); enc != nil {
			return enc
		}
	}
	return unicode.UTF8
}

// HeaderCharset returns the charset that a Content-Type names, or "".
func HeaderCharset(contentType string) string {
	if m := charsetParam.FindStringSubmatch(contentType); m != nil {
		return m[1]
	}
	return ""
}

// XMLCharset returns the charset that a body's XML declaration names, or "".
func XMLCharset(body []byte) string {
	body = body[:min(len(body), maxDeclarationOffset)]
	at := bytes.Index(body, []byte("<?xml"))
	if at < 0 {
		return ""
	}
	for _, start := range []string{"<rss", "<feed", "<rdf", `"items"`} {
		if bytes.Contains(body[:at], []byte(start)) {
			return "" // An entry quotes this declaration.
		}
	}
	if m := declaredEncoding.FindSubmatch(body[at:min(len(body), at+128)]); m != nil {
		return string(m[1])
	}
	return ""
}

func lookupCharset(label string, note func(string)) encoding.Encoding {
	enc, err := htmlindex.Get(label)
	if err != nil || enc == encoding.Replacement {
		note(fmt.Sprintf("declares the unknown charset %.40q, which was ignored", label))
		return nil
	}
	return enc
}
