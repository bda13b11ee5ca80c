package sanitise

import (
	"bytes"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// maxDepth is the deepest nesting that is written. Deeper tags are dropped and
// their text is kept.
const maxDepth = 100

// HTML returns the allowed part of markup, balanced, with URLs resolved against
// base. It reports false, and stops early, if the result is over limit bytes.
func HTML(markup string, base *url.URL, limit int) (string, bool) {
	if !strings.ContainsAny(markup, "<>&") {
		return within(strings.TrimSpace(Chars(markup)), limit)
	}
	w := writer{base: base, out: make([]byte, 0, len(markup)+len(markup)/4)}
	z := html.NewTokenizer(strings.NewReader(markup))
	for len(w.out) <= limit {
		switch kind := z.Next(); kind {
		case html.TextToken:
			w.out = AppendEscaped(w.out, z.Text())
		case html.StartTagToken, html.SelfClosingTagToken:
			w.start(z, kind == html.SelfClosingTagToken)
		case html.EndTagToken:
			name, _ := z.TagName()
			w.end(elements[string(name)])
		case html.ErrorToken:
			w.out = AppendEscaped(w.out, danglingText(z))
			w.closeDownTo(0)
			return within(strings.TrimSpace(Chars(string(w.out))), limit)
		}
	}
	return "", false
}

func within(s string, limit int) (string, bool) {
	if len(s) > limit {
		return "", false
	}
	return s, true
}

// danglingText returns what the tokenizer took for a tag that never ends, if it
// reads as prose ("x<y") and not as a tag that an excerpt cut short.
func danglingText(z *html.Tokenizer) string {
	if bytes.IndexByte(z.Raw(), '=') >= 0 || bytes.HasPrefix(z.Raw(), []byte("</")) {
		return ""
	}
	return html.UnescapeString(string(z.Raw()))
}

// skipContent consumes the rest of the element whose start tag was just read.
func skipContent(z *html.Tokenizer, el *element) {
	for kind := z.Next(); kind != html.ErrorToken; kind = z.Next() {
		if kind != html.EndTagToken {
			continue
		}
		if name, _ := z.TagName(); string(name) == el.name {
			return
		}
	}
}

type writer struct {
	base *url.URL
	out  []byte
	open []*element
}

func (w *writer) start(z *html.Tokenizer, selfClosing bool) {
	name, hasAttrs := z.TagName()
	el := elements[string(name)]
	drawn := el.is(drawing) && slices.Contains(w.open, elements["svg"])
	if el.is(hidden) && !drawn && !selfClosing {
		skipContent(z, el)
		return
	}
	// The content of <noscript> and the like is markup to be judged in turn.
	z.NextIsNotRawText()
	if el == nil || el.is(hidden|drawing) && !drawn {
		return
	}
	w.closeImplied(el)
	if len(w.open) >= maxDepth {
		return
	}
	tagStart := len(w.out)
	w.out = append(append(w.out, '<'), el.name...)
	if hasSource := hasAttrs && w.attrs(z, el); !hasSource && el.name == "img" && !bytes.Contains(w.out[tagStart:], []byte(` alt="`)) {
		w.out = w.out[:tagStart]
		return
	}
	w.out = append(w.out, '>')
	if el.is(void) {
		return
	}
	if w.open = append(w.open, el); selfClosing {
		w.closeDownTo(len(w.open) - 1)
	}
}

// attrs writes the allowed attributes and reports whether one names a resource.
func (w *writer) attrs(z *html.Tokenizer, el *element) (hasSource bool) {
	seen := make([]string, 0, 8)
	for more := true; more; {
		var key, raw []byte
		key, raw, more = z.TagAttr()
		name, allowed := el.attrs[string(key)]
		if !allowed || slices.Contains(seen, name) {
			continue
		}
		seen = append(seen, name)
		if value, ok := w.attrValue(name, string(raw)); ok {
			w.out = AppendAttr(w.out, name, value)
			hasSource = hasSource || name == "src" || name == "srcset"
		}
	}
	return hasSource
}

func (w *writer) attrValue(name, value string) (string, bool) {
	switch name {
	case "href":
		value = linkURL(w.base, value)
	case "src", "poster", "cite":
		value = URL(w.base, value)
	case "srcset":
		value = srcset(w.base, value)
	case "fill", "stroke":
		// A paint may be url(...), which would load from an unchecked address.
		return value, !strings.ContainsAny(value, `(\`) || strings.HasPrefix(value, "rgb") && strings.Count(value, "(") == 1
	default:
		return value, true
	}
	return value, value != ""
}

func (w *writer) closeImplied(next *element) {
	for next.is(block) && len(w.open) > 0 {
		top := len(w.open) - 1
		if name := w.open[top].name; name != "p" && !impliedEnds[name][next.name] {
			return
		}
		w.closeDownTo(top)
	}
}

func (w *writer) end(el *element) {
	for i, open := range slices.Backward(w.open) {
		if open == el {
			w.closeDownTo(i)
			return
		}
	}
}

func (w *writer) closeDownTo(depth int) {
	for _, el := range slices.Backward(w.open[depth:]) {
		w.out = append(append(append(w.out, '<', '/'), el.name...), '>')
	}
	w.open = w.open[:depth]
}
