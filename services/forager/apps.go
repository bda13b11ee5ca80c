package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/services/forager/terminal"
)

type appsCommand struct {
	List listAppsCommand `cmd:"" default:"withargs" help:"List the apps. This is the default."`
	Set  setAppCommand   `cmd:"" aliases:"create" help:"Create an app, or change its quotas."`
}

var appListing = listing[*foragerv1.App]{
	columns: []terminal.Column{terminal.Words("APP"), terminal.Whole("SUBSCRIPTIONS"), terminal.Whole("AT MOST"), terminal.Whole("REQUESTS A SECOND")},
	empty:   "No apps. Create one with `forager apps create NAME`.",
	row: func(app *foragerv1.App) []string {
		return []string{app.Name, fmt.Sprint(app.Subscriptions), quota(app.MaxSubscriptions), quota(app.MaxRate)}
	},
}

func quota(limit uint32) string {
	if limit == 0 {
		return "no limit"
	}
	return fmt.Sprint(limit)
}

type listAppsCommand struct {
	clientFlags
}

func (c *listAppsCommand) Run(ctx context.Context, out *terminal.Printer) error {
	listed, err := c.client().ListApps(ctx, &foragerv1.ListAppsRequest{})
	return appListing.print(out, c.JSON, onePage(listed.GetApps(), err))
}

type setAppCommand struct {
	Name             string  `arg:"" help:"The app's name, of a-z, 0-9, _ and -."`
	MaxSubscriptions *uint32 `placeholder:"N" help:"100,000 for a new app; 0 for no limit."`
	MaxRate          *uint32 `placeholder:"N" help:"Requests a second. 100 for a new app; 0 for no limit."`
	clientFlags
}

func (c *setAppCommand) Run(ctx context.Context, out *terminal.Printer) error {
	put, err := c.client().PutApp(ctx, &foragerv1.PutAppRequest{Name: c.Name, MaxSubscriptions: c.MaxSubscriptions, MaxRate: c.MaxRate})
	return appListing.print(out, c.JSON, onePage([]*foragerv1.App{put.GetApp()}, err))
}

type tokensCommand struct {
	List   listTokensCommand  `cmd:"" default:"withargs" help:"List the tokens. This is the default."`
	Create createTokenCommand `cmd:"" help:"Print a new token for --app. It is not shown again."`
	Revoke revokeTokenCommand `cmd:"" help:"Revoke a token at once."`
}

type listTokensCommand struct {
	clientFlags
}

func (c *listTokensCommand) Run(ctx context.Context, out *terminal.Printer) error {
	listed, err := c.client().ListTokens(ctx, &foragerv1.ListTokensRequest{App: c.App})
	return listing[*foragerv1.Token]{
		columns: []terminal.Column{terminal.Whole("ID"), terminal.Words("APP"), terminal.Extra("CREATED"), terminal.Words("NOTE")},
		empty:   "No tokens. Create one with `forager tokens create --app NAME`.",
		row: func(token *foragerv1.Token) []string {
			return []string{token.Id, token.App, token.Created.AsTime().Local().Format(time.DateOnly), token.Note}
		},
	}.print(out, c.JSON, onePage(listed.GetTokens(), err))
}

type createTokenCommand struct {
	Note string `placeholder:"TEXT" help:"What it is for."`
	clientFlags
}

// Validate is called by kong.
func (c *createTokenCommand) Validate() error {
	if c.App == "" {
		return errors.New("name the token's app with --app")
	}
	return nil
}

func (c *createTokenCommand) Run(ctx context.Context, out *terminal.Printer) error {
	created, err := c.client().CreateToken(ctx, &foragerv1.CreateTokenRequest{App: c.App, Note: c.Note})
	return c.answer(out, created, err, "%s", created.GetSecret())
}

type revokeTokenCommand struct {
	ID string `arg:"" help:"The token's id, from the list of tokens."`
	clientFlags
}

func (c *revokeTokenCommand) Run(ctx context.Context, out *terminal.Printer) error {
	revoked, err := c.client().RevokeToken(ctx, &foragerv1.RevokeTokenRequest{Id: c.ID})
	return c.answer(out, revoked, err, "Revoked.")
}
