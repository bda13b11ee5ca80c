package identity

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/text/unicode/norm"

	"github.com/feedforager/forager/pkg/internal/wordset"
)

// lineBreak is the token for the edge of a block. It helps to tell a counter
// from prose, and is never hashed.
const lineBreak = "\n"

// A passage is what a reader sees of some HTML.
type passage struct {
	tokens []string
	images []string
}

var inlineElements = wordset.Of("a abbr b bdi bdo big cite code del dfn em font i ins kbd mark q s samp small span strike strong sub sup time tt u var wbr")

func readHTML(markup string) passage {
	if !strings.ContainsAny(markup, "<&") {
		return passage{tokens: withoutNoise(tokenize(markup))}
	}
	var p passage
	var visible strings.Builder
	visible.Grow(len(markup))
	z := html.NewTokenizer(strings.NewReader(markup))
	for kind := z.Next(); kind != html.ErrorToken; kind = z.Next() {
		switch kind {
		case html.TextToken:
			visible.Write(z.Text())
		case html.StartTagToken, html.SelfClosingTagToken, html.EndTagToken:
			name, _ := z.TagName()
			if string(name) == "img" {
				p.images = append(p.images, pictureSource(z))
			}
			if !inlineElements[string(name)] {
				visible.WriteString(lineBreak)
			}
		}
	}
	p.tokens = withoutNoise(tokenize(visible.String()))
	return p
}

// pictureSource returns the source of the img at z, unless it is a tracker.
func pictureSource(z *html.Tokenizer) string {
	var source string
	for more := true; more; {
		var name, val []byte
		name, val, more = z.TagAttr()
		switch string(name) {
		case "src":
			source = string(val)
		case "width", "height":
			if pixels, err := strconv.Atoi(strings.TrimSuffix(string(val), "px")); err == nil && pixels <= 2 {
				return ""
			}
		}
	}
	if isTracker(source) {
		return ""
	}
	return source
}

func (p passage) join(other passage) passage {
	if !slices.Equal(p.tokens, other.tokens) {
		p.tokens = append(p.tokens, other.tokens...)
	}
	p.images = append(p.images, other.images...)
	return p
}

// tokenize splits text into words and single marks. Spacing and the style of
// quotes and dashes are lost, since they change with a site's software.
func tokenize(s string) []string {
	s = norm.NFC.String(s)
	tokens := make([]string, 0, len(s)/4)
	start := -1
	for i, r := range s {
		if continuesWord(r) {
			if start < 0 {
				start = i
			}
			continue
		}
		if start >= 0 {
			tokens, start = append(tokens, s[start:i]), -1
		}
		switch r {
		case ' ':
		case '\n':
			tokens = append(tokens, lineBreak)
		case '‘', '’':
			tokens = append(tokens, "'")
		case '“', '”':
			tokens = append(tokens, `"`)
		case '–', '—':
			tokens = append(tokens, "-")
		case '…':
			tokens = append(tokens, ".", ".", ".")
		default:
			if !unicode.IsSpace(r) && !unicode.Is(unicode.Cf, r) {
				_, size := utf8.DecodeRuneInString(s[i:])
				tokens = append(tokens, s[i:i+size])
			}
		}
	}
	if start >= 0 {
		tokens = append(tokens, s[start:])
	}
	return tokens
}

// continuesWord is false for scripts without spaces, where each character has
// to stand as a word for sketches to compare.
func continuesWord(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9'
	}
	return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) &&
		!unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

func hashOfTokens(tokens []string) value { return hashOf(strings.Join(tokens, " ")) }
