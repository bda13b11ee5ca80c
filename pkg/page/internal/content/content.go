// Package content finds the main text of a page. Readability chooses the part;
// the rules here clear its way and tidy its choice. They go by HTML's meaning and
// by the words that developers use for things, never by the site.
package content

import (
	"log/slog"

	readability "codeberg.org/readeck/go-readability/v2"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/feedforager/forager/pkg/page/internal/tree"
)

const (
	// minArticleChars is the shortest choice that Readability is to be content with.
	minArticleChars = 200
	// Readability goes through a subtree again for each element above it, so it is
	// given only pages of this many nodes, and this much text times depth.
	maxNodes = 60_000
	maxWork  = 40 << 20
)

// Hints are what the page says of itself.
type Hints struct {
	Title string
	// Domain is the registered domain of the page.
	Domain string
	// Article says that the page claims to be one.
	Article bool
}

// Extract returns the element that holds the main text. A page with no article
// gives all but its navigation. Extract takes doc apart.
func Extract(doc tree.Document, hints Hints) *html.Node {
	dropUnseen(doc.Body)
	dropSurroundings(doc.Body)
	joinParts(doc.Body)
	sizes := measure(doc.Body)
	whole := mainElement(doc.Body, sizes)
	if !affordable(doc.Body) {
		return whole
	}
	article := chooseArticle(doc)
	if article == nil {
		return whole
	}
	chosen, all := measure(article)[article], sizes[whole]
	if !hints.Article && (chosen.prose < minArticleChars || chosen.prose < all.prose/3) && chosen.chars < all.chars {
		return whole
	}
	tidy(article, hints)
	return article
}

// chooseArticle returns a copy of the part that reads most like an article, or nil.
func chooseArticle(doc tree.Document) *html.Node {
	// A fault in the library must cost this page its article, and no more.
	defer func() { _ = recover() }()
	parser := readability.NewParser()
	parser.Logger = slog.New(slog.DiscardHandler)
	parser.CharThresholds, parser.KeepClasses, parser.DisableJSONLD = minArticleChars, true, true
	article, err := parser.ParseAndMutate(doc.Root, nil)
	if err != nil {
		return nil
	}
	return article.Node
}

func affordable(body *html.Node) bool {
	// Readability compares the words of every heading with the title, which is slow.
	const nodeCost, headingDepth = 40, 200
	nodes, work := 0, 0
	var visit func(n *html.Node, depth int)
	visit = func(n *html.Node, depth int) {
		if tree.IsHeading(n) {
			depth += headingDepth
		}
		nodes, work = nodes+1, work+depth*(nodeCost+len(n.Data))
		for child := range n.ChildNodes() {
			visit(child, depth+1)
		}
	}
	visit(body, 1)
	return nodes <= maxNodes && work <= maxWork
}

// mainElement returns the element that the page marks as its main one, or else the body.
func mainElement(body *html.Node, sizes sizes) *html.Node {
	for n := range body.Descendants() {
		if (n.DataAtom == atom.Main || tree.Attr(n, "role") == "main") && sizes[n].chars > sizes[body].chars/4 {
			return n
		}
	}
	return body
}
