package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"connectrpc.com/connect"

	"github.com/feedforager/forager/pkg/client"
	"github.com/feedforager/forager/pkg/feedurl"
	"github.com/feedforager/forager/pkg/loop"
	"github.com/feedforager/forager/pkg/paging"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/services/forager/terminal"
)

const (
	outcomePoll   = 25 * time.Millisecond
	latestEntries = 5
)

type subscribeCommand struct {
	URLs []string `arg:"" name:"url" help:"A feed, or a page that names its feed."`
	subscribeFlags
	Wait time.Duration `default:"45s" placeholder:"DURATION" help:"How long to wait for the first fetches; 0 not to."`
	clientFlags
}

func (c *subscribeCommand) Run(ctx context.Context, out *terminal.Printer) error {
	api, giveUp := c.client(), time.Now().Add(c.Wait)
	var accepted []string
	var status error
	refused := func(err error) bool {
		if connect.CodeOf(err) != connect.CodeInvalidArgument {
			return false
		}
		terminal.Warn("%s", explain(err))
		status = exitError{status: failureStatus}
		return true
	}
	for _, url := range c.URLs {
		if _, err := api.Subscribe(ctx, c.request(c.App, url)); err == nil {
			accepted = append(accepted, url)
		} else if !refused(err) {
			return err
		}
	}
	for _, url := range accepted {
		feed, err := c.outcome(ctx, api, url, giveUp)
		if err == nil {
			err = c.show(ctx, api, out, url, feed)
		}
		if err != nil && !refused(err) {
			return err
		}
	}
	return status
}

// outcome waits until a subscription's feed has been fetched and its next poll planned.
func (c *subscribeCommand) outcome(ctx context.Context, api *client.Client, url string, giveUp time.Time) (*foragerv1.Feed, error) {
	for pause := outcomePoll; ; pause = min(pause+outcomePoll/5, time.Second) {
		found, err := api.GetSubscription(ctx, &foragerv1.GetSubscriptionRequest{Url: url, Subscriber: c.Subscriber, App: c.App, Kind: c.Kind.value()})
		if err != nil {
			return nil, err
		}
		sub := found.Subscription
		if sub.State == foragerv1.Subscription_rejected {
			return nil, connect.NewError(connect.CodeInvalidArgument, errors.New(sub.RequestedUrl+": "+sub.GetReason()))
		}
		described, err := api.GetFeed(ctx, &foragerv1.GetFeedRequest{Feed: sub.FeedId, App: c.App})
		feed, late := described.GetFeed(), time.Now().After(giveUp)
		switch {
		case connect.CodeOf(err) == connect.CodeNotFound && !late:
			// It has just been rejected; the next round will say why.
		case err != nil, late, sub.State == foragerv1.Subscription_active && feed.LastPoll != nil:
			return feed, err
		}
		if !loop.Sleep(ctx, pause, nil) {
			return nil, ctx.Err()
		}
	}
}

func (c *subscribeCommand) show(ctx context.Context, api *client.Client, out *terminal.Printer, url string, feed *foragerv1.Feed) error {
	if c.JSON {
		return out.JSON(feed)
	}
	out.Line("Subscribed to %s", cmp.Or(feed.Title, feed.Url))
	if asked, _ := feedurl.Parse(url); asked.String() != feed.Url {
		out.Line("  Feed:      %s (found from %s)", feed.Url, asked)
	} else if feed.Title != "" && feed.Crawler == foragerv1.Crawler_feed {
		out.Line("  Feed:      %s", feed.Url)
	}
	switch feed.State {
	case foragerv1.Feed_pending:
		out.Line("  State:     pending; `forager feeds` will show how the first fetch went")
	case foragerv1.Feed_active:
		if err := c.showContent(ctx, api, out, feed); err != nil {
			return err
		}
	default:
		out.Line("  State:     %s: %s", feed.State, feed.GetReason())
	}
	if feed.NextPoll != nil && feed.State != foragerv1.Feed_pending {
		out.Line("  Next poll: %s (%s)", terminal.Relative(feed.NextPoll.AsTime(), time.Now()), feed.GetNextPollReason())
	}
	return out.Flush()
}

func (c *subscribeCommand) showContent(ctx context.Context, api *client.Client, out *terminal.Printer, feed *foragerv1.Feed) error {
	if feed.Crawler == foragerv1.Crawler_content {
		found, err := api.GetPage(ctx, &foragerv1.GetPageRequest{Url: feed.Id, App: c.App})
		if found.GetPage() != nil {
			printPageFields(out, found.Page)
		}
		return err
	}
	latest, err := api.ListEntries(ctx, &foragerv1.ListEntriesRequest{Feed: feed.Id, App: c.App, PageSize: latestEntries})
	label := "Latest:"
	for _, entry := range latest.GetEntries() {
		out.Line("  %-10s %s  %s", label, entryDate(entry), entryTitle(entry))
		label = ""
	}
	return err
}

type unsubscribeCommand struct {
	URLs       []string `arg:"" name:"url" help:"The URL as subscribed, or the one that it has moved to."`
	Subscriber string   `placeholder:"NAME" help:"The user that the subscription was for."`
	Kind       *kind    `enum:"feed,page" help:"feed or page, if the URL is subscribed to as both."`
	clientFlags
}

func (c *unsubscribeCommand) Run(ctx context.Context, out *terminal.Printer) error {
	api := c.client()
	for _, url := range c.URLs {
		request := &foragerv1.UnsubscribeRequest{Url: url, Subscriber: c.Subscriber, App: c.App}
		if c.Kind != nil {
			request.Kind = c.Kind.value().Enum()
		}
		response, err := api.Unsubscribe(ctx, request)
		switch {
		case err != nil:
			return err
		case c.JSON:
			_ = out.JSON(response) // Flush reports it.
		case response.Removed:
			out.Line("Unsubscribed from %s", feedurl.Redact(url))
		default:
			out.Line("There was no subscription to %s for this --app and --subscriber", feedurl.Redact(url))
		}
	}
	return nil
}

type refreshCommand struct {
	URLs []string `arg:"" name:"url" optional:"" help:"A feed's URL or id."`
	All  bool     `help:"Refresh every feed."`
	clientFlags
}

// Validate is called by kong.
func (c *refreshCommand) Validate() error {
	if c.All == (len(c.URLs) > 0) {
		return errors.New("give either URLs or --all")
	}
	return nil
}

func (c *refreshCommand) Run(ctx context.Context, out *terminal.Printer) error {
	api, batches := c.client(), slices.Collect(slices.Chunk(c.URLs, paging.MaxSize))
	if c.All {
		batches = [][]string{nil}
	}
	for _, feeds := range batches {
		if _, err := api.Refresh(ctx, &foragerv1.RefreshRequest{Feeds: feeds, All: c.All, App: c.App}); err != nil {
			return err
		}
	}
	return c.answer(out, &foragerv1.RefreshResponse{}, nil, "Polling as soon as each host's pace allows; `forager tail` shows what is found.")
}
