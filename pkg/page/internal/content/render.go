package content

import (
	"net/url"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/feedforager/forager/pkg/feed/sanitise"
	"github.com/feedforager/forager/pkg/page/internal/tree"
)

// HTML returns what n holds, sanitised and cut to limit bytes.
func HTML(n *html.Node, base *url.URL, limit int) string {
	var markup strings.Builder
	for child := range n.ChildNodes() {
		if markup.Len() > limit || html.Render(&markup, child) != nil {
			break
		}
	}
	// Absolute URLs and end tags make the result longer than its source.
	for length := limit; ; length = length * 3 / 4 {
		if safe, fits := sanitise.HTML(sanitise.Clip(markup.String(), length), base, limit); fits {
			return strings.ReplaceAll(safe, "\r", "")
		}
	}
}

// Text returns the text of n, with a blank line between paragraphs, cut to limit
// bytes. A caption goes with its picture, and so is left out.
func Text(n *html.Node, limit int) string {
	w := textWriter{limit: limit}
	w.children(n, false)
	return strings.TrimSpace(sanitise.Clip(w.out.String(), limit))
}

// gaps are what may stand between two words, weakest first.
var gaps = [...]string{"", " ", "\n", "\n\n"}

const (
	noGap = iota
	wordGap
	lineGap
	paragraphGap
)

type textWriter struct {
	out   strings.Builder
	gap   int
	limit int
}

func (w *textWriter) children(n *html.Node, verbatim bool) {
	for child := n.FirstChild; child != nil && w.out.Len() <= w.limit; child = child.NextSibling {
		switch {
		case child.Type == html.TextNode:
			w.text(sanitise.Chars(child.Data), verbatim)
		case child.DataAtom == atom.Br:
			w.breakLine()
		case child.DataAtom != atom.Figcaption && child.DataAtom != atom.Rt && child.DataAtom != atom.Rp:
			gap := gapAround(child)
			w.gap = max(w.gap, gap)
			w.children(child, verbatim || child.DataAtom == atom.Pre)
			w.gap = max(w.gap, gap)
		}
	}
}

func gapAround(n *html.Node) int {
	switch n.DataAtom {
	case atom.Td, atom.Th:
		return wordGap
	case atom.Li, atom.Tr, atom.Dt, atom.Dd:
		return lineGap
	}
	if tree.IsBlock(n) {
		return paragraphGap
	}
	return noGap
}

func (w *textWriter) breakLine() { w.gap = min(max(w.gap+1, lineGap), paragraphGap) }

func (w *textWriter) text(text string, verbatim bool) {
	for _, r := range text {
		switch {
		case r == '\r' || r == '\u00ad' || r == '\u200b':
		case verbatim && r == '\n':
			w.breakLine()
		case !verbatim && unicode.IsSpace(r):
			w.gap = max(w.gap, wordGap)
		default:
			if w.gap != noGap && w.out.Len() > 0 {
				w.out.WriteString(gaps[w.gap])
			}
			w.gap = noGap
			w.out.WriteRune(r)
		}
	}
}
