package content

import (
	"iter"
	"strings"

	"golang.org/x/net/html"

	"github.com/feedforager/forager/pkg/internal/wordset"
	"github.com/feedforager/forager/pkg/page/internal/tree"
)

// Words in a class or id.
var (
	// surroundingWords name what stands around the content of any page.
	surroundingWords = wordset.Of(`nav navbar navigation menu breadcrumb breadcrumbs footer cookie cookies consent gdpr modal popup
		newsletter skip sidebar related recommended trending popular outbrain taboola`)
	commentWords = wordset.Of("comments comment commentlist disqus respond")
	// furnitureWords name what stands in or beside an article without being part of it.
	furnitureWords = wordset.Of(`credit credits copyright byline author authors bio dateline timestamp date time posted published updated
		meta metadata postmeta tags categories share sharing sharedaddy social follow subscribe subscription signup newsletter
		promo cta ad ads advert advertisement sponsor banner related recommended recommendations recirc trending popular teaser
		readmore breadcrumb breadcrumbs nav navigation pagination pager toolbar comments disclaimer disclosure print
		editsection nocontent`)
	captionWords = wordset.Of("caption captions figcaption cutline")
	// stateWords start a class that describes an element and does not name it, as "has-sidebar" does.
	stateWords = wordset.Of("has is no not non with without tag category format type single js enable show hide")
)

// nameIn returns the first word of an element's class or id that is one of words, or "".
func nameIn(n *html.Node, words map[string]bool) string {
	// A longer id is usually made from a heading's text.
	const maxIDBytes = 30
	names := tree.Attr(n, "class")
	if id := tree.Attr(n, "id"); id != "" && len(id) <= maxIDBytes && !tree.IsHeading(n) && n.Data != "section" {
		names += " " + id
	}
	for name := range strings.FieldsSeq(names) {
		for word := range nameWords(name) {
			if stateWords[word] {
				break
			}
			if words[word] {
				return word
			}
		}
	}
	return ""
}

// nameWords splits "InlineImage-embed_caption2" into its words, in lower case.
func nameWords(name string) iter.Seq[string] {
	isLower := func(i int) bool { return 'a' <= name[i] && name[i] <= 'z' }
	isUpper := func(i int) bool { return 'A' <= name[i] && name[i] <= 'Z' }
	return func(yield func(string) bool) {
		for i := 0; i < len(name); {
			start := i
			for i < len(name) && isUpper(i) {
				i++
			}
			for i < len(name) && isLower(i) {
				i++
			}
			if i == start {
				i++
			} else if !yield(strings.ToLower(name[start:i])) {
				return
			}
		}
	}
}
