package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"connectrpc.com/connect"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/services/forager/terminal"
)

type webhookCommand struct {
	Show   showWebhookCommand   `cmd:"" default:"withargs" help:"Show the webhook and how it is doing. This is the default."`
	Set    setWebhookCommand    `cmd:"" help:"Post the events from now on to a URL."`
	Delete deleteWebhookCommand `cmd:"" help:"Stop posting, and drop what is pending or parked."`
	Parked parkedCommand        `cmd:"" help:"List the events that could not be posted in three days."`
	Replay replayCommand        `cmd:"" help:"Try the parked events again."`
}

type showWebhookCommand struct {
	clientFlags
}

func (c *showWebhookCommand) Run(ctx context.Context, out *terminal.Printer) error {
	found, err := c.client().GetWebhook(ctx, &foragerv1.GetWebhookRequest{App: c.App})
	if connect.CodeOf(err) == connect.CodeNotFound {
		return errors.New(explain(err) + "; name another with --app, or set one with `forager webhook set URL`")
	}
	return listing[*foragerv1.Webhook]{
		columns: []terminal.Column{
			terminal.Extra("APP"), terminal.Address("URL"), terminal.Whole("PENDING"), terminal.Whole("PARKED"), terminal.Words("LAST ERROR"),
		},
		row: func(hook *foragerv1.Webhook) []string {
			return []string{hook.App, hook.Url, fmt.Sprint(hook.Pending), fmt.Sprint(hook.Parked), hook.GetLastError()}
		},
	}.print(out, c.JSON, onePage([]*foragerv1.Webhook{found.GetWebhook()}, err))
}

type setWebhookCommand struct {
	URL          string   `arg:"" help:"Where to post."`
	Type         []string `placeholder:"TYPE" help:"Post only these types, such as entry.created."`
	RotateSecret bool     `help:"Sign with a new secret from now on."`
	clientFlags
}

func (c *setWebhookCommand) Run(ctx context.Context, out *terminal.Printer) error {
	set, err := c.client().SetWebhook(ctx, &foragerv1.SetWebhookRequest{App: c.App, Url: c.URL, Types: c.Type, RotateSecret: c.RotateSecret})
	if set.GetSecret() == "" {
		return c.answer(out, set, err, "Posting to %s, with the same secret.", set.GetWebhook().GetUrl())
	}
	return c.answer(out, set, err, "Posting to %s. Verify with this secret, which is not shown again: %s", set.Webhook.Url, *set.Secret)
}

type deleteWebhookCommand struct {
	clientFlags
}

func (c *deleteWebhookCommand) Run(ctx context.Context, out *terminal.Printer) error {
	deleted, err := c.client().DeleteWebhook(ctx, &foragerv1.DeleteWebhookRequest{App: c.App})
	return c.answer(out, deleted, err, "Deleted.")
}

type parkedCommand struct {
	clientFlags
}

func (c *parkedCommand) Run(ctx context.Context, out *terminal.Printer) error {
	api := c.client()
	return listing[*foragerv1.ParkedEvent]{
		columns: []terminal.Column{terminal.Whole("TIME"), terminal.Extra("TYPE"), terminal.Extra("ID"), terminal.Words("LAST ERROR")},
		empty:   "Nothing is parked.",
		row: func(parked *foragerv1.ParkedEvent) []string {
			return []string{parked.Event.Time.AsTime().Local().Format(time.DateTime), parked.Event.Type, parked.Event.Id, parked.LastError}
		},
	}.print(out, c.JSON, pages(out, 0, func(size uint32, token string) ([]*foragerv1.ParkedEvent, string, error) {
		page, err := api.ListParked(ctx, &foragerv1.ListParkedRequest{App: c.App, PageSize: size, PageToken: token})
		return page.GetParked(), page.GetNextPageToken(), err
	}))
}

type replayCommand struct {
	clientFlags
}

func (c *replayCommand) Run(ctx context.Context, out *terminal.Printer) error {
	replayed, err := c.client().ReplayParked(ctx, &foragerv1.ReplayParkedRequest{App: c.App})
	return c.answer(out, replayed, err, "Trying %d events again.", replayed.GetReplayed())
}
