package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/feedforager/forager/pkg/feed"
	"github.com/feedforager/forager/pkg/feedurl"
	"github.com/feedforager/forager/pkg/identity"
	"github.com/feedforager/forager/pkg/ids"
	"github.com/feedforager/forager/pkg/page"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/services/fetcher"
	"github.com/feedforager/forager/services/fetcher/gate"
	"github.com/feedforager/forager/services/forager/terminal"
)

const inspectCache = 256 << 20

type inspectCommand struct {
	Source string `arg:"" name:"file-or-url" placeholder:"FILE" help:"A file, - for standard input, or a URL."`
	Base   string `placeholder:"URL" help:"The address that a file was served from, for its relative links."`
	Kind   kind   `default:"feed" enum:"feed,page" help:"What to read it as: feed or page."`
	JSON   bool   `name:"json" help:"Print one JSON object."`
	fetchFlags
}

func (c *inspectCommand) Run(ctx context.Context, out *terminal.Printer) error {
	show := c.showFeed
	if c.Kind.value() == foragerv1.SubscribeRequest_page {
		show = c.showPage
	}
	err := show(ctx, out)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return unreadable(c.Source, failure)
	} else if err != nil {
		return fmt.Errorf("%s: %w", feedurl.Redact(c.Source), err)
	}
	return nil
}

func (c *inspectCommand) showFeed(ctx context.Context, out *terminal.Printer) error {
	document, url, err := c.readFeed(ctx)
	if err != nil {
		return err
	}
	seen := &foragerv1.Inspection{Title: document.Info.GetTitle(), Url: document.Info.GetSiteUrl(), FeedUrl: url, Info: document.Info, Warnings: document.Warnings}
	if seen.Entries, err = identify(document, url); err != nil {
		return err
	}
	if c.JSON {
		return out.JSON(seen)
	}
	out.Line("%s", cmp.Or(seen.Title, "(no title)"))
	if url != "" {
		out.Line("%s", url)
	}
	for _, warning := range seen.Warnings {
		out.Wrapped("warning: ", warning)
	}
	out.Line("")
	return entryListing.print(out, false, onePage(seen.Entries, nil))
}

func (c *inspectCommand) showPage(ctx context.Context, out *terminal.Printer) error {
	from, err := c.locate(page.MaxBytes)
	if err != nil {
		return err
	}
	var reading *page.Reading
	if from.remote == nil {
		reading, err = page.Read(page.Source{Body: from.body, URL: from.base, Agents: from.config.Agent.Names(foragerv1.Crawler_content)})
	} else {
		reading, err = fetcher.InspectPage(ctx, from.config, *from.remote)
	}
	if err != nil {
		return err
	}
	if c.JSON {
		return out.JSON(reading.Page)
	}
	printPage(out, reading.Page)
	return nil
}

func (c *inspectCommand) readFeed(ctx context.Context) (*feed.Document, string, error) {
	from, err := c.locate(gate.DefaultLimits().MaxBody)
	if err != nil {
		return nil, "", err
	}
	if from.remote != nil {
		return fetcher.InspectFeed(ctx, from.config, *from.remote)
	}
	source := feed.Source{Body: from.body, URL: from.base}
	document, err := feed.Parse(source, nil)
	if errors.Is(err, feed.ErrNotAFeed) {
		if links := feed.Discover(source); len(links) > 0 {
			err = fmt.Errorf("%w; it names the feed %s", err, links[0].URL)
		} else {
			err = fmt.Errorf("%w; to read it as a page, add --kind page", err)
		}
	}
	return document, source.URL, err
}

// origin is a URL to fetch or, if remote is nil, a file's contents.
type origin struct {
	config fetcher.Config
	remote *feedurl.Address
	body   []byte
	base   string
}

func (c *inspectCommand) locate(limit int64) (from origin, err error) {
	if from.config, err = c.fetcherConfig(); err != nil {
		return from, err
	}
	file, err := openInput(c.Source)
	if err == nil {
		defer file.Close()
		err = from.load(file, c.Base, limit)
		return from, err
	}
	address, invalid := feedurl.Parse(c.Source)
	switch hasScheme := strings.Contains(c.Source, "://"); {
	case hasScheme && invalid != nil:
		return from, errors.Unwrap(invalid)
	case !hasScheme && errors.Is(err, fs.ErrNotExist):
		return from, errors.New("no such file; to fetch a URL, start it with https://")
	case !hasScheme:
		return from, err
	}
	keepInMemory(&from.config.Gate, inspectCache)
	from.remote = &address
	return from, nil
}

func (o *origin) load(file io.Reader, base string, limit int64) (err error) {
	if base != "" {
		address, err := feedurl.Parse(base)
		if err != nil {
			return fmt.Errorf("--base: %w", err)
		}
		o.base = address.String()
	}
	if o.body, err = io.ReadAll(io.LimitReader(file, limit+1)); err == nil && int64(len(o.body)) > limit {
		err = fmt.Errorf("it is larger than the limit of %d MB", limit>>20)
	}
	return err
}

// noHistory is the memory of a feed that has never been seen.
type noHistory struct{}

func (noHistory) ByKeys([]identity.Key) ([]identity.Record, error) { return nil, nil }
func (noHistory) ByIDs([]identity.ID) ([]identity.Record, error)   { return nil, nil }

// identify returns the entries with the ids that a first fetch would give them.
func identify(document *feed.Document, url string) ([]*foragerv1.Entry, error) {
	items := make([]identity.Item, len(document.Items))
	for i, item := range document.Items {
		items[i] = identity.Item{Fingerprint: uint64(item.Fingerprint), Entry: item.Entry}
	}
	result, err := identity.Resolve(nil, noHistory{}, identity.Document{Items: items, Now: time.Now()})
	if err != nil {
		return nil, err
	}
	entries, feedID := make([]*foragerv1.Entry, len(items)), ids.URL(url)
	for i, item := range items {
		item.Entry.Id, entries[i] = ids.Entry(feedID, uint64(result.Matches[i].ID)), item.Entry
	}
	return entries, nil
}
