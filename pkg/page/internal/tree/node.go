package tree

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

type trait uint16

const (
	void trait = 1 << iota
	block
	heading
	list
	item
	table
	tablePart
	cell
	drawings
	// scope elements hide what is open outside them from the tags inside.
	scope
	// opaque elements hold something other than the page's text.
	opaque
)

var traits = indexTraits(map[trait]string{
	void: "area base br col embed frame hr img input link meta param source track wbr",
	block: `address article aside blockquote caption center dd details dialog dir div dl dt fieldset figcaption figure footer form
		h1 h2 h3 h4 h5 h6 header hgroup hr li main menu nav ol p pre section summary table tbody td tfoot th thead tr ul`,
	heading:   "h1 h2 h3 h4 h5 h6",
	list:      "dir dl menu ol ul",
	item:      "dd dt li",
	table:     "table template",
	tablePart: "caption tbody td tfoot th thead tr",
	cell:      "caption td th",
	drawings:  "math svg",
	scope:     "caption foreignobject object table td template th",
	opaque:    "button canvas datalist iframe noembed noframes noscript object script select style svg template textarea title",
})

func indexTraits(names map[trait]string) map[atom.Atom]trait {
	index := map[atom.Atom]trait{}
	for t, tags := range names {
		for tag := range strings.FieldsSeq(tags) {
			index[atom.Lookup([]byte(tag))] |= t
		}
	}
	return index
}

func is(n *html.Node, t trait) bool { return traits[n.DataAtom]&t != 0 }

// IsBlock reports whether n starts a new line.
func IsBlock(n *html.Node) bool { return is(n, block) }

// IsHeading reports whether n is one of h1 to h6.
func IsHeading(n *html.Node) bool { return is(n, heading) }

// IsOpaque reports whether n holds code, a control or a stand-in, and not the page's text.
func IsOpaque(n *html.Node) bool { return is(n, opaque) }

// IsLinkedData reports whether a script element holds JSON-LD.
func IsLinkedData(script *html.Node) bool {
	return strings.Contains(strings.ToLower(Attr(script, "type")), "ld+json")
}

// NewElement returns an empty element.
func NewElement(tag atom.Atom) *html.Node {
	return &html.Node{Type: html.ElementNode, DataAtom: tag, Data: tag.String()}
}

// Attr returns the value of an attribute, or "".
func Attr(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

// Walk visits what is below n in document order, going into a node only if visit
// returns true. Visit may remove the node that it is given.
func Walk(n *html.Node, visit func(*html.Node) bool) {
	for child := n.FirstChild; child != nil; {
		next := child.NextSibling
		if visit(child) {
			Walk(child, visit)
		}
		child = next
	}
}

// Prune removes the nodes below n that are unwanted, with all that they hold.
func Prune(n *html.Node, unwanted func(*html.Node) bool) {
	Walk(n, func(child *html.Node) bool {
		if unwanted(child) {
			child.Parent.RemoveChild(child)
			return false
		}
		return true
	})
}

// Text returns the text below n as it is spelled, with a space for each line break.
func Text(n *html.Node) string {
	var text strings.Builder
	Walk(n, func(child *html.Node) bool {
		if child.Type == html.TextNode {
			text.WriteString(child.Data)
		} else if child.DataAtom == atom.Br || IsBlock(child) {
			text.WriteByte(' ')
		}
		return !IsOpaque(child)
	})
	return text.String()
}
