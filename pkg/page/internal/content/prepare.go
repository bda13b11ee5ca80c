package content

import (
	"regexp"
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/feedforager/forager/pkg/internal/wordset"
	"github.com/feedforager/forager/pkg/page/internal/tree"
)

var (
	hiddenStyle      = regexp.MustCompile(`(?i)display\s*:\s*none|visibility\s*:\s*hidden`)
	articleName      = regexp.MustCompile(`(?i)article|content|entry|post|story`)
	hiddenClass      = wordset.Of("sr-only visually-hidden visuallyhidden screen-reader-text")
	surroundingRoles = wordset.Of("navigation menu menubar banner contentinfo complementary search dialog alertdialog tooltip")
)

// dropUnseen removes code, controls and hidden elements. Hidden or noscript text
// that is most of the page stays, since a script would have shown the same.
func dropUnseen(body *html.Node) {
	tree.Prune(body, func(n *html.Node) bool {
		return tree.IsOpaque(n) && n.DataAtom != atom.Noscript || n.DataAtom == atom.Meta || n.DataAtom == atom.Link
	})
	body.Attr, body.Parent.Attr = nil, nil
	sizes := measure(body)
	tree.Prune(body, func(n *html.Node) bool {
		s := sizes[n]
		switch {
		case n.DataAtom != atom.Noscript && !isHidden(n):
			return false
		case s.prose > max(sizes[body].prose*3/4, minArticleChars), s.chars == 0 && s.pictures == 1 && standsIn(n):
			if n.Attr = nil; n.DataAtom == atom.Noscript {
				rename(n, atom.Span)
			}
			return false
		}
		return true
	})
}

// standsIn reports whether n is the noscript copy of a picture that a script would load.
func standsIn(n *html.Node) bool {
	before := n.PrevSibling
	if before != nil && before.Type == html.TextNode {
		before = before.PrevSibling
	}
	if n.DataAtom != atom.Noscript || before == nil || before.DataAtom != atom.Img {
		return false
	}
	n.Parent.RemoveChild(before)
	return true
}

func rename(n *html.Node, tag atom.Atom) { n.DataAtom, n.Data = tag, tag.String() }

func isHidden(n *html.Node) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool {
		switch a.Key {
		case "hidden":
			return true
		case "aria-hidden":
			return a.Val == "true" && n.DataAtom != atom.Img
		case "style":
			return hiddenStyle.MatchString(a.Val)
		case "class":
			return hiddenClass[a.Val]
		}
		return false
	})
}

// dropSurroundings removes navigation, comments and the like. Names mislead, so
// nothing goes that holds the title or much of the prose.
func dropSurroundings(body *html.Node) {
	sizes := measure(body)
	all := sizes[body]
	var proseSinceTitle int32
	titled := false
	tree.Prune(body, func(n *html.Node) bool {
		s := sizes[n]
		if s.chars == 0 || inCode(n) {
			return false
		}
		switch {
		case s.hasTitle:
			titled = true
			if s.prose > all.prose/2 && n.DataAtom == atom.Div && tree.Attr(n, "role") != "main" && !articleName.MatchString(tree.Attr(n, "class")) {
				// Readability would drop a wrapper named "with-sidebar", and the article in it.
				n.Attr = nil
			}
		case proseSinceTitle >= 2*minArticleChars && nameIn(n, commentWords) != "" && tree.IsBlock(n):
			return true
		case isSurrounding(n):
			return s.prose <= all.prose/2 && s.chars < all.chars
		case tree.IsBlock(n) && nameIn(n, surroundingWords) != "":
			return s.prose <= min(all.prose/4, 2*minArticleChars) && s.chars < all.chars
		case isHoverCard(n, sizes):
			return true
		case n.DataAtom == atom.Blockquote:
			// A quoted post comes in a div with links and a name like "social", which Readability drops.
			for wrapper := n.Parent; wrapper != body && sizes[wrapper].chars == s.chars; wrapper = wrapper.Parent {
				if wrapper.DataAtom == atom.Div {
					wrapper.Attr = nil
					rename(wrapper, atom.Section)
				}
			}
		case titled && !s.hasBlocks:
			proseSinceTitle += s.prose
		}
		return false
	})
}

func isSurrounding(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Nav, atom.Aside, atom.Dialog:
		return true
	case atom.Footer:
		return n.Parent.DataAtom != atom.Blockquote
	}
	return surroundingRoles[tree.Attr(n, "role")]
}

// inCode reports whether n is a token of highlighted code, where "comment" is content.
func inCode(n *html.Node) bool {
	for above := range n.Ancestors() {
		if above.DataAtom == atom.Pre || above.DataAtom == atom.Code {
			return true
		}
	}
	return false
}

// isHoverCard reports whether n is a picture and a run of links inside a sentence.
func isHoverCard(n *html.Node, sizes sizes) bool {
	s := sizes[n]
	if n.DataAtom != atom.Span || s.links < 3 || s.pictures == 0 || s.linked < s.chars {
		return false
	}
	// The link that opens the card is part of the sentence.
	return n.FirstChild.DataAtom != atom.A
}

// joinParts gathers an article that is cut into like containers, of which
// Readability would take one unless they are siblings.
func joinParts(body *html.Node) {
	const reach = 3
	sizes := measure(body)
	var largest *html.Node
	paragraphs := map[*html.Node]int32{}
	for n := range body.Descendants() {
		if n.DataAtom == atom.P && sizes[n].prose > 0 {
			if paragraphs[n.Parent] += sizes[n].prose; paragraphs[n.Parent] > paragraphs[largest] {
				largest = n.Parent
			}
		}
	}
	if largest == nil || tree.Attr(largest, "class") == "" {
		return
	}
	common := largest
	for i := 0; i < reach && common != body && common.DataAtom != atom.Article; i++ {
		common = common.Parent
	}
	var parts []*html.Node
	tree.Walk(common, func(n *html.Node) bool {
		if paragraphs[n] > 0 && isAlike(n, largest) && isAlike(n.Parent, largest.Parent) {
			parts = append(parts, n)
			return false
		}
		return true
	})
	// Many parts are the posts of a thread or a list, and need what stands between them.
	if len(parts) < 2 || len(parts) > reach || parts[0].Parent == parts[1].Parent {
		return
	}
	for _, part := range parts[1:] {
		tree.Walk(part, func(child *html.Node) bool {
			part.RemoveChild(child)
			parts[0].AppendChild(child)
			return false
		})
	}
}

func isAlike(a, b *html.Node) bool {
	return a.Data == b.Data && tree.Attr(a, "class") == tree.Attr(b, "class")
}
