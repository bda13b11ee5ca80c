package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/services/forager/terminal"
)

type explainCommand struct {
	URL string `arg:"" help:"The URL or id of a feed or a page."`
	clientFlags
}

func (c *explainCommand) Run(ctx context.Context, out *terminal.Printer) error {
	response, err := c.client().ExplainFeed(ctx, &foragerv1.ExplainFeedRequest{Feed: c.URL, App: c.App})
	if err != nil {
		return err
	}
	if c.JSON {
		return out.JSON(response)
	}
	feed := response.Feed
	if feed.Title != "" {
		out.Line("%s", feed.Title)
	}
	out.Line("%s (%s)", feed.Url, feed.State)
	out.Line("")
	for _, sentence := range response.Explanation {
		out.Wrapped("", sentence)
	}
	for _, alias := range response.Aliases {
		out.Line("Also known as %s", alias)
	}
	for _, warning := range feed.Warnings {
		out.Wrapped("Warning: ", warning)
	}
	printFetches(out, response.History.GetFetches())
	return nil
}

func printFetches(out *terminal.Printer, fetches []*foragerv1.Fetch) {
	if len(fetches) == 0 {
		return
	}
	out.Line("")
	table := out.Table(terminal.Whole("TIME"), terminal.Words("RESULT"), terminal.Whole("STATUS"), terminal.Whole("NEW"),
		terminal.Extra("SIZE"), terminal.Extra("TOOK"), terminal.Extra("REGION"), terminal.Extra("TRACE"))
	for _, fetch := range fetches {
		result, status, size, took := fetch.Result.String(), "-", "-", "-"
		if fetch.Cause != nil {
			result = fetch.Cause.String()
		}
		if fetch.Status != 0 {
			status, size, took = strconv.Itoa(int(fetch.Status)), humanize.Bytes(uint64(fetch.Bytes)), fetch.Duration.AsDuration().String()
		}
		if fetch.Cached {
			took = "cached"
		}
		table.Row(fetch.Time.AsTime().Local().Format(time.DateTime), result, status, fmt.Sprint(fetch.NewEntries),
			size, took, cmp.Or(fetch.Region, "-"), cmp.Or(fetch.GetTraceId(), "-"))
	}
}
