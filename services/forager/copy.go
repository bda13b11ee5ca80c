package main

import (
	"context"

	"github.com/feedforager/forager/pkg/store"
	"github.com/feedforager/forager/services/forager/terminal"
	"github.com/feedforager/forager/services/indexer"
	"github.com/feedforager/forager/services/scheduler"
	"github.com/feedforager/forager/services/subscription"
)

type copyCommand struct {
	Data     string `default:"forager-data" placeholder:"DIR" help:"Folder of the SQLite files, which are left as they are."`
	Database string `required:"" placeholder:"URL" help:"An empty PostgreSQL database."`
}

func (c *copyCommand) Run(ctx context.Context, out *terminal.Printer) error {
	ctx, stop := untilSignal(ctx)
	defer stop()
	rows, err := store.Copy(ctx, c.Data, c.Database, subscription.Schema, scheduler.Schema, indexer.Schema)
	if err == nil {
		out.Line("Copied %d rows. Start the services with the same --database.", rows)
	}
	return err
}
