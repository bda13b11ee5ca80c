package content

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/feedforager/forager/pkg/page/internal/tree"
)

// minProseChars is the length from which a block's own words count as prose.
const minProseChars = 60

// size is how much an element holds.
type size struct {
	// chars counts letters and digits. Of those, linked are in links, and prose
	// are outside links and in blocks of a sentence or more.
	chars, linked, prose int32
	links, pictures      int32
	hasBlocks, hasTitle  bool
}

type sizes map[*html.Node]size

// measure returns the size of root and of each element below it.
func measure(root *html.Node) sizes {
	all := sizes{}
	all.add(root, false)
	return all
}

// add also returns the unlinked characters that no block has yet claimed.
func (all sizes) add(n *html.Node, inLink bool) (s size, loose int32) {
	switch n.DataAtom {
	case atom.A:
		if href := tree.Attr(n, "href"); href != "" && href[0] != '#' {
			s.links, inLink = 1, true
		}
	case atom.Img:
		s.pictures = 1
	}
	for child := range n.ChildNodes() {
		if child.Type == html.TextNode {
			chars := countChars(child.Data)
			if s.chars += chars; inLink {
				s.linked += chars
			} else {
				loose += chars
			}
			continue
		}
		inner, innerLoose := all.add(child, inLink)
		loose += innerLoose
		s = size{
			chars: s.chars + inner.chars, linked: s.linked + inner.linked, prose: s.prose + inner.prose,
			links: s.links + inner.links, pictures: s.pictures + inner.pictures,
			hasBlocks: s.hasBlocks || inner.hasBlocks || tree.IsBlock(child), hasTitle: s.hasTitle || inner.hasTitle,
		}
	}
	s.hasTitle = s.hasTitle || n.DataAtom == atom.H1 && s.chars > s.linked
	if tree.IsBlock(n) || n.DataAtom == atom.Body {
		if loose >= minProseChars {
			s.prose += loose
		}
		loose = 0
	}
	if s != (size{}) {
		all[n] = s
	}
	return s, loose
}

// countChars counts a Chinese, Japanese or Korean character as two, since it says more.
func countChars(text string) (chars int32) {
	const firstWide = '\u2e80'
	for _, r := range text {
		switch {
		case r < utf8.RuneSelf:
			if 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9' {
				chars++
			}
		case !unicode.IsLetter(r):
		case r >= firstWide:
			chars += 2
		default:
			chars++
		}
	}
	return chars
}
