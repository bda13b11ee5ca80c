package main

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"strconv"
	"time"

	"google.golang.org/protobuf/proto"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/services/forager/terminal"
)

// listing prints items as JSON lines or as a table.
type listing[T proto.Message] struct {
	columns []terminal.Column
	row     func(T) []string
	// empty is said to a person when there is no item.
	empty string
}

func (l listing[T]) print(out *terminal.Printer, asJSON bool, items iter.Seq2[T, error]) error {
	table := out.Table(l.columns...)
	return printEach(out, asJSON, items, l.empty, func(item T) { table.Row(l.row(item)...) })
}

// printEach prints items as JSON lines, or shows each to a person, who is told empty if there is none.
func printEach[T proto.Message](out *terminal.Printer, asJSON bool, items iter.Seq2[T, error], empty string, show func(T)) error {
	count := 0
	for item, err := range items {
		if count++; err == nil && asJSON {
			err = out.JSON(item)
		} else if err == nil {
			show(item)
		}
		if err != nil {
			return err
		}
	}
	if count == 0 && !asJSON {
		out.Line("%s", empty)
	}
	return nil
}

type feedsCommand struct {
	Match      string  `arg:"" optional:"" name:"text" help:"Only those whose URL or title holds this."`
	Kind       kind    `default:"feed" enum:"feed,page" help:"feed, or page for the crawled pages."`
	State      *string `enum:"pending,active,failing,blocked,gone" help:"Only feeds in this state: pending, active, failing, blocked or gone."`
	Subscriber *string `placeholder:"NAME" help:"Only this user's feeds."`
	clientFlags
}

func (c *feedsCommand) Run(ctx context.Context, out *terminal.Printer) error {
	request := &foragerv1.ListFeedsRequest{App: c.App, Subscriber: c.Subscriber, Kind: c.Kind.value(), Query: c.Match}
	if c.State != nil {
		request.State = new(foragerv1.Feed_State(foragerv1.Feed_State_value[*c.State]))
	}
	empty := "No feeds. Add one with `forager subscribe URL`."
	if c.Match != "" || c.State != nil || c.Subscriber != nil || c.App != "" {
		empty = "Nothing matches."
	} else if request.Kind == foragerv1.SubscribeRequest_page {
		empty = "No pages. Add one with `forager subscribe URL --kind page`."
	}
	now := time.Now()
	return listing[*foragerv1.Feed]{
		columns: []terminal.Column{
			terminal.Whole("STATE"), terminal.Extra("SUBSCRIBERS"), terminal.Extra("NEXT POLL"), terminal.Address("URL"), terminal.Words("TITLE OR CAUSE"),
		},
		empty: empty,
		row: func(feed *foragerv1.Feed) []string {
			next := "-"
			if feed.NextPoll != nil {
				next = terminal.Relative(feed.NextPoll.AsTime(), now)
			}
			return []string{feed.State.String(), fmt.Sprint(feed.Subscribers), next, feed.Url, cmp.Or(feed.GetReason(), feed.Title)}
		},
	}.print(out, c.JSON, allFeeds(ctx, out, c.client(), request))
}

type entriesCommand struct {
	URL   string `arg:"" help:"The feed's URL or id."`
	Limit uint32 `placeholder:"N" help:"At most this many."`
	clientFlags
}

var entryListing = listing[*foragerv1.Entry]{
	columns: []terminal.Column{terminal.Extra("DATE"), terminal.Words("TITLE"), terminal.Address("URL")},
	empty:   "No entries.",
	row:     func(entry *foragerv1.Entry) []string { return []string{entryDate(entry), entryTitle(entry), entry.Url} },
}

func (c *entriesCommand) Run(ctx context.Context, out *terminal.Printer) error {
	api := c.client()
	return entryListing.print(out, c.JSON, pages(out, c.Limit, func(size uint32, token string) ([]*foragerv1.Entry, string, error) {
		page, err := api.ListEntries(ctx, &foragerv1.ListEntriesRequest{Feed: c.URL, App: c.App, PageSize: size, PageToken: token})
		return page.GetEntries(), page.GetNextPageToken(), err
	}))
}

func entryDate(entry *foragerv1.Entry) string {
	if date := cmp.Or(entry.Published, entry.Updated); date != nil {
		return date.AsTime().Local().Format("2006-01-02 15:04")
	}
	return "-"
}

func entryTitle(entry *foragerv1.Entry) string { return cmp.Or(entry.Title, "(no title)") }

type hostsCommand struct {
	Match string `arg:"" optional:"" name:"text" help:"Only those whose name holds this."`
	clientFlags
}

func (c *hostsCommand) Run(ctx context.Context, out *terminal.Printer) error {
	api, now := c.client(), time.Now()
	return listing[*foragerv1.Host]{
		columns: []terminal.Column{
			terminal.Address("HOST"), terminal.Extra("REGION"), terminal.Whole("FEEDS"), terminal.Whole("BACKLOG"), terminal.Extra("LATE BY"), terminal.Extra("GAP"), terminal.Whole("HOLD ENDS"),
		},
		empty: "No hosts.",
		row: func(host *foragerv1.Host) []string {
			hold := "-"
			if host.HeldUntil != nil {
				hold = terminal.Relative(host.HeldUntil.AsTime(), now)
			}
			return []string{
				host.Name, host.Region, strconv.Itoa(int(host.Feeds)), strconv.Itoa(int(host.Backlog)),
				host.Lateness.AsDuration().Round(time.Second).String(), host.Gap.AsDuration().String(), hold,
			}
		},
	}.print(out, c.JSON, pages(out, 0, func(size uint32, token string) ([]*foragerv1.Host, string, error) {
		page, err := api.ListHosts(ctx, &foragerv1.ListHostsRequest{Query: c.Match, PageSize: size, PageToken: token})
		return page.GetHosts(), page.GetNextPageToken(), err
	}))
}
