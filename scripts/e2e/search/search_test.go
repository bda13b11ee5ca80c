package search_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/feedforager/forager/pkg/testenv"
	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/rig"
	"github.com/feedforager/forager/scripts/sampleweb"
)

const (
	feed = `<rss version="2.0"><channel><title>Kitchen</title>
		<item><guid>1</guid><title>Crème brûlée</title><pubDate>Mon, 02 Mar 2026 10:00:00 GMT</pubDate><description>Burnt sugar on custard.</description></item>
		<item><guid>2</guid><title>Pie</title><pubDate>Mon, 06 Apr 2026 10:00:00 GMT</pubDate><description>Custard, sugar and honey.</description></item>
		</channel></rss>`
	page = `<!doctype html><html lang="en"><title>Custard</title><p>All about custard, and how to keep it from curdling.</p></html>`
)

func TestAppsFindWhatTheySubscribeTo(t *testing.T) {
	web := sampleweb.StartTest(t, sampleweb.Config{})
	feedURL := web.Host(0).Handle("/feed", sampleweb.Static("application/rss+xml", []byte(feed)))
	pageURL := web.Host(0).Handle("/page", sampleweb.Static("text/html", []byte(page)))
	forager := rig.ServeTest(t, rig.Config{Flags: rig.Loopback()})
	forager.CLITest(t, "subscribe", feedURL, "--app", "reader")
	forager.CLITest(t, "subscribe", pageURL, "--app", "ads", "--kind", "page")
	search := func(args ...string) (found []string) {
		for line := range strings.Lines(forager.CLITest(t, slices.Concat([]string{"search"}, args, []string{"--json"})...)) {
			result := &foragerv1.SearchResult{}
			must.OK(t, protojson.Unmarshal([]byte(line), result))
			found = append(found, result.Title)
		}
		return found
	}
	testenv.Eventually(t, "all three to be indexed", func() bool { return len(search("custard")) == 3 })

	for args, want := range map[string]string{
		"custard --limit 1":                         "[Custard]",
		"custard --app ads":                         "[Custard]",
		"custard -honey --app reader":               "[Crème brûlée]",
		"custard --kind entry --since 2026-04-01":   "[Pie]",
		`"burnt sugar" --limit 0 --feed ` + feedURL: "[Crème brûlée]",
	} {
		if got := fmt.Sprint(search(strings.Fields(args)...)); got != want {
			t.Errorf("%s: got %s, want %s", args, got, want)
		}
	}
	if got := forager.CLITest(t, "search", "--", "-honey", "creme"); !strings.Contains(got, "Crème brûlée (Kitchen, 2026-03-0") || !strings.Contains(got, "Burnt sugar on custard.") {
		t.Errorf("a person sees %q", got)
	}
	_, err := forager.Client().Search(t.Context(), &foragerv1.SearchRequest{Query: "custard", App: "ads", Feed: feedURL})
	if connect.CodeOf(err) != connect.CodeNotFound {
		t.Errorf("searching another app's feed gave %v", err)
	}
	forager.CLITest(t, "unsubscribe", feedURL, "--app", "reader")
	if got := search("sugar"); got != nil {
		t.Errorf("found %q after the unsubscribe", got)
	}
}
