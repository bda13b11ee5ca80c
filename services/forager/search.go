package main

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/alecthomas/kong"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/services/forager/terminal"
)

type searchCommand struct {
	Words    searchWords `arg:"" help:"Words that must all occur, then any to exclude as -word. A phrase keeps its quotes: '\"two words\"'."`
	Feed     string      `placeholder:"URL" help:"Only this feed, by URL or id."`
	Kind     *string     `enum:"entry,page,podcast" help:"Only this kind: entry, page or podcast."`
	Language string      `placeholder:"TAG" help:"Only this language; pt also finds pt-BR."`
	Since    moment      `placeholder:"TIME" help:"Only from then on: 2026-12-31, 2026-12-31T18:00:00Z, or 48h for that long ago."`
	Until    moment      `placeholder:"TIME" help:"Only from before then."`
	Limit    uint32      `default:"20" placeholder:"N" help:"At most this many; all for 0."`
	clientFlags
}

// searchWords is the arguments up to the next long flag. Left to itself, kong would take -word for short flags.
type searchWords string

func (w *searchWords) Decode(ctx *kong.DecodeContext) error {
	var words []string
	for _, token := range ctx.Scan.PopUntil(func(t kong.Token) bool { return t.IsEOL() || t.InferredType() == kong.FlagToken }) {
		words = append(words, token.String())
	}
	*w = searchWords(strings.ToValidUTF8(strings.Join(words, " "), " "))
	if strings.TrimSpace(string(*w)) == "" {
		return errors.New("give at least one word")
	}
	return nil
}

func (c *searchCommand) Run(ctx context.Context, out *terminal.Printer) error {
	request := &foragerv1.SearchRequest{
		Query: string(c.Words), App: c.App, Feed: c.Feed, Language: c.Language, Since: c.Since.at, Until: c.Until.at,
	}
	if c.Kind != nil {
		request.Kind = new(foragerv1.SearchResult_Kind(foragerv1.SearchResult_Kind_value[*c.Kind]))
	}
	api := c.client()
	results := pages(out, c.Limit, func(size uint32, token string) ([]*foragerv1.SearchResult, string, error) {
		request.PageSize, request.PageToken = size, token
		page, err := api.Search(ctx, request)
		return page.GetResults(), page.GetNextPageToken(), err
	})
	return printEach(out, c.JSON, results, "Nothing found.", func(result *foragerv1.SearchResult) { printResult(out, result) })
}

func printResult(out *terminal.Printer, result *foragerv1.SearchResult) {
	source := result.Kind.String()
	if result.Kind == foragerv1.SearchResult_entry {
		source = cmp.Or(result.Feed.GetTitle(), result.Feed.GetUrl())
	}
	if result.Published != nil {
		source += ", " + result.Published.AsTime().Local().Format("2006-01-02")
	}
	out.Wrapped("", cmp.Or(result.Title, "(no title)")+" ("+source+")")
	out.Line("  %s", cmp.Or(result.Url, result.Feed.GetUrl()))
	if result.Snippet != "" {
		out.Wrapped("  ", result.Snippet)
	}
	out.Line("")
}
