package content

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/feedforager/forager/pkg/page/internal/tree"
)

const (
	// maxLabelChars is the length of the longest line that may be a label or a date.
	maxLabelChars = 70
	// maxNoticeChars is the length of the longest paragraph that may be a notice.
	maxNoticeChars = 250
)

var (
	advertLabel = regexp.MustCompile(`(?i)^\W*(advertisement|advert|ad|sponsored|anzeige|werbung|publicité|publicidade?|pubblicità|реклама|广告|広告|` +
		`.{0,30}continue[sd]? (reading )?(below|after).{0,25}|share( this\b.{0,12})?|loading|like this|comments?|related|read more)\W*$`)
	pointer = regexp.MustCompile(`(?i)^\W*(related|read (more|also|next)|also (read|see)|see (also|more)|more|watch|don.t miss|recommended|` +
		`(lesen sie|siehe) auch|mehr zum thema|(à )?lire aussi|le[ae] también|leia (também|mais)|leggi anche|lees ook|читайте также|baca juga)\b`)
	notice = regexp.MustCompile(`(?i)^\W*(copyright\b.{0,3}(©|\d{4})|follow\b.{1,60}\bon (twitter|facebook|instagram)|` +
		`(sign up|subscribe) (for|to)\b|click here)|©|all rights reserved|\bfollow (him|her|us|me|them) (on|at|@)|` +
		`\b(sign up|subscribe)\b.{0,50}\bnewsletters?\b`)
	dated = regexp.MustCompile(`\b(19|20)\d\d\b|\d:\d\d\b|(?i)^(by|posted|published|updated)\b`)
)

// tidy removes what came with an article without being part of it.
func tidy(article *html.Node, hints Hints) {
	dropMinor(article, func(n *html.Node, s size) string {
		if inCode(n) || n.DataAtom == atom.Td || n.DataAtom == atom.Th || !standsAlone(n) {
			return ""
		}
		if nameIn(n, captionWords) != "" && s.pictures == 0 && s.chars < 2*maxNoticeChars {
			rename(n, atom.Figcaption)
			return ""
		}
		return nameIn(n, furnitureWords)
	})
	dropMinor(article, func(n *html.Node, s size) string {
		if !tree.IsBlock(n) || s.hasBlocks || s.chars > maxNoticeChars || isQuoted(n) {
			return ""
		}
		switch text := strings.TrimSpace(tree.Text(n)); {
		case s.linked >= s.chars*8/10 && s.linked > 0 && !strings.Contains(text, "://") && (isShouted(text) || linksWithin(n, hints.Domain)),
			s.linked > s.chars/2 && pointer.MatchString(text):
			return "link"
		case s.chars <= maxLabelChars && advertLabel.MatchString(text):
			return "label"
		}
		return ""
	})
	trimEnds(article, hints.Title)
}

func isShouted(text string) bool {
	return text == strings.ToUpper(text) && text != strings.ToLower(text)
}

// linksWithin reports whether n leads to another page of the site. A bare link
// that leads elsewhere is more often a source or a shop that the author chose.
func linksWithin(n *html.Node, domain string) bool {
	for link := range n.Descendants() {
		if href := tree.Attr(link, "href"); href != "" {
			u, err := url.Parse(href)
			return err == nil && (u.Host == "" || strings.HasSuffix("."+u.Hostname(), "."+domain))
		}
	}
	return true
}

// dropMinor removes the elements to which kindOf gives a kind, unless those of
// one kind hold so much of the text that they must be the article.
func dropMinor(article *html.Node, kindOf func(*html.Node, size) string) {
	sizes := measure(article)
	limit := sizes[article].chars * 3 / 10
	members, totals := map[string][]*html.Node{}, map[string]int32{}
	tree.Walk(article, func(n *html.Node) bool {
		s := sizes[n]
		if s.chars == 0 || s.chars > limit {
			return s.chars > 0
		}
		kind := kindOf(n, s)
		if kind != "" {
			members[kind], totals[kind] = append(members[kind], n), totals[kind]+s.chars
		}
		return kind == ""
	})
	for kind, nodes := range members {
		if totals[kind] <= limit {
			remove(nodes)
		}
	}
}

func remove(nodes []*html.Node) {
	for _, n := range nodes {
		n.Parent.RemoveChild(n)
	}
}

// standsAlone reports whether n is not part of a sentence.
func standsAlone(n *html.Node) bool {
	isWords := func(n *html.Node) bool { return n != nil && n.Type == html.TextNode && countChars(n.Data) > 0 }
	return tree.IsBlock(n) || !isWords(n.PrevSibling) && !isWords(n.NextSibling) && n.Parent.DataAtom != atom.Td
}

// isQuoted reports whether n is in a quotation, a table or code, where a bare link or label is content.
func isQuoted(n *html.Node) bool {
	for ; n != nil; n = n.Parent {
		switch n.DataAtom {
		case atom.Blockquote, atom.Td, atom.Th, atom.Pre:
			return true
		}
	}
	return false
}

// trimEnds removes the title and dates before the text, and the notices and
// headings over nothing after it.
func trimEnds(article *html.Node, title string) {
	sizes := measure(article)
	var lines []*html.Node
	tree.Walk(article, func(n *html.Node) bool {
		s := sizes[n]
		if tree.IsBlock(n) && s.chars > 0 && !s.hasBlocks && n.DataAtom != atom.Figcaption {
			lines = append(lines, n)
		}
		return s.hasBlocks && n.DataAtom != atom.Figcaption
	})
	var unwanted []*html.Node
	budget := sizes[article].chars * 3 / 10
	drop := func(n *html.Node) {
		if budget -= sizes[n].chars; budget >= 0 && !slices.Contains(unwanted, n) {
			unwanted = append(unwanted, n)
		}
	}
	const reach = 6
	for _, n := range lines[:min(len(lines), reach)] {
		text := strings.Join(strings.Fields(tree.Text(n)), " ")
		if strings.EqualFold(text, title) || !tree.IsHeading(n) && !isQuoted(n) && isStamp(text, sizes[n]) {
			drop(n)
		} else if sizes[n].prose > maxNoticeChars/2 {
			break
		}
	}
	last := true
	for _, n := range slices.Backward(lines[max(0, len(lines)-reach):]) {
		text, s := strings.TrimSpace(tree.Text(n)), sizes[n]
		if !isQuoted(n) && (last && (tree.IsHeading(n) || strings.HasSuffix(text, ":") && s.chars <= maxLabelChars) || s.chars <= maxNoticeChars && notice.MatchString(text)) {
			drop(n)
		} else {
			last = false
		}
	}
	remove(unwanted)
}

// isStamp reports whether a line gives a date or an author, and is no sentence.
func isStamp(text string, s size) bool {
	sentence := strings.ContainsAny(text[len(text)-1:], `.!?:"`) && !strings.HasSuffix(text, ".m.") || strings.HasSuffix(text, "。")
	return s.chars <= maxLabelChars && !sentence && dated.MatchString(text)
}
