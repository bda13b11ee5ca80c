// Package content finds the main text of a page.
package content

import (
	"log/slog"

	readability "codeberg.org/readeck/go-readability/v2"
	"golang.org/x/net/html"

	"github.com/feedforager/forager/pkg/page/internal/tree"
)

// Hints are what the page says of itself.
type Hints struct {
	Title   string
	Article bool
}

// Extract returns the element that holds the main text. It takes doc apart.
func Extract(doc tree.Document, _ Hints) *html.Node {
	tree.Prune(doc.Body, tree.IsOpaque)
	parser := readability.NewParser()
	parser.Logger = slog.New(slog.DiscardHandler)
	article, err := parser.ParseAndMutate(doc.Root, nil)
	if err != nil || article.Node == nil {
		return doc.Body
	}
	return article.Node
}
