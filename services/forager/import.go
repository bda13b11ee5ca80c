package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/feedforager/forager/pkg/feedlist"
	"github.com/feedforager/forager/pkg/feedurl"
	"github.com/feedforager/forager/pkg/ids"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/services/forager/terminal"
)

// A call is kept well under the API's limits, and short enough to show progress.
const (
	importBatch      = 2000
	importBatchBytes = 4 << 20
)

type importCommand struct {
	File string `arg:"" placeholder:"FILE" help:"OPML, or URLs one to a line; - for standard input."`
	subscribeFlags
	clientFlags
}

// importReport is what `forager import --json` prints.
type importReport struct {
	Added    uint32        `json:"added"`
	Existing uint32        `json:"existing"`
	Unused   []unusedEntry `json:"unused"`
}

type unusedEntry struct {
	Line   int    `json:"line"`
	Text   string `json:"text"`
	Reason string `json:"reason"`
}

func openInput(name string) (io.ReadCloser, error) {
	if name == "-" {
		return os.Stdin, nil
	}
	return os.Open(name)
}

func (c *importCommand) Run(ctx context.Context, out *terminal.Printer) error {
	file, err := openInput(c.File)
	if err != nil {
		return unreadable(c.File, err)
	}
	defer file.Close()
	items, problems, err := feedlist.Read(file)
	if err != nil {
		return unreadable(c.File, err)
	}
	report := &importReport{Unused: []unusedEntry{}}
	for _, problem := range problems {
		report.Unused = append(report.Unused, unusedEntry(problem))
	}
	if len(items) > importBatch {
		items = inStoredOrder(items)
	}
	if err := c.send(ctx, items, report); err != nil && report.Added+report.Existing == 0 {
		return err
	} else if err != nil {
		return fmt.Errorf("stopped after %d feeds, and it is safe to run again: %s", report.Added+report.Existing, c.explain(err))
	}
	slices.SortStableFunc(report.Unused, func(a, b unusedEntry) int { return cmp.Compare(a.Line, b.Line) })
	if c.JSON {
		err = json.NewEncoder(out).Encode(report)
	} else {
		for _, unused := range report.Unused {
			out.Line("line %d: %s: %s", unused.Line, unused.Text, unused.Reason)
		}
		out.Line("Imported %d feeds: %d new, %d subscribed already. Lines not used: %d.",
			report.Added+report.Existing, report.Added, report.Existing, len(report.Unused))
	}
	if report.Added+report.Existing == 0 && len(report.Unused) > 0 {
		return exitError{status: failureStatus}
	}
	return err
}

// inStoredOrder sorts feeds by id, as the server's indexes are. Each batch then changes a few of their pages, not one for each feed.
func inStoredOrder(items []feedlist.Item) []feedlist.Item {
	type keyed struct {
		id   string
		item *feedlist.Item
	}
	order := make([]keyed, len(items))
	for i := range items {
		address, _ := feedurl.Parse(items[i].URL) // The server reports a bad one.
		order[i] = keyed{ids.URL(address.String()), &items[i]}
	}
	slices.SortFunc(order, func(a, b keyed) int {
		return cmp.Or(strings.Compare(a.id, b.id), cmp.Compare(a.item.Line, b.item.Line))
	})
	sorted := make([]feedlist.Item, len(items))
	for i, each := range order {
		sorted[i] = *each.item
	}
	return sorted
}

func (c *importCommand) send(ctx context.Context, items []feedlist.Item, report *importReport) error {
	api, progress := c.client(), terminal.NewProgress(len(items))
	defer progress.Done()
	for sent := 0; sent < len(items); {
		request := &foragerv1.ImportRequest{}
		for size, rest := 0, items[sent:]; len(rest) > 0 && len(request.Subscriptions) < importBatch && size < importBatchBytes; rest = rest[1:] {
			subscription := c.request(c.App, rest[0].URL)
			request.Subscriptions, size = append(request.Subscriptions, subscription), size+proto.Size(subscription)
		}
		response, err := api.Import(ctx, request)
		if err != nil {
			return err
		}
		report.Added, report.Existing = report.Added+response.Added, report.Existing+response.Existing
		for _, rejection := range response.Rejections {
			item := items[sent+int(rejection.Index)]
			report.Unused = append(report.Unused, unusedEntry{Line: item.Line, Text: fmt.Sprintf("%.200s", feedurl.Redact(item.URL)), Reason: rejection.Reason})
		}
		sent += len(request.Subscriptions)
		progress.Show(sent)
	}
	return nil
}

type exportCommand struct {
	Subscriber *string `placeholder:"NAME" help:"Only this user's feeds."`
	clientFlags
}

func (c *exportCommand) Run(ctx context.Context, out *terminal.Printer) error {
	private := 0
	err := feedlist.WriteOPML(out, "Forager subscriptions", func(yield func(feedlist.Item, error) bool) {
		for feed, err := range allFeeds(ctx, out, c.client(), &foragerv1.ListFeedsRequest{App: c.App, Subscriber: c.Subscriber}) {
			if feed.GetAuthenticated() {
				private++
			}
			if !yield(feedlist.Item{URL: feed.GetUrl(), Title: feed.GetTitle()}, err) {
				return
			}
		}
	})
	if private > 0 {
		terminal.Warn("%d of the feeds need a credential, which is never exported", private)
	}
	return err
}
