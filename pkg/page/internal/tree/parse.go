// Package tree builds a document tree in time and memory proportional to the
// markup. html.Parse cannot promise that: it copies every open formatting element
// into every later paragraph, so that 74 kB can take 600 MB, and it refuses deep
// nesting. The price is that misnested tags are mended more simply.
package tree

import (
	"bytes"
	"fmt"
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	// MaxTokens is the most tags, comments and runs of text that a page may have.
	MaxTokens = 500_000
	// A block that would be deeper than maxBlockDepth becomes a sibling, as in a
	// browser. Inline elements may go a little deeper, which keeps paragraphs whole.
	maxBlockDepth = 80
	maxDepth      = 96
	// Further and longer attributes are dropped.
	maxAttrs     = 40
	maxAttrBytes = 16 << 10
)

// Document is a page. What belongs in its head is in the body too.
type Document struct {
	Root, HTML, Body *html.Node
}

// Parse builds the tree of UTF-8 markup. In XML, "/>" ends any element. The only
// error is that there are more than MaxTokens.
func Parse(markup []byte, xml bool) (Document, error) {
	doc := Document{Root: &html.Node{Type: html.DocumentNode}, HTML: NewElement(atom.Html), Body: NewElement(atom.Body)}
	doc.Root.AppendChild(doc.HTML)
	doc.HTML.AppendChild(doc.Body)
	b := builder{doc: doc, xml: xml, open: []*html.Node{doc.Body}, z: html.NewTokenizer(bytes.NewReader(markup))}
	b.z.AllowCDATA(xml)
	for range MaxTokens + 1 {
		switch kind := b.z.Next(); kind {
		case html.ErrorToken:
			return doc, nil
		case html.TextToken:
			b.text()
		case html.StartTagToken, html.SelfClosingTagToken:
			b.start(kind == html.SelfClosingTagToken)
		case html.EndTagToken:
			b.end()
		}
	}
	return Document{}, fmt.Errorf("it has more than %d tags and runs of text", MaxTokens)
}

type builder struct {
	doc  Document
	xml  bool
	z    *html.Tokenizer
	open []*html.Node
}

func (b *builder) top() *html.Node { return b.open[len(b.open)-1] }

func (b *builder) text() {
	if top := b.top(); top.DataAtom != atom.Style && (top.DataAtom != atom.Script || IsLinkedData(top)) {
		top.AppendChild(&html.Node{Type: html.TextNode, Data: string(b.z.Text())})
	}
}

func (b *builder) start(selfClosing bool) {
	n := b.element()
	switch n.DataAtom {
	case atom.Html:
		adoptAttrs(b.doc.HTML, n)
		return
	case atom.Body:
		adoptAttrs(b.doc.Body, n)
		b.closeNearest(atom.Noscript, 0)
		return
	case atom.Head:
		return
	}
	b.closeImplied(n)
	foreign := selfClosing && (b.xml || n.DataAtom == atom.Svg || b.nearest(drawings, 0) > 0)
	if foreign || n.DataAtom == atom.Noscript {
		b.z.NextIsNotRawText()
	}
	b.top().AppendChild(n)
	if !foreign && !is(n, void) {
		b.open = append(b.open, n)
	}
}

func (b *builder) element() *html.Node {
	name, more := b.z.TagName()
	n := NewElement(atom.Lookup(name))
	if n.DataAtom == 0 {
		n.Data = string(name)
	}
	for more && len(n.Attr) < maxAttrs {
		var key, value []byte
		if key, value, more = b.z.TagAttr(); len(key)+len(value) <= maxAttrBytes {
			n.Attr = append(n.Attr, html.Attribute{Key: atom.String(key), Val: string(value)})
		}
	}
	return n
}

func adoptAttrs(to, from *html.Node) {
	to.Attr = append(to.Attr, from.Attr[:min(len(from.Attr), maxAttrs-len(to.Attr))]...)
}

// closeImplied ends the elements that cannot hold next.
func (b *builder) closeImplied(next *html.Node) {
	switch next.DataAtom {
	case atom.A, atom.Button, atom.Option:
		b.closeNearest(next.DataAtom, scope)
	case atom.Li, atom.Dt, atom.Dd:
		b.closeFrom(b.nearest(item, scope|list))
	case atom.Td, atom.Th:
		b.closeFrom(b.nearest(cell, table))
	case atom.Tr, atom.Tbody, atom.Tfoot:
		b.closeFrom(b.nearest(cell, table))
		b.closeNearest(atom.Tr, table)
	}
	limit := maxDepth
	if is(next, block) {
		limit = maxBlockDepth
		b.closeFrom(b.nearest(drawings, scope))
		b.closeNearest(atom.P, scope)
		if is(next, heading) && is(b.top(), heading) {
			b.closeFrom(len(b.open) - 1)
		}
	}
	b.open = b.open[:min(len(b.open), limit)]
}

func (b *builder) end() {
	name, _ := b.z.TagName()
	tag := atom.Lookup(name)
	stop := scope
	switch {
	case traits[tag]&heading != 0:
		b.closeFrom(b.nearest(heading, scope))
		return
	case tag == atom.Br:
		b.top().AppendChild(NewElement(atom.Br))
		return
	case tag == atom.Li:
		stop = scope | list
	case tag == atom.Table || traits[tag]&tablePart != 0:
		stop = table
	}
	at := b.find(stop, func(n *html.Node) bool { return n.DataAtom == tag && (tag != 0 || n.Data == string(name)) })
	overlaps := traits[tag]&(block|opaque) == 0 || tag == atom.Form
	switch {
	case at == 0 && tag == atom.P:
		b.top().AppendChild(NewElement(atom.P))
	case at > 0 && overlaps && slices.ContainsFunc(b.open[at+1:], IsBlock):
		// The blocks that began inside it stay open, so it ends with its parent.
	default:
		b.closeFrom(at)
	}
}

// find returns the position of the innermost open element that matches, looking
// no further than one with a trait of stop. It returns 0 if there is none.
func (b *builder) find(stop trait, matches func(*html.Node) bool) int {
	for i := len(b.open) - 1; i > 0; i-- {
		if matches(b.open[i]) {
			return i
		}
		if is(b.open[i], stop) {
			break
		}
	}
	return 0
}

func (b *builder) nearest(want, stop trait) int {
	return b.find(stop, func(n *html.Node) bool { return is(n, want) })
}

func (b *builder) closeNearest(tag atom.Atom, stop trait) {
	b.closeFrom(b.find(stop, func(n *html.Node) bool { return n.DataAtom == tag }))
}

// closeFrom ends the element at a position and those inside it. The body, at 0, never ends.
func (b *builder) closeFrom(at int) {
	if at > 0 {
		b.open = b.open[:at]
	}
}
