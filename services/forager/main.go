// Forager fetches feeds on behalf of apps and announces each new entry once.
// This one binary runs any of its services, and is their command-line client.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/feedforager/forager/services/forager/terminal"
)

// release is set by the linker in a packaged build.
var release string

type commands struct {
	Config configFile `help:"YAML file with a key for any flag." placeholder:"FILE"`

	Serve       serveCommand       `cmd:"" group:"Run" help:"Run the named services, or all four."`
	Copy        copyCommand        `cmd:"" group:"Run" help:"Copy a stopped one-machine install into PostgreSQL."`
	Subscribe   subscribeCommand   `cmd:"" group:"Subscribe" help:"Subscribe to feeds, or register pages to be crawled."`
	Unsubscribe unsubscribeCommand `cmd:"" group:"Subscribe" help:"End subscriptions."`
	Import      importCommand      `cmd:"" group:"Subscribe" help:"Subscribe to an OPML file or a list of URLs."`
	Export      exportCommand      `cmd:"" group:"Subscribe" help:"Write the subscriptions as OPML."`
	Refresh     refreshCommand     `cmd:"" group:"Subscribe" help:"Poll feeds now."`
	Tail        tailCommand        `cmd:"" group:"Look" help:"Print events as they happen."`
	Feeds       feedsCommand       `cmd:"" group:"Look" help:"List the watched feeds."`
	Entries     entriesCommand     `cmd:"" group:"Look" help:"List a feed's entries, newest first."`
	Hosts       hostsCommand       `cmd:"" group:"Look" help:"List the hosts, with their pace and backlog."`
	Page        pageCommand        `cmd:"" group:"Look" help:"Show what a crawled page is about."`
	searchCommands
	reportCommands
	Apps    appsCommand    `cmd:"" group:"Apps" help:"List apps, create one or set its quotas."`
	Tokens  tokensCommand  `cmd:"" group:"Apps" help:"List, create or revoke apps' tokens."`
	Tag     tagCommand     `cmd:"" group:"Apps" help:"Show the tag that has a site's pages crawled, and list its sites."`
	Webhook webhookCommand `cmd:"" group:"Apps" help:"Have an app's events posted to a URL."`
	Inspect inspectCommand `cmd:"" group:"Without a server" help:"Show how a feed or a page is read."`
	Robots  robotsCommand  `cmd:"" group:"Without a server" help:"Test a robots.txt file. Exits 0 if allowed, 1 if barred, 2 on error."`
	Version versionCommand `cmd:"" group:"Without a server" help:"Print the version."`
}

// exitError ends the program with a status. Without a cause, it has been explained already.
type exitError struct {
	status int
	cause  error
}

func (e exitError) Error() string { return fmt.Sprint(e.cause) }

const usageStatus = 2

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the program at once.
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, os.Args[1:]))
}

func newParser(cli *commands) *kong.Kong {
	return kong.Must(cli, kong.Name("forager"), kong.DefaultEnvars("FORAGER"),
		kong.Description("Forager fetches feeds politely and announces each new entry once."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}))
}

func run(ctx context.Context, args []string) int {
	if len(args) == 0 {
		args = []string{"--help"}
	}
	cli := &commands{}
	command, err := newParser(cli).Parse(args)
	if err != nil {
		terminal.Warn("%v (see forager --help)", err)
		return usageStatus
	}
	err = perform(ctx, command, terminal.Stdout())
	exit, hasStatus := errors.AsType[exitError](err)
	switch {
	case err == nil:
		return 0
	case hasStatus && exit.cause == nil:
	case ctx.Err() == nil:
		terminal.Warn("%s", explain(err))
	}
	return max(exit.status, 1)
}

func perform(ctx context.Context, command *kong.Context, out *terminal.Printer) error {
	command.BindTo(ctx, (*context.Context)(nil))
	return errors.Join(command.Run(out), out.Flush())
}

func version() string {
	if release != "" {
		return release
	}
	if build, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(build.Main.Version, "v") {
		return strings.TrimPrefix(build.Main.Version, "v")
	}
	return "0.0.0-dev"
}

type versionCommand struct{}

func (versionCommand) Run(out *terminal.Printer) error {
	out.Line("forager %s", version())
	return out.Flush()
}
