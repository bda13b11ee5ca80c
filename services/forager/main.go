// Forager fetches feeds on behalf of apps and announces each new entry once.
// This one binary runs any of its services, and is their command-line client.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"github.com/feedforager/forager/services/forager/terminal"
)

// release is set by the linker in a packaged build.
var release string

type commands struct {
	Config configFile `group:"Settings" help:"YAML file with a key for any flag." placeholder:"FILE"`

	Serve       serveCommand       `cmd:"" group:"Run" help:"Run the named services, or all four."`
	Copy        copyCommand        `cmd:"" group:"Run" help:"Copy a stopped one-machine install into PostgreSQL."`
	Subscribe   subscribeCommand   `cmd:"" group:"Subscribe" help:"Subscribe to feeds, or register pages to be crawled."`
	Unsubscribe unsubscribeCommand `cmd:"" group:"Subscribe" help:"End subscriptions."`
	Import      importCommand      `cmd:"" group:"Subscribe" help:"Subscribe to an OPML file or a list of URLs."`
	Export      exportCommand      `cmd:"" group:"Subscribe" help:"Write the subscriptions as OPML."`
	Refresh     refreshCommand     `cmd:"" group:"Subscribe" help:"Poll feeds now."`
	Tail        tailCommand        `cmd:"" group:"Read" help:"Print events as they happen."`
	Feeds       feedsCommand       `cmd:"" group:"Read" help:"List the watched feeds."`
	Entries     entriesCommand     `cmd:"" group:"Read" help:"List a feed's entries, newest first."`
	Page        pageCommand        `cmd:"" group:"Read" help:"Show what a crawled page is about."`
	Search      searchCommand      `cmd:"" group:"Read" help:"Find entries, pages and podcasts by their words."`
	Explain     explainCommand     `cmd:"" group:"Diagnose" help:"Say why a feed or a page has or has not updated."`
	Report      reportCommand      `cmd:"" group:"Diagnose" help:"List the URLs that could not be read, why, and how to fix them."`
	Hosts       hostsCommand       `cmd:"" group:"Diagnose" help:"List the hosts, with their pace and backlog."`
	Apps        appsCommand        `cmd:"" group:"Apps" help:"List apps, create one or set its quotas."`
	Tokens      tokensCommand      `cmd:"" group:"Apps" help:"List, create or revoke apps' tokens."`
	Tag         tagCommand         `cmd:"" group:"Apps" help:"Show the tag that has a site's pages crawled, and its sites."`
	Webhook     webhookCommand     `cmd:"" group:"Apps" help:"Have an app's events posted to a URL."`
	Inspect     inspectCommand     `cmd:"" group:"Without a server" help:"Show how a feed or a page is read."`
	Robots      robotsCommand      `cmd:"" group:"Without a server" help:"Test a URL against a robots.txt file."`
	Completion  completionCommand  `cmd:"" group:"Without a server" help:"Print the script that makes Tab complete these commands."`
	Version     versionCommand     `cmd:"" group:"Without a server" help:"Print the version."`
}

// exitError ends the program with a status. Without a cause, it has been explained already.
type exitError struct {
	status int
	cause  error
}

func (e exitError) Error() string { return fmt.Sprint(e.cause) }

const (
	failureStatus = 1
	usageStatus   = 2
)

// answerLimit keeps a script from waiting for ever on a server that has hung.
const answerLimit = 2 * time.Minute

func main() {
	http.DefaultTransport.(*http.Transport).ResponseHeaderTimeout = answerLimit
	os.Exit(run(context.Background(), os.Args[1:]))
}

// untilSignal is for the commands that stop in good order. A second signal ends the program at once.
func untilSignal(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

func newParser(cli *commands) *kong.Kong {
	return kong.Must(cli, kong.Name("forager"), kong.PostBuild(bindVariables), kong.PostBuild(wordBadValues),
		kong.Description("Forager fetches feeds politely and announces each new entry once."), kong.Help(showHelp))
}

func run(ctx context.Context, args []string) int {
	parser := newParser(&commands{})
	switch {
	case len(args) == 0:
		args = []string{"--help"}
	case args[0] == "help":
		args = append(args[1:], "--help")
	case args[0] == "--version":
		args = []string{"version"}
	case args[0] == completeWord:
		complete(os.Stdout, parser.Model.Node, args[1:])
		return 0
	}
	command, err := parser.Parse(args)
	if err != nil {
		terminal.Warn("%s", explainUsage(err))
		return usageStatus
	}
	if err = perform(ctx, command, terminal.Stdout()); err == nil {
		return 0
	}
	exit, hasStatus := errors.AsType[exitError](err)
	if !hasStatus {
		exit = exitError{status: failureStatus, cause: err}
	}
	if exit.cause != nil && !errors.Is(exit.cause, context.Canceled) {
		word := explain
		if caller, ok := command.Selected().Target.Addr().Interface().(interface{ explain(error) string }); ok {
			word = caller.explain
		}
		terminal.Warn("%s", word(exit.cause))
	}
	return exit.status
}

func perform(ctx context.Context, command *kong.Context, out *terminal.Printer) error {
	command.BindTo(ctx, (*context.Context)(nil))
	return cmp.Or(command.Run(out), out.Flush())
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
