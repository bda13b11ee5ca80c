package main

import (
	"cmp"
	"context"
	"strings"
	"time"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/services/forager/terminal"
)

type tailCommand struct {
	Cursor string `default:"now" help:"Start after the event with this cursor; \"\" for the oldest kept."`
	clientFlags
}

func (c *tailCommand) Run(ctx context.Context, out *terminal.Printer) error {
	ctx, stop := untilSignal(ctx)
	defer stop()
	api := c.client()
	api.Interrupted = func(error) { terminal.Warn("lost the server; waiting for it, and no event will be missed") }
	for event, err := range api.Events(ctx, c.App, c.Cursor) {
		if err == nil {
			c.show(out, event)
			err = out.Flush()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *tailCommand) show(out *terminal.Printer, event *foragerv1.Event) {
	if c.JSON {
		_ = out.JSON(event) // Flush reports it.
		return
	}
	data := event.Data
	about := cmp.Or(data.Feed.GetTitle(), data.Feed.GetUrl(), data.GetRequestedUrl())
	switch {
	case data.Entry != nil:
		about += ": " + entryTitle(data.Entry) + "  " + data.Entry.Url
		if data.Reason != nil {
			about += ": " + *data.Reason
		}
	case data.Page != nil:
		about += "  " + data.Page.Url
	case data.OldFeed != nil:
		about = data.OldFeed.Url + " to " + data.Feed.GetUrl()
	case data.Reason != nil:
		about = strings.TrimPrefix(about+": "+*data.Reason, ": ")
	}
	out.Line("%s  %-21s  %s  %s", event.Time.AsTime().Local().Format(time.TimeOnly), strings.TrimPrefix(event.Type, "forager."), event.App, about)
}
