package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/rig"
	"github.com/feedforager/forager/scripts/sampleweb"
)

// In the lists below, FEED is an imported feed, PAGE a crawled page, NEW a feed that nobody follows and TOKEN a token's id.
var (
	rpcs = []string{
		`Subscribe {"url":"NEW","app":"large"}`, `Import {"subscriptions":[{"url":"NEW","app":"large"}]}`, `Unsubscribe {"url":"NEW","app":"large"}`,
		`GetSubscription {"url":"FEED","app":"large"}`, `Refresh {"feeds":["FEED"]}`, `GetFeed {"feed":"FEED"}`, `ExplainFeed {"feed":"FEED"}`,
		`ListFeeds {}`, `ListFeeds {"page_size":1000}`, `ListFeeds {"app":"large"}`, `ListFeeds {"app":"small"}`, `ListFeeds {"subscriber":"nobody"}`,
		`ListFeeds {"state":"failing"}`, `ListFeeds {"state":"pending"}`, `ListFeeds {"kind":"page"}`, `ListFeeds {"query":"no such text"}`,
		`ListFeeds {"app":"large","state":"failing"}`, `CountFeeds {}`, `ListEntries {"feed":"FEED"}`, `ListSubscribers {"feed":"FEED"}`,
		`ListEvents {}`, `ListEvents {"app":"small"}`, `GetPage {"url":"PAGE"}`, `GetTag {}`, `UpdateTag {"add_sites":["example.org"]}`,
		`Search {"query":"the"}`, `Search {"query":"the","app":"small"}`, `GetAccessReport {}`, `GetActivity {"period":"604800s"}`,
		`SetWebhook {"app":"other","url":"PAGE"}`, `GetWebhook {"app":"other"}`, `ListParked {"app":"other"}`, `ReplayParked {"app":"other"}`,
		`DeleteWebhook {"app":"other"}`, `ListHosts {}`, `ListHosts {"query":"no such text"}`, `ListRegions {}`, `PutApp {"name":"other"}`, `ListApps {}`,
		`CreateToken {"app":"other"}`, `ListTokens {}`, `RevokeToken {"id":"TOKEN"}`,
	}
	commands = []string{
		"subscribe NEW --wait 0", "unsubscribe NEW", "refresh FEED", "export --app small", "export", "tail --cursor=", "feeds", "feeds --json",
		"feeds --app small", "feeds --state failing", "entries FEED", "explain FEED", "page PAGE", "search the", "report", "hosts", "apps",
		"tokens", "tag",
	}
	consolePages = []string{
		"/", "/feeds", "/feeds?state=failing", "/feeds?q=no+such+text", "/pages", "/feed?id=FEED", "/page?id=PAGE", "/hosts", "/search?q=the",
		"/report", "/apps", "/app?name=large",
	}
)

// timing is the median time to the first byte of a call's answer.
type timing struct {
	name string
	took time.Duration
}

// timeCalls runs while the feeds are being polled.
func (t *trial) timeCalls(ctx context.Context) error {
	if t.repeats == 0 {
		return nil
	}
	page := t.newFeed().Host().Handle("/page", sampleweb.Static("text/html", []byte("<title>A page</title><p>The text of a page.")))
	if output, err := t.server.CLI(ctx, "subscribe", "--kind", "page", page); err != nil || output.ExitCode != 0 {
		return errors.Join(err, errors.New(output.Stderr))
	}
	var timings []timing
	for _, way := range []struct {
		prefix string
		calls  []string
		call   func(context.Context, string) error
	}{{"", rpcs, t.post}, {"forager ", commands, t.command}, {"GET ", consolePages, t.get}} {
		for _, call := range way.calls {
			var times []time.Duration
			for i := range t.repeats {
				filled, err := t.fill(ctx, call, page, t.listed[i*len(t.listed)/t.repeats])
				started := time.Now()
				if err = cmp.Or(err, way.call(ctx, filled)); err != nil {
					return fmt.Errorf("%s: %w", filled, err)
				}
				times = append(times, time.Since(started))
			}
			slices.Sort(times)
			timings = append(timings, timing{way.prefix + call, rig.Percentile(times, 50)})
		}
	}
	slices.SortStableFunc(timings, func(a, b timing) int { return cmp.Compare(b.took, a.took) })
	t.say("Median time to start answering, at a load of %s:", rig.LoadAverage())
	table := tabwriter.NewWriter(t.out, 0, 0, 2, ' ', 0)
	for _, each := range timings {
		fmt.Fprintf(table, "  %v\t%s\n", each.took, each.name)
	}
	return table.Flush()
}

// fill puts real things in a call's placeholders, and makes what the call is to remove.
func (t *trial) fill(ctx context.Context, call, page string, feed *sampleweb.Feed) (_ string, err error) {
	var token *foragerv1.CreateTokenResponse
	switch {
	case strings.Contains(call, "TOKEN"):
		token, err = t.api.CreateToken(ctx, &foragerv1.CreateTokenRequest{App: "other"})
	case strings.HasPrefix(call, "DeleteWebhook"):
		_, err = t.api.SetWebhook(ctx, &foragerv1.SetWebhookRequest{App: "other", Url: page})
	}
	return strings.NewReplacer("FEED", feed.URL(), "PAGE", page, "NEW", t.newFeed().URL(), "TOKEN", token.GetToken().GetId()).Replace(call), err
}

func (t *trial) post(ctx context.Context, call string) error {
	method, body, _ := strings.Cut(call, " ")
	return t.request(ctx, http.MethodPost, "/forager.v1.ForagerService/"+method, body)
}

func (t *trial) get(ctx context.Context, path string) error {
	return t.request(ctx, http.MethodGet, path, "")
}

func (t *trial) request(ctx context.Context, method, path, body string) error {
	request, err := http.NewRequestWithContext(ctx, method, t.server.URL+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %.200s", response.Status, answer)
	}
	return err
}

// command returns at a command's first output, and ends it.
func (t *trial) command(ctx context.Context, line string) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	command := exec.CommandContext(ctx, t.server.Path(), append(strings.Fields(line), "--server", t.server.URL)...)
	command.Stderr = os.Stderr
	output, err := command.StdoutPipe()
	if err = cmp.Or(err, command.Start()); err != nil {
		return err
	}
	_, err = bufio.NewReader(output).Peek(1)
	end()
	_ = command.Wait() // It has been killed, unless it was done already.
	return err
}
