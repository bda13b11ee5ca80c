package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/feedforager/forager/pkg/accessreport"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/services/forager/terminal"
)

type reportCommand struct {
	Host     string `arg:"" optional:"" help:"A host name, or any URL at it. Every site if left out."`
	Crawler  string `placeholder:"NAME" suggest:"feed,content,article" help:"Only this crawler: feed, content or article."`
	WeeksAgo uint32 `placeholder:"N" help:"0 for the last seven days, 1 for the seven before, and so on up to 12."`
	CSV      bool   `name:"csv" help:"Print CSV."`
	clientFlags
}

func (c *reportCommand) Validate() error {
	if c.CSV && c.JSON {
		return errors.New("give either --csv or --json")
	}
	_, err := accessreport.Crawler(c.Crawler)
	return err
}

func (c *reportCommand) Run(ctx context.Context, out *terminal.Printer) error {
	api := c.client()
	crawler, _ := accessreport.Crawler(c.Crawler) // Validate has checked it.
	request := &foragerv1.GetAccessReportRequest{Host: c.Host, Crawler: crawler, WeeksAgo: c.WeeksAgo, App: c.App}
	var page *foragerv1.GetAccessReportResponse
	problems := pages(out, 0, func(size uint32, token string) (_ []*foragerv1.AccessProblem, _ string, err error) {
		request.PageSize, request.PageToken = size, token
		page, err = api.GetAccessReport(ctx, request)
		return page.GetProblems(), page.GetNextPageToken(), err
	})
	switch {
	case c.CSV:
		return accessreport.WriteCSV(out, problems)
	case c.JSON:
		return listing[*foragerv1.AccessProblem]{}.print(out, true, problems)
	}
	count, err := printProblems(out, problems)
	if err != nil {
		return err
	}
	const date = "2 Jan 2006"
	days := fmt.Sprintf("from %s to %s (UTC)", page.From.AsTime().Format(date), page.Until.AsTime().Add(-1).Format(date))
	if count == 0 {
		out.Line("No problems %s.", days)
	} else {
		out.Line("%s %s.", english.Plural(count, "problem", ""), days)
	}
	return nil
}

var problemColumns = []terminal.Column{
	terminal.Whole("CAUSE"), terminal.Extra("TIMES"), terminal.Extra("LAST"), terminal.Address("URL"), terminal.Words("REASON"),
}

// printProblems prints a table for each site and crawler, and under it each fix once.
func printProblems(out *terminal.Printer, problems iter.Seq2[*foragerv1.AccessProblem, error]) (count int, err error) {
	var section string
	var table *terminal.Table
	var fixes []string
	finish := func() {
		if table != nil {
			for _, fix := range fixes {
				out.Wrapped("", fix)
			}
			out.Line("")
		}
	}
	defer finish()
	for problem, err := range problems {
		if err != nil {
			return count, err
		}
		if heading := fmt.Sprintf("%s, %s crawler", problem.Host, problem.Crawler); heading != section {
			finish()
			out.Line("%s", heading)
			section, table, fixes = heading, out.Table(problemColumns...), nil
		}
		table.Row(problem.Cause.String(), fmt.Sprint(problem.Attempts), problem.Last.AsTime().Local().Format("2006-01-02 15:04"), problem.Url, problem.Reason)
		if fix := fmt.Sprintf("To fix %s: %s", problem.Cause, problem.Fix); !slices.Contains(fixes, fix) {
			fixes = append(fixes, fix)
		}
		count++
	}
	return count, nil
}
